#include "report/ranks.h"

#include "base/memory.h"
#include "base/text.h"
#include "report/notes.h"
#include "results/result.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_CURVES = 7 };

/* A curve is the points that share a base, which is the first of them and has one rank. */
struct point {
    const struct view_entry *base, *entry;
    double ranks, speedup;
    bool is_enough; /* the first of its curve beyond which more ranks do not pay */
};

struct points {
    struct point *items;
    size_t count;
};

static const struct view_entry *base_of(const struct view *view, const struct view_entry *entry,
                                        bool is_weak) {
    double ranks = cell_ranks(entry->cell), batch = entry->batch / (is_weak ? ranks : 1);
    if (ranks == 1 || !cell_is(entry->cell, STATUS_OK) || cell_target(entry->cell) > 0 ||
        batch != floor(batch) || batch > 0x1p53 || !(entry->train_s.median > 0))
        return NULL;
    return view_find(view, entry, json_pack("{sn sI}", "ranks", "batch", (json_int_t)batch));
}

static int compare_points(const void *left, const void *right) {
    const struct point *a = left, *b = right;
    ORDER_BY(a->base, b->base);
    ORDER_BY(a->ranks, b->ranks);
    return 0;
}

static struct point *curve_end(const struct points *points, struct point *first) {
    struct point *end = first;
    while (end < points->items + points->count && end->base == first->base)
        end++;
    return end;
}

static void mark_enough(struct point *first, const struct point *end) {
    double best = 0;
    for (const struct point *point = first; point < end; point++)
        best = fmax(best, point->speedup);
    while (first + 1 < end && first->speedup * STATISTICS_LEAST_GAIN_FROM_RANKS < best)
        first++;
    first->is_enough = true;
}

/* Release `items` with free(). */
static struct points find_points(const struct view *view, bool is_weak) {
    struct points points = {memory_zeroed(2 * view->count, sizeof *points.items), 0};
    bool *is_base = memory_zeroed(view->count, sizeof *is_base);
    for (const struct view_entry *entry = view->entries; entry < view->entries + view->count;
         entry++) {
        const struct view_entry *base = base_of(view, entry, is_weak);
        if (!base)
            continue;
        if (!is_base[base - view->entries])
            points.items[points.count++] = (struct point){base, base, 1, 1, false};
        is_base[base - view->entries] = true;
        points.items[points.count++] =
            (struct point){base, entry, cell_ranks(entry->cell),
                           base->train_s.median / entry->train_s.median, false};
    }
    free(is_base);
    qsort(points.items, points.count, sizeof *points.items, compare_points);
    for (struct point *first = points.items, *end; first < points.items + points.count; first = end)
        mark_enough(first, end = curve_end(&points, first));
    return points;
}

static void add_share(struct table *table, const json_t *cell, const char *metric) {
    double *shares = memory_zeroed(json_array_size(cell_samples(cell)), sizeof *shares);
    size_t i, count = 0;
    json_t *sample;
    json_array_foreach (cell_samples(cell), i, sample) {
        shares[count] = json_get_number(json_object_get(sample, "metrics"), metric) /
                        json_get_number(sample, "train_s");
        count += isfinite(shares[count]) != 0;
    }
    table_add_fixed(table, 100 * statistics_median(shares, count), 1, "%");
    free(shares);
}

static bool lacks_cores(const struct point *point) {
    const json_t *cell = point->entry->cell;
    return strcmp(json_get_text(json_object_get(cell, "facts"), "hosts", ""), "1") == 0 &&
           point->ranks * json_get_number(cell_params(cell), "threads") >
               json_get_number(result_machine(point->entry->result, cell), "cores");
}

static void add_row(struct table *table, const struct point *point, bool is_last) {
    const struct view_entry *entry = point->entry;
    struct view_entry named = *point->base;
    named.batch = entry->batch;
    view_add_named_row(table, &named, entry == point->base);
    table_add_fixed(table, point->ranks, 0, "");
    table_add_digits(table, entry->train_s.median, 3, "");
    notes_add_spread(table, entry);
    table_add_fixed(table, point->speedup, 2, "\u00d7");
    table_add_fixed(table, 100 * point->speedup / point->ranks, 0, "%");
    add_share(table, entry->cell, "compute_s");
    add_share(table, entry->cell, "communication_s");
    add_share(table, entry->cell, "waiting_s");
    char *remark = text_copy(!point->is_enough ? "" : is_last ? "still pays" : "more do not pay");
    if (lacks_cores(point))
        text_join(&remark, "; ", "too few cores");
    table_add_text(table, "%s", remark);
    free(remark);
}

static struct table make_table(const struct view *view, bool is_weak) {
    struct table table = table_create(is_weak ? "Weak scaling: each rank adds to the batch"
                                              : "Strong scaling: the ranks share one batch");
    struct points points = find_points(view, is_weak);
    view_add_name_columns(&table);
    table_add_columns(&table, ">Ranks|>Train (s)|>Spread|>Speed-up|>Efficiency|>Computing|"
                              ">Communication|>Waiting|Remark");
    for (struct point *point = points.items; point < points.items + points.count; point++)
        add_row(&table, point, curve_end(&points, point) == point + 1);
    free(points.items);
    table_drop_empty_columns(&table);
    table_add_note(&table,
                   "Speed-up is one rank's train time over this row's, and efficiency is that "
                   "over the ranks.%s",
                   is_weak ? " The samples are the same, but a larger batch "
                             "makes fewer steps of them, and learns less."
                           : "");
    table_add_note(&table,
                   "The three shares of the train time are means over the ranks. More ranks "
                   "do not pay where no larger number that ran is 10%% faster.");
    notes_add_common(&table, view);
    return table;
}

struct table ranks_strong_table(const struct view *view) {
    return make_table(view, false);
}

struct table ranks_weak_table(const struct view *view) {
    return make_table(view, true);
}

/* The first curves of the first setting. */
static bool write_data(const struct view *view, bool is_weak, FILE *file) {
    struct points points = find_points(view, is_weak);
    const struct view_entry *first = points.count ? points.items->base : NULL;
    notes_write_caption(first, file);
    fputs("# curve\tkey\tranks\tspeed-up\tefficiency (%)\tmore do not pay\n", file);
    size_t curve = 0;
    for (struct point *point = points.items; point < points.items + points.count; point++) {
        curve += point->entry == point->base;
        if (curve > MOST_CURVES || point->base->setting != points.items->base->setting)
            break;
        char *key = text_format("%s, batch %.0f%s", point->base->name, point->base->batch,
                                is_weak ? " a rank" : "");
        fprintf(file, "%zu\t", curve);
        table_write_field(key, file);
        fprintf(file, "\t%.0f\t%g\t%g\t%d\n", point->ranks, point->speedup,
                100 * point->speedup / point->ranks,
                point->is_enough && curve_end(&points, point) > point + 1);
        free(key);
    }
    free(points.items);
    return first != NULL;
}

bool ranks_write_strong_data(const struct view *view, FILE *file) {
    return write_data(view, false, file);
}

bool ranks_write_weak_data(const struct view *view, FILE *file) {
    return write_data(view, true, file);
}
