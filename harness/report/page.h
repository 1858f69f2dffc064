/* The whole report as one HTML file that needs no other, and has no script. */
#pragma once

#include "report/exhibits.h"

#define PAGE_TITLE "mlpbench report"

/* What an exhibit came to, for one report. */
struct page_content {
    bool has_rows;
    struct table table; /* zeroed for a figure */
    char *svg;          /* of a figure that has rows, and was drawn */
};

/* `contents` has one for each exhibit. Those with nothing to show are left out. */
void page_write(const struct page_content *contents, FILE *file);
