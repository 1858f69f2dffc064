/* A caller-owned error message. Functions that take one return false (or NULL) once it is set. */
#pragma once

#include <stdbool.h>

struct error {
    char text[2048];
};

void error_format(struct error *error, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Sets the message and is false. A macro, so that the static analyser sees the value. */
#define error_set(error, ...) (error_format(error, __VA_ARGS__), false)

/* Puts "`where`: " before the message and is false. */
#define error_locate(error, where) error_set(error, "%s: %s", where, (error)->text)
