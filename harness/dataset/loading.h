/* Times the ways of bringing a dataset from a file into memory. They all load an unpacked copy in
 * the page cache, since gunzipping would hide any difference between them. */
#pragma once

#include "dataset/dataset.h"

struct loading {
    bool maps;        /* with mmap() and memcpy(), instead of read() */
    uint32_t threads; /* 0 to load nothing, and go by the time that the sweep's one reading took */
};

/* Fails if the copy cannot be made, or does not come back as it was. */
bool loading_time(struct loading loading, const struct dataset *dataset, double *seconds,
                  struct error *error);
