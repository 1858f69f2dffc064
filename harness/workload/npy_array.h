/* One array in NumPy's .npy format, whose values are whole numbers, whatever their type. */
#pragma once

#include "base/error.h"

#include <stddef.h>
#include <stdint.h>

enum { NPY_MOST_DIMENSIONS = 4 };

struct npy_array {
    /* Fills all `size` bytes, or fails. Set by the caller. */
    bool (*read)(void *from, void *bytes, size_t size, struct error *error);
    void *from;

    char kind; /* 'u', 'i' or 'f' */
    bool big_endian, fortran_order;
    size_t value_bytes, header_bytes, dimensions, sizes[NPY_MOST_DIMENSIONS];
    uint32_t count, item_values; /* the first size, and the product of the others */
    char item_shape[64];         /* as "28x28" */
};

/* Refuses an array that is over a dataset's limits. */
bool npy_array_read_header(struct npy_array *array, struct error *error);

size_t npy_array_file_bytes(const struct npy_array *array);

/* Each reads all the data that follows the header, into C's order. */
bool npy_array_read_pixels(const struct npy_array *array, uint8_t *pixels, struct error *error);
bool npy_array_read_labels(const struct npy_array *array, uint32_t *labels, struct error *error);
