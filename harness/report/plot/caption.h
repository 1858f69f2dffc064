/* The words of a plot. All are interned. */
#pragma once

#include "report/plot/plot.h"

/* "Train time by hidden", and "Train time (s)". */
const char *caption_title(const struct plot *plot);
const char *caption_y_title(const struct plot *plot);

/* A new array of the lines under the title. They say only what holds for every point. */
GPtrArray *caption_lines(const struct plot *plot);

/* The last of them, or "" if every cell is drawn. */
const char *caption_left_out(const struct plot *plot);

/* For a point's series, panel or tick: what sets it apart. It is "" if nothing does. */
const char *caption_label(const struct plot *plot, const struct plot_point *point,
                          const struct setting *traits);
const char *caption_tick(const struct plot *plot, const struct plot_point *point);

/* The marks beside a point, which those lines explain. */
const char *caption_marks(const struct plot_point *point);
