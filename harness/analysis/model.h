/* Predicts train time from measured points, and knows how far to trust itself.
 * docs/design/statistics.md has the method. */
#pragma once

#include "analysis/correction.h"
#include "base/error.h"

enum { MODEL_LEAST_POINTS = 4 };

struct model_fit {
    struct cost cost;
    struct correction correction;
};

/* The fit alone, which takes a single point and never declines. */
void model_fit(struct model_fit *made, struct cost_setting setting, const struct cost_point *points,
               size_t count);
double model_fit_seconds(const struct model_fit *by, const double at[COST_AXES]);

struct model {
    const struct cost_point *points; /* borrowed */
    size_t count;
    struct model_fit fit;
    struct cost_range ranges[COST_AXES];

    /* Each point's time as predicted without it, and the mean relative error of those, with the
     * cost model alone and in all. The last two are NAN if there are too few points. */
    double *held_out_s, cost_error, error;
    /* That of the points with the most ranks, as predicted from those with fewer, or NAN. */
    double most_ranks_error;
    /* Of the logarithm: within the ranges, and for each doubling beyond their two ends. */
    double deviation, drift[COST_AXES][2];
};

struct prediction {
    double seconds, low, high; /* the 95% interval of a measured median */
    bool beyond[COST_AXES];    /* where it is an extrapolation */
    bool may_share_cores;      /* it needs cores that may prove to be halves of those in use */
};

/* No two points may be at one place. Release with model_free(). */
struct model *model_create(struct cost_setting setting, const struct cost_point *points,
                           size_t count);
void model_free(struct model *model);

/* Declines if the points cannot support an answer, and says what to measure. */
bool model_predict(const struct model *model, const double at[COST_AXES],
                   struct prediction *prediction, struct error *error);
