#include "cli/measure.h"

static enum exit_status run(const struct arguments *arguments) {
    AUTO(spec_free) struct spec spec = {0};
    struct error error;
    return measure_read_spec(&spec, arguments, &error)
               ? measure_spec(&spec, arguments, EXHIBIT_IN_SWEEP)
               : command_fail(&error);
}

const struct command command_sweep = {
    .name = "sweep",
    .usage = "[FILE] [KEY=LIST]... [-o RESULT] [--resume [--retry]] [--force] [--dry-run]\n"
             "         [--figures] " MEASURE_USAGE " [--split]\n"
             "         [--shard I/N | --devices LIST | --slurm [--shards N] [-- SBATCH_OPTION...]]",
    .summary = "Measure the cells of a sweep file, and print the paper's tables",
    .details =
        "Without FILE it reads ./" MEASURE_USUAL_FILE ", or else the one that came with mlpbench.\n"
        "A KEY=LIST overrides that key in every section.",
    .flags = measure_flags,
    .passing_flag = "--slurm",
    .takes_keys = true,
    .run = run,
};
