#include "report/page.h"

#include "base/memory.h"

#include <nettle/base64.h>
#include <stdlib.h>
#include <string.h>

/* On a phone, a table scrolls inside its own box, so that the page never does. A shadow shows that
 * there is more, until the white that scrolls with the table covers it. */
static const char head[] =
    "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
    "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
    "<meta http-equiv=\"Content-Security-Policy\""
    " content=\"default-src 'none'; img-src data:; style-src 'unsafe-inline'\">\n"
    "<title>mlpbench report</title>\n<style>\n"
    "body { font: 15px/1.45 Arial, Helvetica, sans-serif; color: #1a1a1a; background: #fff;\n"
    "  max-width: 76rem; margin: 0 auto; padding: 0.5rem 1rem 4rem; overflow-wrap: anywhere;\n"
    "  -webkit-text-size-adjust: 100%; }\n"
    "h2 { margin-top: 2.2em; padding-bottom: 0.2em; border-bottom: 1px solid #d9d9d9; }\n"
    "h3, summary { font-size: 1em; font-weight: bold; margin: 1.6em 0 0.5em; }\n"
    "summary { cursor: pointer; }\n"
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
    "@media (max-width: 40em) { table { font-size: 12px; } th, td { padding: 0.2em 0.4em; } }\n"
    "@media print { nav { display: none; } .box { overflow: visible; } table { font-size: 9px; } "
    "}\n"
    "</style>\n</head>\n<body>\n<h1>mlpbench report</h1>\n";

enum { LONG_CELL_BYTES = 48 };

struct page {
    FILE *file;
    json_t *notes_given; /* a note that several tables share stands only under the first */
};

static void write_text(const char *text, FILE *file) {
    for (; *text; text++)
        if (strchr("<>&\"'", *text))
            fprintf(file, "&#%d;", *text);
        else
            fputc(*text, file);
}

static void write_element(const char *tag, const char *attributes, const char *text, FILE *file) {
    fprintf(file, "<%s%s>", tag, attributes);
    write_text(text, file);
    fprintf(file, "</%s>", tag);
}

static void write_row(const struct table *table, long row, FILE *file) {
    fputs(table_starts_group(table, row) ? "<tr class=\"group\">" : "<tr>", file);
    for (size_t column = 0; column < json_array_size(table->columns); column++) {
        const char *text = table_text_at(table, row, column);
        const char *attributes = table_is_right(table, column)    ? " class=\"right\""
                                 : strlen(text) > LONG_CELL_BYTES ? " class=\"long\""
                                                                  : "";
        write_element(row < 0 ? "th" : "td", attributes, text, file);
    }
    fputs("</tr>\n", file);
}

static void write_notes(struct page *page, const struct table *table) {
    size_t i, given = json_object_size(page->notes_given);
    json_t *note;
    json_array_foreach (table->notes, i, note) {
        size_t known = json_object_size(page->notes_given);
        if (json_number_key(page->notes_given, json_string_value(note)) < known)
            continue;
        fputs(known == given ? "<ul>\n" : "\n", page->file);
        write_element("li", "", json_string_value(note), page->file);
    }
    if (json_object_size(page->notes_given) > given)
        fputs("\n</ul>\n", page->file);
}

static void write_table(struct page *page, const struct part *part, const struct table *table) {
    FILE *file = page->file;
    bool folded = part->flags & PART_FOLDED;
    fprintf(file, "<%s id=\"%s\">\n", folded ? "details" : "div", part->name);
    write_element(folded ? "summary" : "h3", "", table->title, file);
    fputs("\n<div class=\"box\" tabindex=\"0\"><table>\n<thead>\n", file);
    write_row(table, -1, file);
    fputs("</thead>\n<tbody>\n", file);
    for (long row = 0; row < (long)table_row_count(table); row++)
        write_row(table, row, file);
    fputs("</tbody>\n</table></div>\n", file);
    write_notes(page, table);
    fputs(folded ? "</details>\n" : "</div>\n", file);
}

/* As an image, an SVG can neither run a script nor clash with another's ids. */
static void write_figure(const struct part *part, const char *svg, FILE *file) {
    size_t size = strlen(svg);
    char *encoded = memory_zeroed(BASE64_ENCODE_RAW_LENGTH(size) + 1, 1);
    base64_encode_raw(encoded, size, (const uint8_t *)svg);
    fprintf(file, "<div class=\"box\" id=\"%s\" tabindex=\"0\"><img alt=\"", part->name);
    write_text(part->description, file);
    fprintf(file, "\" src=\"data:image/svg+xml;base64,%s\"></div>\n", encoded);
    free(encoded);
}

static bool starts_section(const char **section, const struct part *part) {
    bool is_new = strcmp(*section, part->section) != 0;
    *section = part->section;
    return is_new;
}

static bool is_shown(const struct part_content *content) {
    return table_row_count(&content->table) > 0 || content->svg;
}

void page_write(const struct part_content *contents, FILE *file) {
    struct page page = {file, json_object()};
    const char *section = "";
    fputs(head, file);
    fputs("<nav>\n", file);
    for (size_t i = 0; i < part_count; i++)
        if (is_shown(&contents[i]) && starts_section(&section, &parts[i]))
            fprintf(file, "<a href=\"#section-%zu\">%s</a>\n", i, section);
    fputs("</nav>\n<main>\n", file);
    section = "";
    for (size_t i = 0; i < part_count; i++) {
        if (!is_shown(&contents[i]))
            continue;
        if (starts_section(&section, &parts[i]))
            fprintf(file, "<h2 id=\"section-%zu\">%s</h2>\n", i, section);
        if (contents[i].svg)
            write_figure(&parts[i], contents[i].svg, file);
        else
            write_table(&page, &parts[i], &contents[i].table);
    }
    fputs("</main>\n</body>\n</html>\n", file);
    json_decref(page.notes_given);
}
