#include "workload/idx_file.h"

#include "base/memory.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { TYPE_U8 = 0x08, TYPE_I16 = 0x0b, TYPE_I32 = 0x0c, TYPE_LAST = 0x0e, MOST_DIMENSIONS = 4 };
enum { DEFLATE_BEST_RATIO = 1032 };

static uint32_t big_endian(const uint8_t *bytes, size_t size) {
    uint32_t value = 0;
    for (size_t i = 0; i < size; i++)
        value = value << 8 | bytes[i];
    return value;
}

static size_t data_bytes(const struct idx_file *file) {
    return (size_t)file->count * file->item_values * file->value_bytes;
}

/* Reports a failure of zlib's or the system's, as opposed to data that simply ends. */
static bool stream_is_sound(struct idx_file *file, struct error *error) {
    int code;
    gzerror(file->stream, &code);
    if (code == Z_OK)
        return true;
    if (code == Z_ERRNO)
        return error_set(error, "%s: %s", file->path, strerror(errno));
    return error_set(error, "%s: %s; download it again", file->path,
                     code == Z_BUF_ERROR ? "the file is truncated: its gzip data stops short"
                                         : "its gzip data is damaged");
}

static bool read_header_bytes(struct idx_file *file, uint8_t *bytes, size_t size,
                              struct error *error) {
    if (gzfread(bytes, 1, size, file->stream) == size)
        return true;
    return stream_is_sound(file, error) &&
           error_set(error, "%s: the file is %s", file->path,
                     gztell(file->stream) == 0 ? "empty" : "truncated inside its header");
}

/* Names what people end up with in place of an IDX file. */
static bool refuse_magic(struct idx_file *file, const uint8_t magic[4], struct error *error) {
    static const struct {
        const char *start, *what;
    } known[] = {
        {"version https://git-lfs", "it is a Git LFS pointer, not the data; run `git lfs pull`"},
        {"\x1f\x8b", "it was gzipped twice; run gunzip on it"},
        {"PK\x03\x04", "it is a zip archive; unpack it"},
        {"<", "it is a web page, so the download failed"},
    };
    char start[32] = "";
    memcpy(start, magic, 4);
    gzfread(start + 4, 1, sizeof start - 5, file->stream);
    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (strncmp(start, known[i].start, strlen(known[i].start)) == 0)
            return error_set(error, "%s: not an IDX file: %s", file->path, known[i].what);
    bool reversed = magic[1] == TYPE_U8 && magic[2] == 0 && magic[3] == 0;
    return error_set(error, "%s: wrong magic number 0x%08x: %s", file->path, big_endian(magic, 4),
                     reversed ? "the header is little-endian, and IDX is big-endian"
                              : "IDX images start with 0x00000803, and labels with 0x00000801");
}

static bool check_magic(struct idx_file *file, const uint8_t magic[4], enum idx_content content,
                        struct error *error) {
    uint8_t type = magic[2], dimensions = magic[3];
    if (magic[0] || magic[1] || type < TYPE_U8 || type > TYPE_LAST || dimensions == 0 ||
        dimensions > MOST_DIMENSIONS)
        return refuse_magic(file, magic, error);
    file->value_bytes = type == TYPE_I32 ? 4 : type == TYPE_I16 ? 2 : 1;
    const char *fault = NULL;
    if (content == IDX_IMAGES && dimensions == 1)
        fault = "it holds labels, where images belong";
    else if (content == IDX_LABELS && dimensions > 1)
        fault = "it holds images or a table, where labels belong";
    else if (content == IDX_IMAGES && type != TYPE_U8)
        fault = "pixels must be unsigned bytes";
    else if (type != TYPE_U8 && file->value_bytes == 1)
        fault = "labels must be unsigned bytes, or integers of 16 or 32 bits";
    return !fault || error_set(error, "%s: wrong magic number 0x%08x: %s", file->path,
                               big_endian(magic, 4), fault);
}

