/* What a profiled worker leaves in the exchange. Its size is fixed, however long the run. */
#pragma once

#include "analysis/occupancy.h"

#include <stdint.h>

enum profile_kind { PROFILE_RANGE, PROFILE_KERNEL, PROFILE_CALL, PROFILE_COPY, PROFILE_KINDS };

/* TRAIN is also a run of requests. UNTIMED is the check, and moving the weights. */
enum profile_phase {
    PROFILE_SETUP,
    PROFILE_TRAIN,
    PROFILE_EVALUATE,
    PROFILE_UNTIMED,
    PROFILE_PHASES
};

static inline const char *profile_phase_name(unsigned phase) {
    return (const char *[]){"setup", "train", "evaluate", "untimed"}[phase % PROFILE_PHASES];
}

/* The first two limits are for each kind. Names past the limit share one tally in each phase. */
enum { PROFILE_MOST_NAMES = 500, PROFILE_MOST_EVENTS = 100000, PROFILE_NAME_BYTES = 256 };

/* Two of the names of copies. */
#define PROFILE_TO_DEVICE "host to device"
#define PROFILE_TO_HOST "device to host"

struct profile_tally {
    char name[PROFILE_NAME_BYTES];
    uint32_t phase;
    int64_t calls, time_ns, bytes;
    int64_t longest_ns;
    struct kernel_needs needs; /* of a kernel's longest launch */
};

struct profile_event {
    uint32_t tally;
    uint32_t lane;            /* the thread, or on a GPU the stream */
    int64_t start_ns, end_ns; /* from the start of the profile */
};

struct profile_section {
    uint32_t tally_count, event_count;
    struct profile_tally tallies[PROFILE_MOST_NAMES + PROFILE_PHASES];
    struct profile_event events[PROFILE_MOST_EVENTS]; /* the first so many */
};

/* Sums over the timed phase. */
struct profile_counters {
    char obstacle[PROFILE_NAME_BYTES]; /* why there are none, or "" */
    double tensor_active_s;            /* on the average multiprocessor */
    double memory_bytes;               /* read and written */
};

struct profile_log {
    struct multiprocessor multiprocessor;
    struct profile_counters counted;
    char gpu_obstacle[PROFILE_NAME_BYTES]; /* why only ranges are recorded, or "" */
    int64_t dropped_records;
    int64_t gpu_busy_ns; /* in training */
    struct profile_section sections[PROFILE_KINDS];
};
