#include "workload/idx_file.h"

#include "base/memory.h"
#include "workload/dataset.h"
#include "workload/stream.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { TYPE_U8 = 0x08, TYPE_I16 = 0x0b, TYPE_I32 = 0x0c, TYPE_LAST = 0x0e, MOST_DIMENSIONS = 4 };

/* QMNIST has a row of integers for each image. The first is the class; the rest say who wrote it.
 */
enum { QMNIST_COLUMNS = 8 };

static uint32_t big_endian(const uint8_t *bytes, size_t size) {
    return (uint32_t)stream_number(bytes, size, true);
}

static size_t data_bytes(const struct idx_file *file) {
    return (size_t)file->count * file->item_values * file->value_bytes;
}

static bool read_header_bytes(struct idx_file *file, uint8_t *bytes, size_t size,
                              struct error *error) {
    if (gzfread(bytes, 1, size, file->stream) == size)
        return true;
    return stream_is_sound(file->stream, file->path, error) &&
           error_set(error, "%s: the file is %s", file->path,
                     gztell(file->stream) == 0 ? "empty" : "truncated inside its header");
}

static bool refuse_magic(struct idx_file *file, const uint8_t magic[4], struct error *error) {
    char start[32] = "";
    memcpy(start, magic, 4);
    gzfread(start + 4, 1, sizeof start - 5, file->stream);
    if (stream_mistaken_for(start))
        return error_set(error, "%s: not an IDX file: %s", file->path, stream_mistaken_for(start));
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
    else if (content == IDX_LABELS && dimensions > (type == TYPE_I32 ? 2 : 1))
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
    if (!dataset_check_limits(file->count, values, file->item_shape, error))
        return error_locate(error, file->path);
    file->item_values = (uint32_t)values;
    return true;
}

static bool check_columns(const struct idx_file *file, struct error *error) {
    return file->item_values == 1 || file->item_values == QMNIST_COLUMNS ||
           error_set(error, "%s: it has %u columns, and labels have 1, or QMNIST's %d", file->path,
                     file->item_values, QMNIST_COLUMNS);
}

/* Refuses before anything is allocated for data that cannot be there. */
static bool check_file_size(struct idx_file *file, struct error *error) {
    struct stat status;
    if (stat(file->path, &status) != 0 || !S_ISREG(status.st_mode))
        return true;
    size_t size = (size_t)status.st_size;
    size_t most =
        gzdirect(file->stream) ? size - (size_t)gztell(file->stream) : size * STREAM_BEST_RATIO;
    return data_bytes(file) <= most ||
           error_set(error,
                     "%s: the file is truncated: its header declares %u items, which take %zu "
                     "bytes, and the whole file has %zu",
                     file->path, file->count, data_bytes(file), size);
}

bool idx_file_open(struct idx_file *file, const char *path, enum idx_content content,
                   struct error *error) {
    *file = (struct idx_file){.path = path, .stream = stream_open(path, error)};
    if (!file->stream)
        return false;
    uint8_t magic[4];
    return read_header_bytes(file, magic, sizeof magic, error) &&
           check_magic(file, magic, content, error) && read_dimensions(file, magic[3], error) &&
           (content == IDX_IMAGES || check_columns(file, error)) && check_file_size(file, error);
}

static bool read_data(struct idx_file *file, uint8_t *bytes, struct error *error) {
    size_t wanted = data_bytes(file), got = gzfread(bytes, 1, wanted, file->stream);
    bool more = gzgetc(file->stream) >= 0; /* also makes zlib check the CRC */
    if (!stream_is_sound(file->stream, file->path, error))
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
    uint8_t *bytes = memory_zeroed(data_bytes(file), 1);
    bool ok = read_data(file, bytes, error);
    for (size_t i = 0; ok && i < file->count; i++) {
        uint32_t label =
            big_endian(bytes + i * file->item_values * file->value_bytes, file->value_bytes);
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

/* NULL unless the file is sound. Release with free(). */
static uint32_t *labels_in(const char *path, uint32_t *count) {
    struct idx_file file;
    struct error unused;
    uint32_t *labels = NULL;
    if (idx_file_open(&file, path, IDX_LABELS, &unused)) {
        labels = memory_zeroed(*count = file.count, sizeof *labels);
        if (!idx_file_read_labels(&file, labels, &unused)) {
            free(labels);
            labels = NULL;
        }
    }
    idx_file_close(&file);
    return labels;
}

bool idx_file_same_labels(const char *first, const char *second) {
    uint32_t counts[2], *labels[2] = {labels_in(first, &counts[0]), labels_in(second, &counts[1])};
    bool same = labels[0] && labels[1] && counts[0] == counts[1] &&
                memcmp(labels[0], labels[1], counts[0] * sizeof(uint32_t)) == 0;
    free(labels[0]);
    free(labels[1]);
    return same;
}
