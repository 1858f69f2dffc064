#include "report/formats/findings_writer.h"

#include "report/formats/html.h"
#include "report/formats/markdown.h"

#include <math.h>

/* "Failed: 1 slower, 8 same". Interned. */
static const char *headline(const struct findings *findings) {
    json_auto_t *counts = findings_count(findings);
    const char *line = "", *verdict;
    json_t *count;
    json_object_foreach (counts, verdict, count)
        line = intern_join(line, ", ", intern_format("%.0f %s", json_number_value(count), verdict));
    size_t cells, unjudged = findings_count_unjudged(findings, &cells);
    const char *outcome =
        !findings->passed       ? "Failed"
        : 2 * unjudged <= cells ? "Passed"
        : unjudged == cells
            ? "Passed, but no cell was judged"
            : intern_format("Passed, but %zu of %zu cells were not judged", unjudged, cells);
    return intern_join(outcome, ": ", *line ? line : "no cells");
}

static const char *value_text(const struct finding *row, double value) {
    if (isnan(value))
        return "";
    enum unit unit = measures[row->measure].unit;
    return unit == UNIT_SHARE   ? intern_format("%.2f%%", 100 * value)
           : unit == UNIT_BYTES ? intern_format("%.1f MB", value / 1e6)
                                : intern_format("%.*f%s", table_decimals(value, 3), value,
                                                unit == UNIT_SECONDS ? " s" : "");
}

/* Each may be "". */
struct figures {
    const char *texts[4];
};

static struct figures figures_of(const struct finding *row) {
    return (struct figures){
        {value_text(row, row->base), value_text(row, row->value),
         isnan(row->ratio) ? "" : intern_format("%.3f\u00d7", row->ratio),
         isnan(row->low + row->high) ? "" : intern_format("%.3f to %.3f", row->low, row->high)}};
}

static void add_row(struct table *table, const struct finding *row, bool starts_group) {
    struct figures figures = figures_of(row);
    table_add_row(table, starts_group);
    table_add_text(table, "%s", row->cell->label);
    table_add_text(table, "%s",
                   row->measure == FINDING_OF_STATUS ? "" : measures[row->measure].name);
    FOR_EACH (text, figures.texts, COUNT_OF(figures.texts))
        table_add_text(table, "%s", *text);
    table_add_text(table, "%s", row->verdict);
    table_add_text(table, "%s", row->reason ? row->reason : "");
}

enum selection { FAILING = 1, NOTABLE = 2, ROUTINE = 4 };

static enum selection kind_of(const struct finding *row) {
    bool is_routine = findings_row_is(row, VERDICT_SAME) || findings_row_is(row, VERDICT_NEW) ||
                      findings_row_is(row, VERDICT_NOT_COMPARED);
    return row->fails ? FAILING : is_routine ? ROUTINE : NOTABLE;
}

/* The failing rows come first. */
static struct table table_of(const struct findings *findings, unsigned selection) {
    struct table table = table_create(NULL);
    table_add_columns(&table, "Cell|Measure|>Base|>New|>Ratio|>95% interval|Verdict|Why");
    for (int failing = 1; failing >= 0; failing--) {
        size_t before = table_row_count(&table);
        FOR_EACH (row, findings->rows, findings->count)
            if (row->fails == failing && (kind_of(row) & selection))
                add_row(&table, row, table_row_count(&table) == before);
    }
    table_drop_empty_columns(&table);
    return table;
}

/* What grew, if anything is known to have, and then the notes. */
static struct table details_of(const struct findings *findings) {
    struct table table = table_create(NULL);
    table_add_columns(&table, "Cell|What grew|>Base (ms)|>New (ms)|>Growth (ms)|>Calls");
    FOR_EACH (growth, findings->growths, findings->growth_count) {
        table_add_row(&table, growth == findings->growths || growth[-1].cell != growth->cell);
        table_add_text(&table, "%s", growth->cell->label);
        table_add_text(&table, "%s %s", growth->kind, growth->name);
        table_add_digits(&table, 1e3 * growth->base_s, 3, "");
        table_add_digits(&table, 1e3 * growth->new_s, 3, "");
        table_add_digits(&table, 1e3 * (growth->new_s - growth->base_s), 3, "");
        if (growth->base_calls == growth->new_calls)
            table_add_text(&table, "%.0f", growth->new_calls);
        else
            table_add_text(&table, "%.0f to %.0f", growth->base_calls, growth->new_calls);
    }
    FOR_EACH (note, findings->notes, findings->note_count)
        table_add_note(&table, "%s", *note);
    return table;
}

