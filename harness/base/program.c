#include "base/program.h"

#include "base/memory.h"
#include "base/text.h"

#include <ctype.h>
#include <errno.h>
#include <glib.h>
#include <unistd.h>

void program_add_word(json_t *command, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *word = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    json_array_append_new(command, json_string_nocheck(word));
}

char **program_arguments(const json_t *command) {
    char **arguments = memory_zeroed(json_array_size(command) + 1, sizeof *arguments);
    for (size_t i = 0; i < json_array_size(command); i++)
        arguments[i] = (char *)json_string_value(json_array_get(command, i));
    return arguments;
}

/* Not g_shell_parse_argv(), to which a backslash and a # are special. */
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

static void prepare_child(void *unused) {
    (void)unused;
    setsid();
    dup2(STDOUT_FILENO, STDERR_FILENO);
}

bool program_run(const json_t *command, char **output, struct error *error) {
    g_autofree char **arguments = program_arguments(command);
    g_autoptr(GError) fault = NULL;
    int status;
    if (g_spawn_sync(NULL, arguments, NULL, G_SPAWN_SEARCH_PATH, prepare_child, NULL, output, NULL,
                     &status, &fault))
        return status == 0 || error_set(error, "%s failed: %s", arguments[0], text_trim(*output));
    *output = text_copy("");
    return error_set(error, "cannot run %s: %s", arguments[0],
                     fault->code == G_SPAWN_ERROR_NOENT ? strerror(ENOENT) : fault->message);
}
