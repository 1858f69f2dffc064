#include "../support/testing.h"

#include "analysis/model.h"

static const struct cost_setting mnist = {784, 10, 16};

static double normal(struct random *random) {
    return sqrt(-2 * log(1 - random_unit(random))) * cos(2 * M_PI * random_unit(random));
}

/* The conditions of Karush, Kuhn and Tucker: no coefficient can move and do better. */
static void no_nonnegative_solution_is_better(void **state) {
    (void)state;
    struct random random = {41};
    for (int trial = 0; trial < 1000; trial++) {
        struct normal_equations equations = {.count = 1 + random_below(&random, NONNEGATIVE_MOST)};
        for (uint32_t rows = 1 + random_below(&random, 24); rows > 0; rows--) {
            double row[NONNEGATIVE_MOST], wanted = normal(&random);
            for (size_t i = 0; i < equations.count; i++)
                row[i] = i > 0 && trial % 3 == 0 && i % 2 ? row[i - 1] : random_unit(&random);
            for (size_t i = 0; i < equations.count; i++) {
                equations.moments[i] += row[i] * wanted;
                for (size_t j = 0; j < equations.count; j++)
                    equations.gram[i][j] += row[i] * row[j];
            }
        }
        double solution[NONNEGATIVE_MOST];
        nonnegative_solve(&equations, solution);
        for (size_t i = 0; i < equations.count; i++) {
            double slope = equations.moments[i];
            for (size_t j = 0; j < equations.count; j++)
                slope -= equations.gram[i][j] * solution[j];
            assert_true(solution[i] >= 0);
            assert_near(solution[i] > 0 ? slope : fmax(slope, 0), 0, 1e-6);
        }
    }
}

/* A machine on which a step has a fixed cost, ranks share the FLOPs, and the ring is not free. */
static double true_seconds(const double at[COST_AXES]) {
    double ranks = at[COST_RANKS], weights = 794 * at[COST_HIDDEN];
    double step_s = 2e-5 + 1e-5 * log2(ranks) + 8e-10 * weights * (1 - 1 / ranks);
    return at[COST_EPOCHS] * (ceil(at[COST_ROWS] / at[COST_BATCH]) * step_s +
                              at[COST_ROWS] * at[COST_HIDDEN] * 3e-8 / ranks);
}

static struct cost_point measure(struct random *random, double noise, double batch, double hidden,
                                 double ranks) {
    struct cost_point point = {{batch, hidden, 60000, 3, 1, ranks}, 0};
    point.seconds = true_seconds(point.at) * exp(noise * normal(random));
    return point;
}

enum { GRID = 3 * 2 * 4 };

static void measure_grid(struct cost_point points[GRID], struct random *random, double noise) {
    for (int i = 0; i < GRID; i++)
        points[i] = measure(random, noise, 16 << 3 * (i % 3), 64 << 2 * (i / 3 % 2), 1 << i / 6);
}

static void exact_times_give_exact_predictions_even_further_out(void **state) {
    (void)state;
    struct random random = {42};
    struct cost_point points[GRID];
    measure_grid(points, &random, 0);
    struct model *model = model_create(mnist, points, GRID);
    struct prediction prediction;
    struct error error;
    double at[COST_AXES] = {48, 512, 7000, 10, 1, 16};
    assert_true(model_predict(model, at, &prediction, &error));
    assert_near(prediction.seconds / true_seconds(at), 1, 1e-4);
    assert_near(model->error, 0, 1e-4);
    assert_memory_equal(prediction.beyond, ((bool[]){0, 1, 1, 1, 0, 1}), sizeof prediction.beyond);
    assert_int_equal(model->fit.correction.count, 0);
    model_free(model);
}

static void the_stated_error_and_intervals_hold_for_new_cells(void **state) {
    (void)state;
    enum { MACHINES = 12, CELLS = 50 };
    struct random random = {43};
    double stated = 0, found = 0, inside = 0;
    for (int trial = 0; trial < MACHINES; trial++) {
        struct cost_point points[GRID];
        measure_grid(points, &random, 0.05);
        struct model *model = model_create(mnist, points, GRID);
        stated += model->error / MACHINES;
        for (int i = 0; i < CELLS; i++) {
            struct cost_point new =
                measure(&random, 0.05, 16 << random_below(&random, 7),
                        64 + random_below(&random, 193), 1 + random_below(&random, 8));
            struct prediction prediction;
            struct error error;
            assert_true(model_predict(model, new.at, &prediction, &error));
            found += fabs(prediction.seconds / new.seconds - 1) / (MACHINES * CELLS);
            inside += prediction.low <= new.seconds &&new.seconds <= prediction.high;
        }
        model_free(model);
    }
    assert_near(found / stated, 1, 0.2);
    assert_near(inside / (MACHINES * CELLS), 0.96, 0.03);
}

static void a_held_out_cell_has_no_say_in_its_own_prediction(void **state) {
    (void)state;
    struct random random = {44};
    struct cost_point points[GRID];
    measure_grid(points, &random, 0.05);
    struct model *before = model_create(mnist, points, GRID);
    points[7].seconds *= 3;
    struct model *after = model_create(mnist, points, GRID);
    assert_near(after->held_out_s[7], before->held_out_s[7], 0);
    assert_true(after->error > before->error);
    model_free(before);
    model_free(after);
}

static void the_correction_learns_what_no_term_has(void **state) {
    (void)state;
    struct random random = {45};
    struct cost_point points[GRID];
    for (int i = 0; i < GRID; i++) {
        points[i] = measure(&random, 0.01, 4 << i % 6, 64 << i / 6, 1);
        points[i].seconds *= points[i].at[COST_HIDDEN] > 200 ? 2 : 1; /* out of the cache */
    }
    struct model *model = model_create(mnist, points, GRID);
    assert_true(model->error < 0.6 * model->cost_error);
    model_free(model);
}

static void a_change_of_kernels_is_found_and_the_interval_spans_its_gap(void **state) {
    (void)state;
    struct random random = {46};
    struct cost_point points[GRID];
    for (int i = 0; i < GRID; i++) {
        points[i] = measure(&random, 0, 4 << i % 6, 64 << i / 6, 1);
        const double *at = points[i].at;
        if (at[COST_BATCH] * at[COST_HIDDEN] > 1300)
            points[i].seconds += 3 * ceil(60000 / at[COST_BATCH]) * at[COST_HIDDEN] * 1e-6;
    }
    struct model *model = model_create(mnist, points, GRID);
    assert_near(model->fit.cost.knee, sqrt(1024 * 2048), 1e-9);
    assert_near(model->error, 0, 1e-4);
    struct prediction prediction;
    struct error error;
    double at[COST_AXES] = {10, 140, 60000, 3, 1, 1};
    assert_true(model_predict(model, at, &prediction, &error));
    assert_true(prediction.low < true_seconds(at));
    assert_true(prediction.high > true_seconds(at) + 3 * 6000 * 140 * 1e-6);
    model_free(model);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_nonnegative_solution_is_better),
        cmocka_unit_test(exact_times_give_exact_predictions_even_further_out),
        cmocka_unit_test(the_stated_error_and_intervals_hold_for_new_cells),
        cmocka_unit_test(a_held_out_cell_has_no_say_in_its_own_prediction),
        cmocka_unit_test(the_correction_learns_what_no_term_has),
        cmocka_unit_test(a_change_of_kernels_is_found_and_the_interval_spans_its_gap),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
