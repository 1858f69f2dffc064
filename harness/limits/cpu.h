#pragma once

#include "limits/limits.h"

/* Fills those that a CPU has, in a second or two. Its cache is the first level. */
bool cpu_measure(struct limits *limits, struct error *error);
