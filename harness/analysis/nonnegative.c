#include "analysis/nonnegative.h"

#include <gsl/gsl_linalg.h>
#include <math.h>
#include <stdbool.h>

/* Added to the diagonal, so that columns which repeat each other still have a Cholesky factor. */
#define RIDGE 1e-10
#define LEAST_SLOPE 1e-8

/* Solves for `right` in the free columns alone, and leaves 0 in the others. */
static void solve_free(const struct normal_equations *equations, const bool *is_free,
                       const double *right, double *solution) {
    size_t count = equations->count;
    double matrix[NONNEGATIVE_MOST * NONNEGATIVE_MOST];
    for (size_t i = 0; i < count; i++) {
        for (size_t j = 0; j < count; j++)
            matrix[i * count + j] = is_free[i] && is_free[j] ? equations->gram[i][j] : i == j;
        matrix[i * count + i] += RIDGE;
        solution[i] = is_free[i] ? right[i] : 0;
    }
    gsl_matrix_view factor = gsl_matrix_view_array(matrix, count, count);
    gsl_vector_view vector = gsl_vector_view_array(solution, count);
    gsl_linalg_cholesky_decomp1(&factor.matrix);
    gsl_linalg_cholesky_svx(&factor.matrix, &vector.vector);
}

/* The column held at 0 that would help most, or `count` if none would. */
static size_t steepest(const struct normal_equations *equations, const bool *is_free,
                       const double *solution) {
    size_t best = equations->count;
    double best_slope = 0;
    for (size_t i = 0; i < equations->count; i++) {
        double slope = equations->moments[i];
        for (size_t j = 0; j < equations->count; j++)
            slope -= equations->gram[i][j] * solution[j];
        if (!is_free[i] && slope > best_slope + LEAST_SLOPE) {
            best = i;
            best_slope = slope;
        }
    }
    return best;
}

/* Moves towards the free columns' own solution. False if a coefficient reached 0 on the way, which
 * is then held there. */
static bool advance(const struct normal_equations *equations, bool *is_free, double *solution) {
    double aim[NONNEGATIVE_MOST], share = 1;
    size_t blocking = equations->count;
    solve_free(equations, is_free, equations->moments, aim);
    for (size_t i = 0; i < equations->count; i++) {
        if (is_free[i] && aim[i] < 0 && solution[i] / (solution[i] - aim[i]) <= share) {
            share = solution[i] / (solution[i] - aim[i]);
            blocking = i;
        }
    }
    for (size_t i = 0; i < equations->count; i++)
        solution[i] = i == blocking ? 0 : fmax(0, solution[i] + share * (aim[i] - solution[i]));
    if (blocking < equations->count)
        is_free[blocking] = false;
    return blocking == equations->count;
}

void nonnegative_solve(const struct normal_equations *equations, double *solution) {
    bool is_free[NONNEGATIVE_MOST] = {false};
    for (size_t i = 0; i < equations->count; i++)
        solution[i] = 0;
    for (size_t turn = 0; turn < 4 * equations->count; turn++) {
        size_t next = steepest(equations, is_free, solution);
        if (next == equations->count)
            return;
        is_free[next] = true;
        while (!advance(equations, is_free, solution))
            continue;
    }
}

/* RIDGE (A'A + RIDGE I)^-1 projects onto the directions in which A has next to nothing. */
double nonnegative_unseen_share(const struct normal_equations *equations, const double *row) {
    bool is_free[NONNEGATIVE_MOST];
    double solution[NONNEGATIVE_MOST], unseen = 0, whole = 0;
    for (size_t i = 0; i < NONNEGATIVE_MOST; i++)
        is_free[i] = true;
    solve_free(equations, is_free, row, solution);
    for (size_t i = 0; i < equations->count; i++) {
        unseen += RIDGE * solution[i] * row[i];
        whole += row[i] * row[i];
    }
    return sqrt(fmax(0, unseen) / whole);
}
