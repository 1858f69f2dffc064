#include "report/offload.h"

#include "base/memory.h"
#include "base/text.h"
#include "report/notes.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const json_t *phase_of(const json_t *cell, size_t sample, const char *phase) {
    return json_object_get(json_object_get(json_array_get(cell_samples(cell), sample), "offload"),
                           phase);
}

static double median_of(const json_t *cell, const char *phase, const char *kind,
                        const char *field) {
    size_t count = json_array_size(cell_samples(cell));
    double *values = memory_zeroed(count, sizeof *values);
    for (size_t i = 0; i < count; i++)
        values[i] =
            fmax(0, json_get_number(json_object_get(phase_of(cell, i, phase), kind), field));
    double median = statistics_median(values, count);
    free(values);
    return median;
}

static void add_bytes(struct table *table, double bytes) {
    if (bytes > 0)
        table_add_fixed(table, bytes, 0, "");
    else
        table_add_text(table, "%s", "");
}

static void add_row(struct table *table, const struct view_entry *entry, const char *phase,
                    const char *kind, bool starts_group) {
    const json_t *cell = entry->cell;
    bool is_first_transfer = strcmp(phase, "setup") == 0 && strcmp(kind, "to_device") == 0;
    char *field = text_format("%s_s", phase);
    double wait_s = median_of(cell, phase, kind, "wait_s");
    view_add_named_row(table, entry, starts_group);
    table_add_text(table, "%s", phase);
    table_add_text(table, "%s", is_first_transfer ? "first transfer" : kind);
    table_add_fixed(table, median_of(cell, phase, kind, "calls"), 0, "");
    add_bytes(table, median_of(cell, phase, kind, "bytes"));
    add_bytes(table, median_of(cell, phase, kind, "wire_bytes"));
    table_add_digits(table, 1e3 * wait_s, 3, "");
    table_add_fixed(table, 100 * wait_s / cell_summary(cell, field).median, 1, "%");
    free(field);
}

struct table offload_table(const struct view *view) {
    static const char *const phases[] = {"setup", "train", "evaluate"};
    struct table table = table_create("Calls to offload servers");
    view_add_name_columns(&table);
    table_add_columns(&table, "Phase|Call|>Calls|>Bytes|>Sent|>Waiting (ms)|>Of the phase");
    for (const struct view_entry *entry = view->entries; entry < view->entries + view->count;
         entry++) {
        size_t first_row = table_row_count(&table);
        for (size_t i = 0; i < COUNT_OF(phases); i++) {
            const char *kind;
            json_t *unused;
            json_object_foreach ((json_t *)phase_of(entry->cell, 0, phases[i]), kind, unused)
                add_row(&table, entry, phases[i], kind, table_row_count(&table) == first_row);
        }
    }
    table_drop_empty_columns(&table);
    table_add_note(&table,
                   "Waiting runs from a call to its answer, and so has the server's own work "
                   "in it. The first transfer is all that setup copies to the device. Sent is "
                   "after any compression. Figures are medians over the samples.");
    notes_add_origins(&table, view);
    return table;
}
