/* A dataset's file as bytes, plain or gzipped. */
#pragma once

#include "base/error.h"

#include <stddef.h>
#include <stdint.h>

struct stream;

/* The unsigned number in `size` bytes, of which there are at most 8. */
static inline uint64_t stream_number(const uint8_t *bytes, size_t size, bool big_endian) {
    uint64_t number = 0;
    for (size_t i = 0; i < size; i++)
        number = number << 8 | bytes[big_endian ? i : size - 1 - i];
    return number;
}

/* NULL on an error. Release with stream_close(), which also takes NULL. */
struct stream *stream_open(const char *path, struct error *error);
void stream_close(struct stream *stream);

/* Gives fewer than `size` bytes only at the end of the data, or if the stream is not sound. */
size_t stream_read(struct stream *stream, void *bytes, size_t size);

bool stream_is_packed(const struct stream *stream);

/* How many of the file's own bytes have been used. */
size_t stream_offset(const struct stream *stream);

/* Its size on the disk, or 0 if it has none, as a pipe does not. */
size_t stream_file_bytes(const char *path);

/* Reports damaged gzip data or a failure of the system's, as opposed to data that simply ends. */
bool stream_is_sound(const struct stream *stream, struct error *error);

/* What people end up with in place of a dataset's file, if `start` is the start of that. Otherwise
 * NULL. */
const char *stream_mistaken_for(const char *start);

/* Whether two files decode to the same bytes. */
bool stream_same_content(const char *first, const char *second);
