#include "cli/measure.h"

#include "base/file.h"
#include "base/interrupt.h"
#include "base/prefix.h"
#include "base/text.h"
#include "cli/destination.h"
#include "cli/duration.h"
#include "cli/output.h"
#include "cli/progress.h"
#include "cli/shard_runner.h"
#include "cli/verdicts.h"
#include "process/transcript.h"
#include "sweep/layout.h"
#include "sweep/weights_file.h"
#include "tuning/tunings.h"

const struct flag measure_flags[] = {
    {"--output", "-o", "RESULT",
     "the result file; left out, a new one under " DESTINATION_FOLDER "/"},
    {"--resume", NULL, NULL, "finish RESULT, given the same file and keys as before"},
    {"--retry", NULL, NULL, "with --resume, also run failed and timed-out cells again"},
    {"--force", NULL, NULL, "replace RESULT if it exists"},
    {"--dry-run", NULL, NULL, "list the cells, predict the time, and run nothing"},
    {DURATION_FLAG, NULL, "RESULT",
     "a result or folder to predict it from; left out, " DESTINATION_FOLDER "/"},
    {"--figures", NULL, NULL, "then do what `report` does, in a folder beside RESULT"},
    {"--save-weights", NULL, "FOLDER", "write each cell's trained weights there, as .npz"},
    DEBUG_FLAGS,
    {"--shard", NULL, "I/N", "run only share I of N, from 0; `merge` joins them"},
    {"--devices", NULL, "LIST", "run a shard on each of these GPUs, as 0,1 or all, and merge"},
    {"--slurm", NULL, NULL, "run the shards as a job array, and merge; sbatch's options follow --"},
    {"--shards", NULL, "N", "how many for --slurm (16 at most); 8%2 runs 2 at a time"},
    {"--split", NULL, NULL, "also spread cells that are compared; only for identical cards"},
    {0},
};

bool measure_is_key(const char *word) {
    return word[strcspn(word, "=/")] == '=' && !g_file_test(word, G_FILE_TEST_EXISTS);
}

size_t measure_count_variants(const struct arguments *arguments) {
    size_t count = 0;
    while (count < arguments->word_count && !measure_is_key(arguments->words[count]))
        count++;
    return count;
}

bool measure_add_keys(struct spec *spec, const struct arguments *arguments, size_t first,
                      struct error *error) {
    for (size_t i = first; i < arguments->word_count; i++)
        if (!spec_add_argument(spec, arguments->words[i], error))
            return false;
    return true;
}

bool measure_read_spec(struct spec *spec, const struct arguments *arguments, struct error *error) {
    const char *path = NULL;
    bool ok = true;
    for (size_t i = 0; ok && i < arguments->word_count; i++) {
        if (!path && !measure_is_key(arguments->words[i]))
            path = arguments->words[i];
        else
            ok = spec_add_argument(spec, arguments->words[i], error);
    }
    if (!path)
        path = g_file_test(MEASURE_USUAL_FILE, G_FILE_TEST_EXISTS)
                   ? MEASURE_USUAL_FILE
                   : intern_take(prefix_path(PREFIX_SWEEP));
    return ok && spec_read_file(spec, path, error);
}

bool measure_plan_spec(struct plan *plan, const struct spec *spec, struct error *error) {
    return plan_build(plan, spec, error) && tunings_apply(plan, error);
}

struct result *measure_list_cells(const struct plan *plan) {
    struct result *result = layout_new(plan);
    FOR_EACH (cell, result->cells, result->count)
        puts(intern_join(cell->label, "  # ",
                         cell->status == CELL_PENDING ? "" : cell->status_name));
    fflush(stdout);
    struct progress progress = progress_begin(result, false);
    progress_end(&progress);
    fprintf(stderr, "%zu cell%s, of which %zu would run.\n", plan->count, text_plural(plan->count),
            result_count_status(result, CELL_PENDING));
    return result;
}

bool measure_rounds(const struct plan *plan, struct store *store, struct rounds_options options,
                    struct result *earlier, struct error *error) {
    struct progress progress = progress_begin(store->result, !options.untimed && !options.tool);
    progress.earlier = earlier;
    progress.shares_stderr = options.tool || transcript_is_heard();
    options.observe = progress_observe;
    options.user = &progress;
    options.adds_floors = !options.untimed && !options.tool;
    bool ok = rounds_run(plan, store, &options, error);
    progress_end(&progress);
    return ok;
}

