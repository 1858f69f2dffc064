#include "../support/testing.h"

#include "limits/floor.h"

#include <glib.h>
#include <math.h>
#include <mlpbench/variant.h>

/* In round numbers. */
static struct limits a_card(void) {
    struct limits card = {.of = {[LIMIT_FP64] = 1e13,
                                 [LIMIT_FP32] = 5e13,
                                 [LIMIT_TF32] = 4e14,
                                 [LIMIT_FP16] = 8e14,
                                 [LIMIT_BF16] = 9e14,
                                 [LIMIT_CACHE] = 8e12,
                                 [LIMIT_MEMORY] = 4e12,
                                 [LIMIT_ALL_CORES] = NAN,
                                 [LIMIT_BUS] = 5e10,
                                 [LIMIT_BLOCK_BARRIER] = 2e-8,
                                 [LIMIT_CLUSTER_BARRIER] = 2e-7,
                                 [LIMIT_GRID_BARRIER] = 1e-6,
                                 [LIMIT_ROUND_TRIP] = 2e-6,
                                 [LIMIT_CORES] = 128,
                                 [LIMIT_CACHE_BYTES] = 5e7}};
    return card;
}

static struct work training(uint32_t precision, double batch) {
    return (struct work){.precision = precision,
                         .inputs = 800,
                         .nonzero_inputs = 100,
                         .hidden = 100,
                         .classes = 10,
                         .rows = 64000,
                         .batch = batch,
                         .epochs = 1,
                         .models = 1,
                         .cores = 1};
}

static void assert_floor(struct work work, const struct limits *limits, enum device_kind device,
                         double seconds, const char *resource) {
    struct floor floor = floor_of(&work, limits, device);
    assert_true(fabs(floor.seconds / seconds - 1) < 1e-9);
    assert_string_equal(floor.resource, resource);
}

/* A row is 2 x 20,000 + 3 x 2,000 operations. */
static void a_step_takes_the_scope_that_ends_it_soonest(void **state) {
    (void)state;
    const struct limits card = a_card();
    assert_floor(training(MLPBENCH_FP16, 1), &card, DEVICE_GPU, 64000 * 2e-8 + 2e-6,
                 "block barrier");
    assert_floor(training(MLPBENCH_FP16, 64), &card, DEVICE_GPU, 1000 * 2e-7 + 2e-6,
                 "cluster barrier");
    assert_floor(training(MLPBENCH_FP16, 6400), &card, DEVICE_GPU, 10 * 1e-6 + 2e-6,
                 "grid barrier");
    assert_floor(training(MLPBENCH_FP64, 6400), &card, DEVICE_GPU, 64000 * 46000.0 / 1e13 + 2e-6,
                 "arithmetic");
}

static void a_request_crosses_the_bus_unless_it_is_on_the_device(void **state) {
    (void)state;
    const struct limits card = a_card();
    struct work request = training(MLPBENCH_FP16, 1000);
    request.is_request = request.from_host = true;
    request.rows = 1000;
    assert_floor(request, &card, DEVICE_GPU, 16e-6 + 2e-6, "copy from the host");
    request.from_host = false;
    assert_floor(request, &card, DEVICE_GPU, 1000 * 22000 / 8e14 + 2e-6, "round trip");
}

static void a_cpu_has_only_the_cores_that_exist(void **state) {
    (void)state;
    struct limits cpu = {.of = {[LIMIT_FP64] = 5e10,
                                [LIMIT_FP32] = 1e11,
                                [LIMIT_BF16] = NAN,
                                [LIMIT_CACHE] = 1e11,
                                [LIMIT_CORES] = 4,
                                [LIMIT_CACHE_BYTES] = 1e7}};
    struct work work = training(MLPBENCH_FP32, 1);
    assert_floor(work, &cpu, DEVICE_CPU, 64000 * 11000.0 * 8 / 1e11, "cache bandwidth");
    work.batch = work.cores = 64;
    assert_floor(work, &cpu, DEVICE_CPU, 64000 * 46000.0 / 4e11, "arithmetic");
}

static void a_faster_machine_never_has_a_higher_floor(void **state) {
    (void)state;
    g_autoptr(GRand) draw = g_rand_new_with_seed(1);
    for (int trial = 0; trial < 2000; trial++) {
        struct work work =
            training(1U << g_rand_int_range(draw, 0, 5), g_rand_int_range(draw, 1, 5000));
        work.hidden = g_rand_int_range(draw, 1, 5000);
        work.is_request = work.from_host = g_rand_boolean(draw);
        enum device_kind device = g_rand_boolean(draw) ? DEVICE_GPU : DEVICE_CPU;
        enum limit limit = g_rand_int_range(draw, 0, LIMIT_CORES);
        struct limits card = a_card();
        struct floor before = floor_of(&work, &card, device);
        card.of[limit] *= limit < LIMIT_LAUNCH ? 3 : 1.0 / 3;
        double after_s = floor_of(&work, &card, device).seconds;
        assert_true(after_s <= before.seconds && after_s > before.seconds / 3.001);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_step_takes_the_scope_that_ends_it_soonest),
        cmocka_unit_test(a_request_crosses_the_bus_unless_it_is_on_the_device),
        cmocka_unit_test(a_cpu_has_only_the_cores_that_exist),
        cmocka_unit_test(a_faster_machine_never_has_a_higher_floor),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
