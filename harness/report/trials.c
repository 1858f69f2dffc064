#include "report/trials.h"

#include "base/memory.h"
#include "report/notes.h"

#include <math.h>
#include <stdlib.h>

/* New objects, for view_number() and view_label(). */
static json_t *without_rate_and_seed(void) {
    return json_pack("{sn sn sn}", "seed", "learning_rate", "rate_scaling");
}

static json_t *only_the_problem(void) {
    json_t *changes = without_rate_and_seed();
    json_object_update_new(changes, json_pack("{sn sn}", "epochs", "target_accuracy"));
    return changes;
}

static void add_entry(struct trials *trials, json_t *known, json_t *problems,
                      const struct view_entry *entry) {
    json_t *any_seed = json_pack("{sn}", "seed"), *any_training = only_the_problem();
    struct trial *trial = &trials->items[view_number(known, entry, VIEW_CELL, any_seed)];
    trials->count = json_object_size(known);
    if (!trial->first) {
        trial->first = entry;
        trial->problem = view_number(problems, entry, VIEW_SETTING, any_training);
    }
    json_decref(any_seed);
    json_decref(any_training);
    if (cell_is(entry->cell, STATUS_DIVERGED)) {
        trial->diverged_count++;
        return;
    }
    trial->seeds = memory_resize(trial->seeds, trial->seed_count + 1, sizeof(struct view_entry *));
    trial->seeds[trial->seed_count++] = entry;
    trial->reached_count += entry->accuracy >= cell_target(entry->cell);
}

static void average_seeds(struct trial *trial) {
    size_t count = trial->seed_count;
    double *values = memory_zeroed(3 * count, sizeof *values);
    for (size_t i = 0; i < count; i++) {
        values[i] = trial->seeds[i]->train_s.median;
        values[count + i] = trial->seeds[i]->accuracy;
        values[2 * count + i] = cell_epochs(trial->seeds[i]->cell);
    }
    trial->train_s = statistics_average(values, count);
    trial->accuracy = statistics_average(values + count, count);
    trial->epochs = statistics_average(values + 2 * count, count);
    free(values);
}

struct trials trials_create(const struct view *view) {
    struct trials trials = {memory_zeroed(view->count + view->untimed_count, sizeof(struct trial)),
                            0};
    json_t *known = json_object(), *problems = json_object();
    for (size_t i = 0; i < view->count; i++)
        if (cell_is(view->entries[i].cell, STATUS_OK))
            add_entry(&trials, known, problems, &view->entries[i]);
    for (size_t i = 0; i < view->untimed_count; i++)
        if (cell_is(view->untimed[i].cell, STATUS_DIVERGED))
            add_entry(&trials, known, problems, &view->untimed[i]);
    for (size_t i = 0; i < trials.count; i++)
        average_seeds(&trials.items[i]);
    json_decref(known);
    json_decref(problems);
    return trials;
}

void trials_free(struct trials *trials) {
    for (size_t i = 0; i < trials->count; i++)
        free(trials->items[i].seeds);
    free(trials->items);
    *trials = (struct trials){0};
}

void trials_add_name_columns(struct table *table) {
    view_add_name_columns(table);
    table_add_column(table, "Rate", TABLE_LEFT);
}

void trials_add_named_row(struct table *table, const struct view *view, const struct trial *trial,
                          bool shows_length, bool starts_group) {
    json_t *changes = shows_length ? without_rate_and_seed() : only_the_problem();
    char *label = view_label(view, trial->first, changes);
    const json_t *cell = trial->first->cell;
    view_add_labelled_row(table, trial->first, label, starts_group);
    table_add_text(table, cell_scaling(cell) ? "%.3g (%s)" : "%g", cell_rate(cell),
                   cell_scaling(cell));
    free(label);
    json_decref(changes);
}

void trials_add_average(struct table *table, struct average average, double factor, int decimals) {
    if (isfinite(average.deviation))
        table_add_text(table, "%.*f \u00b1 %.*f", decimals, factor * average.mean, decimals,
                       factor * average.deviation);
    else
        table_add_fixed(table, factor * average.mean, decimals, "");
}

void trials_add_epochs(struct table *table, const struct trial *trial) {
    if (trial->epochs.deviation > 0)
        trials_add_average(table, trial->epochs, 1, 1);
    else
        table_add_fixed(table, trial->epochs.mean, 0, "");
}

void trials_add_measures(struct table *table, const struct trial *trial) {
    table_add_text(table, "%zu", trial->seed_count + trial->diverged_count);
    trials_add_average(table, trial->train_s, 1, table_decimals(trial->train_s.mean, 3));
    trials_add_average(table, trial->accuracy, 100, 2);
}

void trials_add_notes(struct table *table, const struct view *view) {
    table_add_note(table, "With several seeds, a figure is their mean \u00b1 their standard "
                          "deviation. A seed's time is the median of its samples.");
    notes_add_origins(table, view);
}

struct table trials_table(const struct view *view) {
    struct table table = table_create("Mean and spread over seeds");
    struct trials trials = trials_create(view);
    trials_add_name_columns(&table);
    table_add_columns(&table, TRIALS_MEASURE_COLUMNS "|>Diverged");
    for (const struct trial *trial = trials.items; trial < trials.items + trials.count; trial++) {
        if (trial->seed_count + trial->diverged_count < 2 || cell_target(trial->first->cell) > 0)
            continue;
        trials_add_named_row(&table, view, trial, true, false);
        trials_add_measures(&table, trial);
        if (trial->diverged_count > 0)
            table_add_text(&table, "%zu", trial->diverged_count);
    }
    trials_free(&trials);
    table_drop_empty_columns(&table);
    trials_add_notes(&table, view);
    return table;
}
