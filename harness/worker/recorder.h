/* Fills a profile's log. Any thread may call it, and it does nothing unless it has been started. */
#pragma once

#include "worker/profile_log.h"

struct activity {
    enum profile_kind kind;
    const char *name; /* a kernel's may be mangled */
    uint32_t lane;
    int64_t start_ns, end_ns, bytes;
    struct kernel_needs needs;
};

/* `log` starts zeroed, and is complete after recorder_stop(). */
void recorder_start(struct profile_log *log);
void recorder_stop(void);

/* The clock of an activity. */
int64_t recorder_now_ns(void);

/* What is added from now on belongs to `phase`. */
void recorder_set_phase(enum profile_phase phase);

void recorder_add(const struct activity *activity);
void recorder_add_dropped(int64_t count);
