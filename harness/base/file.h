#pragma once

#include "base/error.h"

#include <fnmatch.h>
#include <glib.h>
#include <stddef.h>
#include <stdio.h>

/* The part of `path` after its last '/'. */
const char *file_name_of(const char *path);

/* The rest of `path` after `folder`, "." for the folder itself, or NULL if it lies elsewhere. Both
 * are taken as they are written. */
const char *file_place_in(const char *folder, const char *path);

/* Whether it ends in ".py", in any case. Inline, since the worker does not link file.c. */
static inline bool file_is_python(const char *path) {
    return fnmatch("*.py", path, FNM_CASEFOLD) == 0;
}

/* `path` as seen from `folder`, with a leading "~/" expanded. It always has a '/' in it, so
 * dlopen() never searches for it. Release with free(). */
char *file_resolve(const char *folder, const char *path);

/* Like mkdir -p. */
bool file_make_folders(const char *path, struct error *error);

/* Like rm -r, but that it says nothing of what it could not remove. It follows no link. */
void file_remove_tree(const char *path);

/* Puts a whole copy in the place of `to`, or leaves that untouched. */
bool file_copy(const char *from, const char *to, struct error *error);

/* Opens it for writing, or is NULL. Release with file_close_written(). */
FILE *file_create(const char *path, struct error *error);

/* Closes a stream that was written to, and reports any write that failed. */
bool file_close_written(FILE *file, const char *path, struct error *error);

/* For a stream from file_create(draft), which may be NULL. Closes it, and once it is whole on the
 * disk puts it in the place of `path`. Otherwise it removes the draft, and leaves `path` untouched.
 */
bool file_replace(FILE *file, const char *draft, const char *path, struct error *error);

/* All its bytes, and a NUL after them. It may be a pipe. Release with free(). */
char *file_read(const char *path, size_t most_bytes, size_t *size, struct error *error);

/* The whole of a text file as UTF-8 with '\n' line ends, however it was saved. Release with free().
 */
char *file_read_text(const char *path, size_t most_bytes, struct error *error);
