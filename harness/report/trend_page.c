#include "report/trend_page.h"

#include "base/text.h"
#include "report/formats/html.h"

#include <math.h>

/* A chart's box, and the margins of its plot. */
enum { WIDTH = 360, HEIGHT = 130, LEFT = 56, RIGHT = 6, TOP = 8, BOTTOM = 20 };

/* A quiet cell is drawn at least this tall, so that its noise does not look like a change. */
#define LEAST_RANGE 1.1

static bool has_several_machines(const struct trends *trends) {
    FOR_EACH (trend, trends->items, trends->count)
        if (trend->last->machine != trends->items->last->machine)
            return true;
    return false;
}

static void add_changes(struct table *table, const struct trend *trend, bool names_machine) {
    for (size_t k = 1; k < trend->segment_count; k++) {
        const struct segment *after = &trend->segments[k], *before = after - 1;
        const struct night *last = trend->nights[before->last],
                           *first = trend->nights[after->start];
        table_add_row(table, false);
        table_add_text(table, "%s", trend->last->label);
        table_add_text(table, "%s", names_machine ? trend->last->machine : "");
        table_add_text(table, "%s (%.10s)", last->commit, last->started);
        table_add_text(table, "%s (%.10s)", first->commit, first->started);
        table_add_digits(table, before->level, 3, "");
        table_add_digits(table, after->level, 3, "");
        table_add_text(table, "%+.1f%%", 100 * (after->level / before->level - 1));
    }
}

struct table trend_page_table(const struct trends *trends, const struct nights *nights) {
    struct table table = table_create("Change points");
    table_add_columns(&table,
                      "Cell|Machine|Last before|First after|>Before (s)|>After (s)|>Change");
    bool names_machine = has_several_machines(trends);
    for (size_t i = 0; i < trends->count; i++)
        add_changes(&table, &trends->items[i], names_machine);
    table_drop_empty_columns(&table);
    size_t changes = table_row_count(&table), count = nights->count;
    table_add_note(&table,
                   "%zu change point%s, in %zu cell%s over %zu night%s. A time is the median "
                   "train time of the nights on that side.",
                   changes, text_plural(changes), trends->count, text_plural(trends->count), count,
                   text_plural(count));
    FOR_EACH (night, nights->damaged, nights->damaged_count)
        table_add_note(&table, "Left out: %s.", night->damage);
    return table;
}

struct scale {
    double least, most, nights;
};

static struct scale scale_of(const struct trend *trend) {
    struct scale scale = {INFINITY, 0, (double)trend->count};
    for (size_t i = 0; i < trend->count; i++) {
        scale.least = fmin(scale.least, trend->times[i]);
        scale.most = fmax(scale.most, trend->times[i]);
    }
    double widening = sqrt(fmax(1, LEAST_RANGE * scale.least / scale.most));
    return (struct scale){scale.least / widening, scale.most * widening, scale.nights};
}

static double x_of(struct scale scale, double night) {
    return LEFT + (WIDTH - LEFT - RIGHT) * night / scale.nights;
}

static double y_of(struct scale scale, double time) {
    return TOP + (HEIGHT - TOP - BOTTOM) * (log(scale.most) - log(time)) /
                     (log(scale.most) - log(scale.least));
}

static void write_label(int x, int y, const char *anchor, const char *text, FILE *file) {
    fprintf(file, "<text x=\"%d\" y=\"%d\" text-anchor=\"%s\" fill=\"#555\">", x, y, anchor);
    html_write_text(text, file);
    fputs("</text>", file);
}

static void write_axes(const struct trend *trend, struct scale scale, FILE *file) {
    char text[64];
    fprintf(file, "<path d=\"M%d %dV%dH%d\" fill=\"none\" stroke=\"#a6a6a6\"/>", LEFT, TOP,
            HEIGHT - BOTTOM, WIDTH - RIGHT);
    for (int end = 0; end < 2; end++) {
        snprintf(text, sizeof text, "%.3g s", end ? scale.most : scale.least);
        write_label(LEFT - 4, (end ? TOP : HEIGHT - BOTTOM) + 4, "end", text, file);
        const char *started = trend->nights[end ? trend->count - 1 : 0]->started;
        snprintf(text, sizeof text, "%.10s", started);
        write_label(end ? WIDTH - RIGHT : LEFT, HEIGHT - 4, end ? "end" : "start",
                    text_make_printable(text), file);
    }
}

static void write_chart(const struct trend *trend, FILE *file) {
    struct scale scale = scale_of(trend);
    fprintf(file, "<svg viewBox=\"0 0 %d %d\" role=\"img\" aria-label=\"Train time by night\">",
            WIDTH, HEIGHT);
    write_axes(trend, scale, file);
    /* A line of no length with round caps is a dot. */
    fprintf(file, "<path stroke=\"#0072b2\" stroke-linecap=\"round\" stroke-width=\"%d\" d=\"",
            trend->count > 60 ? 2 : 4);
    for (size_t i = 0; i < trend->count; i++)
        fprintf(file, "M%.1f %.1fh0", x_of(scale, (double)i + 0.5), y_of(scale, trend->times[i]));
    fputs("\"/><path fill=\"none\" stroke=\"#d55e00\" stroke-width=\"1.5\" d=\"", file);
    for (const struct segment *each = trend->segments;
         each < trend->segments + trend->segment_count; each++)
        fprintf(file, "%c%.1f %.1fH%.1f", each->start ? 'L' : 'M', x_of(scale, (double)each->start),
                y_of(scale, each->level), x_of(scale, (double)(each->start + each->count)));
    fputs("\"/></svg>", file);
}

static void write_figures(const struct trends *trends, bool changed, FILE *file) {
    bool names_machine = has_several_machines(trends), is_open = false;
    FOR_EACH (trend, trends->items, trends->count) {
        if (trend->count == 0 || (trend->segment_count > 1) != changed)
            continue;
        if (!is_open)
            fprintf(file, "<h2>Cells that %s</h2>\n<div class=\"trends\">\n",
                    changed ? "changed" : "held steady");
        is_open = true;
        fputs("<figure><figcaption>", file);
        html_write_element("b", "", trend->last->label, file);
        fputs(names_machine ? " on " : "", file);
        html_write_text(names_machine ? trend->last->machine : "", file);
        if (strcmp(trend->last->status, "ok") != 0) {
            fputs("; last status: ", file);
            html_write_text(trend->last->status, file);
        }
        fputs("</figcaption>", file);
        write_chart(trend, file);
        fputs("</figure>\n", file);
    }
    fputs(is_open ? "</div>\n" : "", file);
}

void trend_page_write(const struct trends *trends, const struct nights *nights, FILE *file) {
    struct table table = trend_page_table(trends, nights);
    table_add_note(&table, "In a chart, a dot is a night's median train time, on a logarithmic "
                           "axis, and the line is the level between change points.");
    html_begin("mlpbench history", file);
    html_write_element("h2", "", table.title, file);
    if (table_row_count(&table) > 0)
        html_write_table(&table, file);
    fputs("<ul>\n", file);
    for (size_t i = 0; i < table.notes->len; i++)
        html_write_element("li", "", table.notes->pdata[i], file);
    fputs("\n</ul>\n", file);
    write_figures(trends, true, file);
    write_figures(trends, false, file);
    html_end(file);
    table_free(&table);
}
