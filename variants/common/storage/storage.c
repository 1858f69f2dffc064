#include "storage.h"

#include "request.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

/* `auto` reads this many rows with each codec, this many times, and counts the best time. */
enum { TRIAL_ROWS = 4096, TRIALS = 7 };

/* Of two codecs whose times are this close, it takes the smaller, so that noise seldom decides. */
#define TIE 1.1

struct maker {
    const struct mlpbench_services *services;
    const struct storage_home *home;
    struct request request;
    float *rows; /* room for two */
    /* Of the last codec that was placed: */
    bool is_lossless;
    size_t measured_bytes;
    double encode_s, upload_s;
};

double storage_now_s(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static int plan(struct maker *self, struct layout *layout, enum codec_number codec) {
    const struct request *request = &self->request;
    double start_s = storage_now_s();
    layout_plan(layout, codec, &request->buffer, self->home->scratch_bytes, self->rows);
    self->encode_s = storage_now_s() - start_s;
    if ((double)layout->bytes > request->limit_bytes)
        return self->services->decline(
            "%s = %s needs %zu bytes, which is over storage_limit = %.0f bytes", request->key,
            catalog[codec].name, layout->bytes, request->limit_bytes);
    if (layout->kind == CODEC_LOCAL &&
        layout->shape.columns > self->home->tile_bytes / sizeof(float))
        return self->services->decline("%s = %s takes rows of at most %zu values on this device",
                                       request->key, catalog[codec].name,
                                       self->home->tile_bytes / sizeof(float));
    return MLPBENCH_OK;
}

static int place(struct maker *self, struct storage *storage, enum codec_number codec) {
    const struct storage_home *home = self->home;
    TRY(plan(self, &storage->layout, codec));
    TRY(home->allocate(home->self, storage, &self->measured_bytes));
    uint8_t *codes = home->upload ? calloc(storage->layout.scratch_at, 1) : storage->memory;
    if (!codes)
        return self->services->fail("out of host memory");
    double start_s = storage_now_s();
    self->is_lossless = layout_encode(&storage->layout, &self->request.buffer, codes, self->rows);
    double encoded_s = storage_now_s();
    self->encode_s += encoded_s - start_s;
    if (!home->upload)
        return MLPBENCH_OK;
    int status = home->upload(home->self, storage, codes);
    self->upload_s = storage_now_s() - encoded_s;
    free(codes);
    return status;
}

/* Each trial has other rows, scattered as an epoch's are, so that none finds them in a cache. */
static int time_trials(const struct maker *self, const struct storage *storage, double *best_s) {
    const struct buffer *buffer = &self->request.buffer;
    const uint32_t count = buffer->rows < TRIAL_ROWS ? buffer->rows : TRIAL_ROWS;
    uint32_t order[TRIAL_ROWS];
    for (uint64_t trial = 0, next = 0; trial < TRIALS; trial++) {
        double seconds;
        for (size_t i = 0; i < count; i++)
            order[i] = (uint32_t)(next++ * 2654435761U % buffer->rows);
        TRY(self->home->try_out(self->home->self, storage, buffer, order, count, &seconds));
        *best_s = fmin(*best_s, seconds);
    }
    return MLPBENCH_OK;
}

static int choose_fastest(struct maker *self, struct storage *storage, enum codec_number *chosen) {
    double seconds[CODEC_COUNT], best_s = INFINITY;
    size_t bytes[CODEC_COUNT], least_bytes = SIZE_MAX;
    for (enum codec_number codec = 0; codec < CODEC_COUNT; codec++) {
        int status = place(self, storage, codec);
        seconds[codec] = INFINITY;
        bytes[codec] = storage->layout.bytes;
        if (status == MLPBENCH_OK && self->is_lossless)
            status = time_trials(self, storage, &seconds[codec]);
        self->home->release(storage);
        if (status == MLPBENCH_FAILED)
            return status;
        best_s = fmin(best_s, seconds[codec]);
    }
    if (isinf(best_s))
        return self->services->decline("%s = auto found no lossless codec that fits, with "
                                       "storage_limit = %.0f bytes",
                                       self->request.key, self->request.limit_bytes);
    for (enum codec_number codec = 0; codec < CODEC_COUNT; codec++) {
        if (seconds[codec] <= TIE * best_s && bytes[codec] < least_bytes) {
            least_bytes = bytes[codec];
            *chosen = codec;
        }
    }
    return MLPBENCH_OK;
}

static void report_number(const struct maker *self, const char *what, double value) {
    char name[64];
    snprintf(name, sizeof name, "%s_%s", self->request.key, what);
    self->services->report_metric(name, value);
}

static void report(const struct maker *self, const struct layout *layout) {
    const char *key = self->request.key, *codec = catalog[layout->codec].name;
    self->services->report_fact(key, codec);
    report_number(self, "plain_bytes",
                  (double)layout->rows * layout->shape.columns * sizeof(float));
    report_number(self, "bytes", (double)layout->bytes);
    report_number(self, "scratch_bytes", (double)(layout->bytes - layout->scratch_at));
    report_number(self, "measured_bytes", (double)self->measured_bytes);
    if (self->request.buffer.pixels)
        report_number(self, "encode_s", self->encode_s);
    if (self->request.buffer.pixels && self->home->upload)
        report_number(self, "upload_s", self->upload_s);
    if (!self->is_lossless) {
        char reason[128];
        snprintf(reason, sizeof reason, "%s = %s is lossy", key, codec);
        self->services->depart(reason);
    }
}

static int make(struct maker *self, struct storage *storage) {
    enum codec_number codec = 0;
    while (codec < CODEC_COUNT && strcmp(catalog[codec].name, self->request.codec) != 0)
        codec++;
    if (codec == CODEC_COUNT) /* the harness lets no other word through */
        TRY(choose_fastest(self, storage, &codec));
    TRY(place(self, storage, codec));
    report(self, &storage->layout);
    return MLPBENCH_OK;
}

int storage_create(struct storage *storage, const struct mlpbench_job *job, enum storage_use use,
                   const struct storage_home *home) {
    struct maker self = {.services = job->services, .home = home};
    request_read(&self.request, job, use);
    if (strcmp(self.request.codec, "none") == 0)
        return MLPBENCH_OK;
    float *rows = self.rows = calloc(self.request.buffer.shape.columns, 2 * sizeof *rows);
    int status = rows ? make(&self, storage) : job->services->fail("out of host memory");
    free(rows);
    return status;
}
