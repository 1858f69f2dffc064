#include "cli/measure.h"

#include "base/file.h"
#include "base/interrupt.h"
#include "base/prefix.h"
#include "base/text.h"
#include "cli/destination.h"
#include "cli/duration.h"
#include "cli/output.h"
#include "cli/progress.h"
#include "cli/spreading.h"
#include "results/result.h"
#include "sweep/layout.h"

#include <glib.h>
#include <stdlib.h>
#include <string.h>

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
    {"--shard", NULL, "I/N", "run only share I of N, from 0; `merge` joins them"},
    {"--devices", NULL, "LIST", "run a shard on each of these GPUs, as 0,1 or all, and merge"},
    {"--slurm", NULL, NULL, "run the shards as a job array, and merge; sbatch's options follow --"},
    {"--shards", NULL, "N", "how many for --slurm (16 at most); 8%2 runs 2 at a time"},
    {"--split", NULL, NULL, "also spread cells that are compared; only for identical cards"},
    {0},
};

bool measure_is_key(const char *word) {
    return word[strcspn(word, "=/")] == '=' && !file_exists(word);
}

bool measure_add_keys(struct spec *spec, const struct arguments *arguments, size_t first,
                      struct error *error) {
    for (size_t i = first; i < arguments->word_count; i++)
        if (!spec_add_argument(spec, arguments->words[i], error))
            return false;
    return true;
}

bool measure_read_spec(struct spec *spec, const struct arguments *arguments, struct error *error) {
    char *path = NULL;
    bool ok = true;
    for (size_t i = 0; ok && i < arguments->word_count; i++) {
        if (!path && !measure_is_key(arguments->words[i]))
            path = text_copy(arguments->words[i]);
        else
            ok = spec_add_argument(spec, arguments->words[i], error);
    }
    if (!path)
        path = file_exists(MEASURE_USUAL_FILE) ? text_copy(MEASURE_USUAL_FILE)
                                               : prefix_path(PREFIX_SWEEP);
    ok = ok && spec_read_file(spec, path, error);
    free(path);
    return ok;
}

enum exit_status measure_list_cells(const struct plan *plan, const json_t *earlier) {
    json_t *result = layout_new(plan), *cell;
    size_t i, runnable = 0;
    json_array_foreach (result_cells(result), i, cell) {
        char *label = cell_label(cell, result_datasets(result));
        runnable += cell_is(cell, STATUS_PENDING);
        if (cell_is(cell, STATUS_PENDING))
            puts(label);
        else
            printf("%s  # %s\n", label, cell_status(cell));
        free(label);
    }
    fflush(stdout);
    struct progress progress = progress_begin(result, false);
    progress_end(&progress);
    fprintf(stderr, "%zu cell%s, of which %zu would run.\n", plan->count, text_plural(plan->count),
            runnable);
    if (earlier)
        duration_announce(plan, result, earlier);
    json_decref(result);
    return EXIT_WELL;
}

bool measure_cells(const struct plan *plan, struct store *store, bool untimed,
                   const json_t *earlier, struct error *error) {
    struct progress progress = progress_begin(store->result, !untimed);
    progress.earlier = earlier;
    struct rounds_options options = {untimed, progress_observe, &progress};
    bool ok = rounds_run(plan, store, &options, error);
    progress_end(&progress);
    return ok;
}

static size_t count_with_status(const json_t *result, const char *status) {
    size_t i, count = 0;
    json_t *cell;
    json_array_foreach (result_cells(result), i, cell)
        count += cell_is(cell, status);
    return count;
}

enum exit_status measure_status(const json_t *result) {
    size_t count = json_array_size(result_cells(result));
    if (count > 0 && count_with_status(result, STATUS_SKIPPED) == count) {
        fputs("mlpbench: no cell could run\n", stderr);
        return EXIT_FINDING;
    }
    size_t i, findings = 0;
    json_t *cell;
    json_array_foreach (result_cells(result), i, cell)
        findings += cell_is_faulty(cell) || json_get_text(cell_profile(cell), "error", NULL);
    return findings > 0 ? EXIT_FINDING : EXIT_WELL;
}

