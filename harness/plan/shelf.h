/* The datasets of a sweep, each read once. */
#pragma once

#include "base/json.h"
#include "dataset/dataset.h"

struct shelf_item {
    struct dataset dataset;
    char *name;     /* as it was first typed */
    char *location; /* as it was resolved */
    struct shelf_item *next;
};

/* Starts zeroed. Release with shelf_free(). */
struct shelf {
    struct shelf_item *items;
};

/* `name` is "mnist", a name given to shelf_reserve(), or a location relative to `folder`. The
 * dataset is the shelf's. */
const struct dataset *shelf_find(struct shelf *shelf, const char *name, const char *folder,
                                 struct error *error);

/* An empty dataset for the caller to make, which shelf_find() then knows by `name`. */
struct dataset *shelf_reserve(struct shelf *shelf, const char *name);

/* A new reference: the result's `datasets`. */
json_t *shelf_describe(const struct shelf *shelf);

void shelf_free(struct shelf *shelf);
