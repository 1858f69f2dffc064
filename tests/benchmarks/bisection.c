/* Measures how often `bisect` errs, with the real search, git and duels, on made-up times. In each
 * trial one of 256 commits adds 10%. The machine's speed differs by 10% between duels, and one
 * sample in 20 is disturbed by up to 50%. Prints a table.
 *
 * Usage: bisection [TRIALS] */
#include "../support/series.h"
#include "analysis/duel.h"
#include "base/array.h"
#include "base/intern.h"
#include "regression/bisect_search.h"

#include <stdlib.h>
#include <unistd.h>

enum { COMMITS = 256 };

struct trial {
    struct random random;
    GHashTable *numbers; /* of the commits, the oldest first */
    size_t culprit, samples;
    double noise;
};

static double sample(struct trial *trial, const char *commit, double speed) {
    bool is_disturbed = random_below(&trial->random, 20) == 0;
    trial->samples++;
    return (intern_number(trial->numbers, commit) >= trial->culprit ? 1.1 : 1) * speed *
           exp(trial->noise * series_normal(&trial->random)) *
           (is_disturbed ? 1 + random_unit(&trial->random) / 2 : 1);
}

static bool play(void *user, struct match *match, GArray *pairs, struct error *error) {
    (void)error;
    struct trial *trial = user;
    struct duel duel = {0};
    double speed = exp(0.1 * series_normal(&trial->random));
    for (bool goes_on = true; goes_on;) {
        double old_s = sample(trial, match->old, speed);
        double new_s = sample(trial, match->commit, speed), ratio = new_s / old_s;
        g_array_append_val(pairs, ratio);
        goes_on = duel_add(&duel, old_s, new_s, match->threshold, 1);
    }
    match->outcome = duel.verdict == DUEL_SLOWER      ? MATCH_SLOWER
                     : duel.verdict == DUEL_UNDECIDED ? MATCH_UNDECIDED
                                                      : MATCH_NO_WORSE;
    match->ratio = duel.ratio, match->low = duel.low, match->high = duel.high;
    return true;
}

static bool make_commits(struct repository *repository, const char **commits, struct error *error) {
    const char *folder = repository->workspace->folder;
    const char *tree = chdir(folder) == 0 &&
                               repository_git(repository, folder, error, "init", NULL) &&
                               repository_open(repository, error)
                           ? repository_git(repository, folder, error, "mktree", NULL)
                           : NULL;
    for (size_t i = 0; tree && i <= COMMITS; i++)
        if (!(commits[i] = repository_git(repository, folder, error, "-c", "user.name=simulation",
                                          "-c", "user.email=", "commit-tree", tree, "-m", "change",
                                          i ? "-p" : NULL, i ? commits[i - 1] : NULL, NULL)))
            return false;
    return tree != NULL;
}

static bool measure(const struct repository *repository, const char **commits, struct trial *trial,
                    size_t trials, struct error *error) {
    size_t right = 0, wrong = 0;
    for (size_t i = 0; i < trials; i++) {
        AUTO(bisect_free)
        struct bisect bisect = {repository, commits[0], commits[COMMITS],
                                0.05,       play,       .user = trial};
        trial->culprit = 1 + random_below(&trial->random, COMMITS);
        if (!bisect_search(&bisect, error))
            return false;
        right += bisect.outcome == BISECT_FOUND && bisect.last.commit == commits[trial->culprit];
        wrong += bisect.outcome == BISECT_FOUND && bisect.last.commit != commits[trial->culprit];
    }
    printf("%4.0f%% %7zu %13zu %13zu %10zu %17zu\n", 100 * trial->noise, trials, right, wrong,
           trials - right - wrong, trial->samples / MAX(trials, 1));
    return true;
}

int main(int count, char **words) {
    static const double noises[] = {0.02, 0.05};
    size_t trials = MAX(1, count > 1 ? strtoul(words[1], NULL, 10) : 100);
    struct error error = {"cannot enter the temporary folder"};
    AUTO(workspace_close) struct workspace workspace = {0};
    AUTO(repository_close) struct repository repository = {.workspace = &workspace};
    g_autoptr(GHashTable) numbers = intern_table();
    const char *commits[COMMITS + 1];
    bool ok = workspace_open(&workspace, &error) && make_commits(&repository, commits, &error);
    for (size_t i = 0; ok && i <= COMMITS; i++)
        intern_number(numbers, commits[i]);
    puts("Noise  Trials  Right commit  Wrong commit  No commit  Samples a search");
    for (size_t i = 0; ok && i < COUNT_OF(noises); i++)
        ok = measure(&repository, commits, &(struct trial){{1}, numbers, .noise = noises[i]},
                     trials, &error);
    if (!ok)
        fprintf(stderr, "bisection: %s\n", error.text);
    return ok ? 0 : 2;
}
