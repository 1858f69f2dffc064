/* Softmax and its loss for one sample, on the host. */
#pragma once

#include <math.h>
#include <mlpbench/variant.h>

/* Of equal logits, the lowest class. */
static inline uint32_t softmax_prediction(const float *logits, size_t classes) {
    uint32_t best = 0;
    for (uint32_t c = 1; c < classes; c++)
        best = logits[c] > logits[best] ? c : best;
    return best;
}

/* Turns logits into `scale` times the loss's gradient, and adds the sample to `sums`. */
static inline void softmax_error(float *logits, size_t classes, uint32_t label, float scale,
                                 struct mlpbench_epoch *sums) {
    uint32_t best = softmax_prediction(logits, classes);
    float largest = logits[best], shortfall = largest - logits[label], sum = 0;
    for (size_t c = 0; c < classes; c++) {
        logits[c] = expf(logits[c] - largest);
        sum += logits[c];
    }
    float share = scale / sum;
    for (size_t c = 0; c < classes; c++)
        logits[c] *= share;
    logits[label] -= scale;
    sums->loss += logf(sum) + shortfall;
    sums->accuracy += best == label;
}
