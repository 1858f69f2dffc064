#include "dataset/idx_file.h"

#include "dataset/stream.h"

enum { TYPE_U8 = 0x08, TYPE_I16 = 0x0b, TYPE_I32 = 0x0c, TYPE_LAST = 0x0e };

/* QMNIST has a row of integers for each image. The first is the class; the rest say who wrote it.
 */
enum { QMNIST_COLUMNS = 8 };

/* NULL if it suits the array. */
static const char *fault_of_magic(const uint8_t magic[4], bool is_labels) {
    uint8_t type = magic[2], dimensions = magic[3];
    if (magic[1] == TYPE_U8 && type == 0 && dimensions == 0)
        return "the header is little-endian, and IDX is big-endian";
    if (magic[0] || magic[1] || type < TYPE_U8 || type > TYPE_LAST || dimensions == 0 ||
        dimensions > ARRAY_MOST_DIMENSIONS)
        return "IDX images start with 0x00000803, and labels with 0x00000801";
    if (!is_labels)
        return type == TYPE_U8 ? NULL : "pixels must be unsigned bytes";
    if (dimensions > (type == TYPE_I32 ? 2 : 1))
        return "it holds images or a table, where labels belong";
    if (type != TYPE_U8 && type != TYPE_I16 && type != TYPE_I32)
        return "labels must be unsigned bytes, or integers of 16 or 32 bits";
    return NULL;
}

bool idx_file_read_header(struct array *array, struct error *error) {
    uint8_t start[32] = "";
    if (!array_read_bytes(array, start, 4, error))
        return false;
    const char *fault = fault_of_magic(start, array->is_labels);
    if (fault) {
        stream_read(array->stream, start + 4, sizeof start - 5);
        const char *mistake = stream_mistaken_for((char *)start);
        return mistake ? error_set(error, "not an IDX file: %s", mistake)
                       : error_set(error, "wrong magic number 0x%08x: %s",
                                   (unsigned)stream_number(start, 4, true), fault);
    }
    array->kind = start[2] == TYPE_U8 ? 'u' : 'i';
    array->value_bytes = start[2] == TYPE_I32 ? 4 : start[2] == TYPE_I16 ? 2 : 1;
    array->big_endian = true;
    array->dimensions = start[3];
    if (!array_read_bytes(array, start, 4 * array->dimensions, error))
        return false;
    for (size_t i = 0; i < array->dimensions; i++)
        array->sizes[i] = stream_number(start + 4 * i, 4, true);
    if (!array->is_labels || array->dimensions == 1)
        return true;
    size_t columns = array->sizes[--array->dimensions];
    array->spare_bytes = (columns - 1) * array->value_bytes;
    return columns == 1 || columns == QMNIST_COLUMNS ||
           error_set(error, "it has %zu columns, and labels have 1, or QMNIST's %d", columns,
                     QMNIST_COLUMNS);
}
