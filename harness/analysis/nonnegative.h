/* Least squares in which no coefficient may be negative, after Lawson and Hanson. GSL has none. */
#pragma once

#include <stddef.h>

enum { NONNEGATIVE_MOST = 16 };

/* The normal equations of A x = b, for columns of A that are about as long as each other. */
struct normal_equations {
    size_t count;
    double gram[NONNEGATIVE_MOST][NONNEGATIVE_MOST]; /* A'A */
    double moments[NONNEGATIVE_MOST];                /* A'b */
};

/* Of columns that explain the data equally well, it uses the first. */
void nonnegative_solve(const struct normal_equations *equations, double *solution);

/* The share of `row`'s length that no combination of A's rows has. Near 0, the data fix row . x. */
double nonnegative_unseen_share(const struct normal_equations *equations, const double *row);
