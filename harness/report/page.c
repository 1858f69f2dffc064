#include "report/page.h"

#include "report/formats/html.h"

/* A note that several tables share stands only under the first. */
static void write_notes(const struct table *table, GHashTable *given, FILE *file) {
    bool is_open = false;
    for (size_t i = 0; i < table->notes->len; i++) {
        if (!g_hash_table_add(given, table->notes->pdata[i]))
            continue;
        fputs(is_open ? "\n" : "<ul>\n", file);
        is_open = true;
        html_write_element("li", "", table->notes->pdata[i], file);
    }
    fputs(is_open ? "\n</ul>\n" : "", file);
}

static void write_table(const struct exhibit_row *row, const struct table *table,
                        GHashTable *notes_given, FILE *file) {
    bool folded = row->exhibit->flags & EXHIBIT_FOLDED;
    fprintf(file, "<%s id=\"%s\">\n", folded ? "details" : "div", row->name);
    html_write_element(folded ? "summary" : "h3", "", table->title, file);
    fputc('\n', file);
    html_write_table(table, file);
    write_notes(table, notes_given, file);
    fputs(folded ? "</details>\n" : "</div>\n", file);
}

/* As an image, an SVG can neither run a script nor clash with another's ids. */
static void write_figure(const struct exhibit_row *row, const char *svg, FILE *file) {
    g_autofree char *encoded = g_base64_encode((const guchar *)svg, strlen(svg));
    fprintf(file, "<div class=\"box\" id=\"%s\" tabindex=\"0\"><img alt=\"", row->name);
    html_write_text(row->exhibit->title, file);
    fprintf(file, "\" src=\"data:image/svg+xml;base64,%s\"></div>\n", encoded);
}

static bool starts_section(const char **section, const struct exhibit_row *row) {
    bool is_new = strcmp(*section, row->section) != 0;
    *section = row->section;
    return is_new;
}

static bool is_shown(const struct page_content *content) {
    return table_row_count(&content->table) > 0 || content->svg;
}

void page_write(const struct page_content *contents, FILE *file) {
    g_autoptr(GHashTable) notes_given = g_hash_table_new(g_str_hash, g_str_equal);
    const char *section = "";
    html_begin(PAGE_TITLE, file);
    fputs("<nav>\n", file);
    for (size_t i = 0; i < exhibit_count; i++)
        if (is_shown(&contents[i]) && starts_section(&section, &exhibits[i]))
            fprintf(file, "<a href=\"#section-%zu\">%s</a>\n", i, section);
    fputs("</nav>\n<main>\n", file);
    section = "";
    for (size_t i = 0; i < exhibit_count; i++) {
        if (!is_shown(&contents[i]))
            continue;
        if (starts_section(&section, &exhibits[i]))
            fprintf(file, "<h2 id=\"section-%zu\">%s</h2>\n", i, section);
        if (contents[i].svg)
            write_figure(&exhibits[i], contents[i].svg, file);
        else
            write_table(&exhibits[i], &contents[i].table, notes_given, file);
    }
    fputs("</main>\n", file);
    html_end(file);
}
