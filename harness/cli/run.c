#include "cli/measure.h"

static enum exit_status run(const struct arguments *arguments) {
    AUTO(spec_free) struct spec spec = {0};
    return measure_named_variants(&spec, arguments);
}

const struct command command_run = {
    .name = "run",
    .usage = "VARIANTS [KEY=LIST]... [-o RESULT] [--resume [--retry]] [--force] [--dry-run]\n"
             "         [--figures]",
    .summary = "Measure some variants without a sweep file",
    .details = "VARIANTS are names or paths, with commas between them. For example:\n"
               "  mlpbench run v1,v6 batch=16,64 precision=all",
    .flags = measure_flags,
    .passing_flag = "--slurm",
    .takes_keys = true,
    .run = run,
};
