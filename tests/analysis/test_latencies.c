#include "../support/testing.h"

#include "analysis/latencies.h"

#include <glib.h>
#include <math.h>

static void the_percentile_is_by_nearest_rank(void **state) {
    (void)state;
    double seconds[200];
    for (size_t i = 0; i < 200; i++)
        seconds[i] = (double)(i * 77 % 200 + 1);
    struct latencies found = latencies_summarise(seconds, 200);
    assert_true(found.median_s == 100.5 && found.p99_s == 198 && found.mean_s == 100.5);
    assert_true(latencies_summarise(seconds, 99).p99_s == 99);
    assert_true(isnan(latencies_summarise(seconds, 0).median_s));
}

static void so_many_requests_lie_on_each_side(void **state) {
    (void)state;
    g_autoptr(GRand) draw = g_rand_new_with_seed(1);
    for (size_t count = 1; count <= 700; count++) {
        double seconds[700];
        for (size_t i = 0; i < count; i++)
            seconds[i] = 1 / g_rand_double_range(draw, 1e-3, 1);
        struct latencies found = latencies_summarise(seconds, count);
        size_t below_median = 0, up_to_p99 = 0;
        for (size_t i = 0; i < count; i++) {
            below_median += seconds[i] < found.median_s;
            up_to_p99 += seconds[i] <= found.p99_s;
        }
        assert_int_equal(below_median, count / 2);
        assert_true(100 * up_to_p99 >= 99 * count && 100 * (up_to_p99 - 1) < 99 * count);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_percentile_is_by_nearest_rank),
        cmocka_unit_test(so_many_requests_lie_on_each_side),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
