#include "report/formats/html.h"

#include "base/memory.h"
#include "base/text.h"

/* On a phone, a table scrolls inside its own box, so that the page never does. A shadow shows that
 * there is more, until the white that scrolls with the table covers it. */
static const char head[] =
    "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
    "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
    "<meta http-equiv=\"Content-Security-Policy\""
    " content=\"default-src 'none'; img-src data:; style-src 'unsafe-inline'\">\n"
    "<style>\n"
    "body { font: 15px/1.45 Arial, Helvetica, sans-serif; color: #1a1a1a; background: #fff;\n"
    "  max-width: 76rem; margin: 0 auto; padding: 0.5rem 1rem 4rem; overflow-wrap: anywhere;\n"
    "  -webkit-text-size-adjust: 100%; }\n"
    "h2 { margin-top: 2.2em; padding-bottom: 0.2em; border-bottom: 1px solid #d9d9d9; }\n"
    "h3, summary { font-size: 1em; font-weight: bold; margin: 1.6em 0 0.5em; }\n"
    "summary { cursor: pointer; margin: 0.9em 0 0.5em; }\n"
    "summary span { font-weight: normal; color: #555; white-space: nowrap; }\n"
    "h1 { margin-bottom: 0.2em; } #findings { margin-top: 1em; }\n"
    "nav { display: flex; flex-wrap: wrap; gap: 0.4em 1.2em; }\n"
    "a { color: #0072b2; }\n"
    ".box { overflow-x: auto; background-repeat: no-repeat; background-position: right;\n"
    "  background-image: linear-gradient(#fff, #fff), linear-gradient(to right, #fff, #ccc);\n"
    "  background-size: 12px 100%; background-attachment: local, scroll; }\n"
    ".box img { display: block; max-width: 100%; margin-bottom: 1em; }\n"
    "table { border-collapse: collapse; font-size: 14px; font-variant-numeric: tabular-nums;\n"
    "  border-top: 2px solid; border-bottom: 2px solid; }\n"
    "th, td { padding: 0.2em 0.6em; text-align: left; vertical-align: top; white-space: pre; }\n"
    "th { border-bottom: 1px solid; }\n"
    "tbody tr:hover { background: #f2f2f2; }\n"
    ".group td { border-top: 1px solid #a6a6a6; }\n"
    ".right { text-align: right; }\n"
    ".long { white-space: pre-wrap; min-width: 22em; }\n"
    "ul { color: #555; font-size: 13px; max-width: 56rem; padding-left: 1.2em; }\n"
    "li { white-space: pre-wrap; }\n"
    "h1 + ul { list-style: none; padding: 0; margin-top: 0; }\n"
    ".findings { color: inherit; font-size: inherit; }\n"
    ".troubles { border-left: 4px solid #d55e00; background: #fdf3ec; padding: 0.5em 1.6em; }\n"
    "@media (max-width: 40em) { table { font-size: 12px; } th, td { padding: 0.2em 0.4em; } }\n"
    "@media print { nav { display: none; } .box { overflow: visible; } table { font-size: 9px; } "
    "}\n"
    ".trends { display: grid; gap: 0 1.5em; grid-template-columns: repeat(auto-fill, minmax(20em, "
    "1fr)); }\n"
    "figure { margin: 0.8em 0; font-size: 13px; } figure svg { display: block; font-size: 11px; }\n"
    "</style>\n";

enum { LONG_CELL_BYTES = 48 };

void html_write_text(const char *text, FILE *file) {
    g_autofree char *printable = text_make_printable(text_copy(text));
    for (const char *at = printable; *at; at++)
        fprintf(file, strchr("<>&\"'", *at) ? "&#%d;" : "%c", *at);
}

void html_write_element(const char *tag, const char *attributes, const char *text, FILE *file) {
    fprintf(file, "<%s%s>", tag, attributes);
    html_write_text(text, file);
    fprintf(file, "</%s>", tag);
}

static void write_row(const struct table *table, long row, const bool *is_left_out, FILE *file) {
    fputs(table_starts_group(table, row) ? "<tr class=\"group\">" : "<tr>", file);
    for (size_t column = 0; column < table->columns->len; column++) {
        if (is_left_out[column])
            continue;
        const char *text = table_text_at(table, row, column);
        const char *attributes = table_is_right(table, column)    ? " class=\"right\""
                                 : strlen(text) > LONG_CELL_BYTES ? " class=\"long\""
                                                                  : "";
        html_write_element(row < 0 ? "th" : "td", attributes, text, file);
    }
    fputs("</tr>\n", file);
}

void html_write_table(const struct table *table, FILE *file) {
    html_write_rows(table, 0, table_row_count(table), file);
}

void html_write_rows(const struct table *table, size_t first, size_t end, FILE *file) {
    g_autofree bool *is_left_out = memory_zeroed(table->columns->len, sizeof *is_left_out);
    for (size_t column = 0; first < end && column < table->columns->len; column++)
        is_left_out[column] = table_is_empty(table, column, first, end);
    fputs("<div class=\"box\" tabindex=\"0\"><table>\n<thead>\n", file);
    write_row(table, -1, is_left_out, file);
    fputs("</thead>\n<tbody>\n", file);
    for (size_t row = first; row < end; row++)
        write_row(table, (long)row, is_left_out, file);
    fputs("</tbody>\n</table></div>\n", file);
}

void html_begin(const char *title, FILE *file) {
    fputs(head, file);
    html_write_element("title", "", title, file);
    fputs("\n</head>\n<body>\n", file);
    html_write_element("h1", "", title, file);
    fputc('\n', file);
}

bool html_is_page(const char *path, const char *title) {
    g_autofree char *pattern =
        text_format("(?s)^<!DOCTYPE html>.*</style>\n<title>%s</title>", title);
    return text_file_matches(path, pattern);
}

void html_end(FILE *file) {
    fputs("</body>\n</html>\n", file);
}
