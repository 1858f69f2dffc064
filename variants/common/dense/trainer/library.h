/* What trainer.c needs from a peer that is a library of matrix products, besides variant_probe()
 * and matrix_multiply(). The peer's options start with STORAGE_OPTIONS. */
#pragma once

#include <mlpbench/variant.h>
#include <stdbool.h>

/* Sets the number of threads, and reports the library's version and kernels. */
void library_start(const struct mlpbench_job *job);

/* Whether a row of W1 belongs to a hidden unit, rather than to an input. */
bool library_keeps_w1_by_unit(const struct mlpbench_job *job);
