/* A table of text, for the terminal or for the scripts in plots/. */
#pragma once

#include "analysis/statistics.h"
#include "base/json.h"

#include <glib.h>
#include <stdio.h>

struct table {
    GArray *columns;   /* of struct table_column */
    GArray *rows;      /* of struct table_row */
    GPtrArray *notes;  /* of strings */
    const char *title; /* borrowed; may be NULL */
    bool is_idle;      /* its rows lack what it is for, so it is neither printed nor drawn */
};

enum table_side { TABLE_LEFT, TABLE_RIGHT };

/* Release with table_free(). */
struct table table_create(const char *title);
void table_free(struct table *table);

void table_add_column(struct table *table, const char *heading, enum table_side side);
/* From "Name|>Time (s)", where '>' puts a column's text on the right. */
void table_add_columns(struct table *table, const char *headings);
void table_add_row(struct table *table, bool starts_group);

/* Each adds the next cell of the last row. A number that is not finite becomes a dash. */
void table_add_text(struct table *table, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
void table_add_fixed(struct table *table, double number, int decimals, const char *unit);
void table_add_digits(struct table *table, double number, int digits, const char *unit);
void table_add_ratio(struct table *table, struct summary ratio); /* with any interval */

/* To 3 digits, or empty unless it is positive, so that a column of none can be dropped. */
void table_add_any_figure(struct table *table, double figure);

/* How many decimals show that many significant digits. */
int table_decimals(double number, int digits);

void table_add_note(struct table *table, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Leaves out the columns in which every cell is empty. The second also takes a dash for empty, and
 * is for what people read: programs may expect such a column in a file. */
void table_drop_empty_columns(struct table *table);
void table_drop_dashed_columns(struct table *table);

size_t table_row_count(const struct table *table);

/* Whether it has rows, and is not idle. */
bool table_has_content(const struct table *table);

/* For the writers of other formats. Row -1 is the headings. */
const char *table_text_at(const struct table *table, long row, size_t column);
bool table_is_right(const struct table *table, size_t column);
bool table_starts_group(const struct table *table, long row);
bool table_is_empty(const struct table *table, size_t column, size_t first_row, size_t end_row);
int table_column_width(const struct table *table, size_t column, long first_row);

/* Wraps headings and text to fit, and goes on in blocks that repeat the first columns. Without rows
 * it prints only the title and the notes. */
void table_print(const struct table *table, FILE *file);

/* In the form that plots/shared/table.gp reads. */
void table_write_data(const struct table *table, FILE *file);

/* Whether the file starts as the data of a table, a figure or a plot does. */
#define TABLE_PLOT_COLUMNS "place\ttick_number\tseries_number\tpanel_number\tmarks"
bool table_is_data_file(const char *path);

/* One quoted field of a gnuplot data file, which gnuplot reads back as `text`. */
void table_write_field(const char *text, FILE *file);
