/* Least squares on the logarithms with a penalty for each change, solved exactly by optimal
 * partitioning. First, values that a busy machine made far too slow are set aside, since many of
 * them would pass for noise. Other odd values are replaced by the median of their neighbours. */
#include "analysis/segments.h"

#include "analysis/statistics.h"
#include "base/memory.h"

#include <gsl/gsl_statistics_double.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { LEAST_RUN = 2 };

#define LEAST_NOISE 0.001
#define ODD_DEVIATIONS 3
/* The median distance between two normal values, in standard deviations. */
#define MEDIAN_DISTANCE 0.954
/* A rough noise comes from the lowest quarter of those distances, and so needs a wide margin. */
#define QUARTILE_DISTANCE 0.451
#define DISTURBED_DEVIATIONS 8
#define LEAST_DISTURBANCE 0.1

static double median_of(const double *values, size_t count) {
    double *copy = memcpy(memory_zeroed(count, sizeof *copy), values, count * sizeof *copy);
    double median = statistics_median(copy, count);
    free(copy);
    return median;
}

/* That quantile of the distances between neighbours, which a few changes of level do not move. */
static double distance_at(const double *values, size_t count, double share) {
    double *distances = memory_zeroed(count, sizeof *distances);
    for (size_t i = 1; i < count; i++)
        distances[i - 1] = fabs(values[i] - values[i - 1]);
    double distance =
        gsl_stats_select(distances, 1, count - 1, (size_t)(share * (double)(count - 1)));
    free(distances);
    return distance;
}

/* The highest level that lasts: for three values that include the one at `at`, or two at an end. */
static double lasting_level(const double *values, size_t count, size_t at) {
    double level = -INFINITY;
    for (size_t middle = at ? at - 1 : 0; middle <= at + 1 && middle < count; middle++)
        level = fmax(level, fmin(values[middle], fmin(values[middle ? middle - 1 : 0],
                                                      values[middle + (middle + 1 < count)])));
    return level;
}

/* Removes them from `values` and `places` alike, and returns how many are left. */
static size_t drop_disturbed(double *values, size_t *places, size_t count) {
    double noise = count > 1 ? distance_at(values, count, 0.25) / QUARTILE_DISTANCE : 0;
    double margin = fmax(LEAST_DISTURBANCE, DISTURBED_DEVIATIONS * noise);
    double *all = memcpy(memory_zeroed(count, sizeof *all), values, count * sizeof *all);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        if (all[i] <= lasting_level(all, count, i) + margin) {
            values[kept] = all[i];
            places[kept++] = places[i];
        }
    }
    free(all);
    return kept;
}

/* sums[i] is of the first i values, each less the first, with the odd ones replaced. */
static void sum_up(const double *values, size_t count, double noise, double *sums) {
    for (size_t i = 0; i < count; i++) {
        double window[5];
        size_t width = i >= 2 && i + 2 < count ? 5 : 3;
        size_t first = i < 2 ? 0 : width == 5 ? i - 2 : count - 3;
        memcpy(window, values + first, width * sizeof *window);
        double usual = statistics_median(window, width);
        double value = fabs(values[i] - usual) > ODD_DEVIATIONS * noise ? usual : values[i];
        sums[i + 1] = sums[i] + value - values[0];
    }
}

/* starts[end] is where the last run of the best split of the first `end` values starts. A run costs
 * its squared errors, less the sum of its squares, which is the same for every split. */
static void partition(const double *sums, size_t count, double penalty, size_t *starts) {
    double *costs = memory_zeroed(count + 1, sizeof *costs);
    for (size_t end = 1; end <= count; end++) {
        costs[end] = INFINITY;
        for (size_t start = 0; start + LEAST_RUN <= end; start++) {
            double sum = sums[end] - sums[start];
            double cost = costs[start] + penalty - sum * sum / (double)(end - start);
            if (cost < costs[end]) {
                costs[end] = cost;
                starts[end] = start;
            }
        }
    }
    free(costs);
}

static struct segment segment_of(const double *times, size_t start, size_t end) {
    return (struct segment){start, end - start, end - 1, median_of(times + start, end - start)};
}

static double step_before(const struct segment *segment) {
    return fabs(log(segment->level / segment[-1].level));
}

/* The smallest step goes first, so that a slow creep is left as steps that are large enough. */
static size_t join_small_steps(const double *times, struct segment *segments, size_t count,
                               double least_step) {
    for (; count > 1; count--) {
        struct segment *least = &segments[1];
        for (struct segment *each = least; each < segments + count; each++)
            least = step_before(each) < step_before(least) ? each : least;
        if (step_before(least) >= log1p(least_step))
            break;
        least[-1] = segment_of(times, least[-1].start, least->start + least->count);
        memmove(least, least + 1, (size_t)(segments + count - least - 1) * sizeof *least);
    }
    return count;
}

static size_t split(const double *times, const double *values, size_t count, double least_step,
                    struct segment *segments) {
    if (count < 2 * (size_t)LEAST_RUN) {
        if (count > 0)
            *segments = segment_of(times, 0, count);
        return count > 0;
    }
    double *sums = memory_zeroed(count + 1, sizeof *sums);
    size_t *starts = memory_zeroed(count + 1, sizeof *starts), found = 0;
    double noise = fmax(LEAST_NOISE, distance_at(values, count, 0.5) / MEDIAN_DISTANCE);
    double n = (double)count;
    sum_up(values, count, noise, sums);
    /* The second term allows for how little a short series says of its own noise. */
    partition(sums, count, noise * noise * (4 * log(n) + 400 / n), starts);
    for (size_t end = count; end > 0; end = starts[end])
        found++;
    for (size_t end = count, i = found; end > 0; end = starts[end])
        segments[--i] = segment_of(times, starts[end], end);
    free(sums);
    free(starts);
    return join_small_steps(times, segments, found, least_step);
}

size_t segments_find(const double *times, size_t count, double least_step,
                     struct segment *segments) {
    double *values = memory_zeroed(count, sizeof *values);
    double *kept_times = memory_zeroed(count, sizeof *kept_times);
    size_t *places = memory_zeroed(count, sizeof *places);
    for (size_t i = 0; i < count; i++) {
        values[i] = log(times[i]);
        places[i] = i;
    }
    /* Twice, since the worst ones hide the milder. */
    size_t kept = drop_disturbed(values, places, drop_disturbed(values, places, count));
    for (size_t i = 0; i < kept; i++)
        kept_times[i] = times[places[i]];
    size_t found = split(kept_times, values, kept, least_step, segments);
    for (size_t i = found, end = count; i-- > 0; end = segments[i].start) {
        segments[i].start = i ? places[segments[i].start] : 0;
        segments[i].count = end - segments[i].start;
        segments[i].last = places[segments[i].last];
    }
    free(values);
    free(kept_times);
    free(places);
    return found;
}
