#pragma once

#include "report/report.h"

/* A sentence on who wins the workload that most variants ran, or NULL if none had two. Interned. */
const char *ranking_describe_winner(const struct report *report);
