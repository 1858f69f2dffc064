#include "dataset/stream.h"

#include "base/memory.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

gzFile stream_open(const char *path, struct error *error) {
    gzFile stream = gzopen(path, "rbe");
    if (stream)
        gzbuffer(stream, 1 << 17);
    else
        error_format(error, "%s", strerror(errno));
    return stream;
}

size_t stream_file_bytes(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 ? (size_t)status.st_size : 0;
}

bool stream_is_sound(gzFile stream, struct error *error) {
    int code;
    gzerror(stream, &code);
    if (code == Z_OK)
        return true;
    if (code == Z_ERRNO)
        return error_set(error, "%s", strerror(errno));
    return error_set(error, "%s; download it again",
                     code == Z_BUF_ERROR ? "the file is truncated: its gzip data stops short"
                                         : "its gzip data is damaged");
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
    gzFile streams[2] = {gzopen(first, "rbe"), gzopen(second, "rbe")};
    char blocks[2][1 << 15];
    bool same = streams[0] && streams[1];
    for (int size = 1; same && size > 0;) {
        size = gzread(streams[0], blocks[0], sizeof blocks[0]);
        same = size >= 0 && gzread(streams[1], blocks[1], sizeof blocks[1]) == size &&
               memcmp(blocks[0], blocks[1], (size_t)size) == 0;
    }
    gzclose(streams[0]);
    gzclose(streams[1]);
    return same;
}
