#include "tuning/final.h"

#include "analysis/shift.h"
#include "analysis/statistics.h"
#include "base/clock.h"

#include <math.h>

enum { MOST_ROUNDS = 100 };

/* The chance that an entrant which is no faster is taken for faster. */
#define FALSE_WINS 0.005
#define LEAST_GAIN 1.02

struct final {
    size_t rounds;
    double seconds[FINAL_ENTRANTS][MOST_ROUNDS];
};

/* The first that has the same values. */
static size_t original_of(const struct setting *const values[FINAL_ENTRANTS], size_t entrant) {
    size_t first = 0;
    while (values[first] != values[entrant])
        first++;
    return first;
}

/* They take turns at going first, so that a steady drift favours none. */
static void run_round(struct final *final, struct bench *bench,
                      const struct setting *const values[FINAL_ENTRANTS]) {
    for (size_t turn = 0; turn < FINAL_ENTRANTS; turn++) {
        size_t entrant = final->rounds % 2 ? FINAL_ENTRANTS - 1 - turn : turn;
        if (original_of(values, entrant) == entrant)
            final->seconds[entrant][final->rounds] = bench_measure(bench, values[entrant]);
    }
    for (size_t entrant = 0; entrant < FINAL_ENTRANTS; entrant++)
        final->seconds[entrant][final->rounds] =
            final->seconds[original_of(values, entrant)][final->rounds];
    final->rounds++;
}

/* False if either has a sample that was not sound. */
static bool find_differences(double *differences, const struct final *final, size_t entrant,
                             size_t base) {
    for (size_t i = 0; i < final->rounds; i++) {
        differences[i] = log(final->seconds[base][i] / final->seconds[entrant][i]);
        if (isnan(differences[i]))
            return false;
    }
    return true;
}

/* How many times as fast `entrant` is as `base`, round by round; 1 unless it is surely faster. */
static double sure_gain(const struct final *final, size_t entrant, size_t base) {
    double differences[MOST_ROUNDS];
    if (!find_differences(differences, final, entrant, base))
        return 1;
    double gain = exp(statistics_median(differences, final->rounds));
    return gain >= LEAST_GAIN && shift_of_pairs(differences, final->rounds, FALSE_WINS).low > 0
               ? gain
               : 1;
}

/* Whether more rounds could still tell a gain worth having from none. It goes by the width of the
 * interval and not by where that lies, so that stopping does not favour a lucky start. */
static bool is_too_noisy(const struct final *final, size_t entrant, size_t base) {
    double differences[MOST_ROUNDS];
    if (!find_differences(differences, final, entrant, base))
        return false;
    struct shift shift = shift_of_pairs(differences, final->rounds, FALSE_WINS);
    return shift.high - shift.low > 2 * log(LEAST_GAIN);
}

static bool needs_round(const struct final *final) {
    return final->rounds < MOST_ROUNDS && (is_too_noisy(final, FINAL_TILED, FINAL_DEFAULT) ||
                                           is_too_noisy(final, FINAL_ORDERED, FINAL_TILED));
}

static json_t *median_of(const struct final *final, size_t entrant) {
    double seconds[MOST_ROUNDS];
    memcpy(seconds, final->seconds[entrant], sizeof seconds);
    return json_from_number(statistics_median(seconds, final->rounds));
}

json_t *final_run(struct bench *bench, const struct setting *const values[FINAL_ENTRANTS],
                  double deadline_s) {
    struct final final = {0};
    bool is_contested = original_of(values, FINAL_TILED) + original_of(values, FINAL_ORDERED) > 0;
    for (double round_s = 0;
         final.rounds < (is_contested ? FINAL_LEAST_ROUNDS : 1) ||
         (is_contested && needs_round(&final) && clock_now_s() + round_s < deadline_s);) {
        double start_s = clock_now_s();
        run_round(&final, bench, values);
        round_s = clock_now_s() - start_s;
        if (isnan(final.seconds[FINAL_DEFAULT][final.rounds - 1]) || bench_is_over(bench))
            return NULL;
    }
    double tiling_gain = sure_gain(&final, FINAL_TILED, FINAL_DEFAULT);
    size_t tiled = tiling_gain > 1 ? FINAL_TILED : FINAL_DEFAULT;
    double ordering_gain = sure_gain(&final, FINAL_ORDERED, tiled);
    size_t winner = ordering_gain > 1 ? FINAL_ORDERED : tiled;
    return json_pack("{so so sf sf so so sI}", "values", settings_to_json(values[winner]),
                     "tiling_values", settings_to_json(values[tiled]), "tiling_gain", tiling_gain,
                     "ordering_gain", ordering_gain, "default_s", median_of(&final, FINAL_DEFAULT),
                     "tuned_s", median_of(&final, winner), "rounds", (json_int_t) final.rounds);
}
