/* Every class that each test image was given, however often it was asked about. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Over answer_set_bytes() that the caller owns, and has zeroed. */
struct answer_set {
    uint8_t *bits;
    uint32_t classes; /* as an answer, it stands for all that are no class */
};

static inline size_t answer_set_bytes(size_t images, uint32_t classes) {
    return images * (classes + 1) / 8 + 1;
}

static inline void answer_set_add(struct answer_set set, size_t image, uint32_t answer) {
    size_t bit = image * (set.classes + 1) + (answer < set.classes ? answer : set.classes);
    set.bits[bit / 8] |= (uint8_t)(1 << bit % 8);
}

static inline bool answer_set_has(struct answer_set set, size_t image, uint32_t answer) {
    size_t bit = image * (set.classes + 1) + answer;
    return set.bits[bit / 8] >> bit % 8 & 1;
}
