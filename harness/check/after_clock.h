/* The check after the clock: a sample's whole training against the reference's.
 * docs/design/checks.md gives the reasons for its numbers. */
#pragma once

#include "check/check_cache.h"

/* A training to judge. */
struct suspect {
    const struct workload *workload;
    const struct training *training;
    uint32_t precision;
    double shrinkage; /* of its updates, as the check before the clock saw it */
    bool is_enforced; /* if not, it is only compared with the plain reference */
};

struct after_clock {
    const char *fault; /* NULL if it is right; interned */
    bool diverges;     /* the reference does, so the training is not to blame */
    bool was_widened;  /* a loss or an accuracy needed the perturbed runs' allowance */
    /* From the reference's final weights, as a share of how far those travelled. */
    double distance, bound;
};

/* Its answer is of no use if the program was interrupted. */
struct after_clock after_clock_judge(struct check_cache *cache, const struct suspect *suspect);

/* Tells the cache of the runs that judging will need. */
void after_clock_expect(struct check_cache *cache, const struct workload *workload,
                        uint32_t precision, bool soon);

/* Whether small batches let it pass from so far away that a fault could hide in the distance. */
bool after_clock_is_blunt(const struct after_clock *judged, const struct workload *workload);

/* The workload at a rate so low that rounding hardly grows, and with fewer rows if the variant
 * would take long. `row_s` is its time for one row. */
struct workload after_clock_calm(const struct workload *workload, double row_s);
