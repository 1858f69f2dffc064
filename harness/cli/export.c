#include "export/export.h"
#include "base/text.h"
#include "cli/command.h"
#include "results/result.h"

#include <stdlib.h>
#include <strings.h>

static const struct export_format *find_format(const char *name, struct error *error) {
    char *names = text_copy("");
    const struct export_format *found = NULL;
    for (size_t i = 0; i < export_format_count; i++) {
        text_join(&names, ", ", "%s", export_formats[i].name);
        if (name && strcasecmp(name, export_formats[i].name) == 0)
            found = &export_formats[i];
    }
    error_format(error, "--format must be one of %s", names);
    free(names);
    return found;
}

static void say_what_is_left_out(const json_t *result, const struct export_format *format) {
    json_t *named = export_name_cells(result);
    size_t left_out = json_array_size(result_cells(result)) - json_object_size(named);
    if (format->has_only_ok_cells && left_out > 0)
        fprintf(stderr, "Left out: %zu cell%s with no checked time. The csv format has them all.\n",
                left_out, text_plural(left_out));
    if (!result_is_complete(result))
        fputs("The sweep is unfinished.\n", stderr);
    json_decref(named);
}

static enum exit_status run(const struct arguments *arguments) {
    struct error error;
    if (arguments->word_count != 1)
        return command_misused(arguments, "name one result file");
    const struct export_format *format = find_format(command_flag(arguments, "--format"), &error);
    if (!format)
        return command_misused(arguments, error.text);
    json_t *result = result_read(arguments->words[0], &error);
    json_t *index = result ? result_index(result, &error) : NULL;
    bool ok = index || (result && error_locate(&error, arguments->words[0]));
    if (ok) {
        format->write(result, stdout);
        say_what_is_left_out(result, format);
    }
    json_decref(index);
    json_decref(result);
    return ok ? EXIT_WELL : command_fail(&error);
}

const struct command command_export = {
    .name = "export",
    .usage = "RESULT --format csv|markdown|gbench|bmf",
    .summary = "Print a result in another tool's format",
    .details = "gbench is Google Benchmark's JSON, and bmf is Bencher's metric format.",
    .flags =
        (const struct flag[]){{"--format", NULL, "FORMAT", "csv, markdown, gbench or bmf"}, {0}},
    .run = run,
};
