/* The seed groups that no other is both as fast as and as accurate as. */
#include "report/seed_groups.h"

#include <math.h>

/* Rounding alone moves the accuracy this much, so a smaller gain makes no new point. */
#define LEAST_GAIN 0.001

struct point {
    const struct seed_group *group;
    size_t number; /* on its problem's frontier, from 1; 0 if it is behind it */
};

static int compare_points(const void *left, const void *right) {
    const struct seed_group *a = ((const struct point *)left)->group;
    const struct seed_group *b = ((const struct point *)right)->group;
    ORDER_BY(a->problem, b->problem);
    ORDER_BY(a->train_s.mean, b->train_s.mean);
    ORDER_BY(b->accuracy.mean, a->accuracy.mean);
    ORDER_BY(a, b);
    return 0;
}

static bool has_a_point(const struct seed_group *group) {
    return group->diverged_count == 0 && isnormal(group->train_s.mean) &&
           group->accuracy.mean >= 0 && group->accuracy.mean <= 1;
}

/* By problem and time. Release with free(). */
static struct point *find_points(const struct report *report, size_t *count) {
    struct point *points = memory_zeroed(report->seed_group_count, sizeof *points);
    g_autofree size_t *rivals = memory_zeroed(report->seed_group_count, sizeof *rivals);
    *count = 0;
    FOR_EACH (group, report->seed_groups, report->seed_group_count)
        rivals[group->problem] += has_a_point(group);
    FOR_EACH (group, report->seed_groups, report->seed_group_count)
        if (has_a_point(group) && rivals[group->problem] > 1)
            points[(*count)++].group = group;
    qsort(points, *count, sizeof *points, compare_points);
    for (struct point *point = points, *best = NULL; point < points + *count; point++) {
        bool is_first = !best || best->group->problem != point->group->problem;
        if (is_first || point->group->accuracy.mean > best->group->accuracy.mean + LEAST_GAIN) {
            point->number = is_first ? 1 : best->number + 1;
            best = point;
        }
    }
    return points;
}

static void fill(struct table *table, const struct report *report) {
    size_t count;
    g_autofree struct point *points = find_points(report, &count);
    FOR_EACH (point, points, count) {
        if (point->number == 0)
            continue;
        seed_groups_add_row(table, report, point->group, AFFECTS_PROBLEM, point->number == 1);
        seed_groups_add_epochs(table, point->group);
        seed_groups_add_measures(table, point->group);
        table_add_text(table, "%zu", point->number);
    }
    table_add_note(
        table,
        "Each row is the fastest of all the cells that are as accurate, at any "
        "batch size, rate and number of epochs. Gains of up to %.1f points are left out.",
        100 * LEAST_GAIN);
}

const struct exhibit exhibit_frontier_table = {
    .title = "The frontier of time and accuracy",
    .columns = SEED_GROUPS_NAME_COLUMNS "|>Epochs|" SEED_GROUPS_MEASURE_COLUMNS "|>Point",
    .fill = fill,
    .close = seed_groups_add_notes,
};

/* For the first problem. */
static bool write_figure(const struct report *report, FILE *file) {
    size_t count;
    g_autofree struct point *points = find_points(report, &count);
    const struct report_entry *first = count ? points->group->first : NULL;
    notes_write_caption(first, first ? notes_problem_name(first) : NULL, file);
    fputs("# train (s)\taccuracy (%)\tnumber on the frontier, or 0\n", file);
    FOR_EACH (point, points, count)
        if (point->group->problem == points->group->problem)
            fprintf(file, "%g\t%g\t%zu\n", point->group->train_s.mean,
                    100 * point->group->accuracy.mean, point->number);
    return count > 0;
}

const struct exhibit exhibit_frontier_figure = {
    "Test accuracy against train time, with the frontier's points numbered",
    .write_data = write_figure};
