/* How far each time is from the least that its device could take. */
#include "cell/paper.h"
#include "report/notes.h"

#include <math.h>

static void fill(struct table *table, const struct report *report) {
    g_autoptr(GHashTable) said = intern_table();
    FOR_EACH (entry, report->entries, report->timed_count) {
        const struct cell_floor *floor = &entry->cell->floor;
        if (floor->note && g_hash_table_add(said, (void *)intern(floor->resource ? entry->cell->key
                                                                                 : floor->note)))
            table_add_note(table, "%s: %s.", entry->cell->label, floor->note);
        if (!floor->resource)
            continue;
        report_add_row(table, entry, false);
        table_add_digits(table, 1e3 * entry->time.median, 3, "");
        table_add_digits(table, 1e3 * floor->seconds, 3, "");
        table_add_digits(table, entry->time.median / floor->seconds, 3, "\u00d7");
        table_add_text(table, "%s", floor->resource);
    }
    table_add_note(table, "A floor is the least time in which any program could train or answer, "
                          "by the limits that were measured on the machine.");
}

const struct exhibit exhibit_floor_table = {
    .title = "Times and their floors",
    .flags = EXHIBIT_IN_RUN | EXHIBIT_FOLDED,
    .columns = REPORT_NAME_COLUMNS "|>Time (ms)|>Floor (ms)|>Multiple|Floor set by",
    .fill = fill,
    .close = notes_add_origins,
};

/* For a step that loads and stores, in fp32, the weights that its pixels can touch. */
static double operations_a_byte(const struct report_entry *entry) {
    const struct cell *cell = entry->cell;
    double rows =
        (double)MAX(1, cell->model_count) * cell_epochs(cell) * entry->params->train_samples;
    double batch = fmin(entry->batch, entry->params->train_samples),
           pixels = batch * cell->floor.bytes / rows;
    double weights =
        (fmin(pixels, cell->dataset.inputs) + cell->dataset.classes) * entry->params->hidden;
    return batch * cell->floor.operations / rows / (pixels + 2 * sizeof(float) * weights);
}

static bool can_be_drawn(const struct report_entry *entry) {
    return cell_is_comparable(entry->cell) && !entry->cell->is_peer && !entry->is_claimed &&
           !*cell_label_of(entry->cell, entry->params, AFFECTS_CORES) &&
           entry->cell->floor.resource &&
           isnormal(operations_a_byte(entry) * entry->cell->floor.operations_per_s /
                    entry->time.median) &&
           entry->cell->floor.cache_bytes_per_s > 0 && entry->cell->floor.memory_bytes_per_s > 0;
}

/* A version of the paper is drawn at its batch size there, and any other at the default. */
static bool is_better_to_draw(const struct report_entry *entry, const struct report_entry *other) {
    double usual =
        entry->cell->rung ? paper_versions[entry->cell->rung].batch : params_default().batch;
    return (entry->batch == usual) != (other->batch == usual)
               ? entry->batch == usual
               : entry->time.median < other->time.median;
}

static int by_rate(const void *left, const void *right) {
    const struct report_entry *a = *(const struct report_entry *const *)left,
                              *b = *(const struct report_entry *const *)right;
    ORDER_BY(a->cell->floor.operations / a->time.median,
             b->cell->floor.operations / b->time.median);
    return 0;
}

static bool write_roofline(const struct report *report, FILE *file) {
    g_autoptr(GHashTable) variants = intern_table();
    g_autofree const struct report_entry **drawn =
        memory_zeroed(report->count, sizeof(struct report_entry *));
    FOR_EACH (entry, report->entries, report->count) {
        if (!can_be_drawn(entry) || (*drawn && (*drawn)->setting != entry->setting))
            continue;
        const struct report_entry **own = &drawn[intern_number(variants, entry->params->variant)];
        *own = !*own || is_better_to_draw(entry, *own) ? entry : *own;
    }
    size_t count = g_hash_table_size(variants);
    if (count == 0)
        return false;
    qsort(drawn, count, sizeof(struct report_entry *), by_rate);
    notes_write_caption(*drawn, NULL, file);
    fputs("# name\toperations a byte\tGFLOP/s\t1 on a GPU\tits roofs: GFLOP/s, cache GB/s, memory "
          "GB/s\n",
          file);
    FOR_EACH (each, drawn, count) {
        const struct report_entry *entry = *each;
        table_write_field(intern_format("%s, batch %.0f", entry->series_name, entry->batch), file);
        fprintf(file, "\t%g\t%g\t%d\t%g\t%g\t%g\n", operations_a_byte(entry),
                entry->cell->floor.operations / entry->time.median / 1e9,
                cell_ran_on_gpu(entry->cell), entry->cell->floor.operations_per_s / 1e9,
                entry->cell->floor.cache_bytes_per_s / 1e9,
                entry->cell->floor.memory_bytes_per_s / 1e9);
    }
    return true;
}

const struct exhibit exhibit_roofline_figure = {
    "Each variant's rate of arithmetic, under its device's roofs", .write_data = write_roofline};
