#include "base/file.h"
#include "base/interrupt.h"
#include "base/text.h"
#include "cli/gate_flags.h"
#include "cli/measure.h"
#include "regression/build_duel.h"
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

static enum exit_status conclude(struct findings *findings, const struct gate *gate) {
    findings_close(findings, gate->strict);
    gate->write(findings, "mlpbench compare", false, stdout);
    return findings->passed ? EXIT_WELL : EXIT_FINDING;
}

static enum exit_status compare_results(struct comparison comparison, const struct gate *gate) {
    struct error error;
    AUTO(result_free) struct result *both = NULL;
    AUTO(findings_free) struct findings findings = {.threshold = gate->threshold};
    if (!result_append(&both, comparison.base_name, &error) ||
        !result_append(&both, comparison.name, &error))
        return command_fail(&error);
    comparison.base = both;
    comparison.result = both->next;
    return comparison_make(&comparison, &findings, &error) ? conclude(&findings, gate)
                                                           : command_fail(&error);
}

static void announce(const struct cell *cell) {
    fprintf(stderr, "Running both builds on %s\n", cell->label);
}

static enum exit_status compare_builds(const struct arguments *arguments, const bool *gated,
                                       const struct gate *gate) {
    struct error error;
    AUTO(spec_free) struct spec spec = {0};
    AUTO(build_duel_free)
    struct build_duel duel = {.old_path = arguments->words[0],
                              .new_path = arguments->words[1],
                              .keys = &spec.overrides,
                              .gated = gated,
                              .explains = true,
                              .make_plan = measure_plan_spec,
                              .announce = announce};
    AUTO(findings_free) struct findings findings = {.threshold = gate->threshold};
    interrupt_watch();
    return measure_add_keys(&spec, arguments, 2, &error) && build_duel_run(&duel, &findings, &error)
               ? conclude(&findings, gate)
               : command_fail(&error);
}

static bool is_build(const char *path) {
    return file_is_python(path) || g_str_has_suffix(path, ".so") ||
           text_file_matches(path, "^\\x7fELF");
}

static enum exit_status run(const struct arguments *arguments) {
    const char *const *words = arguments->words;
    bool are_builds = arguments->word_count >= 2 && is_build(words[0]);
    if (are_builds ? !is_build(words[1]) : arguments->word_count != 2 || is_build(words[1]))
        return command_misused(arguments, "name two result files or two plugins, the base first");
    struct error error;
    struct gate gate;
    struct comparison comparison = {.base_name = words[0],
                                    .name = words[1],
                                    .any_machine = command_flag(arguments, "--any-machine")};
    if (!gate_flags_read(arguments, &gate, &error) ||
        !read_gates(command_flag(arguments, "--gate"), &comparison, &error))
        return command_misused(arguments, error.text);
    return are_builds ? compare_builds(arguments, comparison.gated, &gate)
                      : compare_results(comparison, &gate);
}

const struct command command_compare = {
    .name = "compare",
    .usage = "BASE NEW [KEY=LIST]... [--threshold PERCENT] [--gate LIST]\n"
             "         [--format FORMAT] [--strict]",
    .summary = "Say which cells got slower, less accurate or stopped running",
    .details = "It exits 1 if any did. BASE and NEW are two results, or two builds of a plugin.\n"
               "Builds run in turn on the cells that the keys give, so that drift cancels:\n"
               "  mlpbench compare old/mine.so new/mine.so batch=16,64",
    .flags =
        (const struct flag[]){
            GATE_FLAGS,
            {"--gate", NULL, "LIST", "also judge these measures, such as setup_s,peak_host_bytes"},
            {"--any-machine", NULL, NULL, "compare even if the CPU or GPU models differ"},
            {0}},
    .takes_keys = true,
    .run = run,
};
