/* The noise of a series of nights. One part is new each night, and the other wanders: it carries
 * over, as a machine's heat or load does, and may swing in a wave, as with the week or the season.
 */
#pragma once

#include <stddef.h>

/* How badly such noise explains `errors`, at best: minus twice the logarithm of the likelihood, up
 * to a constant. A wave goes at most `most_swing` either way. Changes `errors`. */
double wander_deviance(double *errors, size_t count, double most_swing);
