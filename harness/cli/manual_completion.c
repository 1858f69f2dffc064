#include "cli/manual.h"

#include "base/array.h"
#include "cell/keys.h"

#include <stdio.h>
#include <string.h>

static void print_case(const struct command *command) {
    printf("    %s)\n        flags='--help", command->name);
    for (const struct flag *flag = command->flags; flag->name; flag++)
        printf(" %s", flag->name);
    fputs("'\n        valued='", stdout);
    for (const struct flag *flag = command->flags; flag->name; flag++)
        if (flag->value)
            printf(" %s %s ", flag->name, flag->alias ? flag->alias : "");
    printf("'\n        words=\"%s %s\" ;;\n", command->takes_keys ? "$keys" : "",
           strstr(command->usage, "VARIANT") ? "$(_mlpbench_variants)" : "");
}

/* Variants are sought as the catalog seeks them, but by name alone, so that no plugin is loaded. */
static const char variants[] =
    "_mlpbench_variants() {\n"
    "    local folder own\n"
    "    own=$(dirname \"$(readlink -f \"$(command -v \"${COMP_WORDS[0]}\")\")\")/../lib/mlpbench\n"
    "    echo \"$own:$own/unavailable:$MLPBENCH_PLUGIN_PATH\" | tr : '\\n' |\n"
    "        while read -r folder; do ls -- \"$folder\" 2>/dev/null; done | sed -n 's/\\.so$//p'\n"
    "}\n";

/* After a flag that takes a value there is no reply, and so the shell offers files. */
static const char reply[] =
    "    esac\n"
    "    case $previous in -*) case $valued in *\" $previous \"*) return ;; esac ;; =) return ;; "
    "esac\n"
    "    case $word in\n"
    "    -*) words=$flags ;;\n"
    "    *,*) before=${word%,*}, ;;\n"
    "    esac\n"
    "    COMPREPLY=($(compgen -P \"$before\" -W \"$words\" -- \"${word##*,}\"))\n"
    "    case ${COMPREPLY[0]} in *=) compopt -o nospace 2>/dev/null ;; esac\n"
    "    if [ \"$COMP_CWORD\" != 1 ] && [ -n \"$(compgen -f -- \"$word\")\" ]; then\n"
    "        compopt -o filenames 2>/dev/null\n"
    "        mapfile -t -O ${#COMPREPLY[@]} COMPREPLY < <(compgen -f -- \"$word\")\n"
    "    fi\n"
    "}\n"
    "complete -o default -F _mlpbench mlpbench\n";

void manual_print_completion(const struct command *const *commands, size_t count) {
    printf("# Completion for bash, written by `mlpbench --completion`.\n%s", variants);
    fputs("_mlpbench() {\n"
          "    local word=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]}\n"
          "    local flags= valued= words= before= keys='",
          stdout);
    FOR_EACH (key, keys, key_count)
        printf("%s= ", key->name);
    fputs("'\n    COMPREPLY=()\n"
          "    case $([ \"$COMP_CWORD\" = 1 ] || echo \"${COMP_WORDS[1]}\") in\n"
          "    '' | help)\n        flags='--help --version'\n        words='",
          stdout);
    FOR_EACH (command, commands, count)
        printf("%s ", (*command)->name);
    puts("' ;;");
    FOR_EACH (command, commands, count)
        print_case(*command);
    fputs(reply, stdout);
}
