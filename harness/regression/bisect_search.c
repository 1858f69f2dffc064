#include "regression/bisect_search.h"

#include "analysis/statistics.h"
#include "base/array.h"
#include "base/file.h"
#include "base/intern.h"
#include "base/interrupt.h"

#include <math.h>

/* A commit is bad once it has this share of the whole slowdown, in logarithms. Near the middle,
 * good and bad commits are both far from the line, so duels are short and sure. If the slowdown
 * came in parts, commits may lie on the line; so a search that is not confirmed is made again with
 * the next share. Neither is a half, where two equal parts would put them. */
static const double bad_shares[] = {0.4, 0.6};

/* One wrong answer spoils a whole search, so an undecided match goes on with further duels. */
enum { MOST_DUELS = 6 };

/* The ends' interval may be this wide, as a share of the slowdown, since that sets the line. */
#define ENDS_PRECISION 0.6

const char *bisect_find_start(const struct repository *repository, const char *good,
                              const char *bad, struct error *error) {
    const char *start = repository_git(repository, repository->top, error, "--git-dir",
                                       repository->git_folder, "merge-base", good, bad, NULL);
    if (start && start != bad)
        return start;
    if (good == bad)
        error_format(error, "GOOD and BAD are the same commit, %.12s", bad);
    else if (start)
        error_format(error, "BAD (%.12s) is an ancestor of GOOD (%.12s); name the older one first",
                     bad, good);
    else
        error_format(error, "GOOD (%.12s) and BAD (%.12s) have no ancestor in common here", good,
                     bad);
    return NULL;
}

/* As a duel judges, but by the median's own interval, which many disturbed samples do not widen. */
static void judge_pairs(struct match *match, GArray *pairs) {
    struct summary all = statistics_summarise((double *)(void *)pairs->data, pairs->len);
    double line = 1 + match->threshold;
    match->ratio = all.median, match->low = all.low, match->high = all.high;
    match->outcome = all.median > line && all.low > sqrt(line) ? MATCH_SLOWER
                     : all.high < line                         ? MATCH_NO_WORSE
                                                               : MATCH_UNDECIDED;
}

static bool needs_more(const struct bisect *bisect, const struct match *match) {
    if (match == &bisect->ends && match->outcome == MATCH_SLOWER)
        return !(log(match->high / match->low) < ENDS_PRECISION * log(match->ratio));
    return match->outcome == MATCH_UNDECIDED && bisect->ends.outcome != MATCH_BROKEN;
}

static bool play(const struct bisect *bisect, struct match *match, const char *old,
                 const char *commit, double threshold, struct error *error) {
    g_autoptr(GArray) pairs = g_array_new(false, false, sizeof(double));
    for (size_t duels = 0; duels == 0 || (duels < MOST_DUELS && needs_more(bisect, match));
         duels++) {
        *match = (struct match){old, commit, threshold, MATCH_NOT_RUN, NAN, NAN, NAN, NULL};
        if (!bisect->play(bisect->user, match, pairs, error) || interrupt_signal())
            return interrupt_signal() ? error_set(error, "interrupted") : false;
        if ((duels > 0 || match->outcome == MATCH_UNDECIDED) && !match->reason &&
            pairs->len >= STATISTICS_LEAST_FOR_INTERVAL)
            judge_pairs(match, pairs);
    }
    return true;
}

static void add_step(struct bisect *bisect, enum step_role role, const struct match *match) {
    struct step *step = &APPEND(bisect->steps, bisect->step_count);
    *step = (struct step){role, *match};
    if (bisect->announce)
        bisect->announce(bisect, step);
}

/* A commit that is broken hides whether it is slow. */
static enum step_role role_of(const struct bisect *bisect, const struct match *match) {
    if (match->outcome == MATCH_NOT_RUN)
        return STEP_SKIPPED;
    if (bisect->ends.outcome == MATCH_BROKEN)
        return match->outcome == MATCH_BROKEN ? STEP_BAD : STEP_GOOD;
    if (match->outcome == MATCH_BROKEN || isnan(match->ratio))
        return STEP_SKIPPED;
    return match->ratio > 1 + match->threshold ? STEP_BAD : STEP_GOOD;
}

/* One run of `git bisect`, in a copy with no files. */
struct pass {
    struct bisect *bisect;
    const char *folder, *bad;
    double threshold;
    GHashTable *skipped; /* by any pass */
};

#define GIT(pass, error, ...)                                                                      \
    repository_git((pass)->bisect->repository, (pass)->folder, error, __VA_ARGS__, NULL)

/* The suspects are the commits that lead to the bad one, and to no good one. */
static bool list_suspects(const struct pass *pass, struct error *error) {
    struct bisect *bisect = pass->bisect;
    const char *listed = GIT(pass, error, "rev-list", "--topo-order", pass->bad, "--not",
                             "--glob=refs/bisect/good-*", "--");
    g_auto(GStrv) commits = g_strsplit(listed ? listed : "", "\n", 0);
    bisect->suspect_count = 0;
    for (char **commit = commits; *commit; commit++)
        APPEND(bisect->suspects, bisect->suspect_count) = intern(*commit);
    return listed != NULL;
}

