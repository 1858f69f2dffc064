/* Labelled images as CSV, plain or gzipped, with a row for each. docs/guides/datasets.md says what
 * it takes. Every error starts with its path. */
#pragma once

#include "dataset/csv_columns.h"
#include "dataset/dataset.h"

struct csv_file {
    struct dataset_part images;
    struct csv_columns columns;
};

/* `training` is NULL for the training file itself. Release with csv_file_free(), whatever it
 * returns. */
bool csv_file_read(struct csv_file *file, const char *path, const struct csv_columns *training,
                   struct error *error);
void csv_file_free(struct csv_file *file);
