#include "cli/measure.h"

static enum exit_status run(const struct arguments *arguments) {
    AUTO(spec_free) struct spec spec = {.profiles_all = true};
    struct error error;
    return spec_add_entry(&spec.defaults, "repeats", "1", "profile", ".", &error)
               ? measure_named_variants(&spec, arguments)
               : command_fail(&error);
}

const struct command command_profile = {
    .name = "profile",
    .usage = "VARIANT [KEY=VALUE]... [-o RESULT] [--resume [--retry]] [--force] [--dry-run]\n"
             "         [--figures] [--verbose]",
    .summary = "Show where a variant's time goes, and write a timeline",
    .details =
        "It trains once to check and time the cell, and once more to profile it: ranges, and on a\n"
        "GPU kernels, copies and CUDA API calls. It needs neither Nsight nor root. For example:\n"
        "  mlpbench profile v6 batch=256",
    .flags = measure_flags,
    .passing_flag = "--slurm",
    .takes_keys = true,
    .run = run,
};
