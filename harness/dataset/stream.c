/* ISA-L unpacks MNIST in a quarter of zlib's time, but leaves reading the file to its caller. */
#include "dataset/stream.h"

#include "base/memory.h"

#include <errno.h>
#include <glib.h>
#include <isa-l/igzip_lib.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

/* ISA-L 2.30 needs each gzip header in one piece, so at least this much is kept waiting. */
enum { LEAST_WAITING_BYTES = 1 << 17, MOST_BYTES_AT_ONCE = 1 << 30 };

struct stream {
    FILE *file;
    size_t taken_bytes; /* from the file into `input` */
    bool is_packed;
    const char *fault;
    struct inflate_state state; /* its next_in and avail_in also serve a plain file */
    uint8_t input[4 * LEAST_WAITING_BYTES];
};

static void top_up(struct stream *stream) {
    struct inflate_state *state = &stream->state;
    if (state->avail_in >= LEAST_WAITING_BYTES || feof(stream->file) || stream->fault)
        return;
    state->next_in = memmove(stream->input, state->next_in, state->avail_in);
    size_t got = fread(stream->input + state->avail_in, 1, sizeof stream->input - state->avail_in,
                       stream->file);
    state->avail_in += (uint32_t)got;
    stream->taken_bytes += got;
    if (ferror(stream->file))
        stream->fault = strerror(errno);
}

/* A gzip file is one member after another. Like gunzip, this ignores other bytes after the last. */
static bool start_member(struct inflate_state *state) {
    if (state->avail_in < 2 || memcmp(state->next_in, "\x1f\x8b", 2) != 0)
        return false;
    isal_inflate_reset(state);
    state->crc_flag = ISAL_GZIP;
    return true;
}

struct stream *stream_open(const char *path, struct error *error) {
    FILE *file = fopen(path, "rbe");
    if (!file) {
        error_format(error, "%s", strerror(errno));
        return NULL;
    }
    struct stream *stream = memory_zeroed(1, sizeof *stream);
    stream->file = file;
    isal_inflate_init(&stream->state);
    stream->state.next_in = stream->input;
    top_up(stream);
    stream->is_packed = start_member(&stream->state);
    return stream;
}

void stream_close(struct stream *stream) {
    if (stream)
        fclose(stream->file);
    free(stream);
}

/* These two fill some of the state's output, and return whether there may be more. */
static bool copy_some(struct inflate_state *state) {
    uint32_t size = MIN(state->avail_in, state->avail_out);
    memcpy(state->next_out, state->next_in, size);
    state->next_in += size;
    state->avail_in -= size;
    state->avail_out -= size;
    return size > 0;
}

static bool unpack_some(struct stream *stream) {
    struct inflate_state *state = &stream->state;
    if (state->block_state == ISAL_BLOCK_FINISH && !start_member(state))
        return false;
    if (isal_inflate(state) != ISAL_DECOMP_OK)
        stream->fault = "its gzip data is damaged; download it again";
    else if (state->avail_out && state->block_state != ISAL_BLOCK_FINISH && feof(stream->file))
        stream->fault = "the file is truncated: its gzip data stops short; download it again";
    return true;
}

size_t stream_read(struct stream *stream, void *bytes, size_t size) {
    struct inflate_state *state = &stream->state;
    size_t done = 0;
    for (bool more = true; more && done < size && !stream->fault;) {
        top_up(stream);
        uint32_t room = state->avail_out = (uint32_t)MIN(size - done, MOST_BYTES_AT_ONCE);
        state->next_out = (uint8_t *)bytes + done;
        more = stream->is_packed ? unpack_some(stream) : copy_some(state);
        done += room - state->avail_out;
    }
    return done;
}

bool stream_is_packed(const struct stream *stream) {
    return stream->is_packed;
}

size_t stream_offset(const struct stream *stream) {
    return stream->taken_bytes - stream->state.avail_in;
}

size_t stream_file_bytes(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 ? (size_t)status.st_size : 0;
}

bool stream_is_sound(const struct stream *stream, struct error *error) {
    return !stream->fault || error_set(error, "%s", stream->fault);
}

const char *stream_mistaken_for(const char *start) {
    static const struct {
        const char *start, *what;
    } known[] = {
        {"version https://git-lfs", "it is a Git LFS pointer, not the data; run `git lfs pull`"},
        {"\x1f\x8b", "it has a layer of gzip too many; run gunzip on it"},
        {"PK\x03\x04", "it is a zip archive; unpack it"},
        {"<", "it is a web page, so the download failed"},
    };
    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (strncmp(start, known[i].start, strlen(known[i].start)) == 0)
            return known[i].what;
    return NULL;
}

bool stream_same_content(const char *first, const char *second) {
    struct error unused;
    struct stream *a = stream_open(first, &unused), *b = stream_open(second, &unused);
    char blocks[2][1 << 15];
    bool same = a && b;
    for (size_t size = 1; same && size > 0;) {
        size = stream_read(a, blocks[0], sizeof blocks[0]);
        same = stream_read(b, blocks[1], sizeof blocks[1]) == size && !a->fault && !b->fault &&
               memcmp(blocks[0], blocks[1], size) == 0;
    }
    stream_close(a);
    stream_close(b);
    return same;
}
