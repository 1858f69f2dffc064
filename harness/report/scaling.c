#include "report/scaling.h"

#include "report/trials.h"
#include "results/keys.h"

#include <math.h>

/* A smaller loss of accuracy is within what the checks allow, and a share of it would be noise. */
#define LEAST_LOSS 0.002

/* The mean over the trial's own seeds, with the rate unscaled. NAN unless all those cells ran. */
static double unscaled_accuracy(const struct view *view, const struct trial *trial, double batch) {
    const struct view_entry *const *seeds = trial->seed_count ? trial->seeds : &trial->first;
    size_t count = trial->seed_count ? trial->seed_count : 1;
    double sum = 0;
    for (size_t i = 0; i < count; i++) {
        json_t *changes = json_pack("{sn}", "rate_scaling");
        if (batch != seeds[i]->batch)
            json_object_set_new(changes, "batch", json_integer((json_int_t)batch));
        const struct view_entry *unscaled = view_find(view, seeds[i], changes);
        sum += unscaled ? unscaled->accuracy : NAN;
    }
    return sum / (double)count;
}

static void add_row(struct table *table, const struct view *view, const struct trial *trial) {
    double usual = unscaled_accuracy(view, trial, KEYS_UNSCALED_BATCH);
    double fixed = unscaled_accuracy(view, trial, trial->first->batch);
    trials_add_named_row(table, view, trial, true, false);
    table_add_text(table, "%zu", trial->seed_count + trial->diverged_count);
    table_add_fixed(table, 100 * usual, 2, "");
    table_add_fixed(table, 100 * fixed, 2, "");
    trials_add_average(table, trial->accuracy, 100, 2);
    if (trial->seed_count == 0)
        table_add_text(table, "diverged");
    else if (trial->diverged_count > 0)
        table_add_text(table, "%zu diverged", trial->diverged_count);
    else if (usual - fixed < LEAST_LOSS)
        table_add_text(table, "none was lost");
    else
        table_add_fixed(table, 100 * (trial->accuracy.mean - fixed) / (usual - fixed), 0, "%");
}

struct table scaling_table(const struct view *view) {
    struct table table = table_create("Test accuracy with a scaled rate");
    struct trials trials = trials_create(view);
    trials_add_name_columns(&table);
    table_add_columns(&table, ">Seeds|>At batch 64 (%)|>Fixed rate (%)|>Scaled (%)|>Comes back");
    for (const struct trial *trial = trials.items; trial < trials.items + trials.count; trial++)
        if (cell_scaling(trial->first->cell) && cell_target(trial->first->cell) == 0 &&
            trial->first->batch != KEYS_UNSCALED_BATCH)
            add_row(&table, view, trial);
    trials_free(&trials);
    table_drop_empty_columns(&table);
    table_add_note(&table,
                   "Comes back is the share of the accuracy lost since batch 64 that scaling "
                   "restores. A dash means that the same cell did not run with rate_scaling=none, "
                   "at this batch size or at 64.");
    trials_add_notes(&table, view);
    return table;
}
