/* When a cell has been measured enough. */
#pragma once

#include "analysis/statistics.h"

enum { STOPPING_MOST_SAMPLES = 1000 };

struct stopping_rule {
    size_t repeats;
    double max_noise; /* as a fraction of the median */
    double budget_s;  /* may be INFINITY */
};

/* NULL to go on. Otherwise the word that the result records: "repeats" for a count too small to
 * have an interval, "max_noise", "budget" or "limit". */
const char *stopping_reason(const struct stopping_rule *rule, const struct summary *train_s,
                            double spent_s);

/* What a cell takes in all if its times never settle. */
double stopping_most_seconds(const struct stopping_rule *rule, double sample_s);

/* A guess at the seconds that a cell has left, if a sample takes `sample_s`. */
double stopping_seconds_left(const struct stopping_rule *rule, size_t samples, double spent_s,
                             double sample_s);
