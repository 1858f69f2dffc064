#include "report/formats/markdown.h"

void markdown_write_text(const char *text, FILE *file) {
    for (; *text; text++) {
        if (strchr("\\`*_[]<>|&~$", *text))
            fputc('\\', file);
        fputc(*text, file);
    }
}

static void write_row(const struct table *table, long row, FILE *file) {
    fputc('|', file);
    for (size_t column = 0; column < table->columns->len; column++) {
        fputc(' ', file);
        markdown_write_text(table_text_at(table, row, column), file);
        fputs(" |", file);
    }
    fputc('\n', file);
}

void markdown_write_table(const struct table *table, FILE *file) {
    size_t rows = table_row_count(table);
    if (rows > 0) {
        write_row(table, -1, file);
        for (size_t column = 0; column < table->columns->len; column++)
            fputs(table_is_right(table, column) ? "|--:" : "|:--", file);
        fputs("|\n", file);
    }
    for (size_t row = 0; row < rows; row++)
        write_row(table, (long)row, file);
    for (size_t i = 0; i < table->notes->len; i++) {
        fputs(i == 0 && rows > 0 ? "\n- " : "- ", file);
        markdown_write_text(table->notes->pdata[i], file);
        fputc('\n', file);
    }
}
