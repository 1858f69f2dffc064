#include "base/file.h"
#include "base/prefix.h"
#include "base/text.h"
#include "cli/measure.h"
#include "cli/output.h"

#include <stdlib.h>

#define USUAL_FILE "sweep.conf"

static void print_tables(const struct view *view) {
    output_parts(view, PART_IN_SWEEP);
}

static enum exit_status run(const struct arguments *arguments) {
    struct spec spec = {0};
    struct error error;
    char *path = NULL;
    bool ok = true;
    for (size_t i = 0; ok && i < arguments->word_count; i++) {
        if (!path && !measure_is_key(arguments->words[i]))
            path = text_copy(arguments->words[i]);
        else
            ok = spec_add_argument(&spec, arguments->words[i], &error);
    }
    if (!path)
        path = file_exists(USUAL_FILE) ? text_copy(USUAL_FILE) : prefix_path(PREFIX_SWEEP);
    ok = ok && spec_read_file(&spec, path, &error);
    enum exit_status status =
        ok ? measure_spec(&spec, arguments, print_tables) : command_fail(&error);
    free(path);
    spec_free(&spec);
    return status;
}

const struct command command_sweep = {
    .name = "sweep",
    .usage = "[FILE] [KEY=LIST]... [-o RESULT] [--resume] [--force] [--dry-run] [--figures]",
    .summary = "Measure the cells of a sweep file, and print the report's tables",
    .details = "Without FILE it reads ./" USUAL_FILE ", or else the one that came with mlpbench.\n"
               "A KEY=LIST overrides that key in every section.",
    .flags = measure_flags,
    .takes_keys = true,
    .run = run,
};
