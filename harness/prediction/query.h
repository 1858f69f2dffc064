/* What `predict` is asked: which families, and at which places. */
#pragma once

#include "plan/spec.h"
#include "prediction/family.h"

/* Starts zeroed. Release with query_free(). */
struct query {
    json_t *lists; /* a key -> its values */
    struct family **families;
    size_t count;
};

/* Keys that place a cell are crossed, and the others pick among the families. Where several
 * families answer to the same keys, those that have too few cells for a model are left out. */
bool query_build(struct query *query, const struct spec_section *keys_given,
                 const struct families *families, struct error *error);
void query_free(struct query *query);

/* The cells asked for in that family. A key that was left out has the family's only value, or else
 * its default. Release with free(). */
struct cell_params *query_cells(const struct query *query, const struct family *family,
                                size_t *count);
