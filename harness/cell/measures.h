/* The numbers that a sample has. A measure is one row here. It is read from the sample's field of
 * that name, or else from the metric that its plugin reported. One that has a better direction can
 * be gated by `compare`, and is exported. */
#pragma once

#include "base/json.h"

enum unit { UNIT_SECONDS, UNIT_BYTES, UNIT_COUNT, UNIT_SHARE, UNIT_NONE };
enum better { BETTER_NEITHER, BETTER_LOWER, BETTER_HIGHER };

#define EACH_MEASURE(X)                                                                            \
    X(LOAD_S, "load_s", UNIT_SECONDS, BETTER_LOWER)                                                \
    X(SETUP_S, "setup_s", UNIT_SECONDS, BETTER_LOWER)                                              \
    X(TRAIN_S, "train_s", UNIT_SECONDS, BETTER_LOWER)                                              \
    X(EVALUATE_S, "evaluate_s", UNIT_SECONDS, BETTER_LOWER)                                        \
    X(TOTAL_S, "total_s", UNIT_SECONDS, BETTER_LOWER)                                              \
    X(LATENCY_S, "latency_s", UNIT_SECONDS, BETTER_LOWER)                                          \
    X(LATENCY_P99_S, "latency_p99_s", UNIT_SECONDS, BETTER_LOWER)                                  \
    X(IMAGES_PER_S, "images_per_s", UNIT_NONE, BETTER_HIGHER)                                      \
    X(PEAK_HOST_BYTES, "peak_host_bytes", UNIT_BYTES, BETTER_LOWER)                                \
    X(PEAK_DEVICE_BYTES, "peak_device_bytes", UNIT_BYTES, BETTER_LOWER)                            \
    X(TEST_ACCURACY, "test_accuracy", UNIT_SHARE, BETTER_HIGHER)                                   \
    X(TEST_LOSS, "test_loss", UNIT_NONE, BETTER_LOWER)                                             \
    X(WEIGHTS_S, "weights_s", UNIT_SECONDS, BETTER_NEITHER)                                        \
    X(GET_WEIGHTS_S, "get_weights_s", UNIT_SECONDS, BETTER_NEITHER)                                \
    X(COPY_S, "copy_s", UNIT_SECONDS, BETTER_NEITHER)                                              \
    X(SETUP_CPU_S, "setup_cpu_s", UNIT_SECONDS, BETTER_NEITHER)                                    \
    X(TRAIN_CPU_S, "train_cpu_s", UNIT_SECONDS, BETTER_NEITHER)                                    \
    X(EVALUATE_CPU_S, "evaluate_cpu_s", UNIT_SECONDS, BETTER_NEITHER)                              \
    X(WEIGHTS_CPU_S, "weights_cpu_s", UNIT_SECONDS, BETTER_NEITHER)                                \
    X(BETWEEN_CPU_S, "between_cpu_s", UNIT_SECONDS, BETTER_NEITHER)                                \
    X(WALL_S, "wall_s", UNIT_SECONDS, BETTER_NEITHER)                                              \
    X(REQUESTS, "requests", UNIT_COUNT, BETTER_NEITHER)                                            \
    X(REQUESTS_S, "requests_s", UNIT_SECONDS, BETTER_NEITHER)                                      \
    X(USABLE_CORES, "usable_cores", UNIT_COUNT, BETTER_NEITHER)                                    \
    X(CHECK_ERROR, "check_error", UNIT_NONE, BETTER_NEITHER)                                       \
    X(DISTANCE, "distance", UNIT_NONE, BETTER_NEITHER)                                             \
    X(TRAVEL, "travel", UNIT_NONE, BETTER_NEITHER)                                                 \
    X(STUCK_UNITS, "stuck_units", UNIT_COUNT, BETTER_NEITHER)                                      \
    X(MISPREDICTED, "mispredicted", UNIT_COUNT, BETTER_NEITHER)

#define MEASURE_CONSTANT(constant, name, unit, better) MEASURE_##constant,
enum measure { EACH_MEASURE(MEASURE_CONSTANT) MEASURE_COUNT };

extern const struct measure_row {
    const char *name;
    enum unit unit;
    enum better better;
} measures[MEASURE_COUNT];

/* MEASURE_COUNT if there is none of that name. */
enum measure measures_find(const char *name);

/* For a sample, or any other object on disk that has measures. What is missing is NAN. */
double measures_get(const json_t *object, enum measure measure);
void measures_set(json_t *object, enum measure measure, double value);
