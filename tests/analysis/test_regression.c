/* Seeded properties of the statistics behind compare, nightly and history. */
#include "../support/testing.h"

#include "analysis/change.h"
#include "analysis/duel.h"
#include "analysis/segments.h"
#include "analysis/shift.h"

#include <gsl/gsl_cdf.h>

enum { MOST_VALUES = 400 };

static void draw_times(struct random *random, double *times, size_t count, double level,
                       double noise) {
    for (size_t i = 0; i < count; i++)
        times[i] = level * exp(noise * gsl_cdf_ugaussian_Pinv(fmax(random_unit(random), 1e-12)));
}

/* With 4 values nothing is trimmed, and t at 3 degrees of freedom and 0.025 is 3.182446. */
static void an_interval_has_the_textbook_value(void **state) {
    (void)state;
    struct shift shift = shift_of_pairs((double[]){4, 1, 3, 2}, 4, 0.05);
    assert_near(shift.high, 2.5 + 3.182446 * sqrt(5.0 / 12), 1e-5);
    assert_near(shift.low + shift.high, 5, 1e-12);
}

static void intervals_hold_as_often_as_they_claim(void **state) {
    (void)state;
    struct random random = {1};
    unsigned missed = 0, trials = 4000;
    for (unsigned trial = 0; trial < trials; trial++) {
        double base[MOST_VALUES], values[MOST_VALUES];
        size_t base_count = 4 + random_below(&random, 20), count = 4 + random_below(&random, 20);
        draw_times(&random, base, base_count, 1, 0.02);
        draw_times(&random, values, count, 1.3, 0.1 * random_unit(&random));
        struct change change = change_judge(base, base_count, values, count, 0.05, 1);
        missed += !(change.low <= 1.3 && 1.3 <= change.high);
    }
    assert_in_range(missed, trials / 100, trials * 6 / 100);
}

static void swapping_the_results_mirrors_the_verdict(void **state) {
    (void)state;
    struct random random = {2};
    for (unsigned trial = 0; trial < 2000; trial++) {
        double a[MOST_VALUES], b[MOST_VALUES], noise = trial % 10 ? 0.05 * random_unit(&random) : 0;
        size_t a_count = 4 + random_below(&random, 9), b_count = 4 + random_below(&random, 300);
        size_t comparisons = 1 + random_below(&random, 400000);
        draw_times(&random, a, a_count, 1, noise);
        draw_times(&random, b, b_count, exp(0.3 * random_signed(&random)), noise);
        struct change there = change_judge(a, a_count, b, b_count, 0.05, comparisons);
        struct change back = change_judge(b, b_count, a, a_count, 0.05, comparisons);
        assert_true(there.low <= there.ratio * (1 + 1e-12) &&
                    there.ratio <= there.high * (1 + 1e-12));
        assert_near(there.low * back.high, 1, 1e-9);
        assert_int_equal(there.verdict == CHANGE_UP, back.verdict == CHANGE_DOWN);
        assert_int_equal(there.verdict == CHANGE_SAME, back.verdict == CHANGE_SAME);
    }
}

static void a_gross_slowdown_fails_whatever_the_samples(void **state) {
    (void)state;
    struct random random = {7};
    for (unsigned trial = 0; trial < 1000; trial++) {
        double a[MOST_VALUES], b[MOST_VALUES];
        size_t a_count = 1 + random_below(&random, 6), b_count = 1 + random_below(&random, 6);
        draw_times(&random, a, a_count, 1, 0.15 * random_unit(&random));
        draw_times(&random, b, b_count, 1, 0.15 * random_unit(&random));
        assert_int_not_equal(change_judge(a, a_count, b, b_count, 0.05, 300).verdict, CHANGE_UP);
        draw_times(&random, b, b_count, 12, 0.2 * random_unit(&random));
        assert_int_equal(change_judge(a, a_count, b, b_count, 0.05, 400000).verdict, CHANGE_UP);
    }
}

static enum duel_verdict fight(struct random *random, double ratio, double noise) {
    struct duel duel = {0};
    double machine, pair[2];
    do {
        draw_times(random, &machine, 1, 1, 0.5);
        draw_times(random, pair, 2, machine, noise);
    } while (duel_add(&duel, pair[0], ratio * pair[1], 0.05, 10));
    return duel.verdict;
}

