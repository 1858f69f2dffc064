/* The only code that knows what an older result lacks. */
#pragma once

#include "base/json.h"

/* Fills that in, removes nothing, and returns the document. */
json_t *migration_apply(json_t *document);
