/* The timed cells of some results, sorted into families: those of one machine, variant, precision,
 * dataset and set of options. One model serves a family. */
#pragma once

#include "analysis/model.h"
#include "results/result.h"

enum {
    FAMILY_SHARES =
        AFFECTS_VARIANT | AFFECTS_PRECISION | AFFECTS_DATA | AFFECTS_KERNELS | AFFECTS_TUNING,
};

struct family {
    const struct cell *cell; /* one of its cells */
    struct cost_setting setting;
    /* Cells that differ only in seed or rate are one point, or each would give the other away when
     * it is held out. */
    struct cost_point *points;
    double *overheads_s, overhead_s; /* what a sample takes beside training; NAN if none says */
    size_t count, overhead_count;
    struct model *model; /* see family_model() */
};

/* It borrows from the results. Release with family_free_all(). */
struct families {
    struct family *items;
    size_t count;
    GHashTable *places;
};

/* Of two copies of a cell, the newer stands. With `unfinished`, pending cells count too. */
struct families family_gather(const struct result *results, bool unfinished);
void family_free_all(struct families *families);

/* The family that `cell` would belong to, timed or not; or NULL. */
struct family *family_find(const struct families *families, const struct cell *cell);

struct cost_point family_place_of(const struct cell_params *params);

/* The family's point at that place, or NULL. */
const struct cost_point *family_point_at(const struct family *family, struct cost_point place);

/* Made when it is first asked for. */
const struct model *family_model(struct family *family);

/* The variant and precision, then any options, and any dataset but MNIST. Interned. */
const char *family_name(const struct family *family);
