#include "worker/requests.h"

#include "base/clock.h"
#include "base/memory.h"
#include "worker/services.h"
#include "worker/stopwatch.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

/* A plugin may record a graph for each of the places at which requests take turns. */
enum { LEAST_PLACES = 2, MOST_PLACES = 8, WARM_UP_TURNS = 2 };
#define ROOM_BYTES 256e6

enum { LEAST_TIMED = 10, MOST_TIMED = 20000 };
#define RUN_S 0.25

/* A device reads pinned memory faster from large pages. */
enum { PAGE_BYTES = 2 << 20 };

static void *whole_pages(size_t bytes) {
    bytes = (bytes + PAGE_BYTES - 1) / PAGE_BYTES * PAGE_BYTES;
    void *pages = memory_aligned(PAGE_BYTES, bytes);
    madvise(pages, bytes, MADV_HUGEPAGE);
    return memset(pages, 0, bytes);
}

/* The buffer's rows are numbered through all its places. */
static void fill(struct requests *self, size_t first, size_t count) {
    const struct dataset_part *test = &self->dataset->test;
    size_t inputs = self->dataset->inputs;
    for (size_t row = first; row < first + count; row++) {
        if (self->drawn == 0)
            random_order(&self->random, self->order, test->count);
        self->images[row] = self->order[self->drawn];
        self->drawn = (self->drawn + 1) % test->count;
        memcpy((uint8_t *)self->shown.pixels + row * inputs,
               test->pixels + self->images[row] * inputs, inputs);
    }
}

void requests_create(struct requests *made, const struct request *request,
                     const struct dataset *dataset) {
    size_t rows = request->request_rows, bytes = rows * dataset->inputs;
    uint32_t count = LEAST_PLACES;
    while (count < MOST_PLACES && (double)((count + 1) * bytes) <= ROOM_BYTES)
        count++;
    *made = (struct requests){{sizeof made->shown, count, request->request_rows,
                               request->requests_on_device, whole_pages(count * bytes),
                               whole_pages(rows * sizeof(uint32_t))},
                              dataset,
                              memory_zeroed(count * rows, sizeof *made->images),
                              memory_zeroed(dataset->test.count, sizeof *made->order),
                              .random = request->orders};
    fill(made, 0, count * rows);
}

void requests_free(struct requests *requests) {
    free((void *)requests->shown.pixels);
    free(requests->shown.answers);
    free(requests->images);
    free(requests->order);
    *requests = (struct requests){0};
}

/* A place is filled again as soon as it is answered, since a device reads slowly what a core has
 * just written. One image changes at the last moment, so that nothing can be fetched early. The
 * answers are read from the last, which is the most likely to be still on its way. */
static bool ask(struct requests *self, const struct mlpbench_variant *variant, void *context,
                uint32_t place, struct answer_set answers, double *latency_s) {
    size_t rows = self->shown.rows;
    if (!self->shown.on_device)
        fill(self, place * rows + random_below(&self->random, self->shown.rows), 1);
    memset(self->shown.answers, 0xff, rows * sizeof *self->shown.answers);
    services_enter("in answer");
    double start_s = clock_now_s();
    int status = variant->answer(context, place);
    *latency_s = clock_now_s() - start_s;
    for (size_t row = rows; row-- > 0;)
        answer_set_add(answers, self->images[place * rows + row], self->shown.answers[row]);
    if (!self->shown.on_device)
        fill(self, place * rows, rows);
    return services_leave(status);
}

static bool call_if_any(int (*hook)(void *), void *context, const char *activity) {
    services_enter(activity);
    return services_leave(hook ? hook(context) : MLPBENCH_OK);
}

bool requests_run(struct requests *requests, const struct mlpbench_variant *variant, void *context,
                  struct answer_set answers, struct reply *reply) {
    uint32_t places = requests->shown.count, warm_ups = WARM_UP_TURNS * places, count = 0;
    double *latencies = memory_zeroed(MOST_TIMED, sizeof *latencies), unused;
    stopwatch_start(reply, "requests");
    bool ok = call_if_any(variant->start_requests, context, "in start_requests");
    for (uint32_t i = 0; ok && i < warm_ups; i++)
        ok = ask(requests, variant, context, i % places, answers, &unused);
    for (double end_s = clock_now_s() + RUN_S;
         ok && count < MOST_TIMED && (count < LEAST_TIMED || clock_now_s() < end_s); count++)
        ok = ask(requests, variant, context, count % places, answers, &latencies[count]);
    ok = ok && call_if_any(variant->stop_requests, context, "in stop_requests");
    stopwatch_stop(reply, SPAN_TRAIN);
    reply->requests = warm_ups + count;
    reply->latencies = latencies_summarise(latencies, count);
    free(latencies);
    return ok;
}
