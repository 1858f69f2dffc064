/* A buffer with a codec, in host memory. Rows go in and out as dense floats, whatever the codec. */
#pragma once

#include "storage.h"

/* Starts zeroed. Release with storage_free(), even if this fails. */
int storage_on_cpu(struct storage *storage, const struct mlpbench_job *job, enum storage_use use);
void storage_free(struct storage *storage);

/* Positions `first` to `first + rows` of an order of `count` rows. NULL is the order 0, 1, 2. */
struct storage_rows {
    const uint32_t *order;
    size_t count, first, rows;
};

/* Fills `to` with `scale` times those rows. With the codec `none` it only returns false. */
bool storage_read(const struct storage *storage, struct storage_rows wanted, float scale,
                  float *to);

/* Replaces the first rows. With the codec `none` it does nothing. */
void storage_write(const struct storage *storage, size_t rows, const float *from);
