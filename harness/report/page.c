#include "report/page.h"

#include "report/formats/html.h"
#include "report/highlights.h"
#include "report/notes.h"

/* A table is folded beyond the first limit. One that is EXHIBIT_OPEN shows up to the second. */
enum { MOST_OPEN_ROWS = 12, MOST_LEADING_ROWS = 24, MOST_OPEN_TROUBLES = 6 };

static void write_list(const char *attributes, void *const *texts, size_t count, FILE *file) {
    if (count == 0)
        return;
    fprintf(file, "<ul%s>\n", attributes);
    FOR_EACH (text, texts, count) {
        html_write_element("li", "", *text, file);
        fputc('\n', file);
    }
    fputs("</ul>\n", file);
}

/* A note that several tables share stands only under the first that is in sight. */
static void write_notes(const struct table *table, GHashTable *given, bool is_folded, FILE *file) {
    g_autoptr(GPtrArray) fresh = g_ptr_array_new();
    for (size_t i = 0; i < table->notes->len; i++) {
        void *note = table->notes->pdata[i];
        if (is_folded ? !g_hash_table_contains(given, note) : g_hash_table_add(given, note))
            g_ptr_array_add(fresh, note);
    }
    write_list("", fresh->pdata, fresh->len, file);
}

static void begin_fold(const char *id, const char *title, const char *size, FILE *file) {
    fprintf(file, "<details id=\"%s\"><summary>", id);
    html_write_text(title, file);
    fprintf(file, " <span>%s</span></summary>\n", size);
}

/* It ends with a group, if one ends in time. */
static size_t count_leading_rows(const struct table *table) {
    size_t rows = table_row_count(table);
    if (rows <= MOST_LEADING_ROWS)
        return rows;
    for (size_t row = 1; row <= MOST_LEADING_ROWS; row++)
        if (row > MOST_OPEN_ROWS / 2 && table_starts_group(table, (long)row))
            return row;
    return MOST_LEADING_ROWS;
}

static void write_table(const struct part *part, GHashTable *notes_given, FILE *file) {
    const struct table *table = &part->table;
    size_t rows = table_row_count(table);
    bool is_folded =
        !(part->flags & EXHIBIT_OPEN) && (rows > MOST_OPEN_ROWS || part->flags & EXHIBIT_FOLDED);
    size_t leading = is_folded ? rows : count_leading_rows(table);
    if (is_folded) {
        begin_fold(part->name, table->title,
                   intern_format(rows == 1 ? "%zu row" : "%zu rows", rows), file);
    } else {
        fprintf(file, "<div id=\"%s\">\n", part->name);
        html_write_element("h3", "", table->title, file);
    }
    html_write_rows(table, 0, leading, file);
    if (leading < rows) {
        begin_fold(intern_join(part->name, "-", "rest"), "The rest of this table",
                   intern_format(rows - leading == 1 ? "%zu row" : "%zu rows", rows - leading),
                   file);
        html_write_rows(table, leading, rows, file);
        fputs("</details>\n", file);
    }
    write_notes(table, notes_given, is_folded, file);
    fputs(is_folded ? "</details>\n" : "</div>\n", file);
}

/* As an image, an SVG can neither run a script nor clash with another's ids. */
static void write_figure(const struct part *part, FILE *file) {
    g_autofree char *encoded = g_base64_encode((const guchar *)part->svg, strlen(part->svg));
    bool is_folded = part->flags & EXHIBIT_FOLDED;
    if (is_folded)
        begin_fold(part->name, part->title, "figure", file);
    else
        fprintf(file, "<div id=\"%s\">\n", part->name);
    fputs("<div class=\"box\" tabindex=\"0\"><img alt=\"", file);
    html_write_text(part->title, file);
    fprintf(file, "\" src=\"data:image/svg+xml;base64,%s\"></div>\n", encoded);
    fputs(is_folded ? "</details>\n" : "</div>\n", file);
}

static void write_highlights(const struct report *report, FILE *file) {
    AUTO(table_free) struct table outcome = table_create(NULL);
    AUTO(table_free) struct table troubles = table_create(NULL);
    highlights_add_outcome(&outcome, report);
    highlights_add_troubles(&troubles, report);
    size_t count = troubles.notes->len, open = MIN(count, MOST_OPEN_TROUBLES);
    if (count == 0)
        table_add_note(&outcome, "Nothing went wrong.");
    write_list(" class=\"findings\"", outcome.notes->pdata, outcome.notes->len, file);
    write_list(" class=\"findings troubles\"", troubles.notes->pdata, open, file);
    if (open == count)
        return;
    begin_fold("troubles", "More that went wrong", intern_format("%zu more", count - open), file);
    write_list(" class=\"findings troubles\"", troubles.notes->pdata + open, count - open, file);
    fputs("</details>\n", file);
}

static bool starts_section(const char **section, const struct part *part) {
    bool is_new = strcmp(*section, part->section) != 0;
    *section = part->section;
    return is_new;
}

static bool is_there(const struct part *part) {
    return part->is_shown && (part->kind == PART_TABLE || part->svg);
}

static void write_contents(const struct parts *parts, FILE *file) {
    const char *section = EXHIBITS_FIRST_SECTION;
    fputs("<nav aria-label=\"Contents\"><strong>Contents</strong>\n", file);
    fprintf(file, "<a href=\"#findings\">%s</a>\n", section);
    FOR_EACH (part, parts->items, parts->count)
        if (is_there(part) && starts_section(&section, part))
            fprintf(file, "<a href=\"#section-%td\">%s</a>\n", part - parts->items, section);
    fputs("</nav>\n", file);
}

void page_write(const struct report *report, const struct parts *parts, FILE *file) {
    g_autoptr(GHashTable) notes_given = g_hash_table_new(g_str_hash, g_str_equal);
    AUTO(table_free) struct table origins = table_create(NULL);
    const char *section = EXHIBITS_FIRST_SECTION;
    html_begin(PAGE_TITLE, file);
    notes_add_origins(&origins, report);
    write_notes(&origins, notes_given, false, file);
    write_contents(parts, file);
    fprintf(file, "<main>\n<h2 id=\"findings\">%s</h2>\n", section);
    write_highlights(report, file);
    FOR_EACH (part, parts->items, parts->count) {
        if (!is_there(part))
            continue;
        if (starts_section(&section, part))
            fprintf(file, "<h2 id=\"section-%td\">%s</h2>\n", part - parts->items, section);
        if (part->svg)
            write_figure(part, file);
        else
            write_table(part, notes_given, file);
    }
    fputs("</main>\n", file);
    html_end(file);
}
