#pragma once

#include "report/view.h"

/* What a scaled rate gives back of the accuracy that a large batch loses. Release with
 * table_free(). */
struct table scaling_table(const struct view *view);
