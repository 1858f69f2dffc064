#include "cli/manual.h"

#include "base/array.h"
#include "base/intern.h"
#include "build_commit.h"
#include "cell/keys.h"

#include <stdio.h>

/* As one line of text, in which nothing means anything to roff. */
static void print_text(const char *text) {
    fputs("\\&", stdout);
    for (const char *at = text; *at; at++) {
        static const char special[] = "\\-'`^~";
        static const char *const escapes[] = {"\\e", "\\-", "\\(aq", "\\(ga", "\\(ha", "\\(ti"};
        if (*at == '\n')
            at += strspn(at + 1, " ");
        if (strchr(special, *at))
            fputs(escapes[strchr(special, *at) - special], stdout);
        else
            putchar(*at == '\n' ? ' ' : *at);
    }
    putchar('\n');
}

static void print_item(const char *term, const char *text) {
    puts(".TP\n.B");
    print_text(term);
    print_text(text);
}

/* A line that is indented is an example. */
static void print_details(const char *details) {
    g_auto(GStrv) lines = g_strsplit(details, "\n", 0);
    for (char **line = lines; *line; line++) {
        fputs(!**line ? ".PP\n" : **line == ' ' ? ".br\n" : "", stdout);
        print_text(*line);
        fputs(**line == ' ' ? ".br\n" : "", stdout);
    }
}

static void print_command(const struct command *command) {
    printf(".SS %s\n.B mlpbench %s\n", command->name, command->name);
    print_text(command->usage);
    puts(".PP");
    print_text(intern_format("%s.", command->summary));
    print_details(command->details);
    for (const struct flag *flag = command->flags; flag->name; flag++)
        print_item(intern_join(intern_join(flag->alias ? flag->alias : "", ", ", flag->name), " ",
                               flag->value ? flag->value : ""),
                   flag->help);
}

void manual_print_page(const struct command *const *commands, size_t count) {
    puts(".TH MLPBENCH 1 \"\" \"mlpbench " BUILD_VERSION "\"\n.nh\n.ad l\n"
         ".SH NAME\nmlpbench \\- check, time and profile ways to train a small network\n"
         ".SH SYNOPSIS\n.B mlpbench\nCOMMAND [ARGUMENT]...\n.SH DESCRIPTION");
    print_text(MANUAL_PURPOSE);
    puts(".SH COMMANDS");
    FOR_EACH (command, commands, count)
        print_command(*command);
    puts(".SH KEYS");
    FOR_EACH (key, keys, key_count)
        print_item(key->name, key->default_text
                                  ? intern_format("%s (default %s)", key->help, key->default_text)
                                  : key->help);
    puts(".SH EXIT STATUS");
    print_text(MANUAL_EXIT_STATUSES);
    puts(".SH FILES");
    print_item("PREFIX/share/doc/mlpbench/", "the manual; start with docs/tutorial.md");
    print_item("PREFIX/share/mlpbench/examples/", "plugins in C, CUDA and Python, with a Makefile");
    print_item("PREFIX/share/mlpbench/results/", "a published result, for report and predict");
}
