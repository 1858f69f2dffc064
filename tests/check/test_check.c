#include "../support/testing.h"

#include "check/check.h"
#include "dataset/synthetic.h"

#include <mlpbench/variant.h>

static struct dataset dataset;

static struct check drawn(size_t hidden, uint32_t batch, uint32_t rows, uint64_t seed,
                          unsigned draw) {
    struct workload workload = {
        &dataset, {dataset.inputs, hidden, dataset.classes}, batch, 1, rows, 0.01, .seed = seed};
    struct check check;
    check_draw(&check, &workload, draw);
    return check;
}

static void draws_keep_the_promises_made_to_plugins(void **state) {
    (void)state;
    struct random random = {1};
    for (int trial = 0; trial < 60; trial++) {
        uint32_t rows = 1 + random_below(&random, 60), batch = 1 + random_below(&random, rows);
        struct check check =
            drawn(1 + random_below(&random, 8), batch, rows, random_next(&random) >> 11, 0);
        assert_in_range(check.count, 1, rows);
        assert_true(check.calls >= 2 && check.calls * ((check.count + batch - 1) / batch) >= 4);
        for (size_t call = 0; call < check.calls; call++) {
            bool seen[60] = {false};
            for (size_t i = 0; i < check.count; i++) {
                uint32_t row = check.order[call * check.count + i];
                assert_in_range(row, 0, rows - 1);
                assert_false(seen[row]);
                seen[row] = true;
            }
        }
        assert_true(check_judge(&check, &check.expected, MLPBENCH_FP32).passed);
        check_free(&check);
    }
}

static void draws_repeat_and_differ_from_each_other(void **state) {
    (void)state;
    struct check first = drawn(9, 7, 60, 5, 0), again = drawn(9, 7, 60, 5, 0),
                 other = drawn(9, 7, 60, 5, 1);
    assert_true(check_is_sharp(&first));
    assert_near(weights_distance(&first.expected, &again.expected), 0, 0);
    assert_true(weights_distance(&first.start, &other.start) > 1);
    check_free(&first);
    check_free(&again);
    check_free(&other);
}

static void bounds_depend_on_the_precision(void **state) {
    (void)state;
    struct check check = drawn(40, 7, 60, 1, 0);
    struct weights got = weights_clone(&check.expected);
    for (size_t i = 0; i < got.count; i++)
        got.w1[i] += 0.02 * (check.expected.w1[i] - check.start.w1[i]);
    assert_near(check_error(&check, &got, CHECK_ALL_TENSORS), 0.02, 1e-9);
    assert_true(check_judge(&check, &got, MLPBENCH_BF16).passed);
    assert_false(check_judge(&check, &got, MLPBENCH_FP32).passed);
    const struct {
        double error;
        uint32_t seen;
    } sizes[] = {{1e-14, MLPBENCH_FP64}, {3e-8, MLPBENCH_FP32}, {3e-6, MLPBENCH_FP32},
                 {2e-4, MLPBENCH_FP16},  {0.02, MLPBENCH_BF16}, {0.1, 0}};
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        weights_copy(&got, &check.expected);
        weights_add(&got, &check.expected, sizes[i].error);
        weights_add(&got, &check.start, -sizes[i].error);
        for (uint32_t declared = MLPBENCH_FP64; declared <= MLPBENCH_FP32; declared *= 2) {
            struct check_outcome outcome = check_judge(&check, &got, declared);
            assert_int_equal(outcome.seen_precision, sizes[i].seen);
            assert_int_equal(outcome.passed, sizes[i].seen && sizes[i].seen <= declared);
        }
    }
    got.b2[0] = INFINITY;
    assert_true(check_judge(&check, &got, MLPBENCH_BF16).conclusive);
    weights_free(&got);
    check_free(&check);
}

static void a_median_does_not_hide_one_unit(void **state) {
    (void)state;
    struct check check = drawn(40, 16, 60, 1, 0);
    struct weights got = weights_clone(&check.expected);
    size_t unit = 0, inputs = dataset.inputs;
    for (size_t h = 0; h < 40; h++)
        if (fabs(got.b1[h] - check.start.b1[h]) > fabs(got.b1[unit] - check.start.b1[unit]))
            unit = h;

    got.b1[unit] = check.start.b1[unit]; /* as when rounded terms cancel: worth another draw */
    struct check_outcome outcome = check_judge(&check, &got, MLPBENCH_BF16);
    assert_true(!outcome.passed && !outcome.conclusive);

    memcpy(got.w1 + unit * inputs, check.start.w1 + unit * inputs, inputs * sizeof(double));
    outcome = check_judge(&check, &got, MLPBENCH_BF16);
    assert_true(!outcome.passed && outcome.conclusive);
    assert_contains(outcome.reason, "W1 was never updated for 1 of 40");
    weights_free(&got);
    check_free(&check);
}

static int make_dataset(void **state) {
    (void)state;
    struct error error;
    return synthetic_make(&dataset, &(struct synthetic_recipe){"", 30, 3, 60, 10}, &error) ? 0 : -1;
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(draws_keep_the_promises_made_to_plugins),
        cmocka_unit_test(draws_repeat_and_differ_from_each_other),
        cmocka_unit_test(bounds_depend_on_the_precision),
        cmocka_unit_test(a_median_does_not_hide_one_unit),
    };
    return cmocka_run_group_tests(tests, make_dataset, NULL);
}
