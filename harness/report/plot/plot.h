/* Any measure or metric against any key. No point stands for two cells: all else in which cells
 * differ makes further series or panels. Texts are interned. */
#pragma once

#include "report/report.h"
#include "report/whiskers.h"

enum { PLOT_MOST_SERIES = 7, PLOT_MOST_PANELS = 8, PLOT_MOST_NAMED_TICKS = 60 };

struct plot_request {
    const char *x, *y;                 /* a trait, and a measure or metric */
    const char *by;                    /* a trait, or NULL to let the plot choose */
    const char *base_key, *base_value; /* NULL unless it shows ratios */
    const struct setting *filters; /* traits, each with a list of the values that may be drawn */
    bool is_selective;             /* it may leave out what other figures are for */
};

struct plot_point {
    const struct report_entry *entry, *base;
    struct whiskers y;
    /* The entry's traits, dealt out. A curve is a series within a panel. */
    const struct setting *tick, *series, *panel, *curve;
    size_t curve_size, tick_number, series_number, panel_number;
    double place; /* on the x axis */
};

struct plot {
    struct plot_request request;
    struct plot_point *points; /* by panel, series and place */
    size_t count;
    const struct setting *common; /* the traits of all the points */
    bool has_numeric_x;
    /* Cells that the request covers, but that are not drawn. */
    size_t untimed, without_x, without_y, without_base, without_room;
};

/* Fails if there is nothing to draw. Release with plot_free() either way. */
bool plot_make(struct plot *plot, const struct report *report, struct plot_request request,
               struct error *error);
void plot_free(struct plot *plot);

/* A new array of the traits in which some two cells differ, and in nothing else. The keys of the
 * workload come first, and options last. */
GPtrArray *plot_varied_traits(const struct report *report);

/* What a report draws for one of those. */
struct plot_request plot_usual_request(const struct report *report, const char *trait);
