#include "../support/testing.h"

#include "analysis/coverage.h"
#include "analysis/outcome.h"
#include "analysis/stopping.h"

static struct summary summarise_ranks(size_t count) {
    double values[100];
    for (size_t i = 0; i < count; i++)
        values[i] = (double)(count - i);
    return statistics_summarise(values, count);
}

static void intervals_have_the_tabulated_ranks(void **state) {
    (void)state;
    const double ranks[][3] = {{6, 1, 6},   {8, 1, 8},   {9, 2, 8},
                               {12, 3, 10}, {20, 6, 15}, {100, 40, 61}};
    for (size_t i = 0; i < COUNT_OF(ranks); i++) {
        struct summary summary = summarise_ranks((size_t)ranks[i][0]);
        assert_near(summary.median, (ranks[i][0] + 1) / 2, 0);
        assert_near(summary.low, ranks[i][1], 0);
        assert_near(summary.high, ranks[i][2], 0);
    }
    assert_true(isnan(summarise_ranks(5).spread));
    assert_true(isnan(summarise_ranks(0).median));
}

static void intervals_cover_the_median_of_skewed_noise(void **state) {
    (void)state;
    struct random random = {7};
    for (size_t count = 6; count <= 40; count += 3) {
        int covered = 0;
        for (int trial = 0; trial < 2000; trial++) {
            double values[40];
            for (size_t i = 0; i < count; i++)
                values[i] = -log(1 - random_unit(&random));
            struct summary summary = statistics_summarise(values, count);
            assert_true(summary.low <= summary.median && summary.median <= summary.high);
            covered += summary.low <= log(2) && log(2) <= summary.high;
        }
        assert_in_range(covered, 1880, 1995);
    }
}

/* The share of all interleavings of m and n values in which at most `most` pairs are out of order.
 */
static double mann_whitney_tail(size_t m, size_t n, size_t most) {
    double ways[20 * 20 + 1] = {1}, tail = 0, all = 0;
    for (size_t i = 1; i <= m; i++) { /* the Gaussian binomial coefficient, factor by factor */
        for (size_t u = m * n; u >= n + i; u--)
            ways[u] -= ways[u - n - i];
        for (size_t u = i; u <= m * n; u++)
            ways[u] += ways[u - i];
    }
    for (size_t u = 0; u <= m * n; u++) {
        all += ways[u];
        tail += u <= most ? ways[u] : 0;
    }
    return tail / all;
}

static void a_ratio_has_the_interval_of_the_exact_test(void **state) {
    (void)state;
    struct random random = {11};
    for (size_t m = 1; m <= 20; m++) {
        for (size_t n = 1; n <= 20; n++) {
            double a[20], b[20];
            for (size_t i = 0; i < 20; i++) {
                a[i] = 1 + random_unit(&random);
                b[i] = 1 + random_unit(&random);
            }
            struct summary ratio = statistics_ratio(a, m, b, n);
            assert_near(ratio.median * statistics_ratio(b, n, a, m).median, 1, 0.1);
            assert_true(isfinite(ratio.low) || m < 4 || n < 4);
            size_t below = 0;
            for (size_t i = 0; i < m * n; i++)
                below += a[i / n] / b[i % n] < ratio.low;
            if (isfinite(ratio.low)) {
                assert_true(mann_whitney_tail(m, n, below) <= 0.025);
                assert_true(mann_whitney_tail(m, n, below + 2) > 0.025);
            }
        }
    }
}

static void a_ratio_is_that_of_scaled_values(void **state) {
    (void)state;
    const double a[] = {3, 6, 12, 24}, b[] = {8, 4, 2, 1};
    struct summary ratio = statistics_ratio(a, 4, b, 4);
    assert_near(ratio.median, 3, 0);
    assert_near(ratio.low, 3.0 / 8, 0);
    assert_near(ratio.high, 24, 0);
    assert_true(isnan(statistics_ratio(a, 0, b, 4).median));
    assert_near(statistics_average(b, 4).mean, 3.75, 1e-12);
    assert_near(statistics_average(b, 4).deviation, sqrt(28.75 / 3), 1e-12);
}

