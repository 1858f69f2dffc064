/* The seed groups that no other is both as fast as and as accurate as. */
#include "report/seed_groups.h"
#include "report/whiskers.h"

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

/* A frontier of one point shows no trade. */
static bool has_trade(const struct point *point, const struct point *end) {
    const struct point *other = point;
    while (other < end && other->group->problem == point->group->problem && other->number < 2)
        other++;
    return other < end && other->group->problem == point->group->problem;
}

static void fill(struct table *table, const struct report *report) {
    size_t count;
    g_autofree struct point *points = find_points(report, &count);
    FOR_EACH (point, points, count) {
        if (point->number == 0 || !has_trade(point, points + count))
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

static const char *name_of(const struct seed_group *group) {
    const struct report_entry *entry = group->first;
    return intern_format("%s, batch %.0f, rate %.3g, %.4g epoch%s", entry->series_name,
                         entry->batch, params_rate(entry->params),
                         round(10 * group->epochs.mean) / 10, group->epochs.mean == 1 ? "" : "s");
}

/* Whiskers span the seeds, or else are those of the one seed's samples. */
static void write_point(const struct point *point, FILE *file) {
    const struct seed_group *group = point->group;
    struct whiskers time = whiskers_of((*group->seeds)->cell, measures[MEASURE_TRAIN_S].name);
    struct whiskers accuracy = {100 * group->accuracy.mean, INFINITY, .high = 0};
    if (group->seed_count > 1)
        time = (struct whiskers){group->train_s.mean, INFINITY, .high = 0};
    FOR_EACH (seed, group->seeds, group->seed_count) {
        time.low = fmin(time.low, (*seed)->time.median);
        time.high = fmax(time.high, (*seed)->time.median);
        accuracy.low = fmin(accuracy.low, 100 * (*seed)->accuracy);
        accuracy.high = fmax(accuracy.high, 100 * (*seed)->accuracy);
    }
    fprintf(file, "%zu", point->number);
    whiskers_write(time, file);
    whiskers_write(accuracy, file);
    fputc('\t', file);
    table_write_field(name_of(group), file);
    fputc('\n', file);
}

/* For the first problem that has a trade. */
static bool write_figure(const struct report *report, FILE *file) {
    size_t count;
    g_autofree struct point *points = find_points(report, &count);
    const struct point *first = points;
    while (first < points + count && !has_trade(first, points + count))
        first++;
    if (first == points + count)
        return false;
    notes_write_caption(first->group->first, notes_problem_name(first->group->first), file);
    fputs("# number on the frontier, or 0\ttrain (s)\tlow\thigh\taccuracy (%)\tlow\thigh\tname\n",
          file);
    FOR_EACH (point, points, count)
        if (point->group->problem == first->group->problem)
            write_point(point, file);
    return true;
}

const struct exhibit exhibit_frontier_figure = {
    "Test accuracy against train time, with the frontier's points named",
    .write_data = write_figure};
