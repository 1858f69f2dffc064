#include "report/plot/plot.h"

#include "base/intern.h"
#include "base/interrupt.h"
#include "base/text.h"
#include "cli/measure.h"
#include "report/formats/terminal.h"
#include "report/inputs.h"
#include "report/plot/caption.h"
#include "report/plot/picture.h"

static const char *key_of(const char *word) {
    g_autofree char *key = g_strndup(word, strcspn(word, "="));
    return spec_normal_key(key);
}

/* A bare word is a variant. */
static bool read_baseline(struct plot_request *request, const struct result *results,
                          const char *word, struct error *error) {
    bool has_key = measure_is_key(word);
    request->base_key = has_key ? key_of(word) : intern("variant");
    request->base_value = has_key ? strchr(word, '=') + 1 : word;
    if (strcmp(request->base_key, "variant") == 0)
        return (request->base_value = inputs_find_variant(results, request->base_value, error));
    return (*request->base_value && !strchr(request->base_value, ',') &&
            !strstr(request->base_value, "..")) ||
           error_set(error, "--baseline takes one value, as in threads=1");
}

static enum measure usual_measure(const struct plot_request *request,
                                  const struct result *results) {
    const char *task = settings_get(request->filters, "task");
    bool trains = false;
    for (; results; results = results->next)
        FOR_EACH (cell, results->cells, results->count)
            trains |= cell->params.task == TASK_TRAIN;
    return !trains || (task && strcasecmp(task, "infer") == 0) ? MEASURE_LATENCY_S
                                                               : MEASURE_TRAIN_S;
}

static bool read_request(struct plot_request *request, struct result **results,
                         const struct arguments *arguments, struct error *error) {
    const char *y = command_flag(arguments, "--y"), *by = command_flag(arguments, "--by");
    const char *baseline = command_flag(arguments, "--baseline");
    g_autofree const char **paths = memory_zeroed(arguments->word_count, sizeof *paths);
    size_t count = 0;
    *request = (struct plot_request){key_of(command_flag(arguments, "--x")), y,
                                     .by = by ? key_of(by) : NULL};
    FOR_EACH (word, arguments->words, arguments->word_count) {
        if (!measure_is_key(*word))
            paths[count++] = *word;
        else if (settings_get(request->filters, key_of(*word)))
            return error_set(error, "%s is given twice; give it once, with a list", key_of(*word));
        else
            request->filters =
                settings_with(request->filters, key_of(*word), strchr(*word, '=') + 1);
    }
    if (count == 0)
        return error_set(error, "name at least one result file");
    if (!inputs_read(results, paths, count, error))
        return false;
    request->y = y ? y : measures[usual_measure(request, *results)].name;
    return !baseline || read_baseline(request, *results, baseline, error);
}

static enum exit_status draw(const struct plot *plot, const char *path) {
    struct picture_files files;
    struct error error;
    interrupt_watch();
    bool ok = picture_write(plot, path, &files, &error);
    if (files.aside)
        fprintf(stderr, "The earlier script and data had been edited, and are now in %s\n",
                files.aside);
    if (!ok)
        return command_fail(&error);
    if (*caption_left_out(plot))
        terminal_print(stderr, 2, "%s", caption_left_out(plot));
    fprintf(stderr, "Drew %zu point%s in %s, from %s. After editing, redraw it with: gnuplot %s\n",
            plot->count, text_plural(plot->count), path, files.data,
            intern_take(text_path_for_shell(files.script)));
    return EXIT_WELL;
}

static enum exit_status run(const struct arguments *arguments) {
    const char *path = command_flag(arguments, "--output");
    if (arguments->word_count == 0 || !command_flag(arguments, "--x") || !path)
        return command_misused(arguments,
                               "name a result file, a key after --x, and a picture after -o");
    AUTO(result_free) struct result *results = NULL;
    struct plot_request request;
    struct error error;
    if (!picture_check_name(path, &error) || !read_request(&request, &results, arguments, &error))
        return command_fail(&error);
    AUTO(report_free) struct report report = report_create(results);
    AUTO(plot_free) struct plot plot = {0};
    return plot_make(&plot, &report, request, &error) ? draw(&plot, path) : command_fail(&error);
}

const struct command command_plot = {
    .name = "plot",
    .usage = "RESULT... [KEY=LIST]... --x KEY [--y MEASURE] [--by KEY]\n"
             "         [--baseline KEY=VALUE] -o FILE",
    .summary = "Draw any measure or metric against any key",
    .details =
        "KEY=LIST chooses cells. Whatever else they differ in makes further series or panels.\n"
        "The data (.tsv) and the gnuplot script (.gp) are left beside FILE. For example:\n"
        "  mlpbench plot r.json --x hidden --by threads --baseline threads=1 -o a.png",
    .flags =
        (const struct flag[]){
            {"--x", "-x", "KEY", "a key, a plugin's option, or machine"},
            {"--y", "-y", "MEASURE",
             "a sample's field or a plugin's metric; left out, train_s or latency_s"},
            {"--by", NULL, "KEY", "a series for each of its values"},
            {"--baseline", NULL, "KEY=VALUE", "divide each cell by the like cell with that value"},
            {"--output", "-o", "FILE", "a name that ends in .svg, .png or .pdf"},
            {0}},
    .run = run,
};
