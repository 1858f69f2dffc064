/* Measures the winners of a search afresh against the defaults, so that luck cannot win. */
#pragma once

#include "tuning/bench.h"

enum final_entrant { FINAL_DEFAULT, FINAL_TILED, FINAL_ORDERED, FINAL_ENTRANTS };

/* `values` are those of each entrant. Returns a new object with the `values` and `tiling_values`
 * that stood, and the figures; or NULL if the defaults gave no sound time. It takes a few rounds
 * whatever the deadline. */
json_t *final_run(struct bench *bench, const struct setting *const values[FINAL_ENTRANTS],
                  double deadline_s);

/* How many samples it takes at least. */
enum { FINAL_LEAST_ROUNDS = 6, FINAL_LEAST_SAMPLES = FINAL_LEAST_ROUNDS * FINAL_ENTRANTS };
