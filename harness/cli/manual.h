/* The table of commands, in the forms that other programs read. */
#pragma once

#include "cli/command.h"

#define MANUAL_PURPOSE                                                                             \
    "Trains one small network many ways, proves that each did the same work, and times it."
#define MANUAL_EXIT_STATUSES                                                                       \
    "0 all is well; 1 a regression, a cell or profile that failed, timed out or was wrong, an "    \
    "unfinished shard, or no cell could run; 2 bad usage or input, or a file that could not be "   \
    "written."

/* Each prints to stdout: a man page, and a script for bash's completion. */
void manual_print_page(const struct command *const *commands, size_t count);
void manual_print_completion(const struct command *const *commands, size_t count);
