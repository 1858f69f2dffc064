#include "base/text.h"

#include "base/memory.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

char *text_copy(const char *text) {
    return memory_checked(strdup(text));
}

__attribute__((format(printf, 1, 0))) static char *format_list(const char *format, va_list list) {
    char *text;
    return memory_checked(vasprintf(&text, format, list) < 0 ? NULL : text);
}

char *text_format(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = format_list(format, arguments);
    va_end(arguments);
    return text;
}

void text_join(char **text, const char *separator, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *tail = format_list(format, arguments);
    va_end(arguments);
    char *head = *text;
    *text = head && *head ? text_format("%s%s%s", head, separator, tail) : text_copy(tail);
    free(head);
    free(tail);
}

char *text_trim(char *text) {
    while (isspace((unsigned char)*text))
        text++;
    size_t length = strlen(text);
    while (length > 0 && isspace((unsigned char)text[length - 1]))
        text[--length] = '\0';
    return text;
}

/* The length of the UTF-8 character at `bytes`, or 0 if it is malformed. */
static size_t decode_character(const unsigned char *bytes, uint32_t *code) {
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    *code = bytes[0];
    if (*code < 0x80)
        return 1;
    if (*code < 0xc0 || *code > 0xf4)
        return 0;
    size_t length = *code >= 0xf0 ? 4 : *code >= 0xe0 ? 3 : 2;
    *code &= 0x7fU >> length;
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        *code = *code << 6 | (bytes[i] & 0x3f);
    }
    bool surrogate = *code >= 0xd800 && *code < 0xe000;
    return *code < least[length] || *code > 0x10ffff || surrogate ? 0 : length;
}

char *text_make_printable(char *text) {
    for (char *at = text; *at;) {
        uint32_t code;
        size_t length = decode_character((const unsigned char *)at, &code);
        if (length == 0)
            *at++ = '?';
        else if (code < 0x20 || (code >= 0x7f && code < 0xa0))
            memset(at, ' ', length);
        at += length;
    }
    return text;
}

size_t text_width(const char *text) {
    size_t width = 0;
    for (; *text; text++)
        width += (*text & 0xc0) != 0x80;
    return width;
}

const char *text_plural(size_t count) {
    return count == 1 ? "" : "s";
}

static size_t edit_distance(const char *from, const char *to) {
    size_t length = strlen(to);
    size_t *row = memory_zeroed(length + 1, sizeof *row);
    for (size_t j = 0; j <= length; j++)
        row[j] = j;
    for (; *from; from++) {
        size_t diagonal = row[0]++;
        for (size_t j = 1; j <= length; j++) {
            bool differ = tolower((unsigned char)*from) != tolower((unsigned char)to[j - 1]);
            size_t replace = diagonal + differ;
            size_t skip = (row[j] < row[j - 1] ? row[j] : row[j - 1]) + 1;
            diagonal = row[j];
            row[j] = replace < skip ? replace : skip;
        }
    }
    size_t edits = row[length];
    free(row);
    return edits;
}

void text_nearest_offer(struct text_nearest *nearest, const char *candidate) {
    /* An abbreviation such as "rate" is nearer to "learning_rate" than its edits suggest. */
    bool within = strlen(nearest->word) >= 3 && strcasestr(candidate, nearest->word);
    size_t edits = edit_distance(nearest->word, candidate);
    if (within && edits > 1)
        edits = 1;
    if (!nearest->best || edits < nearest->edits) {
        nearest->best = candidate;
        nearest->edits = edits;
    }
}
