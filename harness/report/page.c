#include "report/page.h"

#include "base/memory.h"
#include "report/html.h"

#include <nettle/base64.h>
#include <stdlib.h>
#include <string.h>

struct page {
    FILE *file;
    json_t *notes_given; /* a note that several tables share stands only under the first */
};

static void write_notes(struct page *page, const struct table *table) {
    size_t given = json_object_size(page->notes_given);
    for (size_t i = 0; i < table->notes->len; i++) {
        size_t known = json_object_size(page->notes_given);
        if (json_number_key(page->notes_given, table->notes->pdata[i]) < known)
            continue;
        fputs(known == given ? "<ul>\n" : "\n", page->file);
        html_write_element("li", "", table->notes->pdata[i], page->file);
    }
    if (json_object_size(page->notes_given) > given)
        fputs("\n</ul>\n", page->file);
}

static void write_table(struct page *page, const struct part *part, const struct table *table) {
    FILE *file = page->file;
    bool folded = part->flags & PART_FOLDED;
    fprintf(file, "<%s id=\"%s\">\n", folded ? "details" : "div", part->name);
    html_write_element(folded ? "summary" : "h3", "", table->title, file);
    fputc('\n', file);
    html_write_table(table, file);
    write_notes(page, table);
    fputs(folded ? "</details>\n" : "</div>\n", file);
}

/* As an image, an SVG can neither run a script nor clash with another's ids. */
static void write_figure(const struct part *part, const char *svg, FILE *file) {
    size_t size = strlen(svg);
    char *encoded = memory_zeroed(BASE64_ENCODE_RAW_LENGTH(size) + 1, 1);
    base64_encode_raw(encoded, size, (const uint8_t *)svg);
    fprintf(file, "<div class=\"box\" id=\"%s\" tabindex=\"0\"><img alt=\"", part->name);
    html_write_text(part->description, file);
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
    html_begin("mlpbench report", file);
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
    fputs("</main>\n", file);
    html_end(file);
    json_decref(page.notes_given);
}
