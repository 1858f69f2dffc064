/* Spikes: runs of values that lie far from their neighbours, and are too short to be a new level.
 *
 * A busy machine makes them, and so does a cell that takes one of two times at random. The more of
 * them a series has, the longer a run can come by chance, so the longer a level must last. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* However calm the series, a level must last this many values, or one fewer at either end. */
enum { SPIKES_LEAST_RUN = 3 };

/* `values` are logarithms. Sets the places of the spikes in `is_spike`, which starts zeroed. */
void spikes_find(const double *values, size_t count, bool *is_spike);

/* The deviation of the noise that is new with each value. It comes from the distances between
 * neighbours, without those that spikes and steps made. It needs two values. */
double spikes_noise(const double *values, size_t count);
