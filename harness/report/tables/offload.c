/* The calls that remote cells made on their servers. */
#include "report/notes.h"

#include <math.h>

struct figure {
    const char *phase, *kind, *field;
};

static double figure_of(const struct sample *sample, const void *user) {
    const struct figure *figure = user;
    const json_t *phase = json_object_get(sample->offload, figure->phase);
    return fmax(0, json_get_number(json_object_get(phase, figure->kind), figure->field));
}

static void add_calls(struct table *table, const struct cell *cell, const char *phase,
                      const char *kind, double phase_s) {
    static const char *const counts[] = {"calls", "bytes", "wire_bytes"};
    bool is_first_transfer = strcmp(phase, "setup") == 0 && strcmp(kind, "to_device") == 0;
    double wait_s = cell_median_of(cell, figure_of, &(struct figure){phase, kind, "wait_s"});
    table_add_text(table, "%s", phase);
    table_add_text(table, "%s", is_first_transfer ? "first transfer" : kind);
    FOR_EACH (field, counts, COUNT_OF(counts)) {
        double count = cell_median_of(cell, figure_of, &(struct figure){phase, kind, *field});
        table_add_text(table, "%s", count > 0 ? intern_format("%.0f", count) : "");
    }
    table_add_digits(table, 1e3 * wait_s, 3, "");
    table_add_fixed(table, 100 * wait_s / phase_s, 1, "%");
}

static void fill(struct table *table, const struct report *report) {
    static const struct {
        const char *name;
        enum measure measure;
    } phases[] = {
        {"setup", MEASURE_SETUP_S}, {"train", MEASURE_TRAIN_S}, {"evaluate", MEASURE_EVALUATE_S}};
    const char *kind;
    json_t *unused;
    FOR_EACH (entry, report->entries, report->count) {
        const struct cell *cell = entry->cell;
        size_t first_row = table_row_count(table);
        FOR_EACH (phase, phases, COUNT_OF(phases)) {
            json_object_foreach (json_object_get(cell->samples->offload, phase->name), kind,
                                 unused) {
                report_add_row(table, entry, table_row_count(table) == first_row);
                add_calls(table, cell, phase->name, kind, cell_median(cell, phase->measure));
            }
        }
    }
    table_add_note(table,
                   "Waiting runs from a call to its answer, and so has the server's own work "
                   "in it. The first transfer is all that setup copies to the device. Sent is "
                   "after any compression. Figures are medians over the samples.");
}

static bool claims(const struct report_entry *entry) {
    return entry->params->offload == OFFLOAD_REMOTE;
}

const struct exhibit exhibit_offload_table = {
    .title = "Calls to offload servers",
    .flags = EXHIBIT_PRINTED,
    .columns = REPORT_NAME_COLUMNS "|Phase|Call|>Calls|>Bytes|>Sent|>Waiting (ms)|>Of the phase",
    .fill = fill,
    .close = notes_add_origins,
    .claims = claims,
};
