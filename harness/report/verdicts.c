#include "report/verdicts.h"

#include "base/text.h"
#include "regression/findings.h"
#include "report/html.h"
#include "report/markdown.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* "Failed: 1 slower, 8 same". Release with free(). */
static char *headline(const json_t *findings) {
    char *counts = NULL;
    const char *verdict;
    json_t *count;
    json_object_foreach (json_object_get(findings, "counts"), verdict, count)
        text_join(&counts, ", ", "%.0f %s", json_number_value(count), verdict);
    char *line = text_format(
        "%s: %s", json_is_true(json_object_get(findings, "passed")) ? "Passed" : "Failed",
        counts ? counts : "no cells");
    free(counts);
    return line;
}

/* With its unit, or "". Release with free(). */
static char *value_text(const json_t *row, const char *field) {
    const char *measure = json_get_text(row, "measure", "");
    double value = json_get_number(row, field);
    if (isnan(value))
        return text_copy("");
    if (strcmp(measure, MEASURE_ACCURACY) == 0)
        return text_format("%.2f%%", 100 * value);
    return strstr(measure, "_bytes") ? text_format("%.1f MB", value / 1e6)
                                     : text_format("%.*f s", table_decimals(value, 3), value);
}

enum { BASE, NEW, RATIO, INTERVAL, FIGURES };

/* Release each with free(). */
static void make_figures(const json_t *row, char *figures[FIGURES]) {
    double ratio = json_get_number(row, "ratio");
    double low = json_get_number(row, "low"), high = json_get_number(row, "high");
    figures[BASE] = value_text(row, "base");
    figures[NEW] = value_text(row, "new");
    figures[RATIO] = isnan(ratio) ? text_copy("") : text_format("%.3f\u00d7", ratio);
    figures[INTERVAL] = isnan(low + high) ? text_copy("") : text_format("%.3f to %.3f", low, high);
}

static bool is_routine(const json_t *row) {
    return !findings_row_fails(row) &&
           (findings_row_is(row, VERDICT_SAME) || findings_row_is(row, VERDICT_NEW) ||
            findings_row_is(row, VERDICT_NOT_COMPARED));
}

static void add_row(struct table *table, const json_t *row, bool starts_group) {
    const char *measure = json_get_text(row, "measure", "");
    char *figures[FIGURES];
    make_figures(row, figures);
    table_add_row(table, starts_group);
    table_add_text(table, "%s", json_get_text(row, "label", ""));
    table_add_text(table, "%s", strcmp(measure, MEASURE_STATUS) == 0 ? "" : measure);
    for (size_t i = 0; i < FIGURES; i++) {
        table_add_text(table, "%s", figures[i]);
        free(figures[i]);
    }
    table_add_text(table, "%s", json_get_text(row, "verdict", ""));
    table_add_text(table, "%s", json_get_text(row, "reason", ""));
}

enum selection { FAILING = 1, NOTABLE = 2, ROUTINE = 4 };

/* The failing rows come first. */
static struct table table_of(const json_t *findings, unsigned selection) {
    struct table table = table_create(NULL);
    table_add_columns(&table, "Cell|Measure|>Base|>New|>Ratio|>95% interval|Verdict|Why");
    for (int failing = 1; failing >= 0; failing--) {
        size_t i, before = table_row_count(&table);
        json_t *row;
        json_array_foreach (findings_rows(findings), i, row) {
            unsigned kind = findings_row_fails(row) ? FAILING : is_routine(row) ? ROUTINE : NOTABLE;
            if (findings_row_fails(row) == failing && (kind & selection))
                add_row(&table, row, table_row_count(&table) == before);
        }
    }
    table_drop_empty_columns(&table);
    return table;
}

static void add_notes(struct table *table, const json_t *findings) {
    const json_t *notes = json_object_get(findings, "notes");
    for (size_t i = 0; i < json_array_size(notes); i++)
        table_add_note(table, "%s", json_string_value(json_array_get(notes, i)));
}

