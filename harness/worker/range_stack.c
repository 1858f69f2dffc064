#include "worker/range_stack.h"

#include "worker/recorder.h"

#include <string.h>
#include <unistd.h>

int range_stack_push(struct range_stack *stack, const void *domain, const char *name) {
    if (stack->depth < RANGE_STACK_DEPTH) {
        struct open_range *range = &stack->open[stack->depth];
        range->domain = domain;
        *stpncpy(range->name, name, sizeof range->name - 1) = '\0';
        range->start_ns = recorder_now_ns();
    } else {
        recorder_add_dropped(1);
    }
    return stack->depth++;
}

int range_stack_pop(struct range_stack *stack, const void *domain) {
    static _Thread_local uint32_t thread;
    thread = thread ? thread : (uint32_t)gettid();
    if (stack->depth > RANGE_STACK_DEPTH)
        return --stack->depth;
    for (int i = stack->depth - 1; i >= 0; i--) {
        struct open_range *range = &stack->open[i];
        if (range->domain != domain)
            continue;
        recorder_add(&(struct activity){PROFILE_RANGE, range->name, thread, range->start_ns,
                                        .end_ns = recorder_now_ns()});
        memmove(range, range + 1, (size_t)(--stack->depth - i) * sizeof *range);
        return i;
    }
    return -1;
}
