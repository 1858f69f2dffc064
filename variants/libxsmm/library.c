/* Products through LIBXSMM. Its kernels are column-major and use one thread, and only their second
 * operand may be transposed. */
#include "common/dense/trainer/library.h"

#include "common/dense/matrix.h"
#include "common/hooks.h"

#include <libxsmm.h>
#include <stdalign.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    VECTOR_FLOATS = 16,
    MOST_SIDE = 1024,           /* of one kernel's product */
    MOST_SPAN = 1 << 28,        /* floats that a kernel's 32-bit offsets can cover */
    TURNED_FLOATS = 1 << 14,    /* room for a transposed block of the first operand */
    LEAST_SHARE_WORK = 1 << 18, /* multiply-adds that pay for waking a thread */
};

static size_t most_threads = 1;

struct product {
    struct matrix c, a, b; /* c is by column */
    float keep;
};

struct range {
    size_t first, count;
};

static size_t smaller(size_t a, size_t b) {
    return a < b ? a : b;
}

static size_t stride_of(struct matrix matrix) {
    return matrix.by_column ? matrix.rows : matrix.columns;
}

/* A row or a column lies alike in both layouts. */
static struct matrix by_column_if_free(struct matrix matrix) {
    matrix.by_column |= matrix.rows == 1 || matrix.columns == 1;
    return matrix;
}

static void multiply_block(const struct product *p, struct range m, struct range n, struct range k,
                           const float *a, size_t a_stride) {
    const int strides[] = {(int)a_stride, (int)stride_of(p->b), (int)stride_of(p->c)};
    const int flags = p->b.by_column ? LIBXSMM_GEMM_FLAG_NONE : LIBXSMM_GEMM_FLAG_TRANS_B;
    const float one = 1, keep = k.first ? 1 : p->keep;
    libxsmm_smmfunction kernel =
        libxsmm_smmdispatch((int)m.count, (int)n.count, (int)k.count, &strides[0], &strides[1],
                            &strides[2], &one, &keep, &flags, &(int){LIBXSMM_GEMM_PREFETCH_NONE});
    if (!kernel) {
        fprintf(stderr, "LIBXSMM has no kernel for %zu x %zu x %zu\n", m.count, n.count, k.count);
        abort();
    }
    kernel(a, matrix_at(p->b, k.first, n.first), matrix_at(p->c, m.first, n.first));
}

/* The piece of `whole` that starts at `at`. */
static struct range piece_at(struct range whole, size_t at, size_t most) {
    return (struct range){whole.first + at, smaller(whole.count - at, most)};
}

/* Some rows and columns of the product, in blocks that one kernel can take. */
static void multiply_part(const struct product *p, struct range rows, struct range columns) {
    alignas(64) float turned[TURNED_FLOATS];
    size_t widest = stride_of(p->a) + stride_of(p->b) + stride_of(p->c);
    size_t side = smaller(MOST_SIDE, MOST_SPAN / widest + 1);
    for (size_t i = 0; i < rows.count; i += side) {
        struct range m = piece_at(rows, i, side), depth = {0, p->a.columns};
        size_t most_depth = p->a.by_column ? side : smaller(side, TURNED_FLOATS / m.count);
        for (size_t l = 0; l < depth.count; l += most_depth) {
            struct range k = piece_at(depth, l, most_depth);
            const float *a = matrix_at(p->a, m.first, k.first);
            if (!p->a.by_column)
                libxsmm_otrans(turned, a, sizeof *a, (int)k.count, (int)m.count,
                               (int)stride_of(p->a), (int)m.count);
            for (size_t j = 0; j < columns.count; j += side)
                multiply_block(p, m, piece_at(columns, j, side), k, p->a.by_column ? a : turned,
                               p->a.by_column ? stride_of(p->a) : m.count);
        }
    }
}

/* Share `index` of `shares`, in whole multiples of `unit`. */
static struct range share_of(size_t count, size_t unit, size_t index, size_t shares) {
    size_t units = (count + unit - 1) / unit, first = units * index / shares * unit;
    return (struct range){first, smaller(count, units * (index + 1) / shares * unit) - first};
}

/* Threads divide the rows first. Those are the hidden units in both wide products, so a piece of W1
 * stays in one core's cache. */
static void multiply_by_column(struct matrix c, struct matrix a, struct matrix b, float keep) {
    const struct product p = {c, by_column_if_free(a), by_column_if_free(b), keep};
    size_t threads = smaller(most_threads, c.rows * c.columns * a.columns / LEAST_SHARE_WORK);
    if (threads <= 1) {
        multiply_part(&p, (struct range){0, c.rows}, (struct range){0, c.columns});
        return;
    }
    size_t down = smaller(threads, (c.rows + VECTOR_FLOATS - 1) / VECTOR_FLOATS);
    size_t across = threads / down;
#pragma omp parallel for schedule(static) num_threads((int)(down * across))
    for (size_t i = 0; i < down * across; i++)
        multiply_part(&p, share_of(c.rows, VECTOR_FLOATS, i % down, down),
                      share_of(c.columns, 1, i / down, across));
}

void matrix_multiply(struct matrix c, struct matrix a, struct matrix b, float keep) {
    if (c.by_column)
        multiply_by_column(c, a, b, keep);
    else
        multiply_by_column(matrix_transposed(c), matrix_transposed(b), matrix_transposed(a), keep);
}

int variant_probe(const struct mlpbench_services *services) {
    libxsmm_init();
    return libxsmm_smmdispatch(1, 1, 1, NULL, NULL, NULL, NULL, NULL, NULL, NULL)
               ? MLPBENCH_OK
               : services->decline("LIBXSMM cannot generate code for this CPU");
}

void library_start(const struct mlpbench_job *job) {
    libxsmm_init();
    most_threads = job->threads;
    job->services->report_fact("libxsmm", LIBXSMM_VERSION);
    job->services->report_fact("kernels", libxsmm_get_target_arch());
}

/* By unit, the forward product would have to transpose W1. */
bool library_keeps_w1_by_unit(const struct mlpbench_job *job) {
    (void)job;
    return false;
}
