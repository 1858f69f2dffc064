#include "cli/command.h"
#include "cli/output.h"
#include "report/folder.h"

static enum exit_status run(const struct arguments *arguments) {
    const char *folder = command_flag(arguments, "--output");
    if (arguments->word_count == 0 || !folder)
        return command_misused(arguments, "name at least one result file, and a folder after -o");
    AUTO(result_free) struct result *results = NULL;
    struct error error;
    FOR_EACH (path, arguments->words, arguments->word_count)
        if (!result_append(&results, *path, &error))
            return command_fail(&error);
    AUTO(report_free) struct report report = report_create(results);
    output_exhibits(&report, EXHIBIT_IN_SWEEP);
    output_omissions(&report, true);
    return output_folder(&report, folder) ? EXIT_WELL : EXIT_BAD_INPUT;
}

const struct command command_report = {
    .name = "report",
    .usage = "RESULT... -o FOLDER",
    .summary = "Draw the tables and figures of result files",
    .details =
        "It needs gnuplot, but no GPU and no plugin. " FOLDER_PAGE " has it all on one page. "
        "Tables also come as text, Markdown and LaTeX, and tables and figures as SVG, PNG "
        "and PDF, beside the data files that they are drawn from.",
    .flags = (const struct flag[]){{"--output", "-o", "FOLDER", "where to put them"}, {0}},
    .run = run,
};
