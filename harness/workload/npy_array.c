#include "workload/npy_array.h"

#include "workload/dataset.h"
#include "workload/stream.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MAGIC "\x93NUMPY"
enum { MOST_HEADER_BYTES = 10000, BLOCK_BYTES = 1 << 15 };

/* The header is a Python dictionary. This is where the value of a key starts, or "". */
static const char *value_in(const char *header, const char *key) {
    const char *found = strstr(header, key);
    return found ? found + strlen(key) + strspn(found + strlen(key), "'\": ") : "";
}

static bool parse_type(struct npy_array *array, const char *type, struct error *error) {
    size_t length = strcspn(type, "'\"");
    bool ok = length == 3 && strchr("<>|", type[0]) && strchr("uif", type[1]) &&
              strchr(type[1] == 'f' ? "48" : "1248", type[2]);
    if (!ok)
        return error_set(error, "its type is '%.*s', not a kind of integer, float32 or float64",
                         (int)(length < 20 ? length : 20), type);
    array->big_endian = type[0] == '>';
    array->kind = type[1];
    array->value_bytes = (size_t)(type[2] - '0');
    return true;
}

static bool parse_shape(struct npy_array *array, const char *shape, struct error *error) {
    double values = 1;
    const char *at = shape + (*shape == '(');
    for (array->dimensions = 0;
         isdigit((unsigned char)*at) && array->dimensions < NPY_MOST_DIMENSIONS;) {
        char *end;
        size_t size = array->sizes[array->dimensions++] = strtoul(at, &end, 10);
        at = end + strspn(end, "L, "); /* Python 2 wrote 28L */
        if (array->dimensions > 1) {
            size_t used = strlen(array->item_shape);
            snprintf(array->item_shape + used, sizeof array->item_shape - used, "%s%zu",
                     used ? "x" : "", size);
            values *= (double)size;
        }
    }
    if (*shape != '(' || *at != ')' || array->dimensions == 0)
        return error_set(error, "it needs a shape of 1 to %d dimensions", NPY_MOST_DIMENSIONS);
    if (!dataset_check_limits((double)array->sizes[0], values, array->item_shape, error))
        return false;
    array->count = (uint32_t)array->sizes[0];
    array->item_values = (uint32_t)values;
    return true;
}

bool npy_array_read_header(struct npy_array *array, struct error *error) {
    uint8_t start[8], length[4];
    char header[MOST_HEADER_BYTES + 1] = "";
    if (!array->read(array->from, start, sizeof start, error))
        return false;
    if (memcmp(start, MAGIC, strlen(MAGIC)) != 0 || start[6] < 1 || start[6] > 3)
        return error_set(error, "it is not a NumPy array of format 1, 2 or 3");
    size_t length_bytes = start[6] == 1 ? 2 : 4;
    if (!array->read(array->from, length, length_bytes, error))
        return false;
    size_t size = stream_number(length, length_bytes, false);
    if (size > MOST_HEADER_BYTES)
        return error_set(error, "its header is over the limit of %d bytes", MOST_HEADER_BYTES);
    if (!array->read(array->from, header, size, error))
        return false;
    array->header_bytes = sizeof start + length_bytes + size;
    array->fortran_order = *value_in(header, "fortran_order") == 'T';
    array->item_shape[0] = '\0';
    return parse_type(array, value_in(header, "descr"), error) &&
           parse_shape(array, value_in(header, "shape"), error);
}

size_t npy_array_file_bytes(const struct npy_array *array) {
    return array->header_bytes + (size_t)array->count * array->item_values * array->value_bytes;
}

static double value_at(const struct npy_array *array, const uint8_t *bytes) {
    uint64_t bits = stream_number(bytes, array->value_bytes, array->big_endian);
    uint64_t sign = (uint64_t)1 << (8 * array->value_bytes - 1);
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

/* In Fortran's order the first index runs fastest. */
static size_t place_of(const struct npy_array *array, size_t stored) {
    size_t place = 0;
    for (size_t i = 0; array->fortran_order && i < array->dimensions; stored /= array->sizes[i++])
        place = place * array->sizes[i] + stored % array->sizes[i];
    return array->fortran_order ? place : stored;
}

/* Into `pixels`, or else into `labels`. */
static bool convert(const struct npy_array *array, uint8_t *pixels, uint32_t *labels,
                    struct error *error) {
    size_t count = (size_t)array->count * array->item_values;
    size_t in_block = BLOCK_BYTES / array->value_bytes;
    int most = pixels ? UINT8_MAX : DATASET_MOST_CLASSES - 1;
    uint8_t block[BLOCK_BYTES];
    for (size_t first = 0; first < count; first += in_block) {
        size_t taken = count - first < in_block ? count - first : in_block;
        if (!array->read(array->from, block, taken * array->value_bytes, error))
            return false;
        for (size_t i = 0; i < taken; i++) {
            double value = value_at(array, block + i * array->value_bytes);
            size_t place = place_of(array, first + i);
            if (!(value >= 0 && value <= most && value == (int)value))
                return error_set(error,
                                 "item %zu has %g, and a %s must be a whole number from 0 to %d%s",
                                 place / array->item_values, value, pixels ? "pixel" : "label",
                                 most, pixels && array->kind == 'f' ? DATASET_UNSCALED_HINT : "");
            if (pixels)
                pixels[place] = (uint8_t)value;
            else if (labels)
                labels[place] = (uint32_t)value;
        }
    }
    return true;
}

bool npy_array_read_pixels(const struct npy_array *array, uint8_t *pixels, struct error *error) {
    if (array->kind == 'u' && array->value_bytes == 1 && !array->fortran_order)
        return array->read(array->from, pixels, (size_t)array->count * array->item_values, error);
    return convert(array, pixels, NULL, error);
}

bool npy_array_read_labels(const struct npy_array *array, uint32_t *labels, struct error *error) {
    return convert(array, NULL, labels, error);
}
