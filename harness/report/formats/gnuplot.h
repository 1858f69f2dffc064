#pragma once

#include "base/error.h"

#include <stddef.h>

/* Runs a script that reads and writes in `folder`, with `name` as its argument. */
bool gnuplot_draw(const char *folder, const char *script, const char *name, struct error *error);

/* What a whole picture with that suffix has at its end, or NULL if it is no picture's. */
const char *gnuplot_ending(const char *suffix);

/* gnuplot says nothing of a write that failed, so its files may be cut even if it succeeds. */
bool gnuplot_check_whole(const char *bytes, size_t size, const char *suffix, const char *path,
                         struct error *error);
