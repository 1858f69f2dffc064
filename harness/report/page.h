/* The whole report as one HTML file that needs no other, and has no script. */
#pragma once

#include "report/view.h"

/* `pictures` has the SVG text of each figure, by its part's name. The others are left out. */
void page_write(const struct view *view, const json_t *pictures, FILE *file);
