#include "report/table.h"

#include "base/text.h"

#include <math.h>

/* gnuplot cuts a field at 1024 bytes, and an escape takes five. */
enum { MOST_TEXT_BYTES = 4096, MOST_CELL_BYTES = 200, NOTE_BYTES = 110 };

#define DASH "\u2013"

struct table_column {
    char *heading;
    enum table_side side;
};

struct table_row {
    GPtrArray *cells; /* of strings; it may end before the columns do */
    bool starts_group;
};

static struct table_column *column_at(const struct table *table, size_t column) {
    return &g_array_index(table->columns, struct table_column, column);
}

static struct table_row *row_at(const struct table *table, size_t row) {
    return &g_array_index(table->rows, struct table_row, row);
}

struct table table_create(const char *title) {
    return (struct table){g_array_new(false, false, sizeof(struct table_column)),
                          g_array_new(false, false, sizeof(struct table_row)),
                          g_ptr_array_new_with_free_func(free), .title = title};
}

void table_free(struct table *table) {
    if (!table->rows)
        return;
    for (size_t column = 0; column < table->columns->len; column++)
        free(column_at(table, column)->heading);
    for (size_t row = 0; row < table->rows->len; row++)
        g_ptr_array_unref(row_at(table, row)->cells);
    g_array_unref(table->columns);
    g_array_unref(table->rows);
    g_ptr_array_unref(table->notes);
    *table = (struct table){0};
}

void table_add_column(struct table *table, const char *heading, enum table_side side) {
    struct table_column column = {text_make_printable(text_copy(heading)), side};
    g_array_append_val(table->columns, column);
}

void table_add_columns(struct table *table, const char *headings) {
    g_auto(GStrv) all = g_strsplit(headings, "|", 0);
    for (char **each = all; *each; each++)
        table_add_column(table, *each + (**each == '>'), **each == '>' ? TABLE_RIGHT : TABLE_LEFT);
}

size_t table_row_count(const struct table *table) {
    return table->rows ? table->rows->len : 0;
}

bool table_has_content(const struct table *table) {
    return table_row_count(table) > 0 && !table->is_idle;
}

void table_add_row(struct table *table, bool starts_group) {
    struct table_row row = {g_ptr_array_new_with_free_func(free), starts_group};
    g_array_append_val(table->rows, row);
}

/* The longest start of `text` that has at most `most` bytes and splits no character. */
static size_t fitting_bytes(const char *text, size_t most) {
    const char *end;
    g_utf8_validate_len(text, strnlen(text, most), &end);
    return (size_t)(end - text);
}

/* In place. */
static char *cell_from(char *text) {
    if (strlen(text_make_printable(text)) > MOST_CELL_BYTES)
        memcpy(text + fitting_bytes(text, MOST_CELL_BYTES - 3), "...", 4);
    return text;
}

void table_add_text(struct table *table, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_ptr_array_add(row_at(table, table->rows->len - 1)->cells,
                    cell_from(g_strdup_vprintf(format, arguments)));
    va_end(arguments);
}

void table_add_fixed(struct table *table, double number, int decimals, const char *unit) {
    if (isfinite(number))
        table_add_text(table, "%.*f%s", decimals, number, unit);
    else
        table_add_text(table, DASH);
}

int table_decimals(double number, int digits) {
    double magnitude = isfinite(number) && number != 0 ? floor(log10(fabs(number))) : 0;
    return (int)fmin(9, fmax(0, digits - 1 - magnitude));
}

void table_add_digits(struct table *table, double number, int digits, const char *unit) {
    table_add_fixed(table, number, table_decimals(number, digits), unit);
}

void table_add_any_figure(struct table *table, double figure) {
    if (figure > 0)
        table_add_digits(table, figure, 3, "");
    else
        table_add_text(table, "%s", "");
}

void table_add_ratio(struct table *table, struct summary ratio) {
    if (isnan(ratio.low))
        table_add_fixed(table, ratio.median, 2, "×");
    else
        table_add_text(table, "%.2f× (%.2f–%.2f)", ratio.median, ratio.low, ratio.high);
}

