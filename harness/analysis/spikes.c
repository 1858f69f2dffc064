#include "analysis/spikes.h"

#include "analysis/statistics.h"
#include "base/memory.h"

#include <gsl/gsl_sort_double.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define MARGIN_DEVIATIONS 4
#define LEAST_MARGIN 0.02
/* That spikes make a run long enough to pass for a level, in the middle or at a given end. */
#define RUN_CHANCE 0.0005

/* The median distance between two normal values, in standard deviations. */
#define MEDIAN_DISTANCE 0.954

enum { NEIGHBOURS = 7 };

enum side { BELOW = -1, ABOVE = 1 };

struct series {
    double *values;
    size_t count;
    double margin;
    double *levels; /* that last, around each value */
};

/* How many values a level must last. */
struct runs {
    size_t inner, outer;
};

/* From the nearest half of the distances, it takes in all that such noise could have made. */
double spikes_noise(const double *values, size_t count) {
    double *distances = memory_zeroed(count, sizeof *distances), noise = 0;
    for (size_t i = 1; i < count; i++)
        distances[i - 1] = fabs(values[i] - values[i - 1]);
    gsl_sort(distances, 1, count - 1);
    for (size_t taken = count / 2; taken < count; taken++) {
        noise = distances[taken / 2] / MEDIAN_DISTANCE;
        if (taken + 1 < count && distances[taken] > MARGIN_DEVIATIONS * noise)
            break;
    }
    free(distances);
    return noise;
}

/* The farthest level on that side that a long enough run around the value keeps to. */
static double lasting_level(const struct series *series, enum side side, struct runs runs,
                            size_t at) {
    const double *values = series->values;
    double level = side * values[at];
    for (size_t start = at, end = at + 1; end - start < runs.inner;) {
        if (end - start >= runs.outer && (start == 0 || end == series->count))
            break;
        bool goes_back =
            end == series->count || (start > 0 && side * values[start - 1] > side * values[end]);
        level = fmin(level, side * values[goes_back ? --start : end++]);
    }
    return side * level;
}

static bool stands_out(const struct series *series, size_t at) {
    return fabs(series->values[at] - series->levels[at]) > series->margin;
}

/* Fills in the levels. */
static size_t count_spikes(const struct series *series, enum side side, struct runs runs) {
    size_t found = 0;
    for (size_t i = 0; i < series->count; i++) {
        series->levels[i] = lasting_level(series, side, runs, i);
        found += stands_out(series, i);
    }
    return found;
}

static const struct runs least_runs = {SPIKES_LEAST_RUN, SPIKES_LEAST_RUN - 1};

static size_t unlikely_run(double share, double places, size_t least, size_t count) {
    double run = ceil(log(RUN_CHANCE / places) / log(share));
    return (size_t)fmax((double)least, fmin(run, (double)count / 3));
}

/* If spikes barely clear the margin, as many fall short of it, so it moves towards half their size.
 */
static double margin_for(const struct series *series, enum side side) {
    size_t found = count_spikes(series, side, least_runs);
    double sum = 0;
    for (size_t i = 0; i < series->count; i++)
        sum += stands_out(series, i) ? fabs(series->values[i] - series->levels[i]) : 0;
    return found > 1 ? fmin(series->margin, sum / (double)found / 2) : series->margin;
}

/* Longer runs turn more values into spikes, which asks for longer runs, until that settles. */
static void flatten(struct series narrowed, enum side side, bool *is_spike) {
    const struct series *series = &narrowed;
    narrowed.margin = margin_for(series, side);
    size_t count = series->count, found = count_spikes(series, side, least_runs);
    for (size_t known = 1; found > known;) {
        known = found;
        double share = (double)(found - 1) / (double)count; /* one spike says nothing of runs */
        found =
            count_spikes(series, side,
                         (struct runs){unlikely_run(share, (double)count, least_runs.inner, count),
                                       unlikely_run(share, 1, least_runs.outer, count)});
    }
    for (size_t i = 0; i < count; i++)
        if (stands_out(series, i)) {
            is_spike[i] = true;
            series->values[i] = series->levels[i];
        }
}

/* Of two modes the rarer is to give way, so this counts the values far from their neighbours'
 * median. */
static enum side rarer_side(const struct series *series) {
    long balance = 0;
    for (size_t i = 0; i < series->count; i++) {
        double window[2 * NEIGHBOURS + 1];
        size_t start = i > NEIGHBOURS ? i - NEIGHBOURS : 0, count = 0;
        for (; start + count < series->count && start + count <= i + NEIGHBOURS; count++)
            window[count] = series->values[start + count];
        double distance = series->values[i] - statistics_median(window, count);
        balance += (distance > series->margin) - (distance < -series->margin);
    }
    return balance < 0 ? BELOW : ABOVE;
}

void spikes_find(const double *values, size_t count, bool *is_spike) {
    if (count <= SPIKES_LEAST_RUN)
        return;
    size_t bytes = count * sizeof *values;
    struct series series = {memcpy(memory_zeroed(1, bytes), values, bytes), count,
                            fmax(LEAST_MARGIN, MARGIN_DEVIATIONS * spikes_noise(values, count)),
                            memory_zeroed(1, bytes)};
    enum side first = rarer_side(&series);
    flatten(series, first, is_spike);
    flatten(series, first == ABOVE ? BELOW : ABOVE, is_spike);
    free(series.values);
    free(series.levels);
}
