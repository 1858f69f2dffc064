#include "cluster/merge.h"
#include "base/file.h"
#include "base/text.h"
#include "cli/command.h"
#include "results/store.h"

static enum exit_status present(const struct result *result, const char *path) {
    const char *missing = merge_missing_shards(result->shards);
    size_t count = result->count, pending = result_count_status(result, CELL_PENDING);
    fprintf(stderr, "Merged %zu cell%s into %s\n", count, text_plural(count), path);
    if (*missing)
        fprintf(stderr, "Missing shards, of %.0f: %s.\n", json_get_number(result->shards, "count"),
                missing);
    if (pending > 0)
        fprintf(stderr, "Unfinished cells: %zu.\n", pending);
    if (!result->is_complete)
        fputs("The result is incomplete. Run or resume the rest, and merge again.\n", stderr);
    return result->is_complete ? EXIT_WELL : EXIT_FINDING;
}

static enum exit_status run(const struct arguments *arguments) {
    const char *path = command_flag(arguments, "--output");
    bool forces = command_flag(arguments, "--force") != NULL;
    if (arguments->word_count == 0 || !path)
        return command_misused(arguments, "name the results to join, and the new one after -o");
    struct error error;
    AUTO(store_close) struct store store = {0};
    bool ok = (forces || !g_file_test(path, G_FILE_TEST_EXISTS) ||
               error_set(&error, "%s already exists; pass --force to replace it", path)) &&
              store_open(&store, path, forces ? STORE_REPLACE : STORE_NEW, &error) &&
              (store.result = merge_files(arguments->words, arguments->word_count, path, &error)) &&
              store_end(&store, store.result->is_complete, &error);
    return ok ? present(store.result, path) : command_fail(&error);
}

const struct command command_merge = {
    .name = "merge",
    .usage = "RESULT... -o RESULT [--force]",
    .summary = "Join the shards of a sweep, or other results of one build",
    .details = "Each cell keeps its machine. It exits 1 if a shard is missing or unfinished.",
    .flags = (const struct flag[]){{"--output", "-o", "RESULT", "the joined result"},
                                   {"--force", NULL, NULL, "replace it if it exists"},
                                   {0}},
    .run = run,
};
