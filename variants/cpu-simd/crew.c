/* Models that train together. Each thread has a one-thread trainer, and points it at the weights of
 * whichever model is next. So threads share nothing but the dataset, and never wait. */
#include "trainer.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct crew {
    struct mlpbench_job job;
    size_t size, w1_values, model_values;
    void *trainers[TEAM_MOST_MEMBERS];
    float *models; /* each is a share's w1, and then the trainer's small parameters */
};

struct task {
    const struct crew *crew;
    uint32_t action;
    struct mlpbench_models *models;
    atomic_size_t *next;
};

int crew_create(struct trainer *self) {
    const struct mlpbench_job *job = self->job;
    struct crew *crew = self->crew = calloc(1, sizeof *crew);
    if (!crew)
        return job->services->fail("out of memory");
    crew->job = *job;
    crew->job.threads = 1;
    crew->job.most_models = 0;
    do
        TRY(variant_create(&crew->job, &crew->trainers[crew->size++]));
    while (crew->size < job->threads && crew->size < job->most_models &&
           crew->size < TEAM_MOST_MEMBERS);
    const struct trainer *first = crew->trainers[0];
    size_t line = TEAM_LINE_BYTES / sizeof(float);
    crew->w1_values = first->shares->tile_count * TILE * first->units;
    crew->model_values = crew->w1_values + (first->layout.count + line - 1) / line * line;
    crew->models = trainer_allocate(job->most_models * crew->model_values, sizeof(float));
    char threads[24];
    snprintf(threads, sizeof threads, "%zu", crew->size);
    job->services->report_fact("threads", threads);
    return crew->models ? MLPBENCH_OK : job->services->fail("out of memory");
}

void crew_destroy(struct crew *crew) {
    if (!crew)
        return;
    for (size_t i = 0; i < crew->size && crew->trainers[i]; i++)
        variant_destroy(crew->trainers[i]);
    free(crew->models);
    free(crew);
}

/* With one thread, none of these hooks can fail. */
static void act(struct trainer *trainer, const struct task *task, size_t model) {
    const struct mlpbench_job *job = trainer->job;
    const struct mlpbench_models *models = task->models;
    if (task->action == MLPBENCH_TRAIN_EPOCH) {
        struct mlpbench_epoch epoch = {.size = sizeof epoch};
        variant_train_epoch(trainer, models->orders + model * models->rows, models->rows,
                            models->rates[model], &epoch);
        models->losses[model] = epoch.loss;
        models->accuracies[model] = epoch.accuracy;
        return;
    }
    size_t w1 = (size_t)job->hidden * job->inputs, w2 = (size_t)job->classes * job->hidden;
    double *own = models->weights + model * (w1 + job->hidden + w2 + job->classes);
    struct mlpbench_weights weights = {sizeof weights, own, own + w1, own + w1 + job->hidden,
                                       own + w1 + job->hidden + w2};
    if (task->action == MLPBENCH_SET_WEIGHTS)
        variant_set_weights(trainer, &weights);
    else
        variant_get_weights(trainer, &weights);
}

static void work(struct team *team, size_t member, const void *argument) {
    (void)team;
    const struct task *task = argument;
    const struct crew *crew = task->crew;
    struct trainer trainer = *(const struct trainer *)crew->trainers[member];
    struct share share = *trainer.shares;
    trainer.shares = &share;
    for (size_t model; (model = atomic_fetch_add(task->next, 1)) < task->models->count;) {
        share.w1 = crew->models + model * crew->model_values;
        trainer.small = share.w1 + crew->w1_values;
        act(&trainer, task, model);
    }
}

int variant_together(void *context, uint32_t action, struct mlpbench_models *models) {
    const struct crew *crew = ((const struct trainer *)context)->crew;
    atomic_size_t next = 0;
    int cause = team_run(action == MLPBENCH_TRAIN_EPOCH ? crew->size : 1, work,
                         &(struct task){crew, action, models, &next});
    return cause ? crew->job.services->fail("cannot start %zu threads: %s", crew->size,
                                            strerror(cause))
                 : MLPBENCH_OK;
}
