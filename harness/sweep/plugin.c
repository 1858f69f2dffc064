#include "sweep/plugin.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/memory.h"
#include "base/text.h"
#include "sweep/process.h"
#include "sweep/values.h"
#include "workload/precision.h"

#include <errno.h>
#include <mlpbench/variant.h>
#include <stdlib.h>
#include <string.h>

json_t *plugin_option(const struct plugin *plugin, const char *name) {
    size_t i;
    json_t *option;
    json_array_foreach (plugin->options, i, option)
        if (strcmp(json_get_text(option, "name", ""), name) == 0)
            return option;
    return NULL;
}

json_t *plugin_precisions(const struct plugin *plugin) {
    json_t *names = json_pack("[s]", precision_name(plugin->default_precision));
    for (int i = 0; i < PRECISION_COUNT; i++)
        if (plugin->precisions & ~plugin->default_precision & 1U << i)
            json_array_append_new(names, json_string(precision_names[i]));
    return names;
}

static bool add_option(struct plugin *plugin, struct described_option *described,
                       struct error *error) {
    const char *name = PROCESS_TEXT(described->name), *words = PROCESS_TEXT(described->values);
    const struct key *key = keys_find(name);
    if (!*name || strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789_") != strlen(name))
        return error_set(error, "the name of its option '%s' may have only a-z, 0-9 and _", name);
    if ((key && key->reserved) || plugin_option(plugin, name))
        return error_set(error, "the name of its option '%s' is already taken", name);
    json_t *option = json_pack("{ss so ss ss sn}", "name", name, "values",
                               *words ? values_of_words(words) : json_null(), "default",
                               PROCESS_TEXT(described->default_value), "help",
                               PROCESS_TEXT(described->help), "tunes");
    json_array_append_new(plugin->options, option);
    return !*words ||
           json_contains(json_object_get(option, "values"), json_object_get(option, "default")) ||
           error_set(error, "the default of its option '%s' is not one of its values", name);
}

static bool mark_tunable(struct plugin *plugin, const char *words, const char *kind,
                         struct error *error) {
    json_t *names = *words ? values_of_words(words) : NULL;
    bool ok = true;
    for (size_t i = 0; ok && i < json_array_size(names); i++) {
        const char *name = json_string_value(json_array_get(names, i));
        json_t *option = plugin_option(plugin, name);
        ok = (json_array_size(json_object_get(option, "values")) > 1 &&
              !json_get_text(option, "tunes", NULL)) ||
             error_set(error,
                       "it would tune '%s', which must be one of its options, with several "
                       "choices, and named once",
                       name);
        json_object_set_new(option, "tunes", json_string(kind));
        plugin->is_tunable = true;
    }
    json_decref(names);
    return ok;
}

static bool take_description(struct plugin *plugin, struct description *description,
                             struct error *error) {
    plugin->described = description->complete && precision_name(description->default_precision);
    if (!plugin->described) {
        const char *file = file_name_of(plugin->path);
        const char *suffix = file_is_python(file) ? strrchr(file, '.') : strstr(file, ".so");
        int length = suffix && suffix > file ? (int)(suffix - file) : NAME_BYTES;
        plugin->name = text_make_printable(text_format("%.*s", length, file));
        plugin->precisions = plugin->default_precision = MLPBENCH_FP32;
        return true;
    }
    plugin->name = text_copy(PROCESS_TEXT(description->name));
    plugin->summary = text_copy(PROCESS_TEXT(description->summary));
    plugin->build = text_copy(PROCESS_TEXT(description->build));
    plugin->precisions = description->precisions;
    plugin->has_ranks = description->has_ranks;
    plugin->links_openmp = description->links_openmp;
    plugin->default_precision = description->default_precision;
    for (size_t i = 0; i < description->option_count && i < MOST_OPTIONS; i++)
        if (!add_option(plugin, &description->options[i], error))
            return false;
    return mark_tunable(plugin, PROCESS_TEXT(description->tiling_options), PLUGIN_TILING, error) &&
           mark_tunable(plugin, PROCESS_TEXT(description->ordering_options), PLUGIN_ORDERING,
                        error);
}

static bool ask_worker(struct plugin *plugin, struct process *process, struct error *error) {
    enum process_outcome outcome = process_command(process, COMMAND_DESCRIBE);
    if (outcome == PROCESS_DONE)
        outcome = process_end(process);
    if (outcome == PROCESS_NOT_A_PLUGIN || outcome == PROCESS_MACHINE_FAULT)
        return error_set(error, "%s", process->reason.text);
    if (outcome == PROCESS_INTERRUPTED)
        return error_set(error, "interrupted");
    if (outcome != PROCESS_DONE) {
        plugin->status = process_status(outcome);
        plugin->reason = text_copy(process->reason.text);
    }
    return take_description(plugin, &((struct exchange *)process->exchange.bytes)->description,
                            error);
}

static bool examine_file(struct plugin *plugin, struct checksum *checksum, struct error *error) {
    if (stat(plugin->path, &plugin->file) != 0)
        return error_set(error, "%s: %s", plugin->path, strerror(errno));
    if (!S_ISREG(plugin->file.st_mode))
        return error_set(error, "%s: it is not an mlpbench plugin: it is not a file", plugin->path);
    return checksum_of_file(checksum, plugin->path, error);
}

struct plugin *plugin_open(const char *path, double timeout_s, struct error *error) {
    struct plugin *plugin = memory_zeroed(1, sizeof *plugin);
    plugin->path = text_copy(path);
    plugin->options = json_array();
    struct process process = {.limits = {.started_s = clock_now_s(),
                                         .timeout_s = timeout_s,
                                         .most_memory_bytes = process_usual_memory_bytes()}};
    bool ok = examine_file(plugin, &plugin->checksum, error) &&
              process_start(&process, path, NULL, NULL, error) &&
              (ask_worker(plugin, &process, error) || error_locate(error, path));
    process_free(&process);
    if (ok)
        return plugin;
    plugin_free(plugin);
    return NULL;
}

bool plugin_is_unchanged(struct plugin *plugin, struct error *error) {
    struct stat now, *then = &plugin->file;
    if (stat(plugin->path, &now) == 0 && now.st_ino == then->st_ino &&
        memcmp(&now.st_ctim, &then->st_ctim, sizeof now.st_ctim) == 0)
        return true;
    struct checksum checksum;
    return examine_file(plugin, &checksum, error) &&
           (strcmp(checksum.hex, plugin->checksum.hex) == 0 ||
            error_set(error, "%s changed during the sweep, and one cell must not mix two builds",
                      plugin->path));
}

void plugin_free(struct plugin *plugin) {
    if (!plugin)
        return;
    free(plugin->path);
    free(plugin->name);
    free(plugin->summary);
    free(plugin->build);
    free(plugin->reason);
    json_decref(plugin->options);
    free(plugin);
}
