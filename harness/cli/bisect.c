#include "base/file.h"
#include "base/interrupt.h"
#include "cli/gate_flags.h"
#include "cli/measure.h"
#include "regression/bisect_builds.h"
#include "report/formats/terminal.h"

#include <math.h>

#define USUAL_THRESHOLD 0.05
/* Below this, a duel of equal builds could seldom be cleared. */
#define LEAST_THRESHOLD 0.01

static const char *const role_names[] = {[STEP_ENDS] = "ends",
                                         [STEP_GOOD] = "good",
                                         [STEP_BAD] = "bad",
                                         [STEP_SKIPPED] = "skipped",
                                         [STEP_CONFIRMING] = "confirming"};

static const char *const outcome_names[] = {[BISECT_FOUND] = "found",
                                            [BISECT_SEVERAL] = "several",
                                            [BISECT_NO_CHANGE] = "no change",
                                            [BISECT_UNCONFIRMED] = "unconfirmed"};

static const char *match_text(const struct match *match) {
    if (match->reason)
        return match->reason;
    return intern_format("%.3f times the time of %.12s (%.3f to %.3f)", match->ratio, match->old,
                         match->low, match->high);
}

static void announce_build(const struct builds *builds, const char *commit) {
    fprintf(stderr, "%s %s\n", builds->command ? "Building" : "Checking out",
            repository_title(builds->repository, commit));
}

static void announce_cell(const struct cell *cell) {
    fprintf(stderr, "  timing %s\n", cell->label);
}

static void announce_step(const struct bisect *bisect, const struct step *step) {
    const char *what = step->role == STEP_ENDS ? "BAD"
                       : step->role == STEP_CONFIRMING
                           ? "once more"
                           : intern_format("one of %zu suspects, is %s", bisect->suspect_count,
                                           role_names[step->role]);
    terminal_print(stderr, 4, "  %.12s, %s: %s", step->match.commit, what,
                   match_text(&step->match));
}

static void print_finding(const struct bisect *bisect, const char *label) {
    const struct match *ends = &bisect->ends, *last = &bisect->last;
    const char *deed = ends->outcome == MATCH_BROKEN ? intern_format("broke %s", label)
                                                     : intern_format("made %s slower", label);
    if (bisect->outcome == BISECT_FOUND)
        terminal_print(stdout, 0, "%s %s.", repository_title(bisect->repository, last->commit),
                       deed);
    else
        terminal_print(stdout, 0, "One of these commits %s. All but the first were skipped:", deed);
    FOR_EACH (commit, bisect->outcome == BISECT_FOUND ? NULL : bisect->suspects,
              bisect->suspect_count)
        printf("  %s\n", repository_title(bisect->repository, *commit));
    terminal_print(stdout, 0, "Confirmed with new samples: %s.", match_text(last));
    if (ends->outcome == MATCH_SLOWER && ends->low > last->ratio &&
        ends->ratio > last->high * (1 + bisect->threshold))
        terminal_print(stdout, 0,
                       "BAD takes %.3f times the time of GOOD, so other commits have a part. "
                       "Bisect on either side of this one to find them.",
                       ends->ratio);
}

static void print_text(const struct bisect *bisect, const char *label) {
    const struct match *ends = &bisect->ends, *last = &bisect->last;
    if (bisect->outcome == BISECT_NO_CHANGE)
        terminal_print(stdout, 0, "No commit is named, since BAD is %s %g%% slower. In %s: %s.",
                       ends->outcome == MATCH_UNDECIDED ? "not surely" : "not",
                       100 * bisect->threshold, label, match_text(ends));
    else if (bisect->outcome == BISECT_UNCONFIRMED)
        terminal_print(
            stdout, 0,
            "No commit is named. The search ended on %s, but new samples did not confirm "
            "it: %s. The change may have come a little at a time, or the machine may be "
            "too noisy.",
            repository_title(bisect->repository, last->commit), match_text(last));
    else
        print_finding(bisect, label);
}

static json_t *describe_step(const struct step *step) {
    const struct match *match = &step->match;
    return json_pack("{ss ss ss so so so so}", "commit", match->commit, "against", match->old,
                     "role", role_names[step->role], "ratio", json_from_number(match->ratio), "low",
                     json_from_number(match->low), "high", json_from_number(match->high), "reason",
                     json_from_text(match->reason));
}

