/* The whole report as one HTML file that needs no other, and has no script. */
#pragma once

#include "report/parts.h"

#define PAGE_TITLE "mlpbench report"

void page_write(const struct report *report, const struct parts *parts, FILE *file);
