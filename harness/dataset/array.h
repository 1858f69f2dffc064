/* A dataset's images or labels as one array: an IDX file, a .npy file or a member of a .npz file.
 */
#pragma once

#include "dataset/source.h"

#include <zip.h>

enum { ARRAY_MOST_DIMENSIONS = 4 };

struct array {
    const char *name;      /* the path, or the member's name in an archive that has the whole set */
    struct stream *stream; /* or else these two */
    zip_t *archive;
    zip_file_t *member;
    size_t most_bytes, read_bytes; /* once unpacked, with the header */
    bool is_labels;

    /* The reader of a header sets these, */
    char kind; /* 'u', 'i' or 'f' */
    bool big_endian, fortran_order;
    size_t value_bytes, spare_bytes; /* a value, and what to pass over after it */
    size_t dimensions, sizes[ARRAY_MOST_DIMENSIONS];
    /* and array_open() these. */
    size_t header_bytes;
    uint32_t count, item_values; /* the first size, and the product of the others */
    char item_shape[64];         /* as "28x28" */
};

/* Reads and checks the header. Errors here and in array_read() start with the array's name. Release
 * with array_close(), whatever it returns. */
bool array_open(struct array *array, enum source_form form, enum source_role role, const char *path,
                struct error *error);
void array_close(struct array *array);

/* For the readers of headers. Fills all `size` bytes, or fails. */
bool array_read_bytes(struct array *array, void *bytes, size_t size, struct error *error);

/* Reads all the data into the part's pixels or labels, in C's order. It must end there. */
bool array_read(struct array *array, struct dataset_part *part, struct error *error);

/* Whether two files are sound and hold the same values, in whatever type. */
bool array_same(enum source_form form, enum source_role role, const char *first,
                const char *second);
