#include "base/text.h"
#include "cli/judging.h"
#include "regression/comparison.h"
#include "regression/findings.h"
#include "results/result.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

static bool read_gates(const char *list, struct comparison *comparison, struct error *error) {
    char *copy = text_copy(list ? list : MEASURE_TRAIN);
    bool ok = true;
    for (char *rest = copy, *name; ok && (name = strsep(&rest, ",;"));) {
        struct text_nearest nearest = {.word = text_trim(name), .hint = "; --help lists them"};
        ok = false;
        for (size_t m = 0; m < COMPARISON_MEASURES; m++) {
            text_nearest_offer(&nearest, comparison_measures[m]);
            if (strcasecmp(nearest.word, comparison_measures[m]) == 0)
                ok = comparison->gated[m] = true;
        }
        if (!ok)
            error_format(error, "--gate has no measure '%.40s'%s", nearest.word, nearest.hint);
    }
    free(copy);
    return ok;
}

static enum exit_status run(const struct arguments *arguments) {
    if (arguments->word_count != 2)
        return command_misused(arguments, "name two result files, the base first");
    struct error error;
    struct judging judging;
    struct comparison comparison = {.base_name = arguments->words[0],
                                    .name = arguments->words[1],
                                    .any_machine = command_flag(arguments, "--any-machine")};
    if (!judging_read(arguments, &judging, &error) ||
        !read_gates(command_flag(arguments, "--gate"), &comparison, &error))
        return command_misused(arguments, error.text);
    comparison.threshold = judging.threshold;
    json_t *base = result_read(comparison.base_name, &error);
    json_t *result = base ? result_read(comparison.name, &error) : NULL;
    comparison.base = base;
    comparison.result = result;
    json_t *findings = result ? comparison_make(&comparison, &error) : NULL;
    enum exit_status status = !findings                                  ? command_fail(&error)
                              : findings_close(findings, judging.strict) ? EXIT_WELL
                                                                         : EXIT_FINDING;
    if (findings)
        judging.write(findings, "mlpbench compare", false, stdout);
    json_decref(findings);
    json_decref(result);
    json_decref(base);
    return status;
}

const struct command command_compare = {
    .name = "compare",
    .usage = "BASE NEW [--threshold PERCENT] [--gate LIST] [--format FORMAT] [--strict]",
    .summary = "Say which cells got slower, less accurate or stopped running",
    .details = "It exits 1 if any did. It runs nothing again, so it cannot tell a slower build\n"
               "from a slower machine; `nightly` can.",
    .flags =
        (const struct flag[]){
            JUDGING_FLAGS,
            {"--gate", NULL, "LIST", "also judge setup_s, peak_host_bytes or peak_device_bytes"},
            {"--any-machine", NULL, NULL, "compare even if the CPU or GPU models differ"},
            {0}},
    .run = run,
};
