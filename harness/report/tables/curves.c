/* Loss and accuracy by epoch, for the first problem. Variants all learn alike, so there is one
 * curve for each batch size and rate. */
#include "report/seed_groups.h"

enum { MOST_CURVES = 7 };

/* Only those before any that a logarithmic axis cannot show. */
static size_t epochs_of(const struct report_entry *entry) {
    const struct cell *cell = entry->cell;
    size_t count = 0;
    while (count < cell->epoch_count && cell->epochs[count].loss > 0 &&
           cell->epochs[count].accuracy >= 0)
        count++;
    return count;
}

static int compare_curves(const void *left, const void *right) {
    const struct report_entry *a = *(const struct report_entry *const *)left;
    const struct report_entry *b = *(const struct report_entry *const *)right;
    ORDER_BY(a->batch, b->batch);
    ORDER_BY(params_rate(a->params), params_rate(b->params));
    return 0;
}

/* The longer comes first, and stands for the others. */
static int compare_entries(const void *left, const void *right) {
    const struct report_entry *a = *(const struct report_entry *const *)left;
    const struct report_entry *b = *(const struct report_entry *const *)right;
    ORDER_BY(compare_curves(left, right), 0);
    ORDER_BY(epochs_of(b), epochs_of(a));
    ORDER_BY(a, b);
    return 0;
}

/* One for each batch size and rate. Release with free(). */
static const struct report_entry **find_curves(const struct report *report, size_t *count) {
    const struct report_entry **curves =
        memory_zeroed(report->seed_group_count, sizeof(struct report_entry *));
    size_t all = 0, problem = 0;
    FOR_EACH (group, report->seed_groups, report->seed_group_count) {
        if (group->seed_count == 0 || epochs_of(group->first) < 2 ||
            (all && group->problem != problem))
            continue;
        problem = group->problem;
        curves[all++] = group->first;
    }
    qsort(curves, all, sizeof(struct report_entry *), compare_entries);
    *count = 0;
    for (size_t i = 0; i < all; i++)
        if (i == 0 || compare_curves(&curves[*count - 1], &curves[i]) != 0)
            curves[(*count)++] = curves[i];
    return curves;
}

static bool write_figure(const struct report *report, FILE *file) {
    size_t all;
    g_autofree const struct report_entry **curves = find_curves(report, &all);
    size_t count = MIN(all, MOST_CURVES);
    if (count == 0)
        return false;
    for (size_t i = 1; i < count; i++) /* evenly spread, with the first and the last */
        curves[i] = curves[i * (all - 1) / (count - 1)];
    const char *share =
        count < all ? intern_format("%zu of %zu batch sizes and rates", count, all) : "";
    notes_write_caption(*curves, intern_join(notes_problem_name(*curves), "; ", share), file);
    fputs("# curve\tbatch\trate\tepoch\tloss\taccuracy (%)\n", file);
    for (size_t i = 0; i < count; i++) {
        const struct epoch *epochs = curves[i]->cell->epochs;
        for (size_t epoch = 0, end = epochs_of(curves[i]); epoch < end; epoch++)
            fprintf(file, "%zu\t%.0f\t%.3g\t%zu\t%g\t%g\n", i + 1, curves[i]->batch,
                    params_rate(curves[i]->params), epoch + 1, epochs[epoch].loss,
                    100 * epochs[epoch].accuracy);
    }
    return true;
}

const struct exhibit exhibit_curve_figure = {
    "Training loss and accuracy by epoch, for each batch size and rate",
    .write_data = write_figure};
