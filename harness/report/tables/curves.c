/* Loss and accuracy by epoch, for the first problem. Variants all learn alike, so there is one
 * curve for each batch size and rate. */
#include "report/seed_groups.h"

enum { MOST_CURVES = 14 };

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

/* Of those with one batch size and rate, the longest stands for all. */
static size_t find_curves(const struct report *report,
                          const struct report_entry *curves[MOST_CURVES]) {
    size_t count = 0, problem = 0;
    FOR_EACH (group, report->seed_groups, report->seed_group_count) {
        const struct report_entry *entry = group->first;
        if (group->seed_count == 0 || epochs_of(entry) < 2 || (count && group->problem != problem))
            continue;
        problem = group->problem;
        size_t place = 0;
        while (place < count && compare_curves(&curves[place], &entry) != 0)
            place++;
        if (place == count && count < MOST_CURVES)
            curves[count++] = entry;
        else if (place < count && epochs_of(entry) > epochs_of(curves[place]))
            curves[place] = entry;
    }
    qsort(curves, count, sizeof(struct report_entry *), compare_curves);
    return count;
}

static bool write_figure(const struct report *report, FILE *file) {
    const struct report_entry *curves[MOST_CURVES];
    size_t count = find_curves(report, curves);
    notes_write_caption(count ? *curves : NULL, count ? notes_problem_name(*curves) : NULL, file);
    fputs("# curve\tbatch\trate\tepoch\tloss\taccuracy (%)\n", file);
    for (size_t i = 0; i < count; i++) {
        const struct epoch *epochs = curves[i]->cell->epochs;
        for (size_t epoch = 0, end = epochs_of(curves[i]); epoch < end; epoch++)
            fprintf(file, "%zu\t%.0f\t%.3g\t%zu\t%g\t%g\n", i + 1, curves[i]->batch,
                    params_rate(curves[i]->params), epoch + 1, epochs[epoch].loss,
                    100 * epochs[epoch].accuracy);
    }
    return count > 0;
}

const struct exhibit exhibit_curve_figure = {
    "Training loss and accuracy by epoch, for each batch size and rate",
    .write_data = write_figure};
