/* A dataset's file as bytes, plain or gzipped. Every error starts with its path. */
#pragma once

#include "base/error.h"

#include <zlib.h>

enum { STREAM_BEST_RATIO = 1032 }; /* of deflate */

/* Release with gzclose(). */
gzFile stream_open(const char *path, struct error *error);

/* Reports a failure of zlib's or the system's, as opposed to data that simply ends. */
bool stream_is_sound(gzFile stream, const char *path, struct error *error);

/* What people end up with in place of a dataset's file, if `start` is the start of that. Otherwise
 * NULL. */
const char *stream_mistaken_for(const char *start);

/* Whether two files decode to the same bytes. */
bool stream_same_content(const char *first, const char *second);
