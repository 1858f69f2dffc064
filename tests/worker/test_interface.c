/* Plugins that are already built depend on these numbers. New fields go after them. */
#include "../support/testing.h"

#include <mlpbench/variant.h>

#define assert_at(type, field, offset)                                                             \
    assert_int_equal(offsetof(struct mlpbench_##type, field), offset)

static void what_a_plugin_declares_keeps_its_layout(void **state) {
    (void)state;
    assert_at(variant, name, 8);
    assert_at(variant, summary, 16);
    assert_at(variant, build, 24);
    assert_at(variant, precisions, 32);
    assert_at(variant, default_precision, 36);
    assert_at(variant, options, 40);
    assert_at(variant, option_count, 48);
    assert_at(variant, probe, 56);
    assert_at(variant, create, 64);
    assert_at(variant, set_weights, 72);
    assert_at(variant, train_epoch, 80);
    assert_at(variant, get_weights, 88);
    assert_at(variant, evaluate, 96);
    assert_at(variant, destroy, 104);
    assert_at(variant, serve, 112);
    assert_at(variant, tiling_options, 120);
    assert_at(variant, ordering_options, 128);
    assert_at(variant, size_options, 136);
    assert_at(variant, role, 144);
    assert_at(variant, together, 152);
    assert_at(variant, start_requests, 160);
    assert_at(variant, answer, 168);
    assert_at(variant, stop_requests, 176);
    assert_at(option, name, 8);
    assert_at(option, values, 16);
    assert_at(option, default_value, 24);
    assert_at(option, help, 32);
}

static void what_a_plugin_is_given_keeps_its_layout(void **state) {
    (void)state;
    assert_at(services, fail, 8);
    assert_at(services, decline, 16);
    assert_at(services, depart, 24);
    assert_at(services, push_range, 32);
    assert_at(services, pop_range, 40);
    assert_at(services, report_metric, 48);
    assert_at(services, report_fact, 56);
    assert_at(job, services, 8);
    assert_at(job, precision, 16);
    assert_at(job, inputs, 20);
    assert_at(job, hidden, 24);
    assert_at(job, classes, 28);
    assert_at(job, batch, 32);
    assert_at(job, threads, 36);
    assert_at(job, train_count, 40);
    assert_at(job, test_count, 44);
    assert_at(job, train_pixels, 48);
    assert_at(job, train_labels, 56);
    assert_at(job, test_pixels, 64);
    assert_at(job, counts, 72);
    assert_at(job, count_count, 80);
    assert_at(job, option_values, 88);
    assert_at(job, ranks, 96);
    assert_at(job, most_models, 100);
    assert_at(job, least_models, 104);
    assert_at(job, requests, 112);
    assert_at(requests, count, 8);
    assert_at(requests, rows, 12);
    assert_at(requests, on_device, 16);
    assert_at(requests, pixels, 24);
    assert_at(requests, answers, 32);
    assert_at(weights, w1, 8);
    assert_at(weights, b1, 16);
    assert_at(weights, w2, 24);
    assert_at(weights, b2, 32);
    assert_at(epoch, loss, 8);
    assert_at(epoch, accuracy, 16);
}

static void constants_keep_their_values(void **state) {
    (void)state;
    const int values[] = {MLPBENCH_OK,        MLPBENCH_FAILED, MLPBENCH_DECLINED, MLPBENCH_FP64,
                          MLPBENCH_FP32,      MLPBENCH_TF32,   MLPBENCH_FP16,     MLPBENCH_BF16,
                          MLPBENCH_CONTENDER, MLPBENCH_V1,     MLPBENCH_V6,       MLPBENCH_PEER};
    const int fixed[] = {0, 1, 2, 1, 2, 4, 8, 16, 0, 1, 6, 7};
    assert_memory_equal(values, fixed, sizeof fixed);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_a_plugin_declares_keeps_its_layout),
        cmocka_unit_test(what_a_plugin_is_given_keeps_its_layout),
        cmocka_unit_test(constants_keep_their_values),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
