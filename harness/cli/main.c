#include "base/interrupt.h"
#include "base/json.h"
#include "base/memory.h"
#include "base/text.h"
#include "cli/manual.h"
#include "report/formats/terminal.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const struct command *const commands[] = {
    &command_sweep,   &command_run,     &command_merge,  &command_list,    &command_verify,
    &command_profile, &command_report,  &command_plot,   &command_compare, &command_nightly,
    &command_accept,  &command_history, &command_bisect, &command_export,  &command_predict,
    &command_tune,    &command_limits};

static void print_usage(FILE *file) {
    terminal_print(file, 0,
                   "Usage: mlpbench COMMAND [ARGUMENT]...\n\n" MANUAL_PURPOSE "\n\nCommands:");
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        terminal_print(file, 11, "  %-8s %s", commands[i]->name, commands[i]->summary);
    terminal_print(
        file, 0,
        "\n`mlpbench COMMAND --help` says more, and `mlpbench --version` names the build.\n"
        "`mlpbench --man` prints a man page, and `mlpbench --completion` a script for bash.\n"
        "Exit status: " MANUAL_EXIT_STATUSES);
}

static enum exit_status dispatch(int count, char **words) {
    if (count == 0) {
        print_usage(stderr);
        return EXIT_BAD_INPUT;
    }
    bool help = strcmp(words[0], "--help") == 0 || strcmp(words[0], "-h") == 0 ||
                strcmp(words[0], "help") == 0;
    if (help && count == 1) {
        print_usage(stdout);
        return EXIT_WELL;
    }
    if (strcmp(words[0], "--version") == 0) {
        command_print_version();
        return EXIT_WELL;
    }
    bool is_man = strcmp(words[0], "--man") == 0;
    if (is_man || strcmp(words[0], "--completion") == 0) {
        (is_man ? manual_print_page : manual_print_completion)(commands, COUNT_OF(commands));
        return EXIT_WELL;
    }
    struct text_nearest nearest = {.word = words[help], .hint = "; --help lists them"};
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        if (strcmp(nearest.word, commands[i]->name) == 0)
            return help ? command_execute(commands[i], 1, (char *[]){"--help"})
                        : command_execute(commands[i], count - 1, words + 1);
        text_nearest_offer(&nearest, commands[i]->name);
    }
    struct error error;
    error_format(&error, "unknown command '%s'%s", nearest.word, nearest.hint);
    return command_fail(&error);
}

static void run_out_of_memory(void) {
    fputs("mlpbench: out of memory; any finished samples are saved, and --resume goes on\n",
          stderr);
    _exit(EXIT_BAD_INPUT);
}

static void *allocate_for_json(size_t size) {
    return memory_resize(NULL, size, 1);
}

/* Whatever a scheduler left: a closed stderr would make the journal the next stderr, and an ignored
 * SIGCHLD would hide how children ended. */
static void settle_inheritance(void) {
    for (int descriptor = STDIN_FILENO; descriptor <= STDERR_FILENO; descriptor++)
        if (fcntl(descriptor, F_GETFD) < 0 && open("/dev/null", O_RDWR) < 0)
            _exit(EXIT_BAD_INPUT);
    signal(SIGCHLD, SIG_DFL);
    signal(SIGPIPE, SIG_IGN); /* `| head` ends the output, and not the work */
    signal(SIGXFSZ,
           SIG_IGN); /* a limit on a file's size should be a failed write, with a message */
}

int main(int count, char **words) {
    settle_inheritance();
    memory_on_exhaustion(run_out_of_memory);
    json_set_alloc_funcs(allocate_for_json, free);
    enum exit_status status = dispatch(count - 1, words + 1);
    struct pollfd output = {.fd = STDOUT_FILENO}; /* it has an event only if its reader has gone */
    if ((fflush(stdout) != 0 || ferror(stdout)) && poll(&output, 1, 0) == 0) {
        perror("mlpbench: cannot write to stdout");
        status = EXIT_BAD_INPUT;
    }
    interrupt_pass_on();
    return (int)status;
}
