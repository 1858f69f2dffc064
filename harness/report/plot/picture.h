/* One plot as a picture of the user's naming, with its data and its script beside it. */
#pragma once

#include "report/plot/plot.h"

struct picture_files {
    const char *data, *script;
    const char *aside; /* the folder that took the earlier two if they had been edited, or NULL */
};

/* Fails unless the name ends in .svg, .png or .pdf. */
bool picture_check_name(const char *path, struct error *error);

/* If gnuplot fails, it still leaves the data and the script. The texts are interned. */
bool picture_write(const struct plot *plot, const char *path, struct picture_files *files,
                   struct error *error);
