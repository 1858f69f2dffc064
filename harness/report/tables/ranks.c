/* Scaling over ranks: strong, where they share one batch, and weak, where each adds its own. */
#include "report/notes.h"
#include "report/whiskers.h"

#include <math.h>

enum { MOST_CURVES = 7 };

/* A curve is the points that share a base, which is the first of them and has one rank. */
struct point {
    const struct report_entry *base, *entry;
    double ranks, speedup;
    bool is_enough; /* the first of its curve beyond which more ranks do not pay */
};

struct points {
    struct point *items;
    size_t count;
};

static const struct report_entry *base_of(const struct report *report,
                                          const struct report_entry *entry, bool is_weak) {
    struct cell_params alone = *entry->params;
    uint32_t parts = is_weak ? alone.ranks : 1;
    if (alone.ranks == 1 || !cell_is_comparable(entry->cell) || alone.target_accuracy > 0 ||
        alone.batch % parts != 0 || !(entry->time.median > 0))
        return NULL;
    alone.batch /= parts;
    alone.ranks = 1;
    return report_find(report, entry, alone);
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
static struct points find_points(const struct report *report, bool is_weak) {
    struct points points = {memory_zeroed(2 * report->count, sizeof *points.items), 0};
    g_autofree bool *is_base = memory_zeroed(report->count, sizeof *is_base);
    FOR_EACH (entry, report->entries, report->count) {
        const struct report_entry *base = base_of(report, entry, is_weak);
        if (!base)
            continue;
        if (!is_base[base - report->entries])
            points.items[points.count++] = (struct point){base, base, 1, 1, false};
        is_base[base - report->entries] = true;
        points.items[points.count++] = (struct point){
            base, entry, entry->params->ranks, base->time.median / entry->time.median, false};
    }
    qsort(points.items, points.count, sizeof *points.items, compare_points);
    for (struct point *first = points.items, *end; first < points.items + points.count; first = end)
        mark_enough(first, end = curve_end(&points, first));
    return points;
}

static double share_of(const struct sample *sample, const void *metric) {
    double share = json_get_number(sample->metrics, metric) / sample->measures[MEASURE_TRAIN_S];
    return isfinite(share) ? share : NAN;
}

static bool lacks_cores(const struct cell *cell) {
    return strcmp(json_get_text(cell->facts, "hosts", ""), "1") == 0 &&
           cell->params.ranks * cell->params.threads > json_get_number(cell->machine, "cores");
}

static void add_row(struct table *table, const struct point *point, bool is_last) {
    static const char *const shares[] = {"compute_s", "communication_s", "waiting_s"};
    const struct report_entry *entry = point->entry;
    struct report_entry named = *point->base;
    named.batch = entry->batch;
    report_add_row(table, &named, entry == point->base);
    table_add_fixed(table, point->ranks, 0, "");
    table_add_digits(table, entry->time.median, 3, "");
    notes_add_spread(table, entry);
    table_add_fixed(table, point->speedup, 2, "\u00d7");
    table_add_fixed(table, 100 * point->speedup / point->ranks, 0, "%");
    FOR_EACH (metric, shares, COUNT_OF(shares))
        table_add_fixed(table, 100 * cell_median_of(entry->cell, share_of, *metric), 1, "%");
    const char *remark = !point->is_enough ? "" : is_last ? "still pays" : "more do not pay";
    table_add_text(table, "%s",
                   intern_join(remark, "; ", lacks_cores(entry->cell) ? "too few cores" : ""));
}

static void fill(struct table *table, const struct report *report, bool is_weak) {
    struct points points = find_points(report, is_weak);
    FOR_EACH (point, points.items, points.count)
        add_row(table, point, curve_end(&points, point) == point + 1);
    free(points.items);
    table_add_note(table,
                   "Speed-up is one rank's train time over this row's, and efficiency is that "
                   "over the ranks.%s",
                   is_weak ? " The samples are the same, but a larger batch "
                             "makes fewer steps of them, and learns less."
                           : "");
    table_add_note(table, "The three shares of the train time are means over the ranks. More ranks "
                          "do not pay where no larger number that ran is 10%% faster.");
}

static void fill_strong(struct table *table, const struct report *report) {
    fill(table, report, false);
}

static void fill_weak(struct table *table, const struct report *report) {
    fill(table, report, true);
}

static bool claims(const struct report_entry *entry) {
    return entry->params->ranks > 1;
}

static bool shows_change(const struct report_entry *entry, const char *name) {
    return claims(entry) && strcmp(name, "ranks") == 0;
}

static const char columns[] = REPORT_NAME_COLUMNS
    "|>Ranks|>Train (s)|>Spread|>Speed-up|>Efficiency|>Computing|>Communication|>Waiting|Remark";
const struct exhibit exhibit_strong_table = {"Strong scaling: the ranks share one batch",
                                             EXHIBIT_PRINTED,
                                             columns,
                                             fill_strong,
                                             .close = notes_add_common,
                                             .claims = claims,
                                             .shows_change = shows_change};
const struct exhibit exhibit_weak_table = {"Weak scaling: each rank adds to the batch",
                                           EXHIBIT_PRINTED, columns, fill_weak,
                                           .close = notes_add_common};

/* The first curves of the first setting. */
static bool write_data(const struct report *report, bool is_weak, FILE *file) {
    struct points points = find_points(report, is_weak);
    const struct report_entry *first = points.count ? points.items->base : NULL;
    notes_write_caption(first, NULL, file);
    fputs("# curve\tkey\tranks\tspeed-up\tefficiency (%)\tmore do not pay\tspeed-up\tlow\thigh\n",
          file);
    size_t curve = 0;
    for (struct point *point = points.items; point < points.items + points.count; point++) {
        curve += point->entry == point->base;
        if (curve > MOST_CURVES || point->base->setting != points.items->base->setting)
            break;
        const char *key = intern_format("%s, batch %.0f%s", point->base->name, point->base->batch,
                                        is_weak ? " a rank" : "");
        fprintf(file, "%zu\t", curve);
        table_write_field(key, file);
        fprintf(file, "\t%.0f\t%g\t%g\t%d", point->ranks, point->speedup,
                100 * point->speedup / point->ranks,
                point->is_enough && curve_end(&points, point) > point + 1);
        whiskers_write(whiskers_of_ratio(point->base->cell, point->entry->cell,
                                         measures[MEASURE_TRAIN_S].name),
                       file);
        fputc('\n', file);
    }
    free(points.items);
    return first != NULL;
}

static bool write_strong(const struct report *report, FILE *file) {
    return write_data(report, false, file);
}

static bool write_weak(const struct report *report, FILE *file) {
    return write_data(report, true, file);
}

const struct exhibit exhibit_strong_figure = {
    "Speed-up and efficiency by the number of ranks, for a fixed batch",
    .write_data = write_strong};
const struct exhibit exhibit_weak_figure = {
    "Speed-up and efficiency by the number of ranks, for a fixed batch on each",
    .write_data = write_weak};
