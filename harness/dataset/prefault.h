/* A thread that has the kernel supply new memory's pages ahead of whoever fills them. For MNIST
 * that takes almost as long as unpacking it. Where it cannot be done, filling is only slower. */
#pragma once

#include "base/shared_memory.h"

#include <pthread.h>
#include <stdatomic.h>

struct prefault {
    const struct shared_memory *memory;
    atomic_bool is_running;
    pthread_t thread;
};

void prefault_start(struct prefault *prefault, const struct shared_memory *memory);

/* Also takes one that is zeroed. */
void prefault_stop(struct prefault *prefault);