bool measure_cells(const struct plan *plan, struct store *store, bool untimed,
                   struct result *earlier, struct error *error) {
    return measure_rounds(plan, store, (struct rounds_options){.untimed = untimed}, earlier, error);
}

enum exit_status measure_status(const struct result *result) {
    if (result->count > 0 && result_count_status(result, CELL_SKIPPED) == result->count) {
        fputs("mlpbench: no cell could run\n", stderr);
        return EXIT_FINDING;
    }
    FOR_EACH (cell, result->cells, result->count)
        if (cell_status_is_fault(cell->status) || cell->profile.error)
            return EXIT_FINDING;
    return EXIT_WELL;
}

/* True if the result is complete. */
static bool fill_result(struct store *store, const char *path, const struct plan *plan,
                        struct result *earlier, const char *weights_folder) {
    struct error error, end_error;
    size_t pending = result_count_status(store->result, CELL_PENDING);
    fprintf(stderr, "Measuring %zu of %zu cell%s into %s\n", pending, plan->count,
            text_plural(plan->count), path);
    bool ran = measure_rounds(
        plan, store, (struct rounds_options){.weights_folder = weights_folder}, earlier, &error);
    bool complete = ran;
    FOR_EACH (cell, store->result->cells, store->result->count)
        complete &= cell_is_finished(cell);
    bool ended = store_end(store, complete, &end_error);
    if (complete && ended)
        return true;
    if (!ran || !ended)
        command_fail(ran ? &end_error : &error);
    if (store->unsaved)
        fprintf(stderr, "This entry could not be saved: %s\n", store->unsaved);
    g_autofree char *word = text_path_for_shell(path);
    fprintf(stderr,
            "Stopped, with every %ssample saved. To finish, run the same command with "
            "--resume -o %s\n",
            store->unsaved ? "other " : "finished ", word);
    return false;
}

static void name_timelines(const struct result *result, const char *path) {
    const char *last = NULL;
    size_t count = 0;
    FOR_EACH (cell, result->cells, result->count) {
        last = cell->profile.timeline ? cell->profile.timeline : last;
        count += cell->profile.timeline != NULL;
    }
    if (last)
        fprintf(stderr, "For ui.perfetto.dev, the timeline%s in %.*s%.*s\n",
                count > 1 ? "s are" : " is", (int)(file_name_of(path) - path), path,
                (int)strcspn(last, count > 1 ? "/" : ""), last);
}

static void name_weights(const struct result *result, const char *folder) {
    size_t saved = 0, missing = 0;
    FOR_EACH (cell, result->cells, result->count) {
        const char *name = json_get_text(cell->record, "weights_file", "");
        g_autofree char *path = g_build_filename(folder, name, NULL);
        bool is_there = g_file_test(path, G_FILE_TEST_IS_REGULAR);
        saved += is_there;
        missing += cell_is_timed(cell) && !is_there;
    }
    if (saved > 0)
        fprintf(stderr, "The weights are in %s; each cell's weights_file names its own\n", folder);
    if (missing > 0)
        fprintf(stderr, "%s lacks %zu cell%s that an earlier command had finished\n", folder,
                missing, text_plural(missing));
}

static enum exit_status present(const struct result *result, const char *path,
                                const struct arguments *arguments, enum exhibit_flags printed) {
    AUTO(report_free) struct report report = report_create(result);
    if (arguments->command == &command_run)
        output_table_with_rows(exhibits_table(&exhibit_cell_table, &report));
    output_exhibits(&report, printed);
    output_omissions(&report, false);
    enum exit_status status = measure_status(result);
    fprintf(stderr, "\nThe result is in %s\n", path);
    name_timelines(result, path);
    if (command_flag(arguments, "--save-weights"))
        name_weights(result, command_flag(arguments, "--save-weights"));

    g_autofree char *folder = result_path_beside(path, "", "-report");
    if (command_flag(arguments, "--figures"))
        return output_folder(&report, folder) ? status : EXIT_BAD_INPUT;
    fprintf(stderr, "To draw its tables and figures: mlpbench report %s -o %s\n",
            intern_take(text_path_for_shell(path)), intern_take(text_path_for_shell(folder)));
    return status;
}

