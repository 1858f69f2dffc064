#include "cli/command.h"
#include "cli/output.h"
#include "plan/values.h"
#include "report/folder.h"
#include "report/inputs.h"

static bool add_peers(struct result *results, const char *list, struct error *error) {
    json_auto_t *names = values_parse(keys_find("variant"), list, error);
    for (size_t i = 0; i < json_array_size(names); i++)
        if (!inputs_add_peers(results, json_string_value(json_array_get(names, i)), error))
            return false;
    return names != NULL;
}

/* As `plot` takes it too, or bare. */
static bool find_baseline(struct report *report, const char *word, struct error *error) {
    word += g_str_has_prefix(word, "variant=") ? strlen("variant=") : 0;
    report->baseline = inputs_find_variant(report->results, word, error);
    FOR_EACH (entry, report->entries, report->timed_count)
        if (entry->params->variant == report->baseline && cell_is_comparable(entry->cell))
            return true;
    return report->baseline &&
           error_set(error, "%s has no `ok` cell, so it cannot be the baseline", report->baseline);
}

static enum exit_status run(const struct arguments *arguments) {
    const char *folder = command_flag(arguments, "--output");
    if (arguments->word_count == 0 || !folder)
        return command_misused(arguments, "name at least one result file, and a folder after -o");
    AUTO(result_free) struct result *results = NULL;
    struct error error;
    const char *baseline = command_flag(arguments, "--baseline"),
               *peers = command_flag(arguments, "--peer");
    if (!inputs_read(&results, arguments->words, arguments->word_count, &error) ||
        (peers && !add_peers(results, peers, &error)))
        return command_fail(&error);
    AUTO(report_free) struct report report = report_create(results);
    if (baseline && !find_baseline(&report, baseline, &error))
        return command_fail(&error);
    output_exhibits(&report, EXHIBIT_IN_SWEEP);
    output_omissions(&report, true);
    return output_folder(&report, folder) ? EXIT_WELL : EXIT_BAD_INPUT;
}

const struct command command_report = {
    .name = "report",
    .usage = "RESULT... -o FOLDER [--baseline VARIANT] [--peer VARIANTS]",
    .summary = "Draw the tables and figures of result files",
    .details =
        "It needs gnuplot, but no GPU and no plugin. " FOLDER_PAGE " has it all on one page. "
        "Tables also come as text, Markdown and LaTeX, and tables and figures as SVG, PNG "
        "and PDF, beside the data files that they are drawn from.",
    .flags =
        (const struct flag[]){
            {"--output", "-o", "FOLDER", "where to put them"},
            {"--baseline", NULL, "VARIANT", "give speed-ups over this, instead of V1"},
            {"--peer", NULL, "VARIANTS", "count these as peers too; commas go between them"},
            {0}},
    .run = run,
};