static void a_duel_sees_through_a_wildly_drifting_machine(void **state) {
    (void)state;
    struct random random = {3};
    unsigned false_alarms = 0, caught = 0;
    for (unsigned trial = 0; trial < 500; trial++) {
        false_alarms += fight(&random, 1, 0.1) == DUEL_SLOWER;
        caught += fight(&random, 1.15, 0.1) == DUEL_SLOWER;
    }
    assert_int_equal(false_alarms, 0);
    assert_in_range(caught, 490, 500);
}

static void a_steady_series_seldom_has_a_change_point(void **state) {
    (void)state;
    struct random random = {4};
    static const size_t lengths[] = {0, 1, 3, 4, 6, 10, 20, 60, 365};
    for (size_t i = 0; i < COUNT_OF(lengths); i++) {
        unsigned changed = 0;
        for (unsigned trial = 0; trial < 300; trial++) {
            double times[MOST_VALUES];
            struct segment segments[MOST_VALUES];
            draw_times(&random, times, lengths[i], 1, 0.022);
            changed += segments_find(times, lengths[i], 0.02, segments) > 1;
        }
        assert_in_range(changed, 0, lengths[i] < 20 ? 15 : 4);
    }
}

static void a_step_is_found_where_it_is_and_segments_cover_the_series(void **state) {
    (void)state;
    struct random random = {5};
    unsigned exact = 0, trials = 500;
    for (unsigned trial = 0; trial < trials; trial++) {
        double times[MOST_VALUES];
        struct segment segments[MOST_VALUES];
        size_t count = 40 + random_below(&random, 300), covered = 0;
        size_t step = 5 + random_below(&random, (uint32_t)count - 10);
        draw_times(&random, times, step, 1, 0.022);
        draw_times(&random, times + step, count - step, 1.1, 0.022);
        size_t found = segments_find(times, count, 0.02, segments);
        for (size_t i = 0; i < found; covered += segments[i++].count)
            assert_int_equal(segments[i].start, covered);
        assert_int_equal(covered, count);
        exact += found == 2 && segments[1].start == step;
    }
    assert_in_range(exact, trials * 9 / 10, trials);
}

static void a_step_is_found_though_a_third_of_the_nights_were_busy(void **state) {
    (void)state;
    struct random random = {6};
    unsigned bracketed = 0, trials = 500;
    for (unsigned trial = 0; trial < trials; trial++) {
        double times[40];
        struct segment segments[40];
        draw_times(&random, times, 25, 1, 0.01);
        draw_times(&random, times + 25, 15, 1.15, 0.01);
        for (size_t i = trial % 3; i < 40; i += 3)
            times[i] *= 1.3 + random_unit(&random);
        bracketed += segments_find(times, 40, 0.02, segments) == 2 && segments[0].last < 25 &&
                     segments[1].start >= 25 && segments[1].start - segments[0].last <= 2;
    }
    assert_in_range(bracketed, trials * 95 / 100, trials);
}

static void a_short_history_shows_a_clear_step(void **state) {
    (void)state;
    struct segment segments[6];
    assert_int_equal(segments_find((double[]){1, 1.01, 0.99, 1.2, 1.21, 1.19}, 6, 0.02, segments),
                     2);
    assert_int_equal(segments[1].start, 3);
    assert_near(segments[1].level, 1.2, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_interval_has_the_textbook_value),
        cmocka_unit_test(intervals_hold_as_often_as_they_claim),
        cmocka_unit_test(swapping_the_results_mirrors_the_verdict),
        cmocka_unit_test(a_gross_slowdown_fails_whatever_the_samples),
        cmocka_unit_test(a_duel_sees_through_a_wildly_drifting_machine),
        cmocka_unit_test(a_steady_series_seldom_has_a_change_point),
        cmocka_unit_test(a_step_is_found_where_it_is_and_segments_cover_the_series),
        cmocka_unit_test(a_step_is_found_though_a_third_of_the_nights_were_busy),
        cmocka_unit_test(a_short_history_shows_a_clear_step),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
