#include "report/seed_groups.h"

#include <math.h>

static void add_entry(struct report *report, GHashTable *known, GHashTable *problems,
                      const struct report_entry *entry) {
    if (params_are_together(entry->params) ||
        entry->params->task == TASK_INFER) /* no one training */
        return;
    const char *name = cell_group(entry->cell, AFFECTS_IDENTITY & ~AFFECTS_SEED);
    struct seed_group *group = &report->seed_groups[intern_number(known, name)];
    report->seed_group_count = g_hash_table_size(known);
    if (!group->first) {
        group->first = entry;
        group->problem = intern_number(problems, cell_group(entry->cell, AFFECTS_PROBLEM));
    }
    if (entry->cell->status == CELL_DIVERGED) {
        group->diverged_count++;
        return;
    }
    APPEND(group->seeds, group->seed_count) = entry;
    group->reached_count += entry->accuracy >= entry->params->target_accuracy;
}

static void average_seeds(struct seed_group *group) {
    size_t count = group->seed_count;
    g_autofree double *values = memory_zeroed(3 * count, sizeof *values);
    for (size_t i = 0; i < count; i++) {
        values[i] = group->seeds[i]->time.median;
        values[count + i] = group->seeds[i]->accuracy;
        values[2 * count + i] = cell_epochs(group->seeds[i]->cell);
    }
    group->train_s = statistics_average(values, count);
    group->accuracy = statistics_average(values + count, count);
    group->epochs = statistics_average(values + 2 * count, count);
}

void seed_groups_find(struct report *report) {
    g_autoptr(GHashTable) known = intern_table();
    g_autoptr(GHashTable) problems = intern_table();
    report->seed_groups =
        memory_zeroed(report->count + report->untimed_count, sizeof *report->seed_groups);
    FOR_EACH (entry, report->entries, report->count)
        if (cell_is_comparable(entry->cell))
            add_entry(report, known, problems, entry);
    FOR_EACH (entry, report->untimed, report->untimed_count)
        if (entry->cell->status == CELL_DIVERGED)
            add_entry(report, known, problems, entry);
    FOR_EACH (group, report->seed_groups, report->seed_group_count)
        average_seeds(group);
}

void seed_groups_add_row(struct table *table, const struct report *report,
                         const struct seed_group *group, unsigned affects, bool starts_group) {
    struct report_entry named = *group->first;
    named.setting_label = report_label(report, &named, affects);
    report_add_row(table, &named, starts_group);
    table_add_text(table, named.params->rate_scaling ? "%.3g (%s)" : "%g",
                   params_rate(named.params), params_text(named.params, keys_find("rate_scaling")));
}

void seed_groups_add_average(struct table *table, struct average average, double factor,
                             int decimals) {
    if (isfinite(average.deviation))
        table_add_text(table, "%.*f \u00b1 %.*f", decimals, factor * average.mean, decimals,
                       factor * average.deviation);
    else
        table_add_fixed(table, factor * average.mean, decimals, "");
}

void seed_groups_add_epochs(struct table *table, const struct seed_group *group) {
    if (group->epochs.deviation > 0)
        seed_groups_add_average(table, group->epochs, 1, 1);
    else
        table_add_fixed(table, group->epochs.mean, 0, "");
}

void seed_groups_add_measures(struct table *table, const struct seed_group *group) {
    table_add_text(table, "%zu", group->seed_count + group->diverged_count);
    seed_groups_add_average(table, group->train_s, 1, table_decimals(group->train_s.mean, 3));
    seed_groups_add_average(table, group->accuracy, 100, 2);
}

static void add_notes(struct table *table, const struct report *report, unsigned affects) {
    table_add_note(table, "With several seeds, a figure is their mean \u00b1 their standard "
                          "deviation. A seed's time is the median of its samples.");
    notes_add_origins_of(table, report, affects);
}

void seed_groups_add_notes(struct table *table, const struct report *report) {
    add_notes(table, report, AFFECTS_PROBLEM);
}

void seed_groups_add_notes_with_length(struct table *table, const struct report *report) {
    add_notes(table, report, AFFECTS_PROBLEM | AFFECTS_LENGTH);
}
