#include "report/curves.h"

#include "report/notes.h"
#include "report/trials.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_CURVES = 14 };

/* Only those before any that a logarithmic axis cannot show. */
static size_t epochs_of(const struct view_entry *entry) {
    const json_t *epochs = json_object_get(entry->cell, "epochs");
    size_t count = 0;
    while (json_get_number(json_array_get(epochs, count), "loss") > 0 &&
           json_get_number(json_array_get(epochs, count), "accuracy") >= 0)
        count++;
    return count;
}

static int compare_curves(const void *left, const void *right) {
    const struct view_entry *a = *(const struct view_entry *const *)left;
    const struct view_entry *b = *(const struct view_entry *const *)right;
    ORDER_BY(a->batch, b->batch);
    ORDER_BY(fmax(0, cell_rate(a->cell)), fmax(0, cell_rate(b->cell)));
    return 0;
}

/* Of those with one batch size and rate, the longest stands for all. */
static size_t find_curves(const struct view *view, const struct view_entry *curves[MOST_CURVES]) {
    struct trials trials = trials_create(view);
    size_t count = 0, problem = 0;
    for (const struct trial *trial = trials.items; trial < trials.items + trials.count; trial++) {
        const struct view_entry *entry = trial->first;
        if (trial->seed_count == 0 || epochs_of(entry) < 2 || (count && trial->problem != problem))
            continue;
        problem = trial->problem;
        size_t place = 0;
        while (place < count && compare_curves(&curves[place], &entry) != 0)
            place++;
        if (place == count && count < MOST_CURVES)
            curves[count++] = entry;
        else if (place < count && epochs_of(entry) > epochs_of(curves[place]))
            curves[place] = entry;
    }
    trials_free(&trials);
    qsort(curves, count, sizeof(struct view_entry *), compare_curves);
    return count;
}

bool curves_write_figure_data(const struct view *view, FILE *file) {
    const struct view_entry *curves[MOST_CURVES];
    size_t count = find_curves(view, curves);
    char *problem = count ? notes_problem_name(curves[0]) : NULL;
    notes_write_caption_with(count ? curves[0] : NULL, problem, file);
    free(problem);
    fputs("# curve\tbatch\trate\tepoch\tloss\taccuracy (%)\n", file);
    for (size_t i = 0; i < count; i++) {
        for (size_t epoch = 0, end = epochs_of(curves[i]); epoch < end; epoch++) {
            const json_t *means = json_array_get(json_object_get(curves[i]->cell, "epochs"), epoch);
            fprintf(file, "%zu\t%.0f\t%.3g\t%zu\t%g\t%g\n", i + 1, curves[i]->batch,
                    fmax(0, cell_rate(curves[i]->cell)), epoch + 1, json_get_number(means, "loss"),
                    100 * json_get_number(means, "accuracy"));
        }
    }
    return count > 0;
}