void findings_write_text(const struct findings *findings, const char *title, bool brief,
                         FILE *file) {
    (void)title;
    AUTO(table_free)
    struct table table = table_of(findings, FAILING | NOTABLE | (brief ? 0 : ROUTINE));
    AUTO(table_free) struct table details = details_of(findings);
    table_print(&table, file);
    fputs(table_row_count(&table) > 0 ? "\n" : "", file);
    table_print(&details, file);
    fprintf(file, "\n%s.\n", headline(findings));
}

void findings_write_markdown(const struct findings *findings, const char *title, bool brief,
                             FILE *file) {
    AUTO(table_free) struct table shown = table_of(findings, FAILING | NOTABLE);
    AUTO(table_free) struct table details = details_of(findings);
    AUTO(table_free) struct table folded = table_of(findings, ROUTINE);
    fprintf(file, "### %s\n\n**", title);
    markdown_write_text(headline(findings), file);
    fputs(".**\n\n", file);
    markdown_write_table(&shown, file);
    fputs(table_row_count(&shown) > 0 ? "\n" : "", file);
    markdown_write_table(&details, file);
    if (!brief && table_row_count(&folded) > 0) {
        fputs("\n<details><summary>The other cells</summary>\n\n", file);
        markdown_write_table(&folded, file);
        fputs("\n</details>\n", file);
    }
}

static void describe_growths(const struct findings *findings, const struct finding *row,
                             json_t *described) {
    FOR_EACH (growth, findings->growths, findings->growth_count)
        if (growth->cell == row->cell && row->measure == cell_time(row->cell))
            json_array_append_new(json_ensure_array(described, "grew"),
                                  json_pack("{ss ss so so so so}", "kind", growth->kind, "name",
                                            growth->name, "base_s",
                                            json_from_number(growth->base_s), "new_s",
                                            json_from_number(growth->new_s), "base_calls",
                                            json_from_number(growth->base_calls), "new_calls",
                                            json_from_number(growth->new_calls)));
}

void findings_write_json(const struct findings *findings, const char *title, bool brief,
                         FILE *file) {
    (void)title, (void)brief;
    json_auto_t *all = findings_describe(findings);
    json_t *rows = json_ensure_array(all, "cells");
    FOR_EACH (row, findings->rows, findings->count) {
        json_t *described = json_pack("{ss sO}", "label", row->cell->label, "params",
                                      json_object_get(row->cell->record, "params"));
        json_object_update_new(described, findings_describe_row(row));
        describe_growths(findings, row, described);
        json_array_append_new(rows, described);
    }
    json_print(all, file);
}

/* The element that JUnit has for such a row. */
static const char *outcome_of(const struct finding *row) {
    bool is_judged = !isnan(row->base) && !findings_row_is(row, VERDICT_INCONCLUSIVE);
    return row->fails ? "failure" : is_judged ? "system-out" : "skipped";
}

static void write_test_case(const struct finding *row, const char *commit, FILE *file) {
    static const char *const before[] = {"base", "new", "ratio", "interval"};
    const char *message = row->verdict, *outcome = outcome_of(row);
    struct figures figures = figures_of(row);
    for (size_t i = 0; i < COUNT_OF(before); i++)
        if (*figures.texts[i])
            message = intern_format("%s, %s %s", message, before[i], figures.texts[i]);
    message = intern_join(message, ": ", row->reason ? row->reason : "");
    if (commit)
        message = intern_format("%s (at commit %s)", message, commit);
    /* A cell that stops running is the same test as when it had a time. */
    fprintf(file, "<testcase classname=\"mlpbench.%s\" name=\"",
            measures[row->measure == FINDING_OF_STATUS ? cell_time(row->cell) : row->measure].name);
    html_write_text(row->cell->label, file);
    fprintf(file, "\"><%s", outcome);
    if (strcmp(outcome, "system-out") != 0) {
        fputs(" message=\"", file);
        html_write_text(message, file);
        fputc('"', file);
    }
    fputc('>', file);
    html_write_text(message, file);
    fprintf(file, "</%s></testcase>\n", outcome);
}

void findings_write_junit(const struct findings *findings, const char *title, bool brief,
                          FILE *file) {
    (void)brief;
    size_t failures = 0, skipped = 0;
    FOR_EACH (row, findings->rows, findings->count) {
        failures += row->fails;
        skipped += strcmp(outcome_of(row), "skipped") == 0;
    }
    fprintf(file,
            "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n<testsuite name=\"%s\" "
            "tests=\"%zu\" failures=\"%zu\" errors=\"0\" skipped=\"%zu\">\n",
            title, findings->count, failures, skipped);
    FOR_EACH (row, findings->rows, findings->count)
        write_test_case(row, findings->commit, file);
    fputs("</testsuite>\n</testsuites>\n", file);
}
