#include "common/dense/matrix.h"

#include "blas.h"

static int stride_of(struct matrix matrix) {
    return (int)(matrix.by_column ? matrix.rows : matrix.columns);
}

static int layout_of(struct matrix matrix) {
    return matrix.by_column ? BLAS_COLUMN_MAJOR : BLAS_ROW_MAJOR;
}

static void multiply_vector(float *y, struct matrix a, const float *x, float keep) {
    blas.sgemv(layout_of(a), BLAS_PLAIN, (int)a.rows, (int)a.columns, 1, a.values, stride_of(a), x,
               1, keep, y, 1);
}

/* Where a side is 1 it takes the matrix-vector routines, which pack nothing. */
void matrix_multiply(struct matrix c, struct matrix a, struct matrix b, float keep) {
    if (c.columns == 1)
        multiply_vector(c.values, a, b.values, keep);
    else if (c.rows == 1)
        multiply_vector(c.values, matrix_transposed(b), a.values, keep);
    else if (a.columns == 1 && keep == 1)
        blas.sger(layout_of(c), (int)c.rows, (int)c.columns, 1, a.values, 1, b.values, 1, c.values,
                  stride_of(c));
    else
        blas.sgemm(layout_of(c), a.by_column == c.by_column ? BLAS_PLAIN : BLAS_TRANSPOSED,
                   b.by_column == c.by_column ? BLAS_PLAIN : BLAS_TRANSPOSED, (int)c.rows,
                   (int)c.columns, (int)a.columns, 1, a.values, stride_of(a), b.values,
                   stride_of(b), keep, c.values, stride_of(c));
}
