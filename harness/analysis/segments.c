/* It works on the logarithms, without their spikes:
 *
 * 1. Optimal partitioning proposes every step that would stand out from independent noise.
 * 2. They are taken away one at a time, the weakest first. Each set on the way is scored by how
 * well noise that wanders explains what is left, with a penalty for each step, and the best stands.
 * 3. Such noise also explains a slow drift away, so each run is then tested for one. */
#include "analysis/segments.h"

#include "analysis/spikes.h"
#include "analysis/statistics.h"
#include "analysis/wander.h"
#include "base/memory.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { LEAST_RUN = SPIKES_LEAST_RUN - 1, LEAST_DRIFT_VALUES = 10 };

#define LEAST_NOISE 0.001
/* What a step costs, in units of the logarithm of the series' length. */
#define PROPOSAL_PENALTY 2.5
#define STEP_PENALTY 3.4
#define SMALL_STEP_PENALTY 4.8 /* for one that a wave could span */
/* Waves that reach the least step on either side are noise, so a drift must go clearly further. */
#define MOST_SWING_STEPS 1.25
#define LEAST_DRIFT_STEPS 3.5

/* The values that are no spikes. */
struct series {
    const double *times; /* all of them */
    size_t count;
    double least_step; /* like `values`, a logarithm */
    double *values;
    size_t *places; /* of the values among the times, and last the number of times */
    double *sums;   /* sums[i] is of the first i values */
    double *scratch;
};

/* Run k goes from at[k] to just before at[k + 1]. */
struct cuts {
    size_t *at;
    size_t runs;
};

static double mean_of(const struct series *series, size_t start, size_t end) {
    return (series->sums[end] - series->sums[start]) / (double)(end - start);
}

/* Its squared errors, less the sum of its squares, which is the same however the series is cut. */
static double cost_of(const struct series *series, size_t start, size_t end) {
    return -(series->sums[end] - series->sums[start]) * mean_of(series, start, end);
}

/* The spikes in a run and around it count towards its length. */
static bool is_long_enough(const struct series *series, size_t start, size_t end) {
    size_t length = series->places[end] - (start > 0 ? series->places[start - 1] + 1 : 0);
    return length >= (start == 0 || end == series->count ? LEAST_RUN : SPIKES_LEAST_RUN);
}

static void propose(const struct series *series, struct cuts *cuts) {
    size_t count = series->count, *starts = memory_zeroed(count + 1, sizeof *starts);
    double noise = fmax(LEAST_NOISE, spikes_noise(series->values, count));
    double penalty = PROPOSAL_PENALTY * log((double)count) * noise * noise;
    double *costs = series->scratch; /* of the best cuts of the first `end` values */
    costs[0] = 0;
    for (size_t end = 1; end <= count; end++) {
        costs[end] = INFINITY;
        for (size_t start = 0; start < end; start++) {
            double cost = costs[start] + penalty + cost_of(series, start, end);
            if (cost < costs[end] && is_long_enough(series, start, end)) {
                costs[end] = cost;
                starts[end] = start;
            }
        }
    }
    cuts->runs = 0;
    for (size_t end = count; end > 0; end = starts[end])
        cuts->runs++;
    for (size_t end = count, k = cuts->runs; end > 0; end = starts[end])
        cuts->at[k--] = end;
    free(starts);
}

static double gain_of(const struct series *series, size_t start, size_t cut, size_t end) {
    return cost_of(series, start, end) - cost_of(series, start, cut) - cost_of(series, cut, end);
}

/* Moves cut k to its best place between its neighbours. */
static void settle(const struct series *series, struct cuts *cuts, size_t k) {
    size_t start = cuts->at[k - 1], end = cuts->at[k + 1];
    for (size_t cut = start + 1; cut < end; cut++)
        if (is_long_enough(series, start, cut) && is_long_enough(series, cut, end) &&
            gain_of(series, start, cut, end) > gain_of(series, start, cuts->at[k], end))
            cuts->at[k] = cut;
}

static void remove_weakest(const struct series *series, struct cuts *cuts) {
    size_t *at = cuts->at, weakest = 1;
    for (size_t k = 2; k < cuts->runs; k++)
        if (gain_of(series, at[k - 1], at[k], at[k + 1]) <
            gain_of(series, at[weakest - 1], at[weakest], at[weakest + 1]))
            weakest = k;
    memmove(at + weakest, at + weakest + 1, (cuts->runs-- - weakest) * sizeof *at);
    if (weakest > 1)
        settle(series, cuts, weakest - 1);
    if (weakest < cuts->runs)
        settle(series, cuts, weakest);
}

static double score_of(const struct series *series, const struct cuts *cuts) {
    double swing = MOST_SWING_STEPS * series->least_step, penalty = 0, before = NAN;
    for (size_t k = 0; k < cuts->runs; k++) {
        double mean = mean_of(series, cuts->at[k], cuts->at[k + 1]);
        for (size_t i = cuts->at[k]; i < cuts->at[k + 1]; i++)
            series->scratch[i] = series->values[i] - mean;
        penalty += fabs(mean - before) < 2 * swing ? SMALL_STEP_PENALTY : STEP_PENALTY;
        before = mean;
    }
    /* A short series says little of its own noise, so its penalty is that of a longer one. */
    return wander_deviance(series->scratch, series->count, swing) +
           penalty * log(fmax((double)series->count, 60));
}

