/* Measures the nightly check on made-up times, with the harness's own screening and duels. Each
 * cell has 6 samples a night, with 2% noise between samples and 2% drift between nights. Every
 * night has a new build, so no cell is spared a duel for being unchanged. Prints JSON.
 *
 * Usage: simulation [NIGHTS [THRESHOLD SLOWDOWN]], the last two in percent */
#include "analysis/duel.h"
#include "analysis/statistics.h"
#include "analysis/suspicion.h"
#include "base/random.h"

#include <gsl/gsl_cdf.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { CELLS = 300, SAMPLES = 6, NIGHTS_OF_A_HISTORY = 20, CREEP_NIGHTS = 10, CHANGED_CELLS = 10 };

#define NOISE 0.02
#define DRIFT 0.02

static double threshold = 0.05;

/* `cost` is what a night's build really takes, and `median_s` what was measured of it. */
struct night {
    double cost, median_s;
};

struct cell {
    double cost, drift, tonight_s, baseline_samples_s[SAMPLES];
    struct night baseline, recent[SUSPICION_RECENT_NIGHTS];
    size_t recent_count;
    bool alarm;
};

static struct random generator = {1};
static struct cell cells[CELLS];
static double duel_samples;

static double jitter(double deviation) {
    return exp(deviation * gsl_cdf_ugaussian_Pinv(fmax(random_unit(&generator), 0x1p-54)));
}

static void measure(struct cell *cell, double samples[SAMPLES]) {
    cell->drift = jitter(DRIFT);
    for (size_t i = 0; i < SAMPLES; i++)
        samples[i] = cell->cost * cell->drift * jitter(NOISE);
    cell->tonight_s = statistics_median(samples, SAMPLES);
}

static size_t find_opponents(const struct cell *cell, const struct night *opponents[2]) {
    struct suspicion_times times = {cell->tonight_s,    cell->baseline.median_s,  {0},
                                    cell->recent_count, cell->baseline_samples_s, SAMPLES};
    size_t count = 0;
    for (size_t i = 0; i < cell->recent_count; i++)
        times.recent_s[i] = cell->recent[i].median_s;
    if (suspicion_may_hide_slowdown(&times, threshold))
        opponents[count++] = &cell->baseline;
    const struct night *typical = &cell->recent[suspicion_typical_night(&times, threshold)];
    if (suspicion_is_slower(cell->tonight_s, typical->median_s, threshold))
        opponents[count++] = typical;
    return count;
}

static bool loses(const struct cell *cell, const struct night *opponent, size_t duels) {
    struct duel duel = {0};
    while (duel_add(&duel, opponent->cost * cell->drift * jitter(NOISE),
                    cell->cost * cell->drift * jitter(NOISE), threshold, duels))
        continue;
    duel_samples += 2 * (double)duel.pairs;
    return duel.verdict == DUEL_SLOWER;
}

/* Returns how many cells raised an alarm. */
static size_t run_night(void) {
    const struct night *opponents[2];
    size_t duels = 0, alarms = 0;
    for (struct cell *cell = cells; cell < cells + CELLS; cell++) {
        measure(cell, (double[SAMPLES]){0});
        duels += find_opponents(cell, opponents);
    }
    for (struct cell *cell = cells; cell < cells + CELLS; cell++) {
        cell->alarm = false;
        for (size_t i = 0, count = find_opponents(cell, opponents); i < count && !cell->alarm; i++)
            cell->alarm = loses(cell, opponents[i], duels);
        alarms += cell->alarm;
        if (cell->alarm)
            continue;
        memmove(cell->recent + 1, cell->recent, sizeof cell->recent - sizeof *cell->recent);
        cell->recent[0] = (struct night){cell->cost, cell->tonight_s};
        cell->recent_count += cell->recent_count < SUSPICION_RECENT_NIGHTS;
    }
    return alarms;
}

static void start_history(void) {
    for (struct cell *cell = cells; cell < cells + CELLS; cell++) {
        *cell = (struct cell){.cost = 1, .recent_count = 1};
        measure(cell, cell->baseline_samples_s);
        cell->baseline = cell->recent[0] = (struct night){1, cell->tonight_s};
    }
}

static void measure_false_alarms(size_t histories) {
    size_t nights = histories * NIGHTS_OF_A_HISTORY, alarmed = 0;
    for (size_t night = 0; night < nights; night++) {
        if (night % NIGHTS_OF_A_HISTORY == 0)
            start_history();
        alarmed += run_night() > 0;
    }
    printf("{\"unchanged\": {\"nights\": %zu, \"with_an_alarm\": %zu, \"extra_samples\": %.3f},\n",
           nights, alarmed, duel_samples / (double)(nights * CELLS * SAMPLES));
}

/* After 0 to 9 quiet nights, a few cells get `factor` times slower on each of `nights` nights.
 * Prints how many had been caught by the end of each. */
static void measure_slowdowns(const char *name, size_t histories, double factor, size_t nights) {
    size_t caught_by[CREEP_NIGHTS] = {0};
    for (size_t history = 0; history < histories; history++) {
        bool caught[CHANGED_CELLS] = {false};
        start_history();
        for (size_t quiet = history % 10; quiet > 0; quiet--)
            run_night();
        for (size_t night = 0; night < nights; night++) {
            for (size_t i = 0; i < CHANGED_CELLS; i++)
                cells[i].cost *= factor;
            run_night();
            for (size_t i = 0; i < CHANGED_CELLS; i++)
                caught_by[night] += caught[i] |= cells[i].alarm;
        }
    }
    printf(" \"%s\": {\"cells\": %zu, \"caught_by_night\": [", name, histories * CHANGED_CELLS);
    for (size_t night = 0; night < nights; night++)
        printf("%s%zu", night ? ", " : "", caught_by[night]);
    printf("]}");
}

int main(int count, char **words) {
    size_t histories = (count > 1 ? strtoul(words[1], NULL, 10) : 10000) / NIGHTS_OF_A_HISTORY;
    threshold = count == 4 ? strtod(words[2], NULL) / 100 : threshold;
    double slowdown = count == 4 ? strtod(words[3], NULL) : 10;
    if (histories == 0 || count == 3 || count > 4 || !(threshold > 0 && slowdown > 0)) {
        fprintf(stderr, "Usage: simulation [NIGHTS [THRESHOLD SLOWDOWN]], with %d nights or more\n",
                NIGHTS_OF_A_HISTORY);
        return 2;
    }
    char name[64];
    snprintf(name, sizeof name, "slower_by_%g_percent", slowdown);
    measure_false_alarms(histories);
    measure_slowdowns(name, histories, 1 + slowdown / 100, 1);
    puts(",");
    measure_slowdowns("creep_of_1_percent", histories, 1.01, CREEP_NIGHTS);
    puts("}");
    return 0;
}
