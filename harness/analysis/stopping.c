#include "analysis/stopping.h"

#include <math.h>

const char *stopping_reason(const struct stopping_rule *rule, const struct summary *train_s,
                            double spent_s) {
    if (train_s->count >= rule->repeats) {
        if (rule->repeats < STATISTICS_LEAST_FOR_INTERVAL)
            return "repeats";
        if (train_s->spread <= rule->max_noise)
            return "max_noise";
    }
    if (train_s->count > 0 && spent_s >= rule->budget_s)
        return "budget";
    return train_s->count >= STOPPING_MOST_SAMPLES ? "limit" : NULL;
}

double stopping_most_seconds(const struct stopping_rule *rule, double sample_s) {
    double wanted = rule->repeats < STATISTICS_LEAST_FOR_INTERVAL ? (double)rule->repeats
                                                                  : STOPPING_MOST_SAMPLES;
    return fmax(1, fmin(wanted, ceil(rule->budget_s / sample_s))) * sample_s;
}

double stopping_seconds_left(const struct stopping_rule *rule, size_t samples, double spent_s,
                             double sample_s) {
    /* A cell that is still noisy after its repeats is taken to need as many again as it has had. */
    double wanted = (double)(samples < rule->repeats ? rule->repeats - samples : samples);
    double affordable = sample_s > 0 ? ceil((rule->budget_s - spent_s) / sample_s) : wanted;
    return fmax(1, fmin(wanted, affordable)) * sample_s;
}
