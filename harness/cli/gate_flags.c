#include "cli/gate_flags.h"

#define USUAL_THRESHOLD 0.05
#define MOST_PERCENT 1000

/* Under this, a bare number may be meant as a share. */
#define LEAST_BARE_PERCENT 0.5

bool gate_flags_read_threshold(const struct arguments *arguments, double *threshold,
                               struct error *error) {
    const char *text = command_flag(arguments, "--threshold");
    if (!text)
        return true;
    char *end;
    double percent = strtod(text, &end);
    bool is_decimal = end > text && strspn(text, "0123456789.") == (size_t)(end - text);
    end += strspn(end, " ");
    if (!is_decimal || (*end && strcmp(end, "%") != 0) || percent > MOST_PERCENT)
        return error_set(error,
                         "--threshold is '%.40s'; give a percentage from 0 to %d, such as 2.5",
                         text, MOST_PERCENT);
    if (!*end && percent > 0 && percent < LEAST_BARE_PERCENT)
        return error_set(error, "--threshold %s is ambiguous; write %g%% or %g%%", text,
                         100 * percent, percent);
    *threshold = percent / 100;
    return true;
}

bool gate_flags_read(const struct arguments *arguments, struct gate *gate, struct error *error) {
    static const struct {
        const char *name;
        void (*write)(const struct findings *findings, const char *title, bool brief, FILE *file);
    } formats[] = {{"text", findings_write_text},
                   {"json", findings_write_json},
                   {"markdown", findings_write_markdown},
                   {"junit", findings_write_junit}};
    const char *format = command_flag(arguments, "--format");
    bool wants_json = command_flag(arguments, "--json") != NULL;
    if (format && wants_json && strcasecmp(format, "json") != 0)
        return error_set(error, "--json and --format %.40s disagree; choose one", format);
    format = format ? format : wants_json ? "json" : "text";
    *gate = (struct gate){USUAL_THRESHOLD, command_flag(arguments, "--strict") != NULL, NULL};
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        if (strcasecmp(format, formats[i].name) == 0)
            gate->write = formats[i].write;
    if (!gate->write)
        return error_set(error, "unknown format '%.40s'; choose text, json, markdown or junit",
                         format);
    return gate_flags_read_threshold(arguments, &gate->threshold, error);
}
