/* The loops between the products, with the same vector instructions as the library's own. */
#pragma once

#include "matrix.h"

#include <stdint.h>

/* Fills `input` with pixel / 255 of the rows that `order` starts with, or with NULL of the first
 * rows. `order` has `left` entries, which may be more. */
void loops_gather(struct matrix input, const uint8_t *pixels, const uint32_t *order, size_t left);

/* Zeroes each value whose gate is zero or less. */
void loops_gate(struct matrix matrix, const float *gates);

void loops_add(float *restrict to, const float *restrict from, size_t count);
