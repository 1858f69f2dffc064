/* A buffer with a codec. on_cpu.h and on_gpu.cuh make one, and move rows in and out of it. This is
 * what they share: choosing the codec, encoding, and telling the harness what it cost. */
#pragma once

#include "common/hooks.h"
#include "layout.h"
#include "options.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Each is named after the option that picks its codec. */
enum storage_use {
    STORAGE_OF_PIXELS,     /* the training set, as numbers from 0 to 255 */
    STORAGE_OF_ACTIVATIONS /* one batch of the hidden layer, after ReLU */
};

/* With the codec `none` it stays zeroed, and the variant keeps the data in its own way. */
struct storage {
    struct layout layout;
    uint8_t *memory; /* where it is used */
};

/* A place that keeps buffers. The hooks get `self`, and return an enum mlpbench_status. */
struct storage_home {
    void *self;
    size_t scratch_bytes; /* the most that a global codec may take */
    size_t tile_bytes;    /* the longest row that a local codec may decode */
    /* Gives it memory, and says how much that really took. Declines if there is too little. */
    int (*allocate)(void *self, struct storage *storage, size_t *measured_bytes);
    /* NULL if the host can write to that memory. */
    int (*upload)(void *self, const struct storage *storage, const uint8_t *codes);
    /* Reads `count` rows in that order as training would, writes them back if the buffer is one
     * that is written, and says how long that took. */
    int (*try_out)(void *self, const struct storage *storage, const struct buffer *buffer,
                   const uint32_t *order, uint32_t count, double *seconds);
    void (*release)(struct storage *storage);
};

/* Whatever it returns, release `storage` as its home does. */
int storage_create(struct storage *storage, const struct mlpbench_job *job, enum storage_use use,
                   const struct storage_home *home);

double storage_now_s(void);

#ifdef __cplusplus
}
#endif