static void coverage_counts_each_moment_once(void **state) {
    (void)state;
    struct random random = {5};
    for (int trial = 0; trial < 200; trial++) {
        bool covered[4200] = {false};
        struct coverage roomy = coverage_create(64), cramped = coverage_create(2);
        for (int64_t i = 0; i < 400; i++) { /* a span comes after at most 10 that start later */
            int64_t start = 10 * i + random_below(&random, 100);
            struct span span = {start - 2000, start - 2000 + random_below(&random, 20)};
            memset(covered + start, true, (size_t)(span.end - span.start));
            coverage_add(&roomy, span);
            coverage_add(&cramped, span);
        }
        int64_t expected = 0;
        for (size_t i = 0; i < COUNT_OF(covered); i++)
            expected += covered[i];
        assert_int_equal(coverage_total(&roomy), expected);
        assert_in_range(coverage_total(&cramped), 1, expected);
        coverage_free(&roomy);
        coverage_free(&cramped);
    }
}

static size_t samples_until_stop(struct stopping_rule rule, double noise, const char *reason) {
    static double values[STOPPING_MOST_SAMPLES];
    struct random random = {3};
    for (size_t count = 0;; count++) {
        struct summary summary = statistics_summarise(values, count);
        const char *stopped = stopping_reason(&rule, &summary, (double)count);
        if (stopped) {
            assert_string_equal(stopped, reason);
            return count;
        }
        values[count] = 1 + noise * random_signed(&random);
    }
}

static void cells_stop_for_the_right_reason(void **state) {
    (void)state;
    assert_int_equal(samples_until_stop((struct stopping_rule){6, 0.02, 100}, 0.001, "max_noise"),
                     6);
    assert_int_equal(samples_until_stop((struct stopping_rule){9, 0.02, 100}, 0.001, "max_noise"),
                     9);
    assert_in_range(samples_until_stop((struct stopping_rule){6, 0.02, 900}, 0.1, "max_noise"), 20,
                    400);
    assert_int_equal(samples_until_stop((struct stopping_rule){6, 0.02, 10}, 0.5, "budget"), 10);
    assert_int_equal(samples_until_stop((struct stopping_rule){6, 0.02, 0}, 0.5, "budget"), 1);
    assert_int_equal(samples_until_stop((struct stopping_rule){3, 0.02, INFINITY}, 0.5, "repeats"),
                     3);
    assert_int_equal(samples_until_stop((struct stopping_rule){6, 0, INFINITY}, 0.5, "limit"),
                     1000);
}

static bool agrees_with_change(size_t batch, size_t index, double change, double movement) {
    double expected[] = {0.3, 0.9, 10, 0.8, 0.8}, got[5], moved[5] = {0};
    memcpy(got, expected, sizeof got);
    got[index] += change;
    moved[index] = movement;
    return outcome_agrees(&(struct outcome){5, got}, &(struct outcome){5, expected},
                          &(struct outcome){5, moved},
                          &(struct outcome_setting){batch, 60000, 10000, 10, 0.01}, NULL);
}

static void tolerances_are_the_documented_ones(void **state) {
    (void)state;
    const struct {
        size_t batch, index;
        double tolerance;
    } cases[] = {{64, OUTCOME_LOSS, 0.003},
                 {64, OUTCOME_ACCURACY, 0.002},
                 {64, OUTCOME_TRAVEL, 0.1},
                 {1, OUTCOME_LOSS, 0.045},
                 {1, OUTCOME_ACCURACY, 0.005},
                 {1, OUTCOME_TRAVEL, 0.1},
                 {64, OUTCOME_FIRST_EPOCH + OUTCOME_LOSS, 0.008}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        double tolerance = cases[i].tolerance;
        assert_true(agrees_with_change(cases[i].batch, cases[i].index, -0.99 * tolerance, 0));
        assert_false(agrees_with_change(cases[i].batch, cases[i].index, 1.01 * tolerance, 0));
        assert_true(agrees_with_change(cases[i].batch, cases[i].index, 3.9 * tolerance, tolerance));
        assert_false(agrees_with_change(cases[i].batch, cases[i].index, NAN, INFINITY));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(intervals_have_the_tabulated_ranks),
        cmocka_unit_test(intervals_cover_the_median_of_skewed_noise),
        cmocka_unit_test(a_ratio_has_the_interval_of_the_exact_test),
        cmocka_unit_test(a_ratio_is_that_of_scaled_values),
        cmocka_unit_test(coverage_counts_each_moment_once),
        cmocka_unit_test(cells_stop_for_the_right_reason),
        cmocka_unit_test(tolerances_are_the_documented_ones),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
