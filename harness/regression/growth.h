/* Says where a slower cell's time went, from its profile and that of its base. */
#pragma once

#include "regression/findings.h"

/* Adds the ranges, kernels, copies and calls that grew the most in training, or else a note. */
void growth_explain(const struct cell *base, const struct cell *cell, struct findings *findings);
