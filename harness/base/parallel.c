#include "base/parallel.h"

#include "base/memory.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

struct queue {
    atomic_size_t next;
    size_t count;
    void (*work)(void *user, size_t index);
    void *user;
};

static void *serve(void *argument) {
    struct queue *queue = argument;
    for (size_t index; (index = atomic_fetch_add(&queue->next, 1)) < queue->count;)
        queue->work(queue->user, index);
    return NULL;
}

/* A thread that cannot be started leaves its share to the others. */
void parallel_for(size_t count, size_t threads, void (*work)(void *user, size_t index),
                  void *user) {
    struct queue queue = {.count = count, .work = work, .user = user};
    pthread_t *helpers = memory_zeroed(threads, sizeof *helpers);
    size_t started = 0;
    while (started + 1 < threads && started + 1 < count &&
           pthread_create(&helpers[started], NULL, serve, &queue) == 0)
        started++;
    serve(&queue);
    while (started > 0)
        pthread_join(helpers[--started], NULL);
    free(helpers);
}
