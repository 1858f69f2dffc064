#include "report/precisions.h"

#include "base/memory.h"
#include "report/notes.h"
#include "workload/precision.h"

#include <math.h>
#include <stdlib.h>

struct row {
    const struct view_entry *entry;
    size_t workload, family; /* a family is one variant on one workload */
    uint32_t precision;      /* the most precise is least */
    bool departs;
};

static int compare_rows(const void *left, const void *right) {
    const struct row *a = left, *b = right;
    ORDER_BY(a->family, b->family);
    ORDER_BY(a->departs, b->departs);
    ORDER_BY(a->precision, b->precision);
    ORDER_BY(a->entry, b->entry);
    return 0;
}

/* Takes over `key`. */
static size_t number_of(json_t *known, json_t *key) {
    char *text = json_to_key(key);
    size_t number = json_number_key(known, text);
    free(text);
    json_decref(key);
    return number;
}

/* Cells with options would fill the table, unless those are what makes them depart. */
static size_t find_rows(const struct view *view, struct row *rows) {
    json_t *workloads = json_object(), *families = json_object();
    size_t count = 0;
    for (const struct view_entry *entry = view->entries; entry < view->entries + view->count;
         entry++) {
        char *method = cell_label_method(entry->cell);
        struct row row = {.entry = entry,
                          .precision = precision_named(cell_precision(entry->cell)) - 1,
                          .departs = cell_is(entry->cell, STATUS_DEPARTS)};
        row.workload =
            number_of(workloads, json_pack("[If]", (json_int_t)entry->setting, entry->batch));
        row.family = number_of(
            families, json_pack("[Is]", (json_int_t)row.workload, cell_variant(entry->cell)));
        if ((!*method || row.departs) && !entry->is_experiment)
            rows[count++] = row;
        free(method);
    }
    json_decref(workloads);
    json_decref(families);
    qsort(rows, count, sizeof *rows, compare_rows);
    return count;
}

static void add_row(struct table *table, const struct row *row, const struct row *first,
                    const struct row *most_precise) {
    const struct view_entry *entry = row->entry;
    double error = cell_summary(entry->cell, "check_error").median;
    view_add_named_row(table, entry, row == first);
    table_add_digits(table, entry->step_us, 3, "");
    notes_add_spread(table, entry);
    table_add_digits(table, row->departs ? NAN : first->entry->step_us / entry->step_us, 3,
                     "\u00d7");
    table_add_fixed(table, 100 * entry->accuracy, 2, "%");
    double points = most_precise ? 100 * (entry->accuracy - most_precise->entry->accuracy) : NAN;
    if (isfinite(points))
        table_add_text(table, "%+.2f on %s", fabs(points) < 0.005 ? 0 : points,
                       cell_precision(most_precise->entry->cell));
    else
        table_add_fixed(table, NAN, 0, "");
    table_add_fixed(table, json_get_number(entry->cell, "test_loss"), 6, "");
    if (isfinite(error))
        table_add_text(table, "%.0e", error);
    else
        table_add_text(table, "%s", "");
    table_add_text(table, "%s", row->departs ? json_get_text(entry->cell, "reason", "yes") : "");
}

struct table precisions_table(const struct view *view) {
    struct table table = table_create("Time and accuracy by precision");
    view_add_name_columns(&table);
    table_add_columns(&table, ">Step (\u00b5s)|>Spread|>Speed|>Accuracy|>Points|>Test loss|"
                              ">Update error|Departs from the workload");
    struct row *rows = memory_zeroed(view->count, sizeof *rows),
               *end = rows + find_rows(view, rows);
    const struct row **most_precise = memory_zeroed(view->count, sizeof(struct row *));
    for (const struct row *row = rows; row < end; row++) {
        const struct row **best = &most_precise[row->workload];
        if (!row->departs && (!*best || row->precision < (*best)->precision))
            *best = row;
    }
    for (const struct row *row = rows, *first = rows; row < end; row++) {
        first = row->family == first->family ? first : row;
        if (row->departs || row > first || (row + 1 < end && row[1].family == row->family))
            add_row(&table, row, first, most_precise[row->workload]);
    }
    free(most_precise);
    free(rows);
    table_drop_empty_columns(&table);
    table_add_note(&table, "Speed is over the variant's most precise row. Points are of accuracy, "
                           "against the most precise cell of any variant. Update error is that of "
                           "the check before the clock.");
    notes_add_common(&table, view);
    return table;
}
