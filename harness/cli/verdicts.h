/* Running cells only to learn whether they are right: `verify`, and anything --under a tool. */
#pragma once

#include "cli/command.h"
#include "plan/plan.h"
#include "process/tool.h"

/* Prints a verdict for each variant and a diagnosis for each that fails, and writes no file. `tool`
 * may be zeroed. */
enum exit_status verdicts_give(struct plan *plan, const struct tool *tool,
                               const struct arguments *arguments);
