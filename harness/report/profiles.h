/* The tables of the cells that have a profile. Release each with table_free(). */
#pragma once

#include "report/view.h"

struct table profiles_summary_table(const struct view *view);

/* Kernels and copies, and API calls, in training: the report's two "Profile Analysis" tables. */
struct table profiles_gpu_table(const struct view *view);
struct table profiles_api_table(const struct view *view);

struct table profiles_range_table(const struct view *view);
