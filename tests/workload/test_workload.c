#include "../support/testing.h"

#include "dataset/source.h"
#include "dataset/synthetic.h"
#include "workload/network.h"
#include "workload/reference.h"
#include "workload/score.h"

static struct dataset mnist;

static struct workload mnist_workload(size_t hidden, uint32_t batch, uint32_t epochs,
                                      uint32_t rows) {
    return (struct workload){&mnist, {784, hidden, 10}, batch, epochs, rows, 0.01, .seed = 1};
}

static void generator_gives_the_known_draws(void **state) {
    (void)state;
    struct random random = {1};
    assert_true(random_next(&random) == 0x910a2dec89025cc1);
    assert_true(random_next(&random) == 0xbeeb8da1658eec67);
}

static void weights_and_order_are_the_known_ones(void **state) {
    (void)state;
    struct workload workload = mnist_workload(128, 64, 3, 60000);
    struct weights weights = weights_create(workload.shape);
    struct random random = workload_start(&workload, &weights);
    assert_near(weights.w1[0], 0.01079771, 1e-8);
    assert_near(weights.w2[0], -0.10309491, 1e-8);
    static uint32_t order[60000];
    random_order(&random, order, COUNT_OF(order));
    const uint32_t known[] = {31672, 16295, 6208, 11772};
    assert_memory_equal(order, known, sizeof known);
    weights_free(&weights);
}

static void reference_gives_the_known_answers(void **state) {
    (void)state;
    assert_string_equal(dataset_identity(&mnist), "mnist");
    struct workload small = mnist_workload(40, 48, 1, 1000),
                    whole = mnist_workload(128, 64, 1, 60000);
    struct training training;
    assert_true(reference_run(&(struct reference){.workload = small}, &training));
    assert_near(training.outcome.measures[OUTCOME_ACCURACY], 0.2170, 1e-9);
    assert_near(training.outcome.measures[OUTCOME_LOSS], 2.192805, 1e-6);
    training_free(&training);
    assert_true(reference_run(&(struct reference){.workload = whole}, &training));
    assert_near(outcome_epoch(&training.outcome, 0)[OUTCOME_LOSS], 0.829454, 1e-6);
    training_free(&training);
}

static double mean_loss(const struct weights *weights, const struct dataset *dataset,
                        const uint32_t *rows, size_t count) {
    struct network *network = network_create(weights, count, (struct network_flaws){0});
    double loss = network_train(network, &dataset->train, rows, count, 0).loss / (double)count;
    network_free(network);
    return loss;
}

static void a_step_follows_the_numerical_gradient(void **state) {
    (void)state;
    struct dataset dataset;
    struct error error;
    assert_true(synthetic_make(&dataset, &(struct synthetic_recipe){"", 12, 3, 20, 5}, &error));
    struct weights start = weights_create((struct shape){12, 5, 3}), end = weights_clone(&start);
    for (uint64_t seed = 0; seed < 10; seed++) {
        struct random random = {seed};
        uint32_t rows[7];
        for (size_t i = 0; i < start.count; i++)
            start.w1[i] = random_signed(&random);
        random_order(&random, rows, COUNT_OF(rows));
        struct network *network = network_create(&start, 10, (struct network_flaws){0});
        network_train(network, &dataset.train, rows, COUNT_OF(rows), 1);
        network_get_weights(network, &end);
        network_free(network);
        for (size_t i = 0; i < start.count; i++) {
            double value = start.w1[i];
            start.w1[i] = value + 1e-6;
            double above = mean_loss(&start, &dataset, rows, COUNT_OF(rows));
            start.w1[i] = value - 1e-6;
            double below = mean_loss(&start, &dataset, rows, COUNT_OF(rows));
            start.w1[i] = value;
            assert_near(value - end.w1[i], (above - below) / 2e-6, 1e-7);
        }
    }
    weights_free(&start);
    weights_free(&end);
    dataset_free(&dataset);
}

static void score_is_not_a_number_if_a_weight_is_not(void **state) {
    (void)state;
    struct weights weights = weights_create((struct shape){784, 2, 10});
    assert_near(score_weights(&weights, &mnist, NULL).loss, log(10), 1e-9);
    weights.w1[0] = NAN; /* pixel 0 is always dark, so only a look at the weights can tell */
    assert_true(isnan(score_weights(&weights, &mnist, NULL).accuracy));
    weights_free(&weights);
}

static int load_mnist(void **state) {
    (void)state;
    struct error error;
    const char *folder = getenv("MNIST_FOLDER");
    return folder && source_load(&mnist, folder, &error) ? 0 : -1;
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(generator_gives_the_known_draws),
        cmocka_unit_test(weights_and_order_are_the_known_ones),
        cmocka_unit_test(reference_gives_the_known_answers),
        cmocka_unit_test(a_step_follows_the_numerical_gradient),
        cmocka_unit_test(score_is_not_a_number_if_a_weight_is_not),
    };
    return cmocka_run_group_tests(tests, load_mnist, NULL);
}
