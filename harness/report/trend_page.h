/* A history's change points and outcomes as tables, and all of it as a page. */
#pragma once

#include "regression/trends.h"
#include "report/table.h"

struct table trend_page_changes(const struct trends *trends, const struct nights *nights);

/* The nights that failed or were accepted. */
struct table trend_page_outcomes(const struct trends *trends, const struct nights *nights);

void trend_page_write(const struct trends *trends, const struct nights *nights, FILE *file);
