#include "process/backtrace.h"

#include "base/array.h"
#include "base/file.h"
#include "base/program.h"
#include "base/text.h"
#include "worker/protocol.h"

#include <string.h>

enum { MOST_FRAMES = 64, MOST_SHOWN = 10, MOST_NAME_BYTES = 80 };

struct frame {
    const char *offset, *symbol, *path;
};

/* They point into `text`. */
static size_t read_frames(char *text, struct frame frames[MOST_FRAMES]) {
    size_t count = 0;
    for (char *line; (line = strsep(&text, "\n"));) {
        char *rest = strstr(line, FRAME_MESSAGE);
        if (!rest)
            continue;
        size_t number = strtoul(rest + strlen(FRAME_MESSAGE), &rest, 10);
        rest += *rest == ' ';
        struct frame frame = {.offset = strsep(&rest, " ")};
        frame.symbol = strsep(&rest, " ");
        frame.path = rest;
        count = number == 0 ? 0 : count;
        if (frame.path && g_ascii_isdigit(*frame.offset) && number == count && count < MOST_FRAMES)
            frames[count++] = frame;
    }
    return count;
}

static bool is_in_libc(const struct frame *frame) {
    const char *file = file_name_of(frame->path);
    return g_str_has_prefix(file, "libc.so") || g_str_has_prefix(file, "ld-linux");
}

/* Lines in pairs: a function and its place, and then the same for each that it is inlined in. */
static GStrv look_up(const struct frame *frame) {
    json_auto_t *command = json_pack("[sss]", "addr2line", "-fiCs", "-e");
    program_add_word(command, "%s", frame->path);
    program_add_word(command, "%s", frame->offset);
    g_autofree char *output = NULL;
    struct error unused;
    bool ok = !is_in_libc(frame) && program_run(command, &output, &unused);
    GPtrArray *lines = g_ptr_array_new();
    for (char *rest = ok ? output : NULL, *line; (line = strsep(&rest, "\n"));)
        if (*line && !g_str_has_prefix(line, "addr2line: "))
            g_ptr_array_add(lines, text_copy(line));
    g_ptr_array_add(lines, NULL);
    return (GStrv)g_ptr_array_free(lines, false);
}

static void add_frame(char **trace, const struct frame *frame) {
    g_auto(GStrv) lines = look_up(frame);
    const char *name = strcmp(frame->symbol, "?") == 0 ? NULL : frame->symbol;
    bool has_line = false;
    for (char **pair = lines; pair[0] && pair[1]; pair += 2) {
        const char *number = strrchr(pair[1], ':');
        /* With not even a file, the name is only that of the nearest exported function. */
        name = *pair[0] == '?' || *pair[1] == '?' ? name : pair[0];
        if (!name || *pair[1] == '?' || !number || number[1] < '1' || number[1] > '9')
            continue;
        text_join(trace, " < ", "%.*s (%.*s)", MOST_NAME_BYTES, name,
                  (int)(number - pair[1]) + (int)strcspn(number, " "), pair[1]);
        has_line = true;
    }
    if (!has_line && name)
        text_join(trace, " < ", "%.*s (%s+%s)", MOST_NAME_BYTES, name, file_name_of(frame->path),
                  frame->offset);
    else if (!has_line)
        text_join(trace, " < ", "%s+%s", file_name_of(frame->path), frame->offset);
}

/* As Python's faulthandler writes them, without those of our adapter. NULL if there are none. */
static char *describe_script(const char *output) {
    g_autoptr(GRegex) pattern =
        g_regex_new("(?:Current thread .*|\\G)\n  File \"(?:.*/)?(.*)\", line (\\d+) in (.*)",
                    G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    char *trace = NULL;
    g_regex_match(pattern, output, 0, &match);
    for (int i = 0; i < MOST_SHOWN && g_match_info_matches(match); i++) {
        g_auto(GStrv) parts = g_match_info_fetch_all(match);
        if (!g_str_has_prefix(parts[1], "mlpbench"))
            text_join(&trace, " < ", "%s (%s:%s)", parts[3], parts[1], parts[2]);
        g_match_info_next(match, NULL);
    }
    return trace;
}

char *backtrace_describe(const char *output) {
    char *trace = describe_script(output);
    if (trace)
        return trace;
    g_autofree char *text = text_copy(output);
    struct frame frames[MOST_FRAMES];
    size_t count = read_frames(text, frames), shown = 0;
    for (size_t i = 0; i < count && shown <= MOST_SHOWN; i++) {
        /* Of the C library, only the function that was called from outside it matters. */
        if (is_in_libc(&frames[i]) && (i + 1 == count || is_in_libc(&frames[i + 1])))
            continue;
        if (shown++ < MOST_SHOWN)
            add_frame(&trace, &frames[i]);
        else
            text_join(&trace, " < ", "others");
    }
    return trace;
}
