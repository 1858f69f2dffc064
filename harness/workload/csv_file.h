/* Labelled images as CSV, plain or gzipped, with a row for each. docs/datasets.md says what it
 * takes. Every error starts with its path. */
#pragma once

#include "workload/dataset.h"

struct csv_file {
    struct dataset_part images;
    uint32_t inputs;
};

/* `inputs` is what the training images have, or 0 if these are those. Release with csv_file_free(),
 * whatever it returns. */
bool csv_file_read(struct csv_file *file, const char *path, uint32_t inputs, struct error *error);
void csv_file_free(struct csv_file *file);