void verdicts_write_text(const json_t *findings, const char *title, bool brief, FILE *file) {
    (void)title;
    struct table table = table_of(findings, FAILING | NOTABLE | (brief ? 0 : ROUTINE));
    char *line = headline(findings);
    add_notes(&table, findings);
    table_print(&table, file);
    fprintf(file, "\n%s.\n", line);
    table_free(&table);
    free(line);
}

void verdicts_write_markdown(const json_t *findings, const char *title, bool brief, FILE *file) {
    struct table shown = table_of(findings, FAILING | NOTABLE),
                 folded = table_of(findings, ROUTINE);
    char *line = headline(findings);
    fprintf(file, "### %s\n\n**", title);
    markdown_write_text(line, file);
    fputs(".**\n\n", file);
    add_notes(&shown, findings);
    markdown_write_table(&shown, file);
    if (!brief && table_row_count(&folded) > 0) {
        fputs("\n<details><summary>The other cells</summary>\n\n", file);
        markdown_write_table(&folded, file);
        fputs("\n</details>\n", file);
    }
    table_free(&shown);
    table_free(&folded);
    free(line);
}

void verdicts_write_json(const json_t *findings, const char *title, bool brief, FILE *file) {
    (void)title, (void)brief;
    json_dumpf(findings, file, JSON_FLAGS | JSON_INDENT(2));
    fputc('\n', file);
}

/* The element that JUnit has for such a row. */
static const char *outcome_of(const json_t *row) {
    if (findings_row_fails(row))
        return "failure";
    bool is_judged =
        !isnan(json_get_number(row, "base")) && !findings_row_is(row, VERDICT_INCONCLUSIVE);
    return is_judged ? "system-out" : "skipped";
}

static void write_test_case(const json_t *row, FILE *file) {
    static const char *const before[FIGURES] = {"base", "new", "ratio", "interval"};
    char *message = text_copy(json_get_text(row, "verdict", "")), *figures[FIGURES];
    make_figures(row, figures);
    for (size_t i = 0; i < FIGURES; i++) {
        if (*figures[i])
            text_join(&message, ", ", "%s %s", before[i], figures[i]);
        free(figures[i]);
    }
    if (json_get_text(row, "reason", NULL))
        text_join(&message, ": ", "%s", json_get_text(row, "reason", ""));
    const char *measure = json_get_text(row, "measure", ""), *outcome = outcome_of(row);
    /* A cell that stops running is the same test as when it had a time. */
    fprintf(file, "<testcase classname=\"mlpbench.%s\" name=\"",
            strcmp(measure, MEASURE_STATUS) == 0 ? MEASURE_TRAIN : measure);
    html_write_text(json_get_text(row, "label", ""), file);
    fprintf(file, "\"><%s", outcome);
    if (strcmp(outcome, "system-out") != 0) {
        fputs(" message=\"", file);
        html_write_text(message, file);
        fputc('"', file);
    }
    fputc('>', file);
    html_write_text(message, file);
    fprintf(file, "</%s></testcase>\n", outcome);
    free(message);
}

void verdicts_write_junit(const json_t *findings, const char *title, bool brief, FILE *file) {
    (void)brief;
    size_t i, failures = 0, skipped = 0;
    json_t *row;
    json_array_foreach (findings_rows(findings), i, row) {
        failures += findings_row_fails(row);
        skipped += strcmp(outcome_of(row), "skipped") == 0;
    }
    fprintf(file,
            "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n<testsuite name=\"%s\" "
            "tests=\"%zu\" failures=\"%zu\" errors=\"0\" skipped=\"%zu\">\n",
            title, json_array_size(findings_rows(findings)), failures, skipped);
    json_array_foreach (findings_rows(findings), i, row)
        write_test_case(row, file);
    fputs("</testsuite>\n</testsuites>\n", file);
}
