/* The hooks: choosing kernels, dividing the inputs among threads, and moving weights. */
#include "trainer.h"

#include "common/options.h"
#include "options.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    SAMPLED_ROWS = 1024, /* that show how often each input is not zero */
    LEAST_SHARE_INPUTS = 48,
    LEAST_SHARE_WEIGHT_USES = 1 << 18,   /* in a step; less would not pay for its barriers */
    LEAST_REQUEST_WEIGHT_USES = 1 << 23, /* or for the start of its thread */
    MOST_REQUEST_GROUPS = 4,
};

#define ADDRESS(isa, vectors) &KERNELS(isa, vectors)

/* The widest vectors first. */
static const struct kernels *const all_kernels[] = {
#ifdef __x86_64__
    EACH_WIDTH(ADDRESS, avx512), EACH_WIDTH(ADDRESS, avx2),
#endif
    EACH_WIDTH(ADDRESS, portable)};

int variant_probe(const struct mlpbench_services *services) {
    (void)services;
    return MLPBENCH_OK;
}

static const struct kernels *choose_kernels(const struct mlpbench_job *job) {
    for (size_t i = 0; i < sizeof all_kernels / sizeof(struct kernels *); i++)
        if ((option_is(job, OPTION_ISA, "auto") ||
             option_is(job, OPTION_ISA, all_kernels[i]->name)) &&
            all_kernels[i]->slab_vectors == option_number(job, OPTION_SLAB) &&
            all_kernels[i]->can_run())
            return all_kernels[i];
    return NULL;
}

static enum schedule choose_schedule(const struct mlpbench_job *job) {
    static const char *const names[SCHEDULES] = {"by_rows", "by_units", "overlap_slabs",
                                                 "overlap_tiles"};
    enum schedule schedule = SCHEDULES - 1;
    while (schedule > 0 && !option_is(job, OPTION_SCHEDULE, names[schedule]))
        schedule--;
    return schedule;
}

static size_t pieces(size_t count, size_t size) {
    return (count + size - 1) / size;
}

static size_t smaller(size_t a, size_t b) {
    return a < b ? a : b;
}

void *trainer_allocate(size_t count, size_t size) {
    size_t bytes = pieces(count * size, TEAM_LINE_BYTES) * TEAM_LINE_BYTES;
    void *memory = aligned_alloc(TEAM_LINE_BYTES, bytes);
    return memory ? memset(memory, 0, bytes) : NULL;
}

static size_t count_shares(const struct mlpbench_job *job) {
    size_t uses = (size_t)job->batch * job->inputs * job->hidden;
    size_t useful =
        smaller(job->inputs / LEAST_SHARE_INPUTS,
                uses / (job->requests ? LEAST_REQUEST_WEIGHT_USES : LEAST_SHARE_WEIGHT_USES));
    return useful ? smaller(useful, smaller(job->threads, TEAM_MOST_MEMBERS)) : 1;
}

/* Never 0, since even an input that is always zero costs something. */
static size_t cost_of_input(const struct mlpbench_job *job, size_t input) {
    size_t rows = smaller(job->train_count, SAMPLED_ROWS), cost = 1 + rows / 32;
    for (size_t row = 0; row < rows; row++)
        cost += job->train_pixels[row * job->inputs + input] != 0;
    return cost;
}

/* Gives each share a range of about the same cost, and at least one input. */
static void divide_inputs(const struct trainer *self) {
    const struct mlpbench_job *job = self->job;
    size_t total = 0, given = 0, input = 0, count = self->share_count;
    for (size_t i = 0; i < job->inputs; i++)
        total += cost_of_input(job, i);
    for (size_t s = 0; s < count; s++) {
        struct share *share = &self->shares[s];
        share->first_input = input;
        do
            given += cost_of_input(job, input++);
        while (given * count < total * (s + 1) && input + count - s <= job->inputs);
        share->inputs = input - share->first_input;
    }
}

static bool fill_share(const struct trainer *self, struct share *share) {
    share->tile_count = pieces(share->inputs, TILE);
    share->w1 = trainer_allocate(share->tile_count * TILE * self->units, sizeof(float));
    share->tiles = trainer_allocate((self->schedule >= OVERLAP_SLABS ? 2 : 1) * self->groups *
                                        share->tile_count,
                                    sizeof(struct tile));
    share->sums = trainer_allocate(self->groups * TILE * self->units, sizeof(float));
    share->hidden = trainer_allocate(self->block_rows * self->units, sizeof(float));
    share->logits = trainer_allocate(self->block_rows * self->job->classes, sizeof(float));
    share->small_update = trainer_allocate(self->layout.count, sizeof(float));
    return share->w1 && share->tiles && share->sums && share->hidden && share->logits &&
           share->small_update;
}

