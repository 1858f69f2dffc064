#include "cli/debug_flags.h"

#include "base/intern.h"
#include "process/transcript.h"

#include <stdio.h>
#include <unistd.h>

static void print_output(const char *bytes, size_t size) {
    fwrite(bytes, 1, size, stderr);
}

/* Once for each fault, however many cells meet it. */
static void print_report(const char *headline, const char *report) {
    static GHashTable *printed;
    printed = printed ? printed : intern_table();
    if (g_hash_table_add(printed, (void *)intern(headline)))
        fprintf(stderr, "%s%s\n", isatty(STDERR_FILENO) ? "\n" : "", report);
}

bool debug_flags_read(const struct arguments *arguments, struct tool *tool, struct error *error) {
    transcript_listen(command_flag(arguments, "--verbose")
                          ? (struct transcript_listener){.output = print_output}
                          : (struct transcript_listener){.report = print_report});
    const char *line = command_flag(arguments, "--under");
    if (line && !tool_parse(tool, line, error))
        return error_locate(error, "--under");
    tool->keeps_stdout = command_flag(arguments, "--json") != NULL;
    return true;
}
