#include "report/trend_page.h"

#include "base/text.h"
#include "report/formats/html.h"
#include "report/trend_chart.h"

static bool has_several_machines(const struct trends *trends) {
    FOR_EACH (trend, trends->items, trends->count)
        if (trend->last->machine != trends->items->last->machine)
            return true;
    return false;
}

static size_t count_sources(const struct nights *nights) {
    size_t count = 0;
    FOR_EACH (night, nights->items, nights->count)
        count += night->has_source;
    return count;
}

/* What the rows of both tables must tell apart. */
struct naming {
    bool machines, commits;
};

static struct naming naming_of(const struct trends *trends, const struct nights *nights) {
    return (struct naming){has_several_machines(trends), count_sources(nights) > 0};
}

static void add_night(struct table *table, const struct night *night, struct naming naming) {
    table_add_text(table, "%s%s (%.10s)", naming.commits && !night->has_source ? "mlpbench " : "",
                   night->commit, night->started);
}

static void add_changes(struct table *table, const struct trend *trend, struct naming naming) {
    for (size_t k = 1; k < trend->segment_count; k++) {
        const struct segment *after = &trend->segments[k], *before = after - 1;
        struct trend_change nights = trends_change(trend, k);
        table_add_row(table, false);
        table_add_text(table, "%s", trend->last->label);
        table_add_text(table, "%s", naming.machines ? trend->last->machine : "");
        add_night(table, nights.before, naming);
        add_night(table, nights.after, naming);
        table_add_text(table, "%s%+.1f%%", after->is_gradual ? "drift " : "",
                       100 * (after->level / before->level - 1));
        table_add_digits(table, before->level, 3, "");
        table_add_digits(table, after->level, 3, "");
    }
}

struct table trend_page_changes(const struct trends *trends, const struct nights *nights) {
    struct table table = table_create("Change points");
    table_add_columns(&table,
                      "Cell|Machine|Last before|First after|>Change|>Before (s)|>After (s)");
    struct naming naming = naming_of(trends, nights);
    FOR_EACH (trend, trends->items, trends->count)
        add_changes(&table, trend, naming);
    table_drop_empty_columns(&table);
    size_t changes = table_row_count(&table), count = nights->count;
    table_add_note(&table,
                   "%zu change point%s, in %zu cell%s over %zu night%s. A time is the median "
                   "train time, or latency, of the nights on that side.",
                   changes, text_plural(changes), trends->count, text_plural(trends->count), count,
                   text_plural(count));
    size_t unsourced = count - count_sources(nights);
    if (unsourced > 0)
        table_add_note(
            &table,
            "The commit of %zu night%s is that of mlpbench itself, since no other was recorded.",
            unsourced, text_plural(unsourced));
    FOR_EACH (night, nights->damaged, nights->damaged_count)
        table_add_note(&table, "Left out: %s.", night->damage);
    return table;
}

/* The next night of the same machine, if that failed in the same way. */
static const struct night_outcome *repeat_of(const struct trends *trends,
                                             const struct night_outcome *outcome) {
    for (const struct night_outcome *next = outcome + 1;
         !outcome->is_accepted && next < trends->outcomes + trends->outcome_count; next++)
        if (next->night->machine == outcome->night->machine)
            return next->failure == outcome->failure ? next : NULL;
    return NULL;
}

static void add_outcome(struct table *table, const struct night *first, const struct night *last,
                        size_t count, const char *text, struct naming naming) {
    table_add_row(table, false);
    add_night(table, first, naming);
    if (last == first)
        table_add_text(table, "%s", "");
    else
        add_night(table, last, naming);
    table_add_text(table, "%zu", count);
    table_add_text(table, "%s", naming.machines ? first->machine : "");
    table_add_text(table, "%s", text);
}

struct table trend_page_outcomes(const struct trends *trends, const struct nights *nights) {
    struct table table = table_create("Nights that failed or were accepted");
    table_add_columns(&table, "First night|Last night|>Nights|Machine|Outcome");
    struct naming naming = naming_of(trends, nights);
    g_autoptr(GHashTable) repeats = intern_table();
    FOR_EACH (outcome, trends->outcomes, trends->outcome_count) {
        if (outcome->failure && !g_hash_table_contains(repeats, outcome)) {
            const struct night_outcome *last = outcome;
            size_t count = 1;
            for (const struct night_outcome *next; (next = repeat_of(trends, last)); count++)
                g_hash_table_add(repeats, (void *)(last = next));
            add_outcome(&table, outcome->night, last->night, count,
                        intern_format("failed (%s)", outcome->failure), naming);
        }
        if (outcome->is_accepted)
            add_outcome(&table, outcome->night, outcome->night, 1, "accepted", naming);
    }
    table_drop_empty_columns(&table);
    return table;
}

enum section { SECTION_FAILED, SECTION_CHANGED, SECTION_STEADY, SECTION_COUNT };

static enum section section_of(const struct trend *trend) {
    return trend->failure_count > 0   ? SECTION_FAILED
           : trend->segment_count > 1 ? SECTION_CHANGED
           : trend->timed_count > 0   ? SECTION_STEADY
                                      : SECTION_COUNT;
}

static void write_figure(const struct trend *trend, bool names_machine, FILE *file) {
    g_autofree char *more =
        text_format("%s%s", names_machine ? " on " : "", names_machine ? trend->last->machine : "");
    if (trend->failure_count > 0)
        text_join(&more, "", "; failed on %zu night%s", trend->failure_count,
                  text_plural(trend->failure_count));
    if (strcmp(trend->last->status, "ok") != 0)
        text_join(&more, "", "; last status: %s", trend->last->status);
    fputs("<figure><figcaption>", file);
    html_write_element("b", "", trend->last->label, file);
    html_write_text(more, file);
    fputs("</figcaption>", file);
    trend_chart_write(trend, file);
    fputs("</figure>\n", file);
}

static void write_section(const struct trends *trends, enum section section, FILE *file) {
    static const char *const titles[SECTION_COUNT] = {"failed on a night", "changed",
                                                      "held steady"};
    bool names_machine = has_several_machines(trends), is_open = false;
    FOR_EACH (trend, trends->items, trends->count) {
        if (section_of(trend) != section)
            continue;
        if (!is_open)
            fprintf(file, "<h2>Cells that %s</h2>\n<div class=\"trends\">\n", titles[section]);
        is_open = true;
        write_figure(trend, names_machine, file);
    }
    fputs(is_open ? "</div>\n" : "", file);
}

/* Frees the table. */
static void write_table(struct table table, FILE *file) {
    if (table_row_count(&table) + table.notes->len > 0)
        html_write_element("h2", "", table.title, file);
    if (table_row_count(&table) > 0)
        html_write_table(&table, file);
    for (size_t i = 0; i < table.notes->len; i++) {
        fputs(i == 0 ? "<ul>\n" : "", file);
        html_write_element("li", "", table.notes->pdata[i], file);
        fputs(i + 1 == table.notes->len ? "\n</ul>\n" : "", file);
    }
    table_free(&table);
}

void trend_page_write(const struct trends *trends, const struct nights *nights, FILE *file) {
    struct table changes = trend_page_changes(trends, nights);
    table_add_note(&changes, TREND_CHART_LEGEND);
    html_begin("mlpbench history", file);
    write_table(changes, file);
    write_table(trend_page_outcomes(trends, nights), file);
    for (enum section section = 0; section < SECTION_COUNT; section++)
        write_section(trends, section, file);
    html_end(file);
}
