#include "cli/measure.h"
#include "cli/output.h"

static void print_tables(const struct view *view) {
    output_parts(view, PART_IN_SWEEP);
}

static enum exit_status run(const struct arguments *arguments) {
    struct spec spec = {0};
    struct error error;
    bool ok = measure_read_spec(&spec, arguments, &error);
    enum exit_status status =
        ok ? measure_spec(&spec, arguments, print_tables) : command_fail(&error);
    spec_free(&spec);
    return status;
}

const struct command command_sweep = {
    .name = "sweep",
    .usage = "[FILE] [KEY=LIST]... [-o RESULT] [--resume [--retry]] [--force] [--dry-run]\n"
             "         [--figures] [--split]\n"
             "         [--shard I/N | --devices LIST | --slurm [--shards N] [-- SBATCH_OPTION...]]",
    .summary = "Measure the cells of a sweep file, and print the report's tables",
    .details =
        "Without FILE it reads ./" MEASURE_USUAL_FILE ", or else the one that came with mlpbench.\n"
        "A KEY=LIST overrides that key in every section.",
    .flags = measure_flags,
    .passing_flag = "--slurm",
    .takes_keys = true,
    .run = run,
};
