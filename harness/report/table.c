#include "report/table.h"

#include "base/memory.h"
#include "base/text.h"

#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

/* gnuplot cuts a field at 1024 bytes, and an escape takes five. */
enum { MOST_TEXT_BYTES = 4096, MOST_CELL_BYTES = 200, NOTE_BYTES = 110 };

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
                          g_ptr_array_new_with_free_func(free), title};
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
    char *copy = text_copy(headings);
    for (char *rest = copy, *heading; (heading = strsep(&rest, "|"));)
        table_add_column(table, heading + (*heading == '>'),
                         *heading == '>' ? TABLE_RIGHT : TABLE_LEFT);
    free(copy);
}

size_t table_row_count(const struct table *table) {
    return table->rows ? table->rows->len : 0;
}

void table_add_row(struct table *table, bool starts_group) {
    struct table_row row = {g_ptr_array_new_with_free_func(free), starts_group};
    g_array_append_val(table->rows, row);
}

/* The longest start of `text` that has at most `most` bytes and splits no character. */
static size_t fitting_bytes(const char *text, size_t most) {
    size_t length = strnlen(text, most);
    while (length > 1 && (text[length] & 0xc0) == 0x80)
        length--;
    return length;
}

void table_add_text(struct table *table, const char *format, ...) {
    char text[MOST_TEXT_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    if (strlen(text) > MOST_CELL_BYTES)
        memcpy(text + fitting_bytes(text, MOST_CELL_BYTES - 3), "...", 4);
    g_ptr_array_add(row_at(table, table->rows->len - 1)->cells,
                    text_make_printable(text_copy(text)));
}

void table_add_fixed(struct table *table, double number, int decimals, const char *unit) {
    if (isfinite(number))
        table_add_text(table, "%.*f%s", decimals, number, unit);
    else
        table_add_text(table, "\u2013");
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
    char text[MOST_TEXT_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    g_ptr_array_add(table->notes, text_make_printable(text_copy(text)));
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

static size_t column_width(const struct table *table, size_t column, long first_row) {
    size_t width = 0;
    for (long row = first_row; row < (long)table->rows->len; row++)
        if (text_width(table_text_at(table, row, column)) > width)
            width = text_width(table_text_at(table, row, column));
    return width;
}

void table_drop_empty_columns(struct table *table) {
    for (size_t column = table->columns->len; column-- > 1;) {
        if (column_width(table, column, 0) > 0)
            continue;
        free(column_at(table, column)->heading);
        g_array_remove_index(table->columns, (guint)column);
        for (size_t row = 0; row < table->rows->len; row++)
            if (column < row_at(table, row)->cells->len)
                g_ptr_array_remove_index(row_at(table, row)->cells, (guint)column);
    }
}

/* The next line of a note, broken at a space where there is one. Release with free(). */
static char *next_note_line(const char **rest) {
    size_t length = fitting_bytes(*rest, NOTE_BYTES);
    const char *space = (*rest)[length] ? memrchr(*rest, ' ', length + 1) : NULL;
    if (space && space > *rest)
        length = (size_t)(space - *rest);
    char *line = text_format("%.*s", (int)length, *rest);
    *rest += length + ((*rest)[length] == ' ');
    return line;
}

static void print_row(const struct table *table, long row, const size_t *widths, FILE *file) {
    size_t owed = 0; /* spaces, held back so that no line ends in them */
    for (size_t column = 0; column < table->columns->len; column++) {
        const char *text = table_text_at(table, row, column);
        size_t padding = widths[column] - text_width(text);
        owed += table_is_right(table, column) ? padding : 0;
        if (*text) {
            fprintf(file, "%*s%s", (int)owed, "", text);
            owed = 0;
        }
        owed += 2 + (table_is_right(table, column) ? 0 : padding);
    }
    fputc('\n', file);
}

void table_print(const struct table *table, FILE *file) {
    size_t count = table->rows->len ? table->columns->len : 0, total = 0;
    size_t *widths = memory_zeroed(count, sizeof *widths);
    for (size_t column = 0; column < count; column++) {
        widths[column] = column_width(table, column, -1);
        total += widths[column] + (column ? 2 : 0);
    }
    if (table->title)
        fprintf(file, "%s\n\n", table->title);
    for (long row = -1; count > 0 && row < (long)table->rows->len; row++) {
        if (table_starts_group(table, row))
            fputc('\n', file);
        print_row(table, row, widths, file);
        for (size_t i = 0; row < 0 && i <= total; i++)
            fputc(i < total ? '-' : '\n', file);
    }
    free(widths);
    for (size_t i = 0; i < table->notes->len; i++) {
        if (i == 0 && count > 0)
            fputc('\n', file);
        for (const char *start = table->notes->pdata[i], *rest = start; *rest;) {
            const char *indent = rest == start ? "" : "  ";
            char *line = next_note_line(&rest);
            fprintf(file, "%s%s\n", indent, line);
            free(line);
        }
    }
}

void table_write_field(const char *text, FILE *file) {
    fputc('"', file);
    for (; *text; text++) {
        if (*text == '"' || *text == '\\')
            fprintf(file, "\\%04o", (unsigned)*text); /* after a 0, gnuplot reads four digits */
        else
            fputc(*text, file);
    }
    fputc('"', file);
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
            char *line = next_note_line(&rest);
            write_text_line(table, kind, line, file);
            free(line);
        }
    }
}