/* True if the result is complete. */
static bool fill_result(struct store *store, const char *path, const struct plan *plan,
                        const json_t *earlier) {
    struct error error, end_error;
    size_t pending = count_with_status(store->result, STATUS_PENDING);
    fprintf(stderr, "Measuring %zu of %zu cell%s into %s\n", pending, plan->count,
            text_plural(plan->count), path);
    bool ran = measure_cells(plan, store, false, earlier, &error);
    bool complete = ran && count_with_status(store->result, STATUS_PENDING) == 0 &&
                    rounds_next_to_profile(plan, store->result, 0) == plan->count;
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

static void name_timelines(const json_t *result, const char *path) {
    const char *last = NULL;
    size_t i, count = 0;
    json_t *cell;
    json_array_foreach (result_cells(result), i, cell) {
        const char *timeline = json_get_text(cell_profile(cell), "timeline", NULL);
        last = timeline ? timeline : last;
        count += timeline != NULL;
    }
    if (last)
        fprintf(stderr, "For ui.perfetto.dev, the timeline%s in %.*s%.*s\n",
                count > 1 ? "s are" : " is", (int)(file_name_of(path) - path), path,
                (int)strcspn(last, count > 1 ? "/" : ""), last);
}

static enum exit_status present(json_t *result, const char *path, const struct arguments *arguments,
                                void (*print_tables)(const struct view *view)) {
    json_t *results = json_pack("[O]", result);
    struct view view = view_create(results);
    print_tables(&view);
    output_omissions(&view, false);
    enum exit_status status = measure_status(result);
    fprintf(stderr, "\nThe result is in %s\n", path);
    name_timelines(result, path);

    g_autofree char *folder = result_path_beside(path, "", "-report");
    g_autofree char *word = text_path_for_shell(path);
    g_autofree char *folder_word = text_path_for_shell(folder);
    if (!command_flag(arguments, "--figures"))
        fprintf(stderr, "To draw its tables and figures: mlpbench report %s -o %s\n", word,
                folder_word);
    else if (!output_folder(&view, folder))
        status = EXIT_BAD_INPUT;
    view_free(&view);
    json_decref(results);
    return status;
}

static enum exit_status measure_plan(const struct plan *plan, const struct spreading *spreading,
                                     const json_t *earlier, const struct arguments *arguments,
                                     void (*print_tables)(const struct view *view)) {
    struct store store = {0};
    struct error error;
    char *path = NULL;
    enum store_mode mode = destination_mode(arguments);
    enum exit_status status;
    interrupt_watch();
    if (!destination_open(&store, &path, arguments, &error) ||
        (!spreading->engine && !destination_begin(&store, path, plan, mode, &error)))
        status = command_fail(&error);
    else if (spreading->engine)
        status = spreading_run(spreading, plan, &store, path, mode);
    else
        status = fill_result(&store, path, plan, earlier) ? EXIT_WELL : EXIT_BAD_INPUT;
    if (status == EXIT_WELL)
        status = present(store.result, path, arguments, print_tables);
    free(path);
    store_close(&store);
    return status;
}

enum exit_status measure_spec(const struct spec *spec, const struct arguments *arguments,
                              void (*print_tables)(const struct view *view)) {
    if (command_flag(arguments, "--resume") && !command_flag(arguments, "--output"))
        return command_misused(arguments,
                               "--resume needs -o RESULT, to know which result to finish");
    if (command_flag(arguments, "--resume") && command_flag(arguments, "--force"))
        return command_misused(arguments,
                               "--resume keeps the result and --force discards it; choose one");
    if (command_flag(arguments, "--retry") && !command_flag(arguments, "--resume"))
        return command_misused(arguments, "--retry needs --resume");
    struct plan plan = {0};
    struct spreading spreading = {0};
    struct error error;
    json_t *earlier = NULL;
    enum exit_status status;
    if (!spreading_read(&spreading, arguments, &error) ||
        !(earlier = duration_read_earlier(arguments, &error)) || !plan_build(&plan, spec, &error)) {
        status = command_fail(&error);
    } else {
        if (!spreading.engine && spreading.sharding.count > 0)
            shard_keep(&plan, spreading.sharding, spreading.index);
        status = command_flag(arguments, "--dry-run")
                     ? measure_list_cells(&plan, earlier)
                     : measure_plan(&plan, &spreading, earlier, arguments, print_tables);
    }
    json_decref(earlier);
    spreading_free(&spreading);
    plan_free(&plan);
    return status;
}

enum exit_status measure_named_variants(struct spec *spec, const struct arguments *arguments,
                                        void (*print_tables)(const struct view *view)) {
    if (arguments->word_count == 0 || measure_is_key(arguments->words[0]))
        return command_misused(arguments, "name the variants first; `mlpbench list` shows them");
    struct error error;
    struct spec_section *section = spec_add_section(spec, "the command line");
    bool ok = spec_add_entry(&spec->overrides, "variant", arguments->words[0], section->where, ".",
                             &error) &&
              measure_add_keys(spec, arguments, 1, &error);
    return ok ? measure_spec(spec, arguments, print_tables) : command_fail(&error);
}
