/* Scaling over ranks: strong, where they share one batch, and weak, where each adds its own. */
#pragma once

#include "report/view.h"

struct table ranks_strong_table(const struct view *view);
struct table ranks_weak_table(const struct view *view);

bool ranks_write_strong_data(const struct view *view, FILE *file);
bool ranks_write_weak_data(const struct view *view, FILE *file);
