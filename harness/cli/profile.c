#include "cli/measure.h"
#include "cli/output.h"

static void print_profiles(const struct view *view) {
    output_parts(view, PART_IN_RUN);
}

static enum exit_status run(const struct arguments *arguments) {
    struct spec spec = {.profiles_all = true};
    struct error error;
    enum exit_status status = spec_add_entry(&spec.defaults, "repeats", "1", "profile", ".", &error)
                                  ? measure_named_variants(&spec, arguments, print_profiles)
                                  : command_fail(&error);
    spec_free(&spec);
    return status;
}

const struct command command_profile = {
    .name = "profile",
    .usage = "VARIANT [KEY=VALUE]... [-o RESULT] [--resume [--retry]] [--force] [--dry-run]\n"
             "         [--figures]",
    .summary = "Show where a variant's time goes, and write a timeline",
    .details =
        "It trains once to check and time the cell, and once more to profile it: ranges, and on a\n"
        "GPU kernels, copies and CUDA API calls. It needs neither Nsight nor root. For example:\n"
        "  mlpbench profile cublas batch=256",
    .flags = measure_flags,
    .passing_flag = "--slurm",
    .takes_keys = true,
    .run = run,
};
