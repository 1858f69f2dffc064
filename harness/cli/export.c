#include "report/formats/export.h"
#include "base/text.h"
#include "cli/command.h"

static const struct export_format *find_format(const char *name, struct error *error) {
    const char *names = "";
    FOR_EACH (format, export_formats, export_format_count) {
        if (name && strcasecmp(name, format->name) == 0)
            return format;
        names = intern_join(names, ", ", format->name);
    }
    error_format(error, "--format must be one of %s", names);
    return NULL;
}

static void say_what_is_left_out(const struct result *result, const struct export_format *format) {
    g_autofree const char **names = export_name_cells(result);
    size_t left_out = 0;
    FOR_EACH (name, names, result->count)
        left_out += format->has_only_ok_cells && !*name;
    if (left_out > 0)
        fprintf(stderr, "Left out: %zu cell%s with no checked time. The csv format has them all.\n",
                left_out, text_plural(left_out));
    if (!result->is_complete)
        fputs("The sweep is unfinished.\n", stderr);
}

static enum exit_status run(const struct arguments *arguments) {
    struct error error;
    if (arguments->word_count != 1)
        return command_misused(arguments, "name one result file");
    const struct export_format *format = find_format(command_flag(arguments, "--format"), &error);
    if (!format)
        return command_misused(arguments, error.text);
    AUTO(result_free) struct result *result = result_read(arguments->words[0], &error);
    if (!result || !result_check_unique(result, arguments->words[0], &error))
        return command_fail(&error);
    format->write(result, stdout);
    say_what_is_left_out(result, format);
    return EXIT_WELL;
}

#define EXPORT_WORD(name, only_ok) " " #name

const struct command command_export = {
    .name = "export",
    .usage = "RESULT --format FORMAT",
    .summary = "Print a result in another tool's format",
    .details = "gbench is Google Benchmark's JSON, and bmf is Bencher's metric format.",
    .flags = (const struct flag[]){{"--format", NULL, "FORMAT", "one of:" EACH_EXPORT(EXPORT_WORD)},
                                   {0}},
    .run = run,
};
