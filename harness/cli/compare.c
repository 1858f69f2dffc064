#include "base/text.h"
#include "cli/gate_flags.h"
#include "regression/comparison.h"

static bool read_gates(const char *list, struct comparison *comparison, struct error *error) {
    g_auto(GStrv) names = g_strsplit_set(list ? list : "", ",;", 0);
    FOR_EACH (name, names, g_strv_length(names)) {
        struct text_nearest nearest = {.word = g_strstrip(*name),
                                       .hint = "; it takes any that `export` has"};
        enum measure measure = 0;
        for (; measure < MEASURE_COUNT &&
               (!measures[measure].better || strcasecmp(*name, measures[measure].name) != 0);
             measure++)
            if (measures[measure].better)
                text_nearest_offer(&nearest, measures[measure].name);
        if (measure == MEASURE_COUNT)
            return error_set(error, "--gate has no measure '%.40s'%s", *name, nearest.hint);
        comparison->gated[measure] = true;
    }
    return true;
}

static enum exit_status run(const struct arguments *arguments) {
    if (arguments->word_count != 2)
        return command_misused(arguments, "name two result files, the base first");
    struct error error;
    struct gate gate;
    struct comparison comparison = {.base_name = arguments->words[0],
                                    .name = arguments->words[1],
                                    .any_machine = command_flag(arguments, "--any-machine")};
    if (!gate_flags_read(arguments, &gate, &error) ||
        !read_gates(command_flag(arguments, "--gate"), &comparison, &error))
        return command_misused(arguments, error.text);
    AUTO(result_free) struct result *both = NULL;
    AUTO(findings_free) struct findings findings = {.threshold = gate.threshold};
    if (!result_append(&both, comparison.base_name, &error) ||
        !result_append(&both, comparison.name, &error))
        return command_fail(&error);
    comparison.base = both;
    comparison.result = both->next;
    if (!comparison_make(&comparison, &findings, &error))
        return command_fail(&error);
    findings_close(&findings, gate.strict);
    gate.write(&findings, "mlpbench compare", false, stdout);
    return findings.passed ? EXIT_WELL : EXIT_FINDING;
}

const struct command command_compare = {
    .name = "compare",
    .usage = "BASE NEW [--threshold PERCENT] [--gate LIST] [--format FORMAT] [--strict]",
    .summary = "Say which cells got slower, less accurate or stopped running",
    .details = "It exits 1 if any did. It runs nothing again, so it cannot tell a slower build\n"
               "from a slower machine; `nightly` can.",
    .flags =
        (const struct flag[]){
            GATE_FLAGS,
            {"--gate", NULL, "LIST", "also judge these measures, such as setup_s,peak_host_bytes"},
            {"--any-machine", NULL, NULL, "compare even if the CPU or GPU models differ"},
            {0}},
    .run = run,
};
