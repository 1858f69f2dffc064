/* What a scaled rate gives back of the accuracy that a large batch loses. */
#include "report/seed_groups.h"

#include <math.h>

/* A smaller loss of accuracy is within what the checks allow, and a share of it would be noise. */
#define LEAST_LOSS 0.002

/* The mean over the group's own seeds, with the rate unscaled. NAN unless all those cells ran. */
static double unscaled_accuracy(const struct report *report, const struct seed_group *group,
                                uint32_t batch) {
    const struct report_entry *const *seeds = group->seed_count ? group->seeds : &group->first;
    size_t count = group->seed_count ? group->seed_count : 1;
    double sum = 0;
    for (size_t i = 0; i < count; i++) {
        struct cell_params params = *seeds[i]->params;
        params.rate_scaling = SCALING_NONE;
        params.batch = batch;
        const struct report_entry *unscaled = report_find(report, seeds[i], params);
        sum += unscaled ? unscaled->accuracy : NAN;
    }
    return sum / (double)count;
}

static void add_row(struct table *table, const struct report *report,
                    const struct seed_group *group) {
    double usual = unscaled_accuracy(report, group, KEYS_UNSCALED_BATCH);
    double fixed = unscaled_accuracy(report, group, group->first->params->batch);
    seed_groups_add_row(table, report, group, AFFECTS_PROBLEM | AFFECTS_LENGTH, false);
    table_add_text(table, "%zu", group->seed_count + group->diverged_count);
    table_add_fixed(table, 100 * usual, 2, "");
    table_add_fixed(table, 100 * fixed, 2, "");
    seed_groups_add_average(table, group->accuracy, 100, 2);
    if (group->seed_count == 0)
        table_add_text(table, "diverged");
    else if (group->diverged_count > 0)
        table_add_text(table, "%zu diverged", group->diverged_count);
    else if (usual - fixed < LEAST_LOSS)
        table_add_text(table, "none was lost");
    else
        table_add_fixed(table, 100 * (group->accuracy.mean - fixed) / (usual - fixed), 0, "%");
}

static bool claims(const struct report_entry *entry) {
    return entry->params->rate_scaling != SCALING_NONE;
}

static void fill(struct table *table, const struct report *report) {
    FOR_EACH (group, report->seed_groups, report->seed_group_count)
        if (claims(group->first) && group->first->params->target_accuracy == 0 &&
            group->first->batch != KEYS_UNSCALED_BATCH)
            add_row(table, report, group);
    table_add_note(table,
                   "Comes back is the share of the accuracy lost since batch 64 that scaling "
                   "restores. A dash means that the same cell did not run with rate_scaling=none, "
                   "at this batch size or at 64.");
}

const struct exhibit exhibit_scaling_table = {
    .title = "Test accuracy with a scaled rate",
    .flags = EXHIBIT_PRINTED,
    .columns =
        SEED_GROUPS_NAME_COLUMNS "|>Seeds|>At batch 64 (%)|>Fixed rate (%)|>Scaled (%)|>Comes back",
    .fill = fill,
    .close = seed_groups_add_notes_with_length,
    .claims = claims,
};
