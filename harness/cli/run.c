#include "cli/measure.h"

static enum exit_status run(const struct arguments *arguments) {
    AUTO(spec_free) struct spec spec = {0};
    return measure_named_variants(&spec, arguments);
}

const struct command command_run = {
    .name = "run",
    .usage = "VARIANT... [KEY=LIST]... [-o RESULT] [--resume [--retry]] [--force] [--dry-run]\n"
             "         [--figures] " MEASURE_USAGE,
    .summary = "Measure some variants without a sweep file",
    .details = "A VARIANT is a name or a path, or several with commas between them. Several\n"
               "variants are ranked. Files that declare one name become NAME@PART. For example:\n"
               "  mlpbench run v1,v6 batch=16,64 precision=all\n"
               "  mlpbench run entries/*/mlp.so",
    .flags = measure_flags,
    .passing_flag = "--slurm",
    .takes_keys = true,
    .run = run,
};
