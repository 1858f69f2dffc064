#include "process/tool.h"

#include "base/array.h"
#include "base/file.h"
#include "base/program.h"

#include <signal.h>
#include <sys/wait.h>

/* Their first words go before the user's own. */
static const struct known_tool {
    const char *name, *first_words;
    bool is_debugger;
} known_tools[] = {
    {"gdb", "-iex 'set breakpoint pending on'", true},
    {"cuda-gdb", "-iex 'set breakpoint pending on'", true},
    {"valgrind", "--error-exitcode=" G_STRINGIFY(TOOL_FOUND_ERRORS), false},
    {"compute-sanitizer", "--error-exitcode " G_STRINGIFY(TOOL_FOUND_ERRORS), false},
};

static bool has_word(const json_t *command, const char *start) {
    for (size_t i = 1; i < json_array_size(command); i++)
        if (g_str_has_prefix(json_string_value(json_array_get(command, i)), start))
            return true;
    return false;
}

static void complete(struct tool *tool, const struct known_tool *known) {
    json_auto_t *first = program_split(known->first_words);
    for (size_t i = 0; i < json_array_size(first); i++)
        json_array_insert(tool->command, i + 1, json_array_get(first, i));
    tool->is_debugger = known->is_debugger;
    if (known->is_debugger && !has_word(tool->command, "--args"))
        program_add_word(tool->command, "--args");
}

bool tool_parse(struct tool *tool, const char *line, struct error *error) {
    *tool = (struct tool){.command = program_split(line)};
    const char *program = json_string_value(json_array_get(tool->command, 0));
    if (!program)
        return error_set(error, tool->command ? "it names no tool" : "a quote is not closed");
    g_autofree char *path = g_find_program_in_path(program);
    if (!path)
        return error_set(error, "'%s' is not a program%s", program,
                         strchr(program, '/') ? "" : " on the PATH");
    tool->name = file_name_of(program);
    FOR_EACH (known, known_tools, COUNT_OF(known_tools))
        if (strcmp(known->name, tool->name) == 0 && !has_word(tool->command, "--error-exitcode"))
            complete(tool, known);
    return true;
}

void tool_free(struct tool *tool) {
    json_decref(tool->command);
    *tool = (struct tool){0};
}

static struct sigaction usual;

static void on_interrupt(int number, siginfo_t *about, void *context) {
    (void)context;
    if (about->si_code != SI_KERNEL) { /* it was sent to this process, and not typed */
        sigaction(number, &usual, NULL);
        raise(number);
    }
}

void tool_lend_terminal(void) {
    struct sigaction action = {.sa_sigaction = on_interrupt, .sa_flags = SA_SIGINFO | SA_RESTART};
    sigaction(SIGINT, &action, &usual);
}

void tool_reclaim_terminal(int status) {
    sigaction(SIGINT, &usual, NULL);
    if (WIFSIGNALED(status) ? WTERMSIG(status) == SIGINT : WEXITSTATUS(status) == 128 + SIGINT)
        raise(SIGINT);
}
