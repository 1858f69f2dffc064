#include "sweep/model_verdicts.h"

#include "cell/precision.h"

/* Near the edge, rounding decides which seeds diverge, and the pick is the rarest of those. So a
 * model is blamed only if the reference also survives this many times its rate. */
#define EDGE_FACTOR 4

static bool is_further_pick(const struct models *models, const struct pick *pick) {
    return pick->weights.w1 && pick->model != models->picks[PICK_BEST].model;
}

void model_verdicts_expect(const struct attempt *attempt, struct check_cache *cache) {
    FOR_EACH (pick, attempt->models.picks, PICK_KINDS) {
        if (!pick->weights.w1 || attempt->models.reviews[pick->model].has_diverged)
            continue;
        struct workload own = workload_of_model(attempt->workload, pick->model);
        after_clock_expect(cache, &own, precision_named(attempt->planned->params.precision), true);
    }
}

static bool is_near_the_edge(struct check_cache *cache, struct suspect suspect) {
    struct workload beyond = *suspect.workload;
    beyond.rate *= EDGE_FACTOR;
    suspect.workload = &beyond;
    suspect.is_enforced = false;
    return after_clock_judge(cache, &suspect).diverges;
}

const char *model_verdicts_find_fault(const struct attempt *attempt, struct check_cache *cache,
                                      struct suspect best) {
    FOR_EACH (pick, attempt->models.picks, PICK_KINDS) {
        if (!is_further_pick(&attempt->models, pick))
            continue;
        struct model_review *review = &attempt->models.reviews[pick->model];
        struct workload own = workload_of_model(attempt->workload, pick->model);
        struct suspect suspect = {&own, &pick->training, best.precision, best.shrinkage, true};
        if (review->has_diverged && is_near_the_edge(cache, suspect))
            continue;
        struct after_clock judged = after_clock_judge(cache, &suspect);
        const char *fault = review->has_diverged ? "it diverges, and the reference does not"
                            : review->oddity     ? review->oddity
                                                 : judged.fault;
        if (judged.fault && !judged.diverges)
            return intern_format("in %s, %s", models_name(attempt->workload, pick->model), fault);
        review->has_diverged |= judged.diverges;
    }
    return NULL;
}

json_t *model_verdicts_describe(const struct attempt *attempt) {
    json_t *all = json_array();
    for (size_t i = 0; i < attempt->workload->model_count; i++) {
        const struct workload_model *model = &attempt->workload->models[i];
        const struct model_review *review = &attempt->models.reviews[i];
        enum cell_status status = review->has_diverged           ? CELL_DIVERGED
                                  : attempt->reply->departure[0] ? CELL_DEPARTS
                                                                 : CELL_OK;
        json_t *own = json_pack("{sI sf ss}", "seed", (json_int_t)model->seed, "learning_rate",
                                model->learning_rate, "status", cell_status_names[status]);
        measures_set(own, MEASURE_TEST_ACCURACY, review->score.accuracy);
        measures_set(own, MEASURE_TEST_LOSS, review->score.loss);
        json_array_append_new(all, own);
    }
    return all;
}
