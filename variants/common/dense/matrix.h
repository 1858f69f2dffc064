/* Dense matrices in either layout, and their product through a library. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* It does not own `values`, which has no gaps. */
struct matrix {
    float *values;
    size_t rows, columns;
    bool by_column;
};

static inline float *matrix_at(struct matrix matrix, size_t row, size_t column) {
    return matrix.values +
           (matrix.by_column ? column * matrix.rows + row : row * matrix.columns + column);
}

static inline struct matrix matrix_transposed(struct matrix matrix) {
    struct matrix transposed = {matrix.values, matrix.columns, matrix.rows, !matrix.by_column};
    return transposed;
}

/* c = a b + keep c. `keep` is 0 or 1. Each library defines it. */
void matrix_multiply(struct matrix c, struct matrix a, struct matrix b, float keep);
