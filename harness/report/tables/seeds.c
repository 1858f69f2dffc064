/* The groups of several seeds that have no target. */
#include "report/seed_groups.h"

static void fill(struct table *table, const struct report *report) {
    FOR_EACH (group, report->seed_groups, report->seed_group_count) {
        if (group->seed_count + group->diverged_count < 2 ||
            group->first->params->target_accuracy > 0)
            continue;
        seed_groups_add_row(table, report, group, AFFECTS_PROBLEM | AFFECTS_LENGTH, false);
        seed_groups_add_measures(table, group);
        if (group->diverged_count > 0)
            table_add_text(table, "%zu", group->diverged_count);
    }
}

static bool claims(const struct report_entry *entry) {
    return entry->is_further_seed;
}

const struct exhibit exhibit_seed_table = {
    .title = "Mean and spread over seeds",
    .flags = EXHIBIT_PRINTED,
    .columns = SEED_GROUPS_NAME_COLUMNS "|" SEED_GROUPS_MEASURE_COLUMNS "|>Diverged",
    .fill = fill,
    .close = seed_groups_add_notes_with_length,
    .claims = claims,
};
