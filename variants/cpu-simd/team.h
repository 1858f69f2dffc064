/* Threads that run one function in step. */
#pragma once

#include <stdalign.h>
#include <stdatomic.h>
#include <stddef.h>

enum { TEAM_MOST_MEMBERS = 64, TEAM_LINE_BYTES = 64 };

struct team {
    alignas(TEAM_LINE_BYTES) atomic_size_t arrivals; /* at all barriers so far */
    alignas(TEAM_LINE_BYTES) size_t size;
    atomic_int gate;
    void (*work)(struct team *team, size_t member, const void *task);
    const void *task;
};

/* Calls `work` once for each member, the caller being member 0, and waits for them all. Returns 0,
 * or an errno if the threads could not be started, in which case no work was done. */
int team_run(size_t size, void (*work)(struct team *team, size_t member, const void *task),
             const void *task);

/* Returns once every member has called it. What they wrote before is then visible. */
void team_wait(struct team *team);
