/* A whole training by the fp64 network. */
#pragma once

#include "analysis/outcome.h"
#include "workload/score.h"
#include "workload/workload.h"

/* What a training came to, whoever did it. Release with training_free(). */
struct training {
    struct outcome outcome;
    struct weights update; /* the final weights less the initial ones */
};

/* Of weights that scored so after that many epochs, whose own measures are left zero. */
struct training training_of(const struct workload *workload, const struct weights *end,
                            struct score score, size_t epochs);
void training_free(struct training *training);

/* With `operand_bits`, it starts from weights that are perturbed in their last bit, and rounds its
 * operands: what an honest variant might give. Each `trial` is a different perturbation. */
struct reference {
    struct workload workload;
    int operand_bits;
    unsigned trial;
};

/* Stops at the workload's target, as a sample does. False if the program was interrupted, and
 * `training` must then still be released. Safe to call from several threads. */
bool reference_run(const struct reference *reference, struct training *training);
