#include "base/text.h"
#include "cli/command.h"
#include "cli/output.h"
#include "report/terminal.h"
#include "results/published.h"
#include "sweep/catalog.h"

static json_t *describe(const struct plugin *plugin) {
    const struct published_version *published = published_for_variant(plugin->name);
    json_t *precisions = plugin->described ? plugin_precisions(plugin) : json_array();
    return json_pack("{ss ss? ss? sO? so sO sb ss? so}", "name", plugin->name, "report",
                     published ? published->version : NULL, "summary", plugin->summary,
                     "default_precision", json_array_get(precisions, 0), "precisions", precisions,
                     "options", plugin->options, "available", !plugin->status, "reason",
                     plugin->reason, "path", json_from_text(plugin->path));
}

/* One bad file on MLPBENCH_PLUGIN_PATH should not hide the others. */
static json_t *describe_all(void) {
    struct catalog catalog = {0};
    json_t *names = catalog_names(), *variants = json_array(), *name;
    size_t i;
    json_array_foreach (names, i, name) {
        struct error error;
        const struct plugin *plugin = catalog_find(&catalog, json_string_value(name), ".", &error);
        json_array_append_new(variants, plugin
                                            ? describe(plugin)
                                            : json_pack("{so s[] s[] sb so}", "name",
                                                        json_from_text(json_string_value(name)),
                                                        "precisions", "options", "available", false,
                                                        "reason", json_from_text(error.text)));
    }
    json_decref(names);
    catalog_free(&catalog);
    return variants;
}

/* Release with free(). */
static char *joined(const json_t *words) {
    char *text = text_copy(json_is_array(words) ? "" : "any text");
    for (size_t i = 0; i < json_array_size(words); i++)
        text_join(&text, ", ", "%s", json_string_value(json_array_get(words, i)));
    return text;
}

static void print_variant(const json_t *variant) {
    const char *report = json_get_text(variant, "report", NULL);
    printf(report ? "%s (%s)\n" : "%s\n", json_get_text(variant, "name", ""), report);
    if (*json_get_text(variant, "summary", ""))
        terminal_print(stdout, 4, "  %s", json_get_text(variant, "summary", ""));
    g_autofree char *precisions = joined(json_object_get(variant, "precisions"));
    if (*precisions)
        terminal_print(stdout, 4, "  precision = %s (default %s)", precisions,
                       json_get_text(variant, "default_precision", ""));
    size_t i;
    json_t *option;
    json_array_foreach (json_object_get(variant, "options"), i, option) {
        g_autofree char *values = joined(json_object_get(option, "values"));
        const char *tunes = json_get_text(option, "tunes", NULL);
        terminal_print(stdout, 4, "  %s = %s (default %s%s%s): %s",
                       json_get_text(option, "name", ""), values,
                       json_get_text(option, "default", ""), tunes ? "; tunable " : "",
                       tunes ? tunes : "", json_get_text(option, "help", ""));
    }
    if (json_is_true(json_object_get(variant, "available")))
        puts("  runs here");
    else
        terminal_print(stdout, 4, "  cannot run here: %s", json_get_text(variant, "reason", ""));
}

static enum exit_status run(const struct arguments *arguments) {
    if (arguments->word_count > 0)
        return command_misused(arguments, "list takes no arguments");
    json_t *listing = json_pack("{so}", "variants", describe_all()), *variant;
    size_t i;
    if (command_flag(arguments, "--json")) {
        output_json(listing);
    } else {
        json_array_foreach (json_object_get(listing, "variants"), i, variant) {
            fputs(i ? "\n" : "", stdout);
            print_variant(variant);
        }
    }
    json_decref(listing);
    return EXIT_WELL;
}

const struct command command_list = {
    .name = "list",
    .usage = "[--json]",
    .summary = "Show the variants, their precisions and options, and which can run here",
    .details = "Plugins in the folders of MLPBENCH_PLUGIN_PATH are listed too.",
    .flags = (const struct flag[]){{"--json", NULL, NULL, "print JSON"}, {0}},
    .run = run,
};
