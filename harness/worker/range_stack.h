/* A thread's open ranges in a profiled run. Each goes to the recorder as it closes. */
#pragma once

#include "worker/profile_log.h"

enum { RANGE_STACK_DEPTH = 32 };

/* Starts zeroed. Ranges nest within their domain, which is any pointer. */
struct range_stack {
    int depth;
    struct open_range {
        const void *domain;
        char name[PROFILE_NAME_BYTES];
        int64_t start_ns;
    } open[RANGE_STACK_DEPTH];
};

/* Each returns the depth of that range, from 0. Popping what was never pushed gives -1. */
int range_stack_push(struct range_stack *stack, const void *domain, const char *name);
int range_stack_pop(struct range_stack *stack, const void *domain);
