/* Plain arrays that have a count beside them. */
#pragma once

#include "base/memory.h"

#include <stdbool.h>

/* Declares `item` as a pointer to each element in turn. `array` may be NULL if it is empty. */
#define FOR_EACH(item, array, count)                                                               \
    for (__typeof__ (&*(array))(item) = (array); (item) && (item) < (array) + (count); (item)++)

/* Adds an element to an array that started as NULL, and is that element. Release with free(). */
#define APPEND(array, count)                                                                       \
    (*((array) = array_grow(array, count, sizeof(__typeof__(*(array)))), &(array)[(count)++]))

static inline void *array_grow(void *array, size_t count, size_t size) {
    bool is_full = (count & (count - 1)) == 0; /* its room doubles */
    return is_full || !array ? memory_resize(array, 2 * count + 1, size) : array;
}

/* Before the declaration of a variable: calls `release` on its address when its scope ends. */
#define AUTO(release) __attribute__((cleanup(release)))

/* For a qsort() comparison: returns from it, unless the two are equal. */
#define ORDER_BY(a, b)                                                                             \
    if ((a) != (b))                                                                                \
    return (a) < (b) ? -1 : 1
