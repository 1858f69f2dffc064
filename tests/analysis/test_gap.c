#include "../support/testing.h"

#include "analysis/gap.h"

enum { TRIALS = 1000, MOST = 12 };

static void draw(struct random *random, double *values, size_t count, double centre) {
    for (size_t i = 0; i < count; i++)
        values[i] = centre * exp(0.1 * (random_unit(random) + random_unit(random) - 1));
}

/* How often either of two cells is called faster than the other. */
static double share_told_apart(double ratio, size_t least_count, size_t comparisons) {
    struct random random = {71};
    double a[MOST], b[MOST], share = 0;
    for (int trial = 0; trial < TRIALS; trial++) {
        size_t a_count = least_count + random_below(&random, 4);
        size_t b_count = least_count + random_below(&random, 4);
        draw(&random, a, a_count, 1);
        draw(&random, b, b_count, ratio);
        if (gap_between(a, a_count, b, b_count, 0, comparisons) == GAP_CLEAR ||
            gap_between(b, b_count, a, a_count, 0, comparisons) == GAP_CLEAR)
            share += 1.0 / TRIALS;
    }
    return share;
}

static void equals_are_seldom_told_apart(void **state) {
    (void)state;
    assert_near(share_told_apart(1, 2, 1), 0, 0.06);
    assert_near(share_told_apart(1, 6, 1), 0, 0.06);
    assert_near(share_told_apart(1, 6, 10), 0, 0.01);
}

static void a_plain_gap_is_seen_with_few_samples(void **state) {
    (void)state;
    assert_near(share_told_apart(3, 3, 10), 1, 0.01);
    assert_near(share_told_apart(1.2, 6, 10), 1, 0.02);
    assert_int_equal(gap_between((double[]){1}, 1, (double[]){9, 9}, 2, 0, 1), GAP_UNTESTED);
    assert_int_equal(gap_between((double[]){1, 1}, 2, (double[]){1.005, 1.005}, 2, 0.01, 1),
                     GAP_UNCLEAR);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(equals_are_seldom_told_apart),
        cmocka_unit_test(a_plain_gap_is_seen_with_few_samples),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
