/* The checks of models that train together. Every model's first steps are checked, and its final
 * weights are scored and looked over. A few are picked to be compared with the reference in full.
 * The work is done on all cores, so call these only while nothing is being timed. */
#pragma once

#include "check/check_cache.h"
#include "worker/protocol.h"

/* The models that lie in the exchange: `count` of the workload's, from `first` on. */
struct models_wave {
    const struct workload *workload;
    struct model_arrays arrays;
    size_t first, count;
};

/* Among thousands of models chance fails some draws, so a model has more than a cell has. */
enum { MODELS_CHECK_DRAWS = 8 };

/* Puts a draw of each model's check into the exchange. */
void models_draw_checks(const struct models_wave *wave, const struct check *base, unsigned draw);

/* Judges each of the wave's `outcomes` that has not passed yet. Returns one that still has not, or
 * NULL. */
struct check_outcome *models_judge_checks(const struct models_wave *wave, const struct check *base,
                                          unsigned draw, uint32_t precision,
                                          struct check_outcome *outcomes);

/* Of those that diverged or look odd, the one with the lowest rate has the least excuse. */
enum pick_kind { PICK_BEST, PICK_DIVERGED, PICK_ODD, PICK_DRAWN, PICK_DRAWN_TOO, PICK_KINDS };

struct pick {
    size_t model;
    double merit;
    struct weights weights; /* NULL unless a model was picked */
    struct training training;
};

struct model_review {
    struct score score;
    bool has_diverged;
    const char *oddity; /* what no honest model is likely to show, or NULL */
};

/* Release with models_free(). */
struct models {
    struct model_review *reviews;
    struct pick picks[PICK_KINDS];
    float *sketches; /* some of each model's initial weights */
};

struct models models_create(const struct workload *workload);
void models_free(struct models *models);

/* Puts each model's initial weights, rate and orders into the exchange. */
void models_start(const struct models_wave *wave);

/* Takes in what they trained to. */
void models_review(struct models *models, const struct models_wave *wave);

/* "the model with seed 3 and learning_rate 0.1". Interned. */
const char *models_name(const struct workload *workload, size_t model);
