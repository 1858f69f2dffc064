#include "dataset/prefault.h"

#include <glib.h>
#include <sys/mman.h>

enum { STEP_BYTES = 1 << 20 };

static void *populate(void *argument) {
    struct prefault *prefault = argument;
    const struct shared_memory *memory = prefault->memory;
    for (size_t at = 0; at < memory->size && prefault->is_running; at += STEP_BYTES)
        madvise((char *)memory->bytes + at, MIN(memory->size - at, STEP_BYTES),
                MADV_POPULATE_WRITE);
    return NULL;
}

void prefault_start(struct prefault *prefault, const struct shared_memory *memory) {
    prefault->memory = memory;
    prefault->is_running = true;
    if (pthread_create(&prefault->thread, NULL, populate, prefault) != 0)
        prefault->is_running = false;
}

void prefault_stop(struct prefault *prefault) {
    if (atomic_exchange(&prefault->is_running, false))
        pthread_join(prefault->thread, NULL);
}
