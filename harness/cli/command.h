/* What a command declares, and the arguments that it gets. */
#pragma once

#include "base/error.h"

#include <stddef.h>

enum exit_status { EXIT_WELL = 0, EXIT_FINDING = 1, EXIT_BAD_INPUT = 2 };

struct flag {
    const char *name;  /* "--output" */
    const char *alias; /* "-o", or NULL */
    const char *value; /* "RESULT", or NULL if it takes none */
    const char *help;
};

enum { COMMAND_MOST_FLAGS = 16 };

struct arguments {
    const struct command *command;
    const char *flag_values[COMMAND_MOST_FLAGS];
    const char **words; /* all that is not a flag, and then NULL */
    size_t word_count;
    const char *const *passed; /* what follows --, once the command's `passing_flag` is given */
    size_t passed_count;
};

struct command {
    const char *name, *usage, *summary, *details;
    const struct flag *flags; /* ends with a NULL name */
    const char *passing_flag;
    bool takes_keys;
    enum exit_status (*run)(const struct arguments *arguments);
};

extern const struct command command_sweep, command_run, command_list, command_verify,
    command_profile, command_report, command_plot, command_compare, command_nightly, command_accept,
    command_history, command_bisect, command_export, command_merge, command_predict, command_tune,
    command_limits;

/* Parses `words` and runs the command, or prints its help. */
enum exit_status command_execute(const struct command *command, int count, char **words);

/* The flag's value, "" if it takes none, or NULL if it was not given. */
const char *command_flag(const struct arguments *arguments, const char *name);

/* Each prints the message, and returns EXIT_BAD_INPUT. */
enum exit_status command_fail(const struct error *error);
enum exit_status command_misused(const struct arguments *arguments, const char *message);

void command_print_version(void);
