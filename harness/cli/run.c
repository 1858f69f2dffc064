#include "cli/measure.h"
#include "cli/output.h"
#include "report/all_cells.h"

static void print_cells(const struct view *view) {
    if (view->count > 0)
        output_table(all_cells_table(view));
    output_parts(view, PART_IN_RUN);
}

static enum exit_status run(const struct arguments *arguments) {
    struct spec spec = {0};
    enum exit_status status = measure_named_variants(&spec, arguments, print_cells);
    spec_free(&spec);
    return status;
}

const struct command command_run = {
    .name = "run",
    .usage = "VARIANTS [KEY=LIST]... [-o RESULT] [--resume [--retry]] [--force] [--dry-run]\n"
             "         [--figures]",
    .summary = "Measure some variants without a sweep file",
    .details = "VARIANTS are names or paths, with commas between them. For example:\n"
               "  mlpbench run sequential,cublas batch=16,64 precision=all",
    .flags = measure_flags,
    .passing_flag = "--slurm",
    .takes_keys = true,
    .run = run,
};
