#include "cli/command.h"
#include "cli/output.h"
#include "report/folder.h"
#include "results/result.h"

static enum exit_status run(const struct arguments *arguments) {
    const char *folder = command_flag(arguments, "--output");
    if (arguments->word_count == 0 || !folder)
        return command_misused(arguments, "name at least one result file, and a folder after -o");
    json_t *results = json_array();
    for (size_t i = 0; i < arguments->word_count; i++) {
        struct error error;
        json_t *result = result_read(arguments->words[i], &error);
        if (!result) {
            json_decref(results);
            return command_fail(&error);
        }
        json_array_append_new(results, result);
    }
    struct view view = view_create(results);
    output_parts(&view, PART_IN_SWEEP);
    output_omissions(&view, true);
    bool drawn = output_folder(&view, folder);
    view_free(&view);
    json_decref(results);
    return drawn ? EXIT_WELL : EXIT_BAD_INPUT;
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
