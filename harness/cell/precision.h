#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Bit i of enum mlpbench_precision is called precision_names[i]. */
enum { PRECISION_COUNT = 5 };
extern const char *const precision_names[PRECISION_COUNT];

/* NULL, or 0, if there is no such precision. */
const char *precision_name(uint32_t precision);
uint32_t precision_named(const char *name);

/* Whether operands have fewer bits than fp32's, so that the checks must allow for rounding. */
bool precision_is_reduced(uint32_t precision);
