/* Seeded properties of change points on the noise of real machines. */
#include "../support/testing.h"

#include "../support/series.h"
#include "base/array.h"

enum { CELLS = 200 };

static void no_kind_of_noise_passes_for_a_change(void **state) {
    (void)state;
    struct random random = {1};
    FOR_EACH (noise, series_noises, COUNT_OF(series_noises))
        assert_in_range(series_false_changes(&random, noise, CELLS), 0, CELLS * 2 / 100);
}

static void a_step_is_found_in_every_kind_of_noise(void **state) {
    (void)state;
    struct random random = {2};
    FOR_EACH (noise, series_noises, COUNT_OF(series_noises))
        assert_in_range(series_steps_found(&random, noise, 1.08, CELLS), CELLS * 9 / 10, CELLS);
}

static void three_slow_last_nights_are_a_change_however_they_differ(void **state) {
    (void)state;
    struct random random = {3};
    static const double tails[][3] = {{2, 3, 4}, {4, 3, 2}, {2, 4, 3}, {3, 2, 4}, {1.3, 1.3, 1.3}};
    FOR_EACH (tail, tails, COUNT_OF(tails)) {
        double times[33];
        struct segment segments[33];
        series_draw(&random, &series_noises[0], times, 33);
        for (size_t i = 0; i < 3; i++)
            times[30 + i] *= (*tail)[i];
        assert_int_equal(segments_find(times, 33, 0.02, segments), 2);
        assert_int_equal(segments[0].last, 29);
        assert_in_range(segments[1].start, 30, 32);
    }
}

static void a_creep_is_never_steady(void **state) {
    (void)state;
    struct random random = {4};
    for (unsigned cell = 0; cell < CELLS; cell++) {
        double times[SERIES_NIGHTS];
        struct segment segments[SERIES_NIGHTS];
        series_draw(&random, &series_noises[0], times, SERIES_NIGHTS);
        for (size_t i = 0; i < SERIES_NIGHTS; i++)
            times[i] *= pow(cell % 2 ? 1.15 : 2, (double)i / SERIES_NIGHTS);
        size_t found = segments_find(times, SERIES_NIGHTS, 0.02, segments);
        assert_true(segments[found - 1].level > 1.05 * segments[0].level);
    }
}

static void segments_cover_any_series_in_order(void **state) {
    (void)state;
    struct random random = {5};
    for (unsigned trial = 0; trial < 2000; trial++) {
        double times[40], level = 1;
        struct segment segments[40];
        size_t count = random_below(&random, 41), covered = 0;
        for (size_t i = 0; i < count; i++)
            times[i] = level = random_below(&random, 3) ? level : exp(5 * random_signed(&random));
        size_t found = segments_find(times, count, 0.02 * (trial % 2), segments);
        FOR_EACH (segment, segments, found) {
            assert_int_equal(segment->start, covered);
            covered += segment->count;
            assert_in_range(segment->last, segment->start, covered - 1);
            assert_true(segment->count > 0 && segment->level > 0);
        }
        assert_int_equal(covered, count);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_kind_of_noise_passes_for_a_change),
        cmocka_unit_test(a_step_is_found_in_every_kind_of_noise),
        cmocka_unit_test(three_slow_last_nights_are_a_change_however_they_differ),
        cmocka_unit_test(a_creep_is_never_steady),
        cmocka_unit_test(segments_cover_any_series_in_order),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
