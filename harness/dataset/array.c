#include "dataset/array.h"

#include "dataset/idx_file.h"
#include "dataset/npy_array.h"
#include "dataset/npz_file.h"
#include "dataset/stream.h"

#include <glib.h>
#include <stdio.h>

enum { BLOCK_VALUES = 1024, MOST_STEP_BYTES = 32, BEST_RATIO = 1032 /* of deflate */ };

static size_t value_count(const struct array *array) {
    return (size_t)array->count * array->item_values;
}

static size_t data_bytes(const struct array *array) {
    return value_count(array) * (array->value_bytes + array->spare_bytes);
}

static bool read_some(struct array *array, void *bytes, size_t size, size_t *got,
                      struct error *error) {
    *got =
        array->member ? npz_file_read(array, bytes, size) : stream_read(array->stream, bytes, size);
    array->read_bytes += *got;
    return array->member ? npz_file_is_sound(array, error) : stream_is_sound(array->stream, error);
}

bool array_read_bytes(struct array *array, void *bytes, size_t size, struct error *error) {
    size_t got;
    if (!read_some(array, bytes, size, &got, error))
        return false;
    if (got < size && !array->count)
        return error_set(error, "the file is %s",
                         array->read_bytes ? "truncated inside its header" : "empty");
    return got == size ||
           error_set(error, "the file is truncated: it holds %zu of its header's %u items",
                     (array->read_bytes - array->header_bytes) / (data_bytes(array) / array->count),
                     array->count);
}

/* Refuses before anything is allocated for data that is too large, or cannot be there. */
static bool check_shape(struct array *array, struct error *error) {
    double values = 1;
    for (size_t i = 1; i < array->dimensions; i++) {
        size_t used = strlen(array->item_shape);
        snprintf(array->item_shape + used, sizeof array->item_shape - used, "%s%zu",
                 used ? "x" : "", array->sizes[i]);
        values *= (double)array->sizes[i];
    }
    if (!dataset_check_limits((double)array->sizes[0], values, array->item_shape, error))
        return false;
    array->count = (uint32_t)array->sizes[0];
    array->item_values = (uint32_t)values;
    array->header_bytes = array->read_bytes;
    if (array->is_labels && values > 1)
        return error_set(error,
                         "it has %s values for each label; if they are one-hot, save their argmax",
                         array->item_shape);
    if (!array->is_labels && array->dimensions == 1)
        return error_set(error, "it holds labels, where images belong");
    return array->header_bytes + data_bytes(array) <= array->most_bytes ||
           error_set(error,
                     "the file is truncated: its header declares %u items, which take %zu bytes, "
                     "and it is too short for that",
                     array->count, data_bytes(array));
}

bool array_open(struct array *array, enum source_form form, enum source_role role, const char *path,
                struct error *error) {
    *array = (struct array){.name = path, .is_labels = source_is_labels(role)};
    bool ok = npz_file_is_named(path) ? npz_file_open(array, role, form == SOURCE_NPZ, error)
                                      : (array->stream = stream_open(path, error)) != NULL;
    size_t size = stream_file_bytes(path);
    if (ok)
        array->most_bytes = !size                                               ? SIZE_MAX
                            : array->stream && !stream_is_packed(array->stream) ? size
                                                                                : size * BEST_RATIO;
    ok = ok && (form == SOURCE_IDX ? idx_file_read_header : npy_array_read_header)(array, error);
    return (ok && check_shape(array, error)) || error_locate(error, array->name);
}

void array_close(struct array *array) {
    g_clear_pointer(&array->stream, stream_close);
    g_clear_pointer(&array->member, zip_fclose);
    g_clear_pointer(&array->archive, zip_discard);
}

static double value_at(const struct array *array, const uint8_t *bytes) {
    uint64_t bits = stream_number(bytes, array->value_bytes, array->big_endian);
    uint64_t sign = (uint64_t)1 << (8 * array->value_bytes - 1) % 64;
    if (array->kind != 'f')
        return array->kind == 'i' && bits & sign ? -1 - (double)(~bits & (sign - 1)) : (double)bits;
    union {
        uint32_t bits;
        float value;
    } narrow = {(uint32_t)bits};
    union {
        uint64_t bits;
        double value;
    } wide = {bits};
    return array->value_bytes == sizeof(float) ? narrow.value : wide.value;
}

/* The block of values that starts at `first`. Returns how many it has, or 0 on an error. */
static size_t read_block(struct array *array, size_t first, double values[BLOCK_VALUES],
                         struct error *error) {
    uint8_t bytes[BLOCK_VALUES * MOST_STEP_BYTES];
    size_t count = MIN(value_count(array) - first, BLOCK_VALUES);
    size_t step = array->value_bytes + array->spare_bytes;
    if (!array_read_bytes(array, bytes, count * step, error))
        return 0;
    for (size_t i = 0; i < count; i++)
        values[i] = value_at(array, bytes + i * step);
    return count;
}

/* In Fortran's order the first index runs fastest. */
static size_t place_of(const struct array *array, size_t stored) {
    size_t place = 0;
    for (size_t i = 0; array->fortran_order && i < array->dimensions; stored /= array->sizes[i++])
        place = place * array->sizes[i] + stored % array->sizes[i];
    return array->fortran_order ? place : stored;
}

static bool convert(struct array *array, struct dataset_part *part, struct error *error) {
    int most = array->is_labels ? DATASET_MOST_CLASSES - 1 : UINT8_MAX;
    double values[BLOCK_VALUES];
    for (size_t first = 0, count; first < value_count(array); first += count) {
        if (!(count = read_block(array, first, values, error)))
            return false;
        for (size_t i = 0; i < count; i++) {
            size_t place = place_of(array, first + i);
            if (!(values[i] >= 0 && values[i] <= most && values[i] == (int)values[i]))
                return error_set(
                    error, "item %zu has %g, and a %s must be a whole number from 0 to %d%s",
                    place / array->item_values, values[i], array->is_labels ? "label" : "pixel",
                    most, !array->is_labels && array->kind == 'f' ? DATASET_UNSCALED_HINT : "");
            if (array->is_labels)
                part->labels[place] = (uint32_t)values[i];
            else
                part->pixels[place] = (uint8_t)values[i];
        }
    }
    return true;
}

bool array_read(struct array *array, struct dataset_part *part, struct error *error) {
    bool is_ready =
        !array->is_labels && array->kind == 'u' && array->value_bytes == 1 && !array->fortran_order;
    size_t more;
    bool ok =
        (is_ready ? array_read_bytes(array, part->pixels, data_bytes(array), error)
                  : convert(array, part, error)) &&
        read_some(array, &(char){0}, 1, &more, error) && /* which also checks the CRC */
        (!more || error_set(error, "counts disagree: data goes on after its header's %u items",
                            array->count));
    return ok || error_locate(error, array->name);
}

bool array_same(enum source_form form, enum source_role role, const char *first,
                const char *second) {
    struct array a, b = {0};
    struct error unused;
    bool same = array_open(&a, form, role, first, &unused) &&
                array_open(&b, form, role, second, &unused) && a.count == b.count &&
                a.item_values == b.item_values && a.fortran_order == b.fortran_order;
    double values[2][BLOCK_VALUES];
    for (size_t at = 0, count; same && at < value_count(&a); at += count)
        same = (count = read_block(&a, at, values[0], &unused)) &&
               read_block(&b, at, values[1], &unused) &&
               memcmp(values[0], values[1], count * sizeof(double)) == 0;
    array_close(&a);
    array_close(&b);
    return same;
}
