/* What each column of a CSV file holds, going by its header if it has one. */
#pragma once

#include "dataset/csv_rows.h"

#define CSV_COLUMNS_ADVICE                                                                         \
    "to say which column is which, give the file a header line that calls the label's column "     \
    "`label`, and any column to leave out `id`"

enum { CSV_COLUMNS_LABEL = -1, CSV_COLUMNS_LEFT_OUT = -2 };

/* Starts zeroed. */
struct csv_columns {
    char **names;     /* in lower case, or NULL with no header */
    bool names_label; /* or else `label` is a guess */
    size_t count, label;
    int32_t *places; /* for each column, its pixel or one of the above */
    uint32_t inputs;
};

/* Takes in a row if it is a title or a header. False if it is an image. */
bool csv_columns_take_heading(struct csv_columns *self, const struct csv_row *row);

/* Once the first image has been met, which has `count` columns. Puts the pixels in the order of
 * those of `training`, which is NULL if this is the training file. */
bool csv_columns_settle(struct csv_columns *self, size_t count, const struct csv_columns *training,
                        struct error *error);