static bool read_dimensions(struct idx_file *file, size_t dimensions, struct error *error) {
    uint8_t sizes[MOST_DIMENSIONS][4];
    if (!read_header_bytes(file, sizes[0], dimensions * 4, error))
        return false;
    file->count = big_endian(sizes[0], 4);
    double values = 1;
    for (size_t i = 1; i < dimensions; i++) {
        uint32_t size = big_endian(sizes[i], 4);
        size_t used = strlen(file->item_shape);
        snprintf(file->item_shape + used, sizeof file->item_shape - used, "%s%u", used ? "x" : "",
                 size);
        values *= size;
    }
    if (file->count < 1 || file->count > IDX_MOST_ITEMS)
        return error_set(error, "%s: absurd header: it declares %u items; the limits are 1 and %d",
                         file->path, file->count, IDX_MOST_ITEMS);
    if (values < 1 || values > IDX_MOST_PIXELS)
        return error_set(error,
                         "%s: absurd header: it declares images of %s; the limits are 1 and %d "
                         "pixels",
                         file->path, file->item_shape, IDX_MOST_PIXELS);
    file->item_values = (uint32_t)values;
    if (data_bytes(file) > (size_t)IDX_MOST_GIB << 30)
        return error_set(error, "%s: absurd header: %u images of %s are over the limit of %d GiB",
                         file->path, file->count, file->item_shape, IDX_MOST_GIB);
    return true;
}

/* Refuses before anything is allocated for data that cannot be there. */
static bool check_file_size(struct idx_file *file, struct error *error) {
    struct stat status;
    if (stat(file->path, &status) != 0 || !S_ISREG(status.st_mode))
        return true;
    size_t size = (size_t)status.st_size;
    size_t most =
        gzdirect(file->stream) ? size - (size_t)gztell(file->stream) : size * DEFLATE_BEST_RATIO;
    return data_bytes(file) <= most ||
           error_set(error,
                     "%s: the file is truncated: its header declares %u items, which take %zu "
                     "bytes, and the whole file has %zu",
                     file->path, file->count, data_bytes(file), size);
}

bool idx_file_open(struct idx_file *file, const char *path, enum idx_content content,
                   struct error *error) {
    *file = (struct idx_file){.path = path, .stream = gzopen(path, "rbe")};
    if (!file->stream)
        return error_set(error, "%s: %s", path, strerror(errno));
    gzbuffer(file->stream, 1 << 17);
    uint8_t magic[4];
    return read_header_bytes(file, magic, sizeof magic, error) &&
           check_magic(file, magic, content, error) && read_dimensions(file, magic[3], error) &&
           check_file_size(file, error);
}

static bool read_data(struct idx_file *file, uint8_t *bytes, struct error *error) {
    size_t wanted = data_bytes(file), got = gzfread(bytes, 1, wanted, file->stream);
    bool more = gzgetc(file->stream) >= 0; /* also makes zlib check the CRC */
    if (!stream_is_sound(file, error))
        return false;
    if (got < wanted)
        return error_set(error, "%s: the file is truncated: it holds %zu of its header's %u items",
                         file->path, got / (wanted / file->count), file->count);
    return !more ||
           error_set(error, "%s: counts disagree: data goes on after its header's %u items",
                     file->path, file->count);
}

bool idx_file_read_pixels(struct idx_file *file, uint8_t *pixels, struct error *error) {
    return read_data(file, pixels, error);
}

bool idx_file_read_labels(struct idx_file *file, uint32_t *labels, struct error *error) {
    uint8_t *bytes = memory_zeroed(file->count, file->value_bytes);
    bool ok = read_data(file, bytes, error);
    for (size_t i = 0; ok && i < file->count; i++) {
        uint32_t label = big_endian(bytes + i * file->value_bytes, file->value_bytes);
        labels[i] = file->value_bytes == 2 ? (uint32_t)(int16_t)label : label;
    }
    free(bytes);
    return ok;
}

void idx_file_close(struct idx_file *file) {
    if (file->stream)
        gzclose(file->stream);
    file->stream = NULL;
}
