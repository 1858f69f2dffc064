/* The whole report as one HTML file that needs no other, and has no script. */
#pragma once

#include "report/parts.h"

#define PAGE_TITLE "mlpbench report"

/* `contents` has one for each part. Those with nothing to show are left out. */
void page_write(const struct part_content *contents, FILE *file);
