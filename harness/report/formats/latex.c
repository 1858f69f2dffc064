#include "report/formats/latex.h"

/* LaTeX's default font has other glyphs in the places of some of these, or none. */
static const char *const commands[256] = {
    ['\\'] = "\\textbackslash{}",   ['^'] = "\\texttt{\\char94}", ['~'] = "\\texttt{\\char126}",
    ['_'] = "\\texttt{\\char95}",   ['"'] = "\\texttt{\\char34}", ['`'] = "\\textasciigrave{}",
    ['\''] = "\\textquotesingle{}", ['<'] = "\\textless{}",       ['>'] = "\\textgreater{}",
    ['|'] = "\\textbar{}"};

static void write_text(const char *text, FILE *file) {
    for (; *text; text++) {
        if (commands[(unsigned char)*text])
            fputs(commands[(unsigned char)*text], file);
        else if (strchr("#$%&{}", *text))
            fprintf(file, "\\%c", *text);
        else if (strchr("[*", *text)) /* either would be an argument of the \\ before it */
            fprintf(file, "{%c}", *text);
        else if (*text == '-' && text[1] == '-')
            fputs("-\\kern0pt", file);
        else
            fputc(*text, file);
    }
}

void latex_write_table(const struct table *table, FILE *file) {
    size_t count = table->columns->len;
    fprintf(file, "%% %s\n\\begin{tabular}{", table->title);
    for (size_t column = 0; column < count; column++)
        fputc(table_is_right(table, column) ? 'r' : 'l', file);
    fputs("}\n", file);
    for (long row = -1; row < (long)table_row_count(table); row++) {
        if (row <= 0 || table_starts_group(table, row))
            fputs("\\hline\n", file);
        for (size_t column = 0; column < count; column++) {
            write_text(table_text_at(table, row, column), file);
            fputs(column + 1 < count ? " & " : " \\\\\n", file);
        }
    }
    fputs("\\hline\n\\end{tabular}\n\n\\smallskip\n{\\footnotesize\\raggedright\n", file);
    for (size_t i = 0; i < table->notes->len; i++) {
        write_text(table->notes->pdata[i], file);
        fputs("\\par\n", file);
    }
    fputs("}\n", file);
}
