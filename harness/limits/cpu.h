#pragma once

#include "limits/limits.h"

/* Fills those that a CPU has, in well under a second. Its cache is the first level. */
bool cpu_measure(struct limits *limits, struct error *error);
