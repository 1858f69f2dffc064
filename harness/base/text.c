#include "base/text.h"

#include "base/memory.h"

#include <glib.h>
#include <stdio.h>

char *text_copy(const char *text) {
    return g_strdup(text);
}

char *text_format(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return text;
}

void text_join(char **text, const char *separator, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *tail = g_strdup_vprintf(format, arguments), *head = *text;
    va_end(arguments);
    *text = head && *head ? text_format("%s%s%s", head, separator, tail) : text_copy(tail);
}

char *text_trim(char *text) {
    return g_strchomp(text + strspn(text, " \t\n\v\f\r"));
}

char *text_make_printable(char *text) {
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    char *to = text;
    for (const char *at = valid; *at; at = g_utf8_next_char(at)) {
        gunichar letter = g_utf8_get_char(at);
        bool is_no_letter = letter >= 0xfffd && letter <= 0xffff; /* U+FFFD outgrows a bad byte */
        to += g_unichar_to_utf8(is_no_letter ? '?' : g_unichar_iscntrl(letter) ? ' ' : letter, to);
    }
    *to = '\0';
    return text;
}

static int letter_width(const char *at) {
    gunichar letter = g_utf8_get_char(at);
    return g_unichar_iszerowidth(letter) ? 0 : g_unichar_iswide(letter) ? 2 : 1;
}

int text_width(const char *text) {
    int width = 0;
    for (; *text; text = g_utf8_next_char(text))
        width += letter_width(text);
    return width;
}

size_t text_fitting(const char *text, int width) {
    const char *end = text;
    while (*end && ((width -= letter_width(end)) >= 0 || end == text))
        end = g_utf8_next_char(end);
    return (size_t)(end - text);
}

char *text_take_line(const char **rest, size_t most) {
    const char *start = *rest, *space = start[most] ? memrchr(start, ' ', most + 1) : NULL;
    const char *end = space && space > start ? space : start + most, *number = end;
    while (number > start && strspn(number - 1, G_CSET_DIGITS ".") > 1)
        number--;
    end = number > start ? number : end;
    *rest = end + (*end == ' ');
    return g_strndup(start, (gsize)(end - start));
}

char *text_path_for_shell(const char *path) {
    g_autofree char *word = text_format("%s%s", *path == '-' ? "./" : "", path);
    size_t plain = strspn(word, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "+,-./:@_");
    return plain > 0 && !word[plain] ? text_copy(word) : g_shell_quote(word);
}

bool text_file_matches(const char *path, const char *pattern) {
    char start[1 << 13] = "";
    FILE *file = g_file_test(path, G_FILE_TEST_IS_REGULAR) ? fopen(path, "re") : NULL;
    bool has_text = file && fread(start, 1, sizeof start - 1, file) > 0;
    if (file)
        fclose(file);
    return has_text && g_regex_match_simple(pattern, start, G_REGEX_RAW, 0);
}

const char *text_plural(size_t count) {
    return count == 1 ? "" : "s";
}

/* An edit adds, drops or changes a letter, or swaps two neighbours. */
static size_t edit_distance(const char *from, const char *to) {
    size_t columns = strlen(to) + 1, count = (strlen(from) + 1) * columns;
    g_autofree size_t *edits = memory_zeroed(count, sizeof *edits);
    for (size_t at = 0; at < count; at++) {
        size_t i = at / columns, j = at % columns;
        edits[at] = i + j;
        if (i > 0 && j > 0)
            edits[at] = MIN(MIN(edits[at - 1], edits[at - columns]) + 1,
                            edits[at - columns - 1] + (from[i - 1] != to[j - 1]));
        if (i > 1 && j > 1 && from[i - 1] == to[j - 2] && from[i - 2] == to[j - 1])
            edits[at] = MIN(edits[at], edits[at - 2 * columns - 2] + 1);
    }
    return edits[count - 1];
}

void text_nearest_offer(struct text_nearest *nearest, const char *candidate) {
    g_autofree char *word = g_ascii_strdown(nearest->word + strspn(nearest->word, "-"), -1);
    g_autofree char *name = g_ascii_strdown(candidate + strspn(candidate, "-"), -1);
    size_t edits = edit_distance(word, name);
    /* "rate" and "batch_size" are nearer to "learning_rate" and "batch" than their edits say. */
    if ((strlen(word) >= 3 && strstr(name, word)) || (strlen(name) >= 4 && strstr(word, name)))
        edits = MIN(edits, 1);
    bool is_close = 3 * edits <= MAX(strlen(word), strlen(name)) + 1;
    if (is_close && (!nearest->found || edits < nearest->edits)) {
        snprintf(nearest->hint, sizeof nearest->hint, "; did you mean '%s'?", candidate);
        nearest->found = true;
        nearest->edits = edits;
    }
}
