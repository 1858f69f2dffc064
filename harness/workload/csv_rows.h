/* Splits a file of mostly small whole numbers into rows, whatever its separator, line ends and
 * encoding. */
#pragma once

#include "base/error.h"

#include <stddef.h>
#include <stdint.h>

/* What a field is, unless it is a whole number from 0. */
enum csv_rows_kind {
    CSV_ROWS_EMPTY = -1,
    CSV_ROWS_OTHER_NUMBER = -2,
    CSV_ROWS_TEXT = -3,
    CSV_ROWS_LABEL_NAME = -4, /* these three are text too: "label" or "class", */
    CSV_ROWS_INDEX_NAME = -5, /* "id" or "index", */
    CSV_ROWS_PIXEL_NAME = -6, /* and "pixel0" or "1x1" */
};

/* Never empty, and without any empty fields at its end. */
struct csv_row {
    size_t line, count;
    int32_t *fields;
    char odd_text[40]; /* how the first field that is neither empty nor a whole number starts */
    size_t odd_column;
};

/* Calls `take` for each row, until that fails. Errors start with the path, and those of `take` are
 * given the line too. */
bool csv_rows_read(const char *path,
                   bool (*take)(void *user, const struct csv_row *row, struct error *error),
                   void *user, struct error *error);
