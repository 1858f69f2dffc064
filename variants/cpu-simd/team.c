/* A step has two barriers and may last only microseconds, which is less than waking a sleeping
 * thread takes. So members spin, and yield only in case there are fewer cores than members. */
#include "team.h"

#include <pthread.h>
#include <sched.h>

enum { GATE_SHUT, GATE_OPEN, GATE_GIVEN_UP };
enum { SPINS_BEFORE_YIELDING = 500 };

struct member {
    struct team *team;
    size_t index;
    pthread_t thread;
};

void team_wait(struct team *team) {
    if (team->size == 1)
        return;
    size_t everyone = (atomic_fetch_add(&team->arrivals, 1) / team->size + 1) * team->size;
    for (size_t spins = 0; atomic_load(&team->arrivals) < everyone; spins++) {
#ifdef __x86_64__
        __builtin_ia32_pause();
#endif
        if (spins > SPINS_BEFORE_YIELDING)
            sched_yield();
    }
}

static void *serve(void *argument) {
    const struct member *member = argument;
    struct team *team = member->team;
    while (atomic_load(&team->gate) == GATE_SHUT)
        sched_yield();
    if (atomic_load(&team->gate) == GATE_OPEN)
        team->work(team, member->index, team->task);
    return NULL;
}

int team_run(size_t size, void (*work)(struct team *team, size_t member, const void *task),
             const void *task) {
    struct team team = {.size = size, .work = work, .task = task};
    struct member members[TEAM_MOST_MEMBERS] = {{.team = &team}};
    size_t started = 1;
    int cause = 0;
    while (started < size && !cause) {
        members[started] = (struct member){.team = &team, .index = started};
        cause = pthread_create(&members[started].thread, NULL, serve, &members[started]);
        started += !cause;
    }
    atomic_store(&team.gate, cause ? GATE_GIVEN_UP : GATE_OPEN);
    serve(&members[0]);
    for (size_t i = 1; i < started; i++)
        pthread_join(members[i].thread, NULL);
    return cause;
}