static enum exit_status measure_plan(const struct plan *plan, const struct shard_runner *runner,
                                     struct result *earlier, const struct arguments *arguments,
                                     enum exhibit_flags printed) {
    AUTO(store_close) struct store store = {0};
    struct error error;
    const char *path, *weights = command_flag(arguments, "--save-weights");
    enum store_mode mode = destination_mode(arguments);
    interrupt_watch();
    if (!destination_open(&store, &path, arguments, &error) ||
        (weights && !weights_file_prepare(weights, plan, mode != STORE_NEW, &error)) ||
        (!runner->engine && !destination_begin(&store, path, plan, mode, &error)))
        return command_fail(&error);
    enum exit_status status = runner->engine ? shard_runner_run(runner, plan, &store, path, mode)
                              : fill_result(&store, path, plan, earlier, weights) ? EXIT_WELL
                                                                                  : EXIT_BAD_INPUT;
    return status == EXIT_WELL ? present(store.result, path, arguments, printed) : status;
}

/* The first flag that was given and needs a result, or NULL. -o and --force need none: they can
 * stay in a command that --under is added to. */
static const char *flag_needing_result(const struct arguments *arguments) {
    static const char *const harmless[] = {"--under",  "--verbose", "--dry-run",
                                           "--output", "--force",   NULL};
    for (const struct flag *flag = measure_flags; flag->name; flag++)
        if (command_flag(arguments, flag->name) && !g_strv_contains(harmless, flag->name))
            return flag->name;
    return arguments->command == &command_profile ? "`profile`" : NULL;
}

static enum exit_status run_under_tool(struct plan *plan, const struct tool *tool,
                                       const struct arguments *arguments) {
    enum exit_status status = verdicts_give(plan, tool, arguments);
    const char *output = command_flag(arguments, "--output");
    fprintf(stderr, "\nTimes under %s are no measurements, so %s was written.\n", tool->name,
            output ? intern_format("nothing, not even %s,", output) : "no result");
    return status;
}

enum exit_status measure_spec(const struct spec *spec, const struct arguments *arguments,
                              enum exhibit_flags printed) {
    if (command_flag(arguments, "--resume") && !command_flag(arguments, "--output"))
        return command_misused(arguments,
                               "--resume needs -o RESULT, to know which result to finish");
    if (command_flag(arguments, "--resume") && command_flag(arguments, "--force"))
        return command_misused(arguments,
                               "--resume keeps the result and --force discards it; choose one");
    if (command_flag(arguments, "--retry") && !command_flag(arguments, "--resume"))
        return command_misused(arguments, "--retry needs --resume");
    if (command_flag(arguments, "--under") && flag_needing_result(arguments))
        return command_misused(arguments, intern_format("%s needs a result, and --under makes none",
                                                        flag_needing_result(arguments)));
    AUTO(tool_free) struct tool tool = {0};
    AUTO(plan_free) struct plan plan = {0};
    AUTO(shard_runner_free) struct shard_runner runner = {0};
    AUTO(result_free) struct result *earlier = NULL;
    struct error error;
    if (!debug_flags_read(arguments, &tool, &error) ||
        !shard_runner_read(&runner, arguments, &error) ||
        !duration_read_earlier(arguments, &earlier, &error) ||
        !measure_plan_spec(&plan, spec, &error))
        return command_fail(&error);
    if (!runner.engine && runner.sharding.count > 0)
        shard_keep(&plan, runner.sharding, runner.index);
    if (!command_flag(arguments, "--dry-run"))
        return tool.name ? run_under_tool(&plan, &tool, arguments)
                         : measure_plan(&plan, &runner, earlier, arguments, printed);
    AUTO(result_free) struct result *listed = measure_list_cells(&plan);
    duration_announce(&plan, listed, earlier);
    return EXIT_WELL;
}

enum exit_status measure_named_variants(struct spec *spec, const struct arguments *arguments) {
    if (arguments->word_count == 0 || measure_is_key(arguments->words[0]))
        return command_misused(arguments, "name the variants first; `mlpbench list` shows them");
    struct error error;
    size_t count = measure_count_variants(arguments);
    spec_add_section(spec, "the command line");
    bool ok = spec_add_variants(spec, arguments->words, count, &error) &&
              measure_add_keys(spec, arguments, count, &error);
    return ok ? measure_spec(spec, arguments, EXHIBIT_IN_RUN) : command_fail(&error);
}
