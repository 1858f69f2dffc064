#include "dataset/npy_array.h"

#include "dataset/stream.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#define MAGIC "\x93NUMPY"
enum { MOST_HEADER_BYTES = 10000 };

/* The header is a Python dictionary. This is where the value of a key starts, or "". */
static const char *value_in(const char *header, const char *key) {
    const char *found = strstr(header, key);
    return found ? found + strlen(key) + strspn(found + strlen(key), "'\": ") : "";
}

static bool parse_type(struct array *array, const char *type, struct error *error) {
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

static bool parse_shape(struct array *array, const char *shape, struct error *error) {
    const char *at = shape + (*shape == '(');
    for (array->dimensions = 0;
         isdigit((unsigned char)*at) && array->dimensions < ARRAY_MOST_DIMENSIONS;) {
        char *end;
        array->sizes[array->dimensions++] = strtoul(at, &end, 10);
        at = end + strspn(end, "L, "); /* Python 2 wrote 28L */
    }
    return (*shape == '(' && *at == ')' && array->dimensions > 0) ||
           error_set(error, "it needs a shape of 1 to %d dimensions", ARRAY_MOST_DIMENSIONS);
}

bool npy_array_read_header(struct array *array, struct error *error) {
    uint8_t start[8], length[4];
    char header[MOST_HEADER_BYTES + 1] = "";
    if (!array_read_bytes(array, start, sizeof start, error))
        return false;
    if (memcmp(start, MAGIC, strlen(MAGIC)) != 0 || start[6] < 1 || start[6] > 3)
        return error_set(error, "it is not a NumPy array of format 1, 2 or 3");
    size_t length_bytes = start[6] == 1 ? 2 : 4;
    if (!array_read_bytes(array, length, length_bytes, error))
        return false;
    size_t size = stream_number(length, length_bytes, false);
    if (size > MOST_HEADER_BYTES)
        return error_set(error, "its header is over the limit of %d bytes", MOST_HEADER_BYTES);
    if (!array_read_bytes(array, header, size, error))
        return false;
    array->fortran_order = *value_in(header, "fortran_order") == 'T';
    return parse_type(array, value_in(header, "descr"), error) &&
           parse_shape(array, value_in(header, "shape"), error);
}
