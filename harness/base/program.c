#include "base/program.h"

#include "base/memory.h"
#include "base/text.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

void program_add_word(json_t *command, const char *format, ...) {
    char *word = NULL;
    va_list arguments;
    va_start(arguments, format);
    word = vasprintf(&word, format, arguments) < 0 ? NULL : word;
    va_end(arguments);
    json_array_append_new(command, json_string_nocheck(memory_checked(word)));
    free(word);
}

char **program_arguments(const json_t *command) {
    char **arguments = memory_zeroed(json_array_size(command) + 1, sizeof *arguments);
    for (size_t i = 0; i < json_array_size(command); i++)
        arguments[i] = (char *)json_string_value(json_array_get(command, i));
    return arguments;
}

json_t *program_split(const char *line) {
    json_t *command = json_array();
    char *word = text_copy(line), quote = '\0';
    while (*line) {
        const char *start = line;
        size_t length = 0;
        for (; *line && (quote || !isspace((unsigned char)*line)); line++)
            if (quote ? *line == quote : *line == '"' || *line == '\'')
                quote = (char)(quote ? '\0' : *line);
            else
                word[length++] = *line;
        if (line > start)
            json_array_append_new(command, json_stringn_nocheck(word, length));
        else
            line++;
    }
    free(word);
    if (!quote)
        return command;
    json_decref(command);
    return NULL;
}

/* Returns 0 or an errno. */
static int spawn(pid_t *child, char *const *arguments, int output) {
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, output, STDERR_FILENO);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);
    int cause = posix_spawnp(child, arguments[0], &actions, &attributes, arguments, environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return cause;
}

bool program_run(const json_t *command, char **output, struct error *error) {
    int ends[2], status = 0;
    *output = text_copy("");
    if (pipe2(ends, O_CLOEXEC) != 0)
        return error_set(error, "cannot make a pipe: %s", strerror(errno));
    char **arguments = program_arguments(command), block[1 << 16];
    pid_t child;
    int cause = spawn(&child, arguments, ends[1]);
    close(ends[1]);
    for (ssize_t size; (size = read(ends[0], block, sizeof block)) > 0;)
        text_join(output, "", "%.*s", (int)size, block);
    close(ends[0]);
    bool ok = !cause || error_set(error, "cannot run %s: %s", arguments[0], strerror(cause));
    if (ok && (waitpid(child, &status, 0) != child || status != 0))
        ok = error_set(error, "%s failed: %s", arguments[0], text_trim(*output));
    free(arguments);
    return ok;
}
