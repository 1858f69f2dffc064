/* A plot on disk: its data, and a gnuplot script that needs no other file. */
#pragma once

#include "report/plot/plot.h"

/* Writes NAME.tsv and NAME.gp in `folder`. The script draws NAME in each of `formats`, which are
 * suffixes with spaces between them. */
bool script_write(const struct plot *plot, const char *folder, const char *name,
                  const char *formats, struct error *error);

/* Whether the file starts as such a script does. */
bool script_is_ours(const char *path);
