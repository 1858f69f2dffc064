/* One cell's nights as inline SVG, since gnuplot would take seconds over hundreds of charts. */
#pragma once

#include "regression/trends.h"

#define TREND_CHART_LEGEND                                                                         \
    "In a chart, a dot is a night's median train time, on a logarithmic axis, and the black line " \
    "is the level between change points. A red cross is a night that failed; it lies on the "      \
    "bottom edge if the cell had no time. A dashed green line is a night that was accepted."

void trend_chart_write(const struct trend *trend, FILE *file);
