/* The tables and figures that one report has: the exhibits, and a plot for each varied key. */
#pragma once

#include "report/exhibits.h"

enum { PARTS_MOST_NAME_BYTES = 80 };

/* A figure has its script in plots/, and a plot has one written for it. */
enum part_kind { PART_TABLE = 1, PART_FIGURE = 2, PART_PLOT = 4, PART_ANY = 7 };

struct part {
    enum part_kind kind;
    const char *name, *section, *title;
    unsigned flags;
    bool is_shown;      /* it has something to say */
    struct table table; /* zeroed unless it is one */
    char *svg;          /* of a figure or plot, once that is drawn */
};

/* In the order of the page. Starts zeroed. Release with parts_free(). */
struct parts {
    struct part *items;
    size_t count;
};

/* Makes them, and writes into `folder` all of their files that need no gnuplot. */
bool parts_write(struct parts *parts, const struct report *report, const char *folder,
                 struct error *error);

/* Adds, as not shown, the plots that have files in `folder` and are not among the parts. */
void parts_add_earlier_plots(struct parts *parts, const char *folder);

void parts_free(struct parts *parts);
