#include "loops.h"

#include "common/prefetch.h"
#include "common/wide.h"

enum { ROWS_AHEAD = 2 };

WIDE static void convert(float *restrict inputs, const uint8_t *restrict pixels, size_t count) {
    for (size_t i = 0; i < count; i++)
        inputs[i] = (float)pixels[i] * (1.0F / 255);
}

void loops_gather(struct matrix input, const uint8_t *pixels, const uint32_t *order, size_t left) {
    if (!order)
        convert(input.values, pixels, input.rows * input.columns);
    for (size_t row = 0; order && row < input.rows; row++) {
        if (row + ROWS_AHEAD < left)
            prefetch_bytes(pixels + order[row + ROWS_AHEAD] * input.columns, input.columns);
        convert(matrix_at(input, row, 0), pixels + order[row] * input.columns, input.columns);
    }
}

WIDE static void gate(struct matrix matrix, const float *gates) {
    for (size_t i = 0; i < matrix.rows * matrix.columns; i++) {
        float value = matrix.values[i];
        matrix.values[i] = gates[i] <= 0 ? 0 : value;
    }
}

void loops_gate(struct matrix matrix, const float *gates) {
    gate(matrix, gates);
}

WIDE static void add(float *restrict to, const float *restrict from, size_t count) {
    for (size_t i = 0; i < count; i++)
        to[i] += from[i];
}

void loops_add(float *restrict to, const float *restrict from, size_t count) {
    add(to, from, count);
}