void table_add_note(struct table *table, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *note = text_make_printable(g_strdup_vprintf(format, arguments));
    va_end(arguments);
    note[fitting_bytes(note, MOST_TEXT_BYTES)] = '\0';
    g_ptr_array_add(table->notes, note);
}

const char *table_text_at(const struct table *table, long row, size_t column) {
    if (row < 0)
        return column_at(table, column)->heading;
    const GPtrArray *cells = row_at(table, (size_t)row)->cells;
    return column < cells->len ? cells->pdata[column] : "";
}

bool table_is_right(const struct table *table, size_t column) {
    return column_at(table, column)->side == TABLE_RIGHT;
}

bool table_starts_group(const struct table *table, long row) {
    return row > 0 && row_at(table, (size_t)row)->starts_group;
}

int table_column_width(const struct table *table, size_t column, long first_row) {
    int width = 0;
    for (long row = first_row; row < (long)table->rows->len; row++)
        width = MAX(width, text_width(table_text_at(table, row, column)));
    return width;
}

bool table_is_empty(const struct table *table, size_t column, size_t first_row, size_t end_row) {
    for (long row = (long)first_row; row < (long)end_row; row++)
        if (*table_text_at(table, row, column) &&
            strcmp(table_text_at(table, row, column), DASH) != 0)
            return false;
    return true;
}

static void drop_columns(struct table *table, bool drops_dashes) {
    for (size_t column = table->columns->len; column-- > 1;) {
        if (drops_dashes ? !table_is_empty(table, column, 0, table->rows->len)
                         : table_column_width(table, column, 0) > 0)
            continue;
        free(column_at(table, column)->heading);
        g_array_remove_index(table->columns, (guint)column);
        for (size_t row = 0; row < table->rows->len; row++)
            if (column < row_at(table, row)->cells->len)
                g_ptr_array_remove_index(row_at(table, row)->cells, (guint)column);
    }
}

void table_drop_empty_columns(struct table *table) {
    drop_columns(table, false);
}

void table_drop_dashed_columns(struct table *table) {
    drop_columns(table, true);
}

void table_write_field(const char *text, FILE *file) {
    g_autofree char *fitting = cell_from(text_copy(text));
    fputc('"', file);
    for (const char *at = fitting; *at; at++) /* after a 0, gnuplot reads four digits */
        fprintf(file, *at == '"' || *at == '\\' ? "\\%04o" : "%c", *at);
    fputc('"', file);
}

/* A table's first line is its title, and a figure's its caption. */
bool table_is_data_file(const char *path) {
    return text_file_matches(path, "^(title\t\".*\"\nside\t|# series\tworkload\tmachine\n|"
                                   "[^\n]*\t" TABLE_PLOT_COLUMNS "\n)");
}

/* Every line has all the fields, which is what lets a script read the file column by column. */
static void write_text_line(const struct table *table, const char *kind, const char *text,
                            FILE *file) {
    fputs(kind, file);
    for (size_t column = 0; column < table->columns->len; column++) {
        fputc('\t', file);
        table_write_field(column == 0 ? text : "", file);
    }
    fputc('\n', file);
}

void table_write_data(const struct table *table, FILE *file) {
    size_t count = table->columns->len;
    write_text_line(table, "title", table->title, file);
    fputs("side", file);
    for (size_t column = 0; column < count; column++)
        fputs(table_is_right(table, column) ? "\tright" : "\tleft", file);
    fputc('\n', file);
    for (long row = -1; row < (long)table->rows->len; row++) {
        fputs(row < 0 ? "head" : table_starts_group(table, row) ? "group" : "row", file);
        for (size_t column = 0; column < count; column++) {
            fputc('\t', file);
            table_write_field(table_text_at(table, row, column), file);
        }
        fputc('\n', file);
    }
    for (size_t i = 0; i < table->notes->len; i++) {
        for (const char *start = table->notes->pdata[i], *rest = start; *rest;) {
            const char *kind = rest == start ? "note" : "more";
            g_autofree char *line = text_take_line(&rest, fitting_bytes(rest, NOTE_BYTES));
            write_text_line(table, kind, line, file);
        }
    }
}