static bool fill_trainer(struct trainer *self) {
    const struct mlpbench_job *job = self->job;
    size_t slab = self->kernels->slab_units;
    self->slabs = pieces(job->hidden, slab);
    self->units = self->slabs * slab;
    self->groups =
        smaller(pieces(job->batch, TILE), job->requests ? MOST_REQUEST_GROUPS : SIZE_MAX);
    self->layout.b1 = job->classes * self->units;
    self->layout.b2 = self->layout.b1 + self->units;
    self->layout.count = self->layout.b2 + pieces(job->classes, slab) * slab;
    for (int pixel = 0; pixel <= UINT8_MAX; pixel++)
        self->input_of[pixel] = (float)pixel / 255;
    self->small = trainer_allocate(self->layout.count, sizeof(float));
    self->errors = trainer_allocate(self->groups * TILE * self->units, sizeof(float));
    self->shares = trainer_allocate(count_shares(job), sizeof(struct share));
    if (!self->small || !self->errors || !self->shares)
        return false;
    self->share_count = count_shares(job);
    divide_inputs(self);
    for (size_t s = 0; s < self->share_count; s++)
        if (!fill_share(self, &self->shares[s]))
            return false;
    return true;
}

int variant_create(const struct mlpbench_job *job, void **context) {
    const struct kernels *kernels = choose_kernels(job);
    if (!kernels)
        return job->services->decline("this CPU lacks %s", job->option_values[OPTION_ISA]);
    struct trainer *self = *context = calloc(1, sizeof *self);
    if (self)
        *self = (struct trainer){.job = job,
                                 .kernels = kernels,
                                 .block_rows = option_number(job, OPTION_BLOCK_ROWS),
                                 .schedule = choose_schedule(job)};
    if (!self || !fill_trainer(self))
        return job->services->fail("out of memory");
    char threads[24];
    snprintf(threads, sizeof threads, "%zu", self->share_count);
    job->services->report_fact("device", "cpu");
    job->services->report_fact("kernels", kernels->name);
    job->services->report_fact("threads", threads);
    return job->most_models > 0 ? crew_create(self) : MLPBENCH_OK;
}

static void move_weight(float *own, double *theirs, bool inwards) {
    if (inwards)
        *own = (float)*theirs;
    else
        *theirs = *own;
}

static int move_weights(const struct trainer *self, const struct mlpbench_weights *weights,
                        bool inwards) {
    const struct mlpbench_job *job = self->job;
    size_t slab = self->kernels->slab_units;
    for (size_t h = 0; h < job->hidden; h++) {
        for (const struct share *share = self->shares; share < self->shares + self->share_count;
             share++) {
            float *own = share->w1 + h / slab * share->tile_count * TILE * slab + h % slab;
            double *theirs = weights->w1 + h * job->inputs + share->first_input;
            for (size_t i = 0; i < share->inputs; i++)
                move_weight(own + i * slab, theirs + i, inwards);
        }
        move_weight(self->small + self->layout.b1 + h, weights->b1 + h, inwards);
        for (size_t c = 0; c < job->classes; c++)
            move_weight(self->small + c * self->units + h, weights->w2 + c * job->hidden + h,
                        inwards);
    }
    for (size_t c = 0; c < job->classes; c++)
        move_weight(self->small + self->layout.b2 + c, weights->b2 + c, inwards);
    return MLPBENCH_OK;
}

int variant_set_weights(void *context, const struct mlpbench_weights *weights) {
    const struct trainer *self = context;
    memset(self->small, 0, self->layout.count * sizeof(float)); /* the padding too */
    for (size_t s = 0; s < self->share_count; s++)
        memset(self->shares[s].w1, 0,
               self->shares[s].tile_count * TILE * self->units * sizeof(float));
    return move_weights(self, weights, true);
}

int variant_get_weights(void *context, struct mlpbench_weights *weights) {
    return move_weights(context, weights, false);
}

static int run(const struct pass *pass) {
    const struct trainer *self = pass->trainer;
    int cause = team_run(self->share_count, self->kernels->run_pass, pass);
    return cause ? self->job->services->fail("cannot start %zu threads: %s", self->share_count,
                                             strerror(cause))
                 : MLPBENCH_OK;
}

int variant_train_epoch(void *context, const uint32_t *order, uint32_t count, double rate,
                        struct mlpbench_epoch *epoch) {
    const struct trainer *self = context;
    struct pass pass = {self, self->job->train_pixels, count, self->job->batch, order, rate, NULL};
    TRY(run(&pass));
    epoch->loss = epoch->accuracy = 0;
    for (size_t s = 0; s < self->share_count; s++) {
        epoch->loss += self->shares[s].totals.loss;
        epoch->accuracy += self->shares[s].totals.accuracy;
    }
    epoch->loss /= count;
    epoch->accuracy /= count;
    return MLPBENCH_OK;
}

int variant_evaluate(void *context, uint32_t *predictions) {
    const struct trainer *self = context;
    const struct mlpbench_job *job = self->job;
    return run(&(struct pass){self, job->test_pixels, job->test_count, self->groups * TILE,
                              .predictions = predictions});
}

int variant_answer(void *context, uint32_t request) {
    const struct trainer *self = context;
    const struct mlpbench_requests *requests = self->job->requests;
    return run(&(struct pass){self, request_pixels(self->job, request), requests->rows,
                              self->groups * TILE, .predictions = requests->answers});
}

void variant_destroy(void *context) {
    struct trainer *self = context;
    for (size_t s = 0; s < self->share_count; s++) {
        const struct share *share = &self->shares[s];
        void *arrays[] = {share->w1,     share->tiles,  share->sums,
                          share->hidden, share->logits, share->small_update};
        for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++)
            free(arrays[i]);
    }
    crew_destroy(self->crew);
    free(self->shares);
    free(self->small);
    free(self->errors);
    free(self);
}
