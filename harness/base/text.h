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

/* In place: makes one line of UTF-8 that XML allows. Controls become spaces, the rest '?'. */
char *text_make_printable(char *text);

/* The columns that printable text takes on a terminal. */
int text_width(const char *text);

/* How many bytes of it fit in `width` columns; at least one character's, unless it is empty. */
size_t text_fitting(const char *text, int width);

/* Takes up to `most` bytes off *rest. It breaks at a space, or else outside a number, if it can. */
char *text_take_line(const char **rest, size_t most);

/* One word for a command that the user may paste, quoted if it has to be. */
char *text_path_for_shell(const char *path);

/* Whether it is a regular file, whose first few thousand bytes match that regular expression. */
bool text_file_matches(const char *path, const char *pattern);

/* "s" unless `count` is 1. */
const char *text_plural(size_t count);

/* Finds the candidate that `word` may be a slip for: one in which about a third is changed at most.
 */
struct text_nearest {
    const char *word;
    char hint[128]; /* to end a message; once one is close, it becomes "; did you mean 'X'?" */
    bool found;
    size_t edits;
};
void text_nearest_offer(struct text_nearest *nearest, const char *candidate);