static bool is_untried(const struct pass *pass, const char *commit) {
    return commit != pass->bad && !g_hash_table_contains(pass->skipped, commit);
}

static bool has_untried(const struct pass *pass) {
    FOR_EACH (commit, pass->bisect->suspects, pass->bisect->suspect_count)
        if (is_untried(pass, *commit))
            return true;
    return false;
}

/* Against GOOD, if `old` is NULL or cannot be run. */
static bool play_against(const struct bisect *bisect, struct match *match, const char *old,
                         const char *commit, double threshold, struct error *error) {
    if (old && old != bisect->good) {
        bool ok = play(bisect, match, old, commit, threshold, error);
        if (!ok || match->outcome != MATCH_NOT_RUN)
            return ok;
    }
    return play(bisect, match, bisect->good, commit, threshold, error);
}

/* A branch that forked before GOOD lacks any gains since, so it is set against its fork. */
static bool judge(struct pass *pass, const char *commit, const char **mark, struct error *error) {
    struct bisect *bisect = pass->bisect;
    struct match match;
    *mark = "skip";
    if (g_hash_table_contains(pass->skipped, commit))
        return true;
    const char *fork = GIT(pass, error, "merge-base", bisect->good, commit);
    if (!play_against(bisect, &match, fork, commit, pass->threshold, error))
        return false;
    enum step_role role = role_of(bisect, &match);
    add_step(bisect, role, &match);
    if (role == STEP_SKIPPED)
        g_hash_table_add(pass->skipped, (void *)commit);
    else
        *mark = role == STEP_BAD ? "bad" : "good";
    pass->bad = role == STEP_BAD ? commit : pass->bad;
    return true;
}

/* git's words are for people, and it fails once only skipped commits are left. So whether the
 * search is over is read from its refs. */
static bool narrow_down(struct pass *pass, struct error *error) {
    struct error complaint;
    bool went_on = GIT(pass, &complaint, "bisect", "start", "--no-checkout", pass->bad,
                       pass->bisect->good, "--");
    while (list_suspects(pass, error)) {
        if (!has_untried(pass))
            return true;
        if (!went_on)
            return error_set(error, "git bisect failed: %s", complaint.text);
        const char *mark, *commit = GIT(pass, error, "rev-parse", "--verify", "BISECT_HEAD");
        if (!commit || !judge(pass, commit, &mark, error))
            return false;
        went_on = GIT(pass, &complaint, "bisect", mark, commit);
    }
    return false;
}

/* Follows first parents from the bad commit, to the first that was not skipped, if any. */
static const char *find_parent(const struct pass *pass, struct error *error) {
    const char *commit = pass->bad;
    do
        commit = GIT(pass, error, "rev-parse", "--verify", intern_join(commit, "", "^"));
    while (commit && g_hash_table_contains(pass->skipped, commit));
    return commit;
}

/* With new samples, so that the luck of the search has no part in it. */
static bool confirm(const struct pass *pass, struct error *error) {
    struct bisect *bisect = pass->bisect;
    struct match *last = &bisect->last;
    double threshold = fmin(pass->threshold, bisect->threshold);
    if (!play_against(bisect, last, find_parent(pass, error), pass->bad, threshold, error))
        return false;
    add_step(bisect, STEP_CONFIRMING, last);
    bisect->outcome = last->outcome != bisect->ends.outcome ? BISECT_UNCONFIRMED
                      : bisect->suspect_count > 1           ? BISECT_SEVERAL
                                                            : BISECT_FOUND;
    return true;
}

static bool search_once(struct bisect *bisect, double threshold, GHashTable *skipped,
                        struct error *error) {
    const char *folder = intern_join(bisect->repository->workspace->folder, "/", "search");
    struct pass pass = {bisect, folder, bisect->bad, threshold, skipped};
    file_remove_tree(folder);
    return repository_borrow(bisect->repository, bisect->bad, folder, error) &&
           narrow_down(&pass, error) && confirm(&pass, error);
}

bool bisect_search(struct bisect *bisect, struct error *error) {
    struct match *ends = &bisect->ends;
    if (!play(bisect, ends, bisect->good, bisect->bad, bisect->threshold, error))
        return false;
    if (ends->outcome == MATCH_NOT_RUN)
        return error_set(error, "%s", ends->reason);
    add_step(bisect, STEP_ENDS, ends);
    bisect->outcome = BISECT_NO_CHANGE;
    if (ends->outcome != MATCH_SLOWER && ends->outcome != MATCH_BROKEN)
        return true;
    g_autoptr(GHashTable) skipped = intern_table();
    FOR_EACH (share, bad_shares, COUNT_OF(bad_shares)) {
        double threshold =
            ends->outcome == MATCH_SLOWER ? pow(ends->ratio, *share) - 1 : bisect->threshold;
        if (!search_once(bisect, threshold, skipped, error))
            return false;
        if (bisect->outcome != BISECT_UNCONFIRMED)
            break;
    }
    return true;
}

void bisect_free(struct bisect *bisect) {
    free(bisect->steps);
    free((void *)bisect->suspects);
}
