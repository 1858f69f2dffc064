/* --verbose and --under, for the commands that run plugins. */
#pragma once

#include "cli/command.h"
#include "process/tool.h"

#define DEBUG_USAGE "[--verbose] [--under 'TOOL ARGS']"

/* Rows for a command's flags. */
#define DEBUG_FLAGS                                                                                \
    {"--verbose", NULL, NULL, "pass what plugins print on to stderr"}, {                           \
        "--under", NULL, "'TOOL ARGS'",                                                            \
            "run cells under gdb, valgrind, ncu or the like; keep no times"                        \
    }

/* Before any plugin is opened. Sanitizers' reports go to stderr from now on, and with --verbose all
 * that plugins print. Without --under, *tool stays zeroed. */
bool debug_flags_read(const struct arguments *arguments, struct tool *tool, struct error *error);