static void prune(const struct series *series, struct cuts *best) {
    if (best->runs == 1)
        return;
    size_t bytes = (best->runs + 1) * sizeof *best->at;
    struct cuts fewer = {memcpy(memory_zeroed(1, bytes), best->at, bytes), best->runs};
    for (double least = score_of(series, best); fewer.runs > 1;) {
        remove_weakest(series, &fewer);
        double score = score_of(series, &fewer);
        if (score <= least) {
            least = score;
            best->runs = fewer.runs;
            memcpy(best->at, fewer.at, (fewer.runs + 1) * sizeof *fewer.at);
        }
    }
    free(fewer.at);
}

/* The rise of the best line through a run, over the deviation of what is left around it. */
static double drift_of(const struct series *series, size_t start, size_t end, double *rise) {
    double count = (double)(end - start), mean = mean_of(series, start, end);
    double products = 0, squares = 0, spread = count * (count * count - 1) / 12;
    for (size_t i = start; i < end; i++) {
        products += ((double)(i - start) - (count - 1) / 2) * (series->values[i] - mean);
        squares += pow(series->values[i] - mean, 2);
    }
    double left = fmax(0, squares - products * products / spread) / (count - 2);
    *rise = fabs(products / spread * count);
    return *rise / fmax(LEAST_NOISE, sqrt(left));
}

/* Into how many even parts the run is to be cut. */
static size_t parts_of(const struct series *series, size_t start, size_t end) {
    size_t count = end - start;
    double rise = 0,
           deviations = count < LEAST_DRIFT_VALUES ? 0 : drift_of(series, start, end, &rise);
    double least = LEAST_DRIFT_STEPS * series->least_step;
    if (deviations < 2 + 25 / sqrt((double)count) || rise < least)
        return 1;
    return (size_t)fmax(2, fmin(rise / least, fmin(deviations / 3, (double)count / 10)));
}

/* It counts in values, until place() has it count in times. */
static struct segment segment_of(const struct series *series, size_t start, size_t end) {
    for (size_t i = start; i < end; i++)
        series->scratch[i - start] = series->times[series->places[i]];
    return (struct segment){start, end - start, end - 1,
                            statistics_median(series->scratch, end - start), false};
}

static void place(const struct series *series, struct segment *segment) {
    size_t end = series->places[segment->last + 1];
    segment->start = segment->start > 0 ? series->places[segment->start] : 0;
    segment->count = end - segment->start;
    segment->last = series->places[segment->last];
}

static size_t make_segments(const struct series *series, const struct cuts *cuts,
                            struct segment *segments) {
    size_t made = 0;
    for (size_t k = 0; k < cuts->runs; k++) {
        size_t start = cuts->at[k], count = cuts->at[k + 1] - start;
        for (size_t part = 0, parts = parts_of(series, start, start + count); part < parts;
             part++) {
            segments[made] = segment_of(series, start + count * part / parts,
                                        start + count * (part + 1) / parts);
            segments[made++].is_gradual = part > 0;
        }
    }
    return made;
}

static double step_before(const struct segment *segment) {
    return fabs(log(segment->level / segment[-1].level));
}

/* The smallest step goes first, so that a staircase is left as steps that are large enough. */
static size_t join_small_steps(const struct series *series, struct segment *segments,
                               size_t count) {
    for (; count > 1; count--) {
        struct segment *least = &segments[1];
        for (struct segment *each = least; each < segments + count; each++)
            least = step_before(each) < step_before(least) ? each : least;
        if (step_before(least) >= series->least_step)
            break;
        bool is_gradual = least[-1].is_gradual;
        least[-1] = segment_of(series, least[-1].start, least->start + least->count);
        least[-1].is_gradual = is_gradual;
        memmove(least, least + 1, (size_t)(segments + count - least - 1) * sizeof *least);
    }
    return count;
}

static void leave_out_spikes(struct series *series, size_t count) {
    bool *is_spike = memory_zeroed(count, sizeof *is_spike);
    for (size_t i = 0; i < count; i++)
        series->values[i] = log(series->times[i]) - log(series->times[0]);
    spikes_find(series->values, count, is_spike);
    bool keeps_all = !memchr(is_spike, false, count);
    for (size_t i = 0; i < count; i++)
        if (keeps_all || !is_spike[i]) {
            series->sums[series->count + 1] = series->sums[series->count] + series->values[i];
            series->values[series->count] = series->values[i];
            series->places[series->count++] = i;
        }
    series->places[series->count] = count;
    free(is_spike);
}

size_t segments_find(const double *times, size_t count, double least_step,
                     struct segment *segments) {
    if (count == 0)
        return 0;
    struct series series = {.times = times,
                            .least_step = log1p(least_step),
                            .values = memory_zeroed(count, sizeof(double)),
                            .places = memory_zeroed(count + 1, sizeof(size_t)),
                            .sums = memory_zeroed(count + 1, sizeof(double)),
                            .scratch = memory_zeroed(count + 1, sizeof(double))};
    leave_out_spikes(&series, count);
    struct cuts cuts = {memory_zeroed(count + 1, sizeof(size_t)), 1};
    cuts.at[1] = series.count;
    if (series.count >= 2 * (size_t)LEAST_RUN) {
        propose(&series, &cuts);
        prune(&series, &cuts);
    }
    size_t found = join_small_steps(&series, segments, make_segments(&series, &cuts, segments));
    for (size_t k = 0; k < found; k++)
        place(&series, &segments[k]);
    free(series.values);
    free(series.places);
    free(series.sums);
    free(series.scratch);
    free(cuts.at);
    return found;
}
