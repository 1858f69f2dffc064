/* inih gives its handler no line numbers, never mentions an empty section and cuts long section
 * names, so the function that feeds it lines counts them and notes the headers. */
#include "base/file.h"
#include "base/text.h"
#include "plan/spec.h"

#include <ini.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

struct reader {
    struct spec *spec;
    const char *path;
    char *folder, *where;
    char *rest; /* the text not yet read */
    int line;
    struct spec_section *section;
    struct error *error;
    int failed_line;
};

/* Word processors and web pages put these where a space or a plain quote was meant. */
static void undo_typography(char *text) {
    static const struct {
        const char *from;
        char to;
    } swaps[] = {{"\u00a0", ' '}, {"\u202f", ' '},  {"\u201c", '"'},
                 {"\u201d", '"'}, {"\u2018", '\''}, {"\u2019", '\''}};
    for (const char *from = text; *from; text++) {
        size_t length = 1;
        char next = *from;
        for (size_t i = 0; (*from & 0x80) && i < sizeof swaps / sizeof *swaps; i++) {
            if (strncmp(from, swaps[i].from, strlen(swaps[i].from)) == 0) {
                length = strlen(swaps[i].from);
                next = swaps[i].to;
            }
        }
        from += length;
        *text = next;
    }
    *text = '\0';
}

static bool note_header(struct reader *reader, char *line) {
    char *end = strchr(line, ']');
    if (!end)
        return error_set(reader->error, "%s: the section's name has no closing ']'", reader->where);
    const char *after = end + 1 + strspn(end + 1, " \t");
    if (*after && *after != '#' && *after != ';')
        return error_set(reader->error,
                         "%s: '%.40s' follows the section's name; put it on a line "
                         "of its own",
                         reader->where, after);
    *end = '\0';
    const char *name = text_trim(line + 1);
    bool defaults = strcasecmp(name, "defaults") == 0 || strcasecmp(name, "default") == 0;
    reader->section =
        defaults ? &reader->spec->defaults : spec_add_section(reader->spec, reader->where);
    return true;
}

static char *next_line(char *buffer, int size, void *user) {
    struct reader *reader = user;
    if (!reader->rest || reader->failed_line)
        return NULL;
    char *line = strsep(&reader->rest, "\n");
    free(reader->where);
    reader->where = text_format("%s:%d", reader->path, ++reader->line);
    bool ok = strlen(line) <= SPEC_MOST_LINE_BYTES ||
              error_set(reader->error, "%s: the line is longer than the limit of %d bytes",
                        reader->where, SPEC_MOST_LINE_BYTES);
    line = text_trim(line);
    snprintf(buffer, (size_t)size, "%s\n", line);
    if (ok && (*line != '[' || note_header(reader, line)))
        return buffer;
    reader->failed_line = reader->line;
    return NULL;
}

static int add_entry(void *user, const char *section, const char *key, const char *value) {
    (void)section;
    struct reader *reader = user;
    bool ok = reader->section ? spec_add_entry(reader->section, key, value, reader->where,
                                               reader->folder, reader->error)
                              : error_set(reader->error,
                                          "%s: '%.40s' comes before any section; start with a "
                                          "line such as [my-sweep]",
                                          reader->where, key);
    if (!ok)
        reader->failed_line = reader->line;
    return 1;
}

bool spec_read_file(struct spec *spec, const char *path, struct error *error) {
    char *text = file_read_text(path, SPEC_MOST_FILE_BYTES, error);
    if (!text)
        return false;
    undo_typography(text);
    /* These are variables in Debian's and Ubuntu's inih. */
    static char comment_prefixes[] = ";#";
    ini_allow_multiline = false;
    ini_inline_comment_prefixes = comment_prefixes;
    ini_use_stack = false;
    ini_allow_realloc = false;
    ini_max_line = ini_initial_alloc = SPEC_MOST_LINE_BYTES + 8;

    struct reader reader = {.spec = spec,
                            .path = path,
                            .folder = g_path_get_dirname(path),
                            .rest = text,
                            .error = error};
    int bad_line = ini_parse_stream(next_line, &reader, add_entry, &reader);
    bool ok = !reader.failed_line;
    if (bad_line != 0)
        ok = error_set(error,
                       "%s:%d: expected 'key = value', '[section]' or a '#' comment; a list "
                       "must stay on one line",
                       path, bad_line);
    if (ok && spec->count == 0)
        ok = error_set(error,
                       "%s: there is nothing to run; add a section other than [defaults], "
                       "such as [my-sweep], with a line 'variant = v1'",
                       path);
    free(reader.folder);
    free(reader.where);
    free(text);
    return ok;
}
