/* Splits a file of mostly small whole numbers into rows, whatever its separator, line ends and
 * encoding. */
#pragma once

#include "base/error.h"

#include <glib.h>
#include <stdint.h>

/* What a field is, unless it is a whole number from 0. */
enum { CSV_ROWS_EMPTY = -1, CSV_ROWS_OTHER_NUMBER = -2, CSV_ROWS_TEXT = -3 };

/* Never empty, and without any empty fields at its end. */
struct csv_row {
    size_t line, count;
    int32_t *fields;
    GPtrArray *texts;  /* how those start that are neither empty nor whole numbers, in order */
    double share_read; /* of the file; 1 until enough has been read to go by */
};

/* Its fields as strings. Release with g_strfreev(). */
char **csv_rows_spell(const struct csv_row *row);

/* Calls `take` for each row, until that fails. Errors start with the path, and those of `take` are
 * given the line too. */
bool csv_rows_read(const char *path,
                   bool (*take)(void *user, const struct csv_row *row, struct error *error),
                   void *user, struct error *error);
