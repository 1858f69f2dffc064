/* One IDX file, plain or gzipped. Every error starts with its path. */
#pragma once

#include "base/error.h"

#include <stdint.h>
#include <zlib.h>

enum idx_content { IDX_IMAGES, IDX_LABELS };

struct idx_file {
    const char *path; /* borrowed */
    gzFile stream;
    uint32_t count;       /* images or labels */
    uint32_t item_values; /* pixels in an image; for a label, 1 or the columns of its table */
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

/* Whether both are sound, and hold the same labels in whatever type. */
bool idx_file_same_labels(const char *first, const char *second);
