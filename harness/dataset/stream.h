/* A dataset's file as bytes, plain or gzipped. */
#pragma once

#include "base/error.h"

#include <stdint.h>
#include <zlib.h>

/* The unsigned number in `size` bytes, of which there are at most 8. */
static inline uint64_t stream_number(const uint8_t *bytes, size_t size, bool big_endian) {
    uint64_t number = 0;
    for (size_t i = 0; i < size; i++)
        number = number << 8 | bytes[big_endian ? i : size - 1 - i];
    return number;
}

/* Release with gzclose(). */
gzFile stream_open(const char *path, struct error *error);

/* Its size on the disk, or 0 if it has none, as a pipe does not. */
size_t stream_file_bytes(const char *path);

/* Reports a failure of zlib's or the system's, as opposed to data that simply ends. */
bool stream_is_sound(gzFile stream, struct error *error);

/* What people end up with in place of a dataset's file, if `start` is the start of that. Otherwise
 * NULL. */
const char *stream_mistaken_for(const char *start);

/* Whether two files decode to the same bytes. */
bool stream_same_content(const char *first, const char *second);
