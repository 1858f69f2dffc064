/* One IDX file, plain or gzipped. Every error starts with its path. */
#pragma once

#include "base/error.h"

#include <stdint.h>
#include <zlib.h>

enum { IDX_MOST_ITEMS = 100000000, IDX_MOST_PIXELS = 1 << 20, IDX_MOST_GIB = 16 };

enum idx_content { IDX_IMAGES, IDX_LABELS };

struct idx_file {
    const char *path; /* borrowed */
    gzFile stream;
    uint32_t count;       /* images or labels */
    uint32_t item_values; /* pixels in an image; 1 for a label */
    uint32_t value_bytes;
    char item_shape[48]; /* as "28x28" */
};

/* Reads and checks the header. Release with idx_file_close(), whatever it returns. */
bool idx_file_open(struct idx_file *file, const char *path, enum idx_content content,
                   struct error *error);

/* Each reads all the data, and fails unless the file ends there. */
bool idx_file_read_pixels(struct idx_file *file, uint8_t *pixels, struct error *error);
bool idx_file_read_labels(struct idx_file *file, uint32_t *labels, struct error *error);

void idx_file_close(struct idx_file *file);
