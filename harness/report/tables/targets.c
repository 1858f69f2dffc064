/* For each target accuracy, the seed groups that aimed at it, the fastest first. */
#include "report/seed_groups.h"

#include <math.h>

static double target_of(const struct seed_group *group) {
    return group->first->params->target_accuracy;
}

static bool has_reached(const struct seed_group *group) {
    return group->reached_count == group->seed_count + group->diverged_count;
}

/* Those that missed go by how near they came. */
static double rank_of(const struct seed_group *group) {
    return fmin(has_reached(group) ? group->train_s.mean : -group->accuracy.mean, INFINITY);
}

static int compare_groups(const void *left, const void *right) {
    const struct seed_group *a = left, *b = right;
    ORDER_BY(a->problem, b->problem);
    ORDER_BY(target_of(a), target_of(b));
    ORDER_BY(has_reached(b), has_reached(a));
    ORDER_BY(rank_of(a), rank_of(b));
    ORDER_BY(a->first->batch, b->first->batch);
    return 0;
}

static void add_outcome(struct table *table, const struct seed_group *group,
                        const struct seed_group *best) {
    size_t seeds = group->seed_count + group->diverged_count;
    if (group->seed_count == 0)
        table_add_text(table, "diverged");
    else if (group->diverged_count > 0)
        table_add_text(table, "%zu of %zu seeds diverged", group->diverged_count, seeds);
    else if (group->reached_count == 0)
        table_add_text(table, "not reached with epochs=%u", group->first->params->epochs);
    else if (!has_reached(group))
        table_add_text(table, "reached by %zu of %zu seeds", group->reached_count, seeds);
    else if (group == best)
        table_add_text(table, "fastest");
    else
        table_add_digits(table, group->train_s.mean / best->train_s.mean, 3, "\u00d7 as long");
}

static void fill(struct table *table, const struct report *report) {
    size_t count = report->seed_group_count;
    g_autofree struct seed_group *groups = memory_zeroed(count, sizeof *groups);
    const struct seed_group *best = memcpy(groups, report->seed_groups, count * sizeof *groups);
    qsort(groups, count, sizeof *groups, compare_groups);
    FOR_EACH (group, groups, count) {
        if (group->problem != best->problem || target_of(group) != target_of(best))
            best = group;
        if (target_of(group) <= 0)
            continue;
        seed_groups_add_row(table, report, group, AFFECTS_PROBLEM, group == best);
        table_add_text(table, "%g%%", 100 * target_of(group));
        seed_groups_add_epochs(table, group);
        seed_groups_add_measures(table, group);
        add_outcome(table, group, best);
    }
    table_add_note(table, "Training stops after the first epoch that reaches the target. Scoring "
                          "between epochs is outside the clock.");
}

static bool claims(const struct report_entry *entry) {
    return entry->params->target_accuracy > 0;
}

const struct exhibit exhibit_target_table = {
    .title = "Time to a test accuracy",
    .flags = EXHIBIT_PRINTED,
    .columns = SEED_GROUPS_NAME_COLUMNS "|>Target|>Epochs|" SEED_GROUPS_MEASURE_COLUMNS "|Outcome",
    .fill = fill,
    .close = seed_groups_add_notes,
    .claims = claims,
};
