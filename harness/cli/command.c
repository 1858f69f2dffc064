#include "cli/command.h"

#include "base/array.h"
#include "base/text.h"
#include "cell/keys.h"
#include "report/formats/terminal.h"
#include "results/fingerprint.h"

#include <glib.h>

/* Of its line ends, it keeps those of an empty line, and before an example indented by two. */
static void print_reflowed(const char *before, const char *text, int indent, FILE *file) {
    g_autoptr(GRegex) soft = g_regex_new("(?<=\\S)\n( {3,})?(?=\\S)", 0, 0, NULL);
    g_autofree char *joined = g_regex_replace_literal(soft, text, -1, 0, " ", 0, NULL);
    terminal_print(file, indent, "%s%s", before, joined);
}

static void print_usage(const struct command *command, FILE *file) {
    g_autofree char *before = text_format("Usage: mlpbench %s ", command->name);
    print_reflowed(before, command->usage, 9, file);
}

enum exit_status command_fail(const struct error *error) {
    struct error printable = *error;
    fprintf(stderr, "mlpbench: %s\n", text_make_printable(printable.text));
    return EXIT_BAD_INPUT;
}

enum exit_status command_misused(const struct arguments *arguments, const char *message) {
    struct error error;
    error_format(&error, "%s", message);
    command_fail(&error);
    print_usage(arguments->command, stderr);
    return EXIT_BAD_INPUT;
}

void command_print_version(void) {
    json_t *build = fingerprint_build();
    printf("mlpbench %s (commit %s)\n", json_get_text(build, "version", ""),
           json_get_text(build, "commit", ""));
    json_decref(build);
}

const char *command_flag(const struct arguments *arguments, const char *name) {
    for (size_t i = 0; arguments->command->flags[i].name; i++)
        if (strcmp(arguments->command->flags[i].name, name) == 0)
            return arguments->flag_values[i];
    return NULL;
}

static void print_help(const struct command *command) {
    print_usage(command, stdout);
    terminal_print(stdout, 0, "\n%s.", command->summary);
    print_reflowed("", command->details, 0, stdout);
    puts("\nFlags:");
    for (const struct flag *flag = command->flags; flag->name; flag++) {
        g_autofree char *forms = text_copy(flag->alias ? flag->alias : "");
        text_join(&forms, ", ", "%s %s", flag->name, flag->value ? flag->value : "");
        terminal_print(stdout, 24, "  %-21s %s", forms, flag->help);
    }
    printf("  %-21s show this help\n", "-h, --help");
    if (!command->takes_keys)
        return;
    terminal_print(stdout, 0,
                   "\nKeys, with their defaults (`mlpbench list` has each variant's own options):");
    FOR_EACH (key, keys, key_count)
        terminal_print(stdout, 29,
                       key->type == KEY_INTEGER || key->type == KEY_REAL
                           ? "  %-19s %-6s %s (%.16g to %.16g)"
                           : "  %-19s %-6s %s",
                       key->name, key->default_text ? key->default_text : "", key->help, key->least,
                       key->most);
    terminal_print(
        stdout, 0,
        "A list is 4,8,16, or a range such as 1..20. From repeats on, a key takes one value.");
}

/* Names must be given whole: an abbreviation that works today would break with the next flag.
 * Returns how many words it used, or 0. */
static int take_flag(struct arguments *arguments, int count, char **words, struct error *error) {
    const struct flag *flags = arguments->command->flags;
    g_autofree char *name = text_format("%.*s", (int)strcspn(words[0], "="), words[0]);
    const char *attached = strchr(words[0], '=');
    struct text_nearest nearest = {.word = name};
    const struct flag *flag = flags;
    text_nearest_offer(&nearest, "--help");
    for (; flag->name && strcmp(name, flag->name) != 0 &&
           (!flag->alias || strcmp(name, flag->alias) != 0);
         flag++)
        text_nearest_offer(&nearest, flag->name);

    int used = 0;
    if (!flag->name && attached && keys_find(name + strspn(name, "-")))
        error_format(error, "unknown flag '%s'; a key takes no dashes: %s", name,
                     words[0] + strspn(name, "-"));
    else if (!flag->name && arguments->command->passing_flag &&
             command_flag(arguments, arguments->command->passing_flag))
        error_format(error, "unknown flag '%s'; what is meant for %s goes after --", name,
                     arguments->command->passing_flag);
    else if (!flag->name)
        error_format(error, "unknown flag '%s'%s", name, nearest.hint);
    else if (!flag->value && attached)
        error_format(error, "%s takes no value", name);
    else if (flag->value && !attached && (count < 2 || words[1][0] == '-'))
        error_format(error, "%s needs a %s after it", name, flag->value);
    else
        used = flag->value && !attached ? 2 : 1;
    if (used)
        arguments->flag_values[flag - flags] = used == 2 ? words[1] : attached ? attached + 1 : "";
    return used;
}

static enum exit_status parse_and_run(struct arguments *arguments, int count, char **words) {
    bool flags_ended = false;
    for (int i = 0, used; i < count; i += used) {
        struct error error;
        used = 1;
        if (flags_ended || words[i][0] != '-') {
            arguments->words[arguments->word_count++] = words[i];
        } else if (strcmp(words[i], "--") == 0) {
            flags_ended = true;
            const char *passing = arguments->command->passing_flag;
            if (passing && command_flag(arguments, passing)) {
                arguments->passed = (const char *const *)words + i + 1;
                arguments->passed_count = (size_t)(count - i - 1);
                break;
            }
        } else if (strcmp(words[i], "--help") == 0 || strcmp(words[i], "-h") == 0) {
            print_help(arguments->command);
            return EXIT_WELL;
        } else if (strcmp(words[i], "--version") == 0) {
            command_print_version();
            return EXIT_WELL;
        } else if (!(used = take_flag(arguments, count - i, words + i, &error))) {
            return command_misused(arguments, error.text);
        }
    }
    return arguments->command->run(arguments);
}

enum exit_status command_execute(const struct command *command, int count, char **words) {
    g_autofree const char **others = memory_zeroed((size_t)count + 1, sizeof *others);
    return parse_and_run(&(struct arguments){.command = command, .words = others}, count, words);
}
