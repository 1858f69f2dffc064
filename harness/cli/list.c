#include "cell/paper.h"
#include "cell/precision.h"
#include "cli/command.h"
#include "plan/catalog.h"
#include "plan/values.h"
#include "report/formats/terminal.h"

static const char *const tunes[] = {NULL, "tiling", "ordering"};

static json_t *precisions_of(const struct plugin *plugin) {
    return plugin->described ? plugin_precisions(plugin) : json_array();
}

static json_t *describe(const struct plugin *plugin) {
    json_t *precisions = precisions_of(plugin), *options = json_array();
    FOR_EACH (option, plugin->options, plugin->option_count)
        json_array_append_new(options,
                              json_pack("{ss so? ss ss ss?}", "name", option->name, "values",
                                        plugin_choices(option), "default", option->default_value,
                                        "help", option->help, "tunes", tunes[option->tunes]));
    return json_pack("{ss ss? sb ss? sO? so so sb sb sb ss? so}", "name", plugin->name, "report",
                     plugin->rung ? paper_versions[plugin->rung].name : NULL, "peer",
                     plugin->is_peer, "summary", plugin->summary, "default_precision",
                     json_array_get(precisions, 0), "precisions", precisions, "options", options,
                     "together", plugin->has_together, "infer", plugin->has_answer, "available",
                     !plugin->status, "reason", plugin->reason, "path",
                     json_from_text(plugin->path));
}

/* Takes over `words`. */
static const char *joined(json_t *words) {
    const char *text = "";
    for (size_t i = 0; i < json_array_size(words); i++)
        text = intern_join(text, ", ", json_string_value(json_array_get(words, i)));
    json_decref(words);
    return text;
}

static void print_variant(const struct plugin *plugin) {
    const char *role = plugin->is_peer ? "a peer" : paper_versions[plugin->rung].name;
    printf(*role ? "%s (%s)\n" : "%s\n", plugin->name, role);
    if (plugin->summary && *plugin->summary)
        terminal_print(stdout, 4, "  %s", plugin->summary);
    if (plugin->described)
        terminal_print(stdout, 4, "  precision = %s (default %s)", joined(precisions_of(plugin)),
                       precision_name(plugin->default_precision));
    if (plugin->has_answer)
        terminal_print(stdout, 4, "  takes task = infer");
    FOR_EACH (option, plugin->options, plugin->option_count)
        terminal_print(stdout, 4, "  %s = %s (default %s%s%s): %s", option->name,
                       option->choices   ? joined(plugin_choices(option))
                       : option->is_size ? "a size"
                                         : "any text",
                       option->default_value, option->tunes ? "; tunable " : "",
                       option->tunes ? tunes[option->tunes] : "", option->help);
    terminal_print(stdout, 4, plugin->status ? "  cannot run here: %s" : "  runs here",
                   plugin->reason);
}

static void show(const struct plugin *plugin, json_t *listing, bool is_first) {
    if (listing) {
        json_array_append_new(json_object_get(listing, "variants"), describe(plugin));
    } else {
        fputs(is_first ? "" : "\n", stdout);
        print_variant(plugin);
    }
}

/* One bad file on MLPBENCH_PLUGIN_PATH should not hide the others. */
static void show_all(struct catalog *catalog, json_t *listing) {
    g_autoptr(GList) names = catalog_names();
    for (const GList *name = names; name; name = name->next) {
        struct error error = {""};
        const struct plugin *found = catalog_find(catalog, name->data, ".", &error);
        struct plugin bad = {.name = intern_format("%s", (char *)name->data),
                             .status = CELL_FAILED,
                             .reason = intern_format("%s", error.text)};
        show(found ? found : &bad, listing, !name->prev);
    }
}

/* A word is a file, or else a list as `run` takes it. */
static bool find_named(struct catalog *catalog, const char *word, struct error *error) {
    if (g_file_test(word, G_FILE_TEST_IS_REGULAR))
        return catalog_find(catalog, word, ".", error);
    json_auto_t *names = values_parse(keys_find("variant"), word, error);
    for (size_t i = 0; i < json_array_size(names); i++)
        if (!catalog_find(catalog, json_string_value(json_array_get(names, i)), ".", error))
            return false;
    return names;
}

static enum exit_status run(const struct arguments *arguments) {
    AUTO(catalog_free) struct catalog catalog = {0};
    struct error error;
    FOR_EACH (word, arguments->words, arguments->word_count)
        if (!find_named(&catalog, *word, &error))
            return command_fail(&error);
    catalog_name_apart(&catalog);
    json_auto_t *listing =
        command_flag(arguments, "--json") ? json_pack("{s[]}", "variants") : NULL;
    for (const struct plugin *plugin = catalog.plugins; plugin; plugin = plugin->next)
        show(plugin, listing, plugin == catalog.plugins);
    if (arguments->word_count == 0)
        show_all(&catalog, listing);
    if (listing)
        json_print(listing, stdout);
    return EXIT_WELL;
}

const struct command command_list = {
    .name = "list",
    .usage = "[VARIANT]... [--json]",
    .summary = "Show the variants, their precisions and options, and which can run here",
    .details = "A VARIANT is a name or a path, such as ./mine.so. Without one it shows all, with\n"
               "those in the folders of MLPBENCH_PLUGIN_PATH.",
    .flags = (const struct flag[]){{"--json", NULL, NULL, "print JSON"}, {0}},
    .run = run,
};
