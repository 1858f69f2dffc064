#pragma once

#include "base/error.h"
#include "base/json.h"

/* Runs every script in plots/, in `folder`, but for those named by the keys of `left_out`. */
bool gnuplot_run_all(const char *folder, const json_t *left_out, struct error *error);
