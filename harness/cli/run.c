#include "cli/measure.h"
#include "cli/output.h"
#include "report/all_cells.h"

static void print_cells(const struct view *view) {
    output_table(all_cells_table(view));
    output_peer_table(view);
}

static enum exit_status run(const struct arguments *arguments) {
    if (arguments->word_count == 0 || measure_is_key(arguments->words[0]))
        return command_misused(arguments, "name the variants first; `mlpbench list` shows them");
    struct spec spec = {0};
    struct error error;
    struct spec_section *section = spec_add_section(&spec, "the command line");
    bool ok = spec_add_entry(&spec.overrides, "variant", arguments->words[0], section->where, ".",
                             &error) &&
              measure_add_keys(&spec, arguments, 1, &error);
    enum exit_status status =
        ok ? measure_spec(&spec, arguments, print_cells) : command_fail(&error);
    spec_free(&spec);
    return status;
}

const struct command command_run = {
    .name = "run",
    .usage = "VARIANTS [KEY=LIST]... [-o RESULT] [--resume] [--force] [--dry-run] [--figures]",
    .summary = "Measure some variants without a sweep file",
    .details = "VARIANTS are names or paths, with commas between them. For example:\n"
               "  mlpbench run sequential,cublas batch=16,64 precision=all",
    .flags = measure_flags,
    .takes_keys = true,
    .run = run,
};
