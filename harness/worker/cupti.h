/* CUPTI's library, which is loaded at run time. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct cupti_function {
    const char *name;
    void *pointer; /* to the function's pointer */
};

/* For lists of X(function), and a struct called `library` with a member for each. */
#define CUPTI_DECLARE(function) __typeof__(function) *(function);
#define CUPTI_WANTED(function) {#function, &library.function},

/* Finds those of a list that ends with a NULL name. If it cannot, it writes why to `obstacle`. */
bool cupti_load(const struct cupti_function *functions, char *obstacle, size_t size);
