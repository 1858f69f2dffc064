#include "report/targets.h"

#include "report/trials.h"

#include <math.h>
#include <stdlib.h>

static double target_of(const struct trial *trial) {
    return cell_target(trial->first->cell);
}

static bool has_reached(const struct trial *trial) {
    return trial->reached_count == trial->seed_count + trial->diverged_count;
}

/* Those that missed go by how near they came. */
static double rank_of(const struct trial *trial) {
    return fmin(has_reached(trial) ? trial->train_s.mean : -trial->accuracy.mean, INFINITY);
}

static int compare_trials(const void *left, const void *right) {
    const struct trial *a = left, *b = right;
    ORDER_BY(a->problem, b->problem);
    ORDER_BY(target_of(a), target_of(b));
    ORDER_BY(has_reached(b), has_reached(a));
    ORDER_BY(rank_of(a), rank_of(b));
    ORDER_BY(a->first->batch, b->first->batch);
    return 0;
}

static void add_outcome(struct table *table, const struct trial *trial, const struct trial *best) {
    size_t seeds = trial->seed_count + trial->diverged_count;
    double epochs = json_get_number(cell_params(trial->first->cell), "epochs");
    if (trial->seed_count == 0)
        table_add_text(table, "diverged");
    else if (trial->diverged_count > 0)
        table_add_text(table, "%zu of %zu seeds diverged", trial->diverged_count, seeds);
    else if (trial->reached_count == 0)
        table_add_text(table, "not reached with epochs=%.0f", epochs);
    else if (!has_reached(trial))
        table_add_text(table, "reached by %zu of %zu seeds", trial->reached_count, seeds);
    else if (trial == best)
        table_add_text(table, "fastest");
    else
        table_add_digits(table, trial->train_s.mean / best->train_s.mean, 3, "\u00d7 as long");
}

struct table targets_table(const struct view *view) {
    struct table table = table_create("Time to a test accuracy");
    struct trials trials = trials_create(view);
    qsort(trials.items, trials.count, sizeof *trials.items, compare_trials);
    trials_add_name_columns(&table);
    table_add_columns(&table, ">Target|>Epochs|" TRIALS_MEASURE_COLUMNS "|Outcome");
    for (const struct trial *trial = trials.items, *best = trial;
         trial < trials.items + trials.count; trial++) {
        if (trial->problem != best->problem || target_of(trial) != target_of(best))
            best = trial;
        if (target_of(trial) <= 0)
            continue;
        trials_add_named_row(&table, view, trial, false, trial == best);
        table_add_text(&table, "%g%%", 100 * target_of(trial));
        trials_add_epochs(&table, trial);
        trials_add_measures(&table, trial);
        add_outcome(&table, trial, best);
    }
    trials_free(&trials);
    table_drop_empty_columns(&table);
    table_add_note(&table, "Training stops after the first epoch that reaches the target. Scoring "
                           "between epochs is outside the clock.");
    trials_add_notes(&table, view);
    return table;
}
