/* The tables and figures of a report, in the order of its page. */
#pragma once

#include "report/view.h"

enum part_flags {
    PART_ALWAYS = 1,    /* its files are written even if it has no rows */
    PART_IN_SWEEP = 2,  /* `sweep` and `report` print it */
    PART_IN_RUN = 4,    /* `run` and `profile` print it */
    PART_FOLDED = 8,    /* the page hides it until it is asked for */
    PART_OMISSIONS = 16 /* its files end with the cells that are in no table */
};

/* NAME.tsv is for plots/NAME.gp. A part is a table, or a figure that writes its own data. */
struct part {
    const char *name, *section;
    unsigned flags;
    struct table (*make_table)(const struct view *view);
    bool (*write_data)(const struct view *view, FILE *file); /* false if it has nothing to draw */
    const char *description; /* of a figure, for those who cannot see it */
};

/* What a part came to, for one report. */
struct part_content {
    bool has_rows;
    struct table table; /* zeroed for a figure */
    char *svg;          /* of a figure that has rows, and was drawn */
};

extern const struct part parts[];
extern const size_t part_count;
