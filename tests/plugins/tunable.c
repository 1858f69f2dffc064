/* Sleeps for as long as its options say. TUNABLE_FAULT makes tile 90 the fastest, with that fault.
 * With TUNABLE_LUCK, a file to count in, overlap helps 4 samples and then does harm. */
#include "trainer.h"

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#ifndef TILING
#define TILING "tile"
#endif

static useconds_t pause_us;

static bool is_out_of_luck(void) {
    const char *path = getenv("TUNABLE_LUCK");
    FILE *file = path ? fopen(path, "a") : NULL;
    bool is_out = file && fputc('.', file) != EOF && ftell(file) > 4;
    if (file)
        fclose(file);
    return is_out;
}

static int create(const struct mlpbench_job *job, void **context) {
    const char *tile = job->option_values[0], *order = job->option_values[1];
    if (strcmp(tile, "huge") == 0)
        return job->services->decline("it does not fit");
    if (strcmp(tile, "lossy") == 0)
        job->services->depart("it says so");
    pause_us = 1000 * (useconds_t)strtoul(tile, NULL, 10);
    if (strcmp(order, "overlap") == 0)
        pause_us = is_out_of_luck() ? 2 * pause_us : pause_us / 2;
    const char *fault = strcmp(tile, "90") == 0 ? getenv("TUNABLE_FAULT") : NULL;
    pause_us = fault ? 0 : pause_us;
    job->services->report_fact("tile", tile);
    return trainer_create(job, fault ? fault : "none", context);
}

static int train_epoch(void *context, const uint32_t *order, uint32_t count, double rate,
                       struct mlpbench_epoch *epoch) {
    usleep(pause_us);
    return trainer_train_epoch(context, order, count, rate, epoch);
}

static const struct mlpbench_option options[] = {
    {sizeof *options, "tile", "90,60,20,huge,lossy", "60", "milliseconds in an epoch"},
    {sizeof *options, "order", "plain,overlap", "plain", "overlap halves them"},
    {sizeof *options, "note", NULL, "", "nothing"},
};

const struct mlpbench_variant mlpbench_variant_v1 = {
    .size = sizeof mlpbench_variant_v1,
    .name = "tunable",
    .precisions = MLPBENCH_FP32,
    .default_precision = MLPBENCH_FP32,
    .options = options,
    .option_count = sizeof options / sizeof *options,
    .create = create,
    .set_weights = trainer_set_weights,
    .train_epoch = train_epoch,
    .get_weights = trainer_get_weights,
    .evaluate = trainer_evaluate,
    .destroy = trainer_destroy,
    .tiling_options = TILING,
    .ordering_options = "order",
};
