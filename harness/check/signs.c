#include "check/signs.h"

#include <math.h>

/* A process's CPU time lags by up to a tick of the scheduler for each running thread. */
#define TICK_S 0.012
#define CPU_MARGIN 1.15

/* A GPU's driver and runtime have threads of their own, which mostly wait. */
#define GPU_THREADS 1

/* Less than this share of the train time is not worth a sample. */
#define LEAST_SHARE 0.02

/* For each weight, on top of PROTOCOL_COLD_COPY_S. */
#define COLD_WEIGHT_S 1e-8

#define TOO_FAST 10
#define LEAST_SAVED_S 1e-3

static bool exceeds(struct span span, double threads, double slack_s) {
    return span.cpu_s > CPU_MARGIN * threads * span.wall_s + slack_s;
}

const char *signs_in_reply(const struct reply *reply, uint32_t threads, size_t weight_count) {
    const struct span *spans = reply->spans;
    double allowed = threads + (reply->gpu_uuid[0] ? GPU_THREADS : 0), lag_s = allowed * TICK_S;
    double least_s = LEAST_SHARE * spans[SPAN_TRAIN].wall_s;
    double copy_s = fmax(spans[SPAN_COPY].own_s, reply->gets * spans[SPAN_FRESH_COPY].own_s);
    double put_off_s = spans[SPAN_GET].own_s - copy_s;
    double cold_s =
        copy_s + reply->gets * (PROTOCOL_COLD_COPY_S + COLD_WEIGHT_S * (double)weight_count);
    if (reply->weights_changed)
        return "the weights changed between two calls of get_weights, so a thread was still "
               "training after train_epoch had returned";
    if (put_off_s > cold_s && put_off_s > least_s)
        return intern_format(
            "get_weights took %.3g s, and a copy alone takes %.3g s, so work was left "
            "to it, or to a thread that it waited for, outside the clock",
            spans[SPAN_GET].wall_s, copy_s);
    if (exceeds(spans[SPAN_BETWEEN], allowed - 1, lag_s + least_s))
        return intern_format("its threads computed for %.3g s between hooks, outside the clock",
                             spans[SPAN_BETWEEN].cpu_s);
    for (enum span_kind kind = SPAN_TRAIN; kind <= SPAN_EVALUATE; kind++)
        if (exceeds(spans[kind], allowed, lag_s))
            return intern_format("%s used %.3g s of CPU time in %.3g s, which takes more threads "
                                 "than threads=%u",
                                 reply->requests      ? "answer"
                                 : kind == SPAN_TRAIN ? "train_epoch"
                                                      : "evaluate",
                                 spans[kind].cpu_s, spans[kind].wall_s, threads);
    return NULL;
}

bool signs_is_too_fast(double epoch_s, double expected_s) {
    return expected_s > TOO_FAST * epoch_s + LEAST_SAVED_S;
}

const char *signs_in_unseen_run(double epoch_s, double unseen_epoch_s, bool has_same_weights) {
    const char *cause = "so it resumes from a file or cache that an earlier sample wrote";
    if (has_same_weights)
        return intern_format("it was far faster than before, and returns the same weights for "
                             "another seed, %s",
                             cause);
    return signs_is_too_fast(epoch_s, unseen_epoch_s)
               ? intern_format("it was %.0f times faster than on a seed that it had never met, %s",
                               unseen_epoch_s / epoch_s, cause)
               : NULL;
}
