/* A report on disk: the data files, and what the scripts in plots/ make of them. */
#pragma once

#include "base/error.h"
#include "report/view.h"

bool folder_write_data(const char *folder, const struct view *view, struct error *error);

/* Runs gnuplot on every script, in `folder`. */
bool folder_draw(const char *folder, struct error *error);