static void print_json(const struct bisect *bisect, const char *label) {
    bool is_found = bisect->outcome == BISECT_FOUND;
    bool is_confirmed = is_found || bisect->outcome == BISECT_SEVERAL;
    json_auto_t *all =
        json_pack("{ss? ss so ss ss so so s[] s[]}", "commit",
                  is_found ? bisect->last.commit : NULL, "outcome", outcome_names[bisect->outcome],
                  "label", json_from_text(label), "good", bisect->good, "bad", bisect->bad, "ratio",
                  json_from_number(is_confirmed ? bisect->last.ratio : NAN), "reason",
                  json_from_text(is_confirmed ? bisect->last.reason : NULL), "suspects", "steps");
    FOR_EACH (commit, is_confirmed ? bisect->suspects : NULL, bisect->suspect_count)
        json_array_append_new(json_object_get(all, "suspects"), json_string(*commit));
    FOR_EACH (step, bisect->steps, bisect->step_count)
        json_array_append_new(json_object_get(all, "steps"), describe_step(step));
    json_print(all, stdout);
}

static bool find_ends(struct bisect *bisect, const char *const *names, struct error *error) {
    const char *good = repository_resolve(bisect->repository, names[0], error);
    if (!good || !(bisect->bad = repository_resolve(bisect->repository, names[1], error)) ||
        !(bisect->good = bisect_find_start(bisect->repository, good, bisect->bad, error)))
        return false;
    if (bisect->good != good)
        terminal_print(stderr, 0,
                       "GOOD is not an ancestor of BAD, so the commit at which they fork, %.12s, "
                       "takes its place.",
                       bisect->good);
    return true;
}

static enum exit_status search(const struct arguments *arguments, const struct spec_section *lists,
                               double threshold) {
    struct error error;
    AUTO(workspace_close) struct workspace workspace = {0};
    AUTO(repository_close) struct repository repository = {.workspace = &workspace};
    AUTO(builds_free)
    struct builds builds = {&repository,
                            .command = command_flag(arguments, "--build"),
                            .keys = lists,
                            .make_plan = measure_plan_spec,
                            .announce = announce_build,
                            .announce_cell = announce_cell};
    AUTO(bisect_free)
    struct bisect bisect = {&repository, .threshold = threshold, .play = builds_play,
                            .announce = announce_step, .user = &builds};
    interrupt_watch();
    if (!workspace_open(&workspace, &error) || !repository_open(&repository, &error) ||
        !builds_name_plugin(&builds, arguments->words[2], &error) ||
        !find_ends(&bisect, arguments->words, &error) || !bisect_search(&bisect, &error)) {
        if (interrupt_signal())
            error_format(&error, "interrupted; your checkout is as it was");
        return command_fail(&error);
    }
    (command_flag(arguments, "--json") ? print_json : print_text)(&bisect, builds.label);
    return bisect.outcome == BISECT_FOUND ? EXIT_WELL : EXIT_FINDING;
}

static enum exit_status run(const struct arguments *arguments) {
    struct error error;
    double threshold = USUAL_THRESHOLD;
    if (arguments->word_count < 3 || measure_is_key(arguments->words[2]))
        return command_misused(arguments, "name the good commit, the bad commit and the plugin");
    if (!command_flag(arguments, "--build") && !file_is_python(arguments->words[2]))
        return command_misused(arguments, "give the command that builds the plugin after --build");
    if (!gate_flags_read_threshold(arguments, &threshold, &error))
        return command_misused(arguments, error.text);
    if (threshold < LEAST_THRESHOLD)
        return command_misused(arguments, "--threshold must be at least 1%");
    AUTO(spec_free) struct spec spec = {0};
    return measure_add_keys(&spec, arguments, 3, &error)
               ? search(arguments, &spec.overrides, threshold)
               : command_fail(&error);
}

const struct command command_bisect = {
    .name = "bisect",
    .usage = "GOOD BAD PLUGIN --build COMMAND [KEY=LIST]... [--threshold PERCENT] [--json]",
    .summary = "Name the commit that made a plugin slower, or broke it",
    .details = "Run it in the plugin's git repository. It builds commits in temporary copies, and\n"
               "duels each against GOOD. It exits 1 if it cannot name one commit.",
    .flags = (const struct flag[]){{"--build", NULL, "COMMAND",
                                    "makes PLUGIN from the current folder; a script needs none"},
                                   {"--threshold", NULL, "PERCENT",
                                    "how much slower BAD must be; 5 if left out"},
                                   {"--json", NULL, NULL, "print JSON"},
                                   {0}},
    .takes_keys = true,
    .run = run,
};
