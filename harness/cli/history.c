#include "base/file.h"
#include "base/text.h"
#include "cli/gate_flags.h"
#include "cli/output.h"
#include "report/formats/html.h"
#include "report/trend_page.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#define USUAL_PAGE "history.html"
#define USUAL_LEAST_STEP 0.02

static void print_json(const struct trends *trends, const struct nights *nights) {
    json_auto_t *all = json_pack("{sI s[]}", "nights", (json_int_t)nights->count, "left_out");
    trends_describe(trends, all);
    FOR_EACH (night, nights->damaged, nights->damaged_count)
        json_array_append_new(json_object_get(all, "left_out"), json_string(night->damage));
    json_print(all, stdout);
}

static bool write_page(const struct trends *trends, const struct nights *nights, const char *path,
                       struct error *error) {
    struct stat status;
    if (stat(path, &status) == 0 && status.st_size > 0 && !html_is_page(path, "mlpbench history"))
        return error_set(error, "%s is not a page of `history`, so it is not replaced", path);
    bool in_place = lstat(path, &status) == 0 && !S_ISREG(status.st_mode); /* as is /dev/stdout */
    g_autofree char *draft = in_place ? text_copy(path) : text_format("%s.%d.tmp", path, getpid());
    FILE *file = fopen(draft, "we");
    if (file)
        trend_page_write(trends, nights, file);
    return !in_place ? file_replace(file, draft, path, error)
           : file    ? file_close_written(file, path, error)
                     : error_set(error, "cannot write %s: %s", path, strerror(errno));
}

static enum exit_status run(const struct arguments *arguments) {
    struct error error;
    double least_step = USUAL_LEAST_STEP;
    if (arguments->word_count != 1)
        return command_misused(arguments, "name the history's folder");
    if (!gate_flags_read_threshold(arguments, &least_step, &error))
        return command_misused(arguments, error.text);
    const char *folder = arguments->words[0], *output = command_flag(arguments, "--output");
    g_autofree char *page = output ? text_copy(output) : text_format("%s/" USUAL_PAGE, folder);
    bool wants_json = command_flag(arguments, "--json") != NULL;
    struct nights nights;
    bool ok = nights_read(&nights, folder, &error) &&
              (nights.count > 0 || error_set(&error, "%s has no night that can be read", folder));
    FOR_EACH (night, nights.damaged, !ok || wants_json ? nights.damaged_count : 0)
        fprintf(stderr, "Left out: %s\n", night->damage);
    if (ok) {
        struct trends trends = trends_find(&nights, folder, least_step);
        if (wants_json) {
            print_json(&trends, &nights);
        } else {
            output_table(trend_page_changes(&trends, &nights));
            output_table_with_rows(trend_page_outcomes(&trends, &nights));
        }
        if (write_page(&trends, &nights, page, &error))
            fprintf(stderr, "The trends are in %s\n", page);
        else if (wants_json && !output) /* the JSON is all that was asked for */
            fprintf(stderr, "The trends are not drawn: %s\n", text_make_printable(error.text));
        else
            ok = error_set(&error, "%s; name another place with -o", error.text);
        trends_free(&trends);
    }
    nights_free(&nights);
    return ok ? EXIT_WELL : command_fail(&error);
}

const struct command command_history = {
    .name = "history",
    .usage = "FOLDER [--json] [-o PAGE] [--threshold PERCENT]",
    .summary = "Find when each cell's time changed, and draw the trends",
    .details = "FOLDER is a history of `nightly`, or any folder of results. It also lists the\n"
               "nights that failed or were accepted.",
    .flags =
        (const struct flag[]){
            {"--output", "-o", "PAGE", "the HTML page; left out, " USUAL_PAGE " in FOLDER"},
            {"--threshold", NULL, "PERCENT", "the least change to show; 2 if left out"},
            {"--json", NULL, NULL, "print JSON in place of the table"},
            {0}},
    .run = run,
};
