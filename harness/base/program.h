/* Other programs. A command is a JSON array of words, which no shell ever sees. */
#pragma once

#include "base/error.h"
#include "base/json.h"

void program_add_word(json_t *command, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* As exec() takes them. They are the command's; release only the array, with free(). */
char **program_arguments(const json_t *command);

/* Splits a line at spaces outside quotes, and expands nothing. A new command, or NULL if a quote is
 * not closed. */
json_t *program_split(const char *line);

/* Runs it to its end, out of the reach of Ctrl-C, and sets *output to all that it printed, to be
 * released with free(). Fails unless it exits with 0; the error then has that output. */
bool program_run(const json_t *command, char **output, struct error *error);
