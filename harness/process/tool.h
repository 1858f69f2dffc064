/* A debugger, checker or profiler that workers run under, with the user's terminal. */
#pragma once

#include "base/error.h"
#include "base/json.h"

/* What a checker is told to exit with if it has found errors. */
#define TOOL_FOUND_ERRORS 97

/* Release with tool_free(). */
struct tool {
    const char *name;
    json_t *command;   /* the worker's own is added to it */
    bool is_debugger;  /* whose exit status says nothing about the worker */
    bool keeps_stdout; /* for the caller: the tool's stdout then goes to stderr */
};

/* From the user's command line, to which it adds what the well-known tools need. Fails if the tool
 * cannot be run. */
bool tool_parse(struct tool *tool, const char *line, struct error *error);
void tool_free(struct tool *tool);

/* Between these, a Ctrl-C at the terminal is the tool's alone, since to a debugger it means
 * "pause". If it turns out to have ended the tool, as the wait status shows, it takes effect. */
void tool_lend_terminal(void);
void tool_reclaim_terminal(int status);
