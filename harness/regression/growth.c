#include "regression/growth.h"

#include <math.h>

enum { MOST_SHOWN = 5 };

/* Of the cell's whole growth. */
#define LEAST_SHARE 0.15

/* The harness's own ranges hold all of training, and a wait grows with whatever it waits for. */
static bool is_telling(const struct tally *tally) {
    const char *idle = strcmp(tally->list, "ranges") == 0      ? "^(train|epoch \\d+|requests)$"
                       : strcmp(tally->list, "api_calls") == 0 ? "Synchronize"
                                                               : NULL;
    return (strcmp(tally->phase, "train") == 0 || strcmp(tally->phase, "infer") == 0) &&
           !(idle && g_regex_match_simple(idle, tally->name, G_REGEX_RAW, 0));
}

static struct growth growth_of(const struct cell *base, const struct cell *cell,
                               const struct tally *tally) {
    static const char *const kinds[][2] = {
        {"ranges", "range"}, {"kernels", "kernel"}, {"copies", "copy"}, {"api_calls", "API call"}};
    /* Runs of requests differ in length, so those are compared by the request. */
    double runs = fmax(1, cell->profile.requests), base_runs = fmax(1, base->profile.requests);
    struct growth growth = {.cell = cell,
                            .name = intern_format("%s", tally->name),
                            .new_s = tally->time_s / runs,
                            .new_calls = tally->calls / runs};
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        growth.kind = strcmp(kinds[i][0], tally->list) == 0 ? kinds[i][1] : growth.kind;
    FOR_EACH (old, base->profile.tallies, base->profile.tally_count) {
        if (old->name == tally->name && strcmp(old->list, tally->list) == 0 && is_telling(old)) {
            growth.base_s += old->time_s / base_runs;
            growth.base_calls += old->calls / base_runs;
        }
    }
    return growth;
}

static int largest_first(const void *left, const void *right) {
    const struct growth *a = left, *b = right;
    ORDER_BY(b->new_s - b->base_s, a->new_s - a->base_s);
    return strcmp(a->name, b->name);
}

void growth_explain(const struct cell *base, const struct cell *cell, struct findings *findings) {
    if (!base->profile.exists || !cell->profile.exists)
        return;
    const char *fault = cell->profile.error ? cell->profile.error : base->profile.error;
    if (fault)
        findings_note(findings, intern_format("A profile of %s: %s.", cell->label, fault));
    double whole_s = cell_median(cell, cell_time(cell)) - cell_median(base, cell_time(base));
    size_t first = findings->growth_count;
    FOR_EACH (tally, cell->profile.tallies,
              base->profile.tally_count ? cell->profile.tally_count : 0) {
        struct growth growth = growth_of(base, cell, tally);
        if (is_telling(tally) && growth.new_s - growth.base_s > MAX(0, LEAST_SHARE * whole_s))
            APPEND(findings->growths, findings->growth_count) = growth;
    }
    size_t count = findings->growth_count - first;
    if (count > 0)
        qsort(findings->growths + first, count, sizeof *findings->growths, largest_first);
    else if (!fault)
        findings_note(findings, intern_format("No one range or kernel explains why %s is slower.",
                                              cell->label));
    findings->growth_count = first + MIN(count, MOST_SHOWN);
}
