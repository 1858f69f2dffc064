/* The timed cells of some results, sorted into families: those of one machine, variant, precision,
 * dataset and set of options. One model serves a family. */
#pragma once

#include "analysis/model.h"
#include "base/json.h"

struct family {
    const json_t *cell, *result; /* one of its cells */
    struct cost_setting setting;
    double all_rows; /* of the dataset */
    /* Cells that differ only in seed or rate are one point, or each would give the other away when
     * it is held out. */
    struct cost_point *points;
    size_t count;
    double overhead_s;   /* what a sample takes beside training; NAN if none says */
    struct model *model; /* see family_model() */
};

/* It borrows from the results. Release with family_free_all(). */
struct families {
    struct family *items;
    size_t count;
    json_t *places; /* family_key() -> its place in `items` */
};

/* Of two copies of a cell, the newer stands. */
struct families family_gather(const json_t *results);
void family_free_all(struct families *families);

/* A new reference: the parameters that the cell shares with all its family. */
json_t *family_params(const json_t *cell);

/* The family that `cell` of `result` would belong to, timed or not; or NULL. */
struct family *family_find(const struct families *families, const json_t *result,
                           const json_t *cell);

/* False if the cell lacks a parameter, or has an absurd one. */
bool family_place_of(const json_t *cell, double at[COST_AXES]);

/* The family's point at that place, or NULL. */
const struct cost_point *family_point_at(const struct family *family, const double at[COST_AXES]);

/* Made when it is first asked for. */
const struct model *family_model(struct family *family);

/* "cublas tf32", then any options, and any dataset but MNIST. Release with free(). */
char *family_name(const struct family *family);
