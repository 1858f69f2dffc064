/* Strings. Every `char *` returned is the caller's to free(), unless it says "in place". */
#pragma once

#include <stdbool.h>
#include <stddef.h>

char *text_copy(const char *text) __attribute__((returns_nonnull));
char *text_format(const char *format, ...) __attribute__((format(printf, 1, 2), returns_nonnull));

/* Appends to *text, which may be NULL. `separator` goes between what was there and what is new. */
void text_join(char **text, const char *separator, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* In place: removes white space from both ends, and returns the new start. */
char *text_trim(char *text);

/* In place: makes one line of valid UTF-8. Control characters become spaces, bad bytes '?'. */
char *text_make_printable(char *text);

/* Characters, where strlen() counts bytes. */
size_t text_width(const char *text);

/* "s" unless `count` is 1. */
const char *text_plural(size_t count);

/* Finds the candidate that is the fewest edits away from `word`, ignoring case. */
struct text_nearest {
    const char *word;
    const char *best; /* NULL until a candidate has been offered; borrowed from the caller */
    size_t edits;
};
void text_nearest_offer(struct text_nearest *nearest, const char *candidate);
