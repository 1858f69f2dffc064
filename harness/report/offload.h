#pragma once

#include "report/view.h"

/* The calls that remote cells made on their servers. */
struct table offload_table(const struct view *view);
