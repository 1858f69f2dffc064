/* What `predict` says, as the JSON that docs/guides/predictions.md describes. It is no result file,
 * so that nothing can take it for a measurement. */
#pragma once

#include "prediction/query.h"

/* A new reference. It has no `cells` unless the query has a key. */
json_t *answer_query(const struct query *query);

/* A new reference to one that is empty. */
json_t *answer_create(void);
void answer_add_model(json_t *answer, struct family *family);
