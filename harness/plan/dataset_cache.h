/* The datasets of a sweep, each read once. */
#pragma once

#include "base/json.h"
#include "dataset/dataset.h"

struct cached_dataset {
    struct dataset dataset;
    char *name;     /* as it was first typed */
    char *location; /* as it was resolved */
    struct cached_dataset *next;
};

/* Starts zeroed. Release with dataset_cache_free(). */
struct dataset_cache {
    struct cached_dataset *items;
};

/* `name` is "mnist", a name given to dataset_cache_reserve(), or a location relative to `folder`.
 * The dataset is the cache's. */
const struct dataset *dataset_cache_find(struct dataset_cache *cache, const char *name,
                                         const char *folder, struct error *error);

/* An empty dataset for the caller to make, which dataset_cache_find() then knows by `name`. */
struct dataset *dataset_cache_reserve(struct dataset_cache *cache, const char *name);

/* A new reference: the result's `datasets`. */
json_t *dataset_cache_describe(const struct dataset_cache *cache);

void dataset_cache_free(struct dataset_cache *cache);
