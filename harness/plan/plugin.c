#include "plan/plugin.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/intern.h"
#include "cell/paper.h"
#include "cell/precision.h"
#include "plan/values.h"
#include "process/process.h"

#include <errno.h>
#include <math.h>
#include <mlpbench/variant.h>

struct plugin_option *plugin_option(const struct plugin *plugin, const char *name) {
    FOR_EACH (option, plugin->options, plugin->option_count)
        if (strcmp(option->name, name) == 0)
            return option;
    return NULL;
}

bool plugin_offers(const struct plugin_option *option, const char *value) {
    FOR_EACH (choice, option->choices, option->choice_count)
        if (g_strcmp0(*choice, value) == 0)
            return true;
    return false;
}

const char *plugin_job_value(const struct plugin_option *option, const char *value,
                             struct error *error) {
    struct key size = {option->name, .affects = AFFECTS_MEASURING, KEY_BYTES, .least = 1,
                       .most = 0x1p50};
    if (!option->is_size || strcasecmp(value, option->default_value) == 0)
        return option->is_size ? option->default_value : value;
    json_auto_t *bytes = values_parse(&size, value, error);
    return bytes ? intern_format("%.0f", floor(json_number_value(json_array_get(bytes, 0)))) : NULL;
}

json_t *plugin_choices(const struct plugin_option *option) {
    json_t *names = option->choices ? json_array() : NULL;
    FOR_EACH (choice, option->choices, option->choice_count)
        json_array_append_new(names, json_string(*choice));
    return names;
}

json_t *plugin_precisions(const struct plugin *plugin) {
    json_t *names = json_pack("[s]", precision_name(plugin->default_precision));
    for (int i = 0; i < PRECISION_COUNT; i++)
        if (plugin->precisions & ~plugin->default_precision & 1U << i)
            json_array_append_new(names, json_string(precision_names[i]));
    return names;
}

#define TEXT(field) intern(PROCESS_TEXT(field))

static bool add_option(struct plugin *plugin, struct described_option *described,
                       struct error *error) {
    const char *name = TEXT(described->name);
    const struct key *key = keys_find(name);
    if (!*name || strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789_") != strlen(name))
        return error_set(error, "the name of its option '%s' may have only a-z, 0-9 and _", name);
    if ((key && key->reserved) || plugin_option(plugin, name))
        return error_set(error, "the name of its option '%s' is already taken", name);
    struct plugin_option *option = &APPEND(plugin->options, plugin->option_count);
    *option =
        (struct plugin_option){name, TEXT(described->default_value), .help = TEXT(described->help)};
    json_auto_t *words = values_of_words(PROCESS_TEXT(described->values));
    for (size_t i = 0; i < json_array_size(words); i++)
        APPEND(option->choices, option->choice_count) =
            intern(json_string_value(json_array_get(words, i)));
    return !option->choices || plugin_offers(option, option->default_value) ||
           error_set(error, "the default of its option '%s' is not one of its values", name);
}

/* Those that tune nothing are sizes. */
static bool mark_options(struct plugin *plugin, const char *list, enum option_tunes tunes,
                         struct error *error) {
    json_auto_t *names = values_of_words(list);
    for (size_t i = 0; i < json_array_size(names); i++) {
        const char *name = json_string_value(json_array_get(names, i));
        struct plugin_option *option = plugin_option(plugin, name);
        if (tunes && (!option || option->choice_count < 2 || option->tunes))
            return error_set(error,
                             "it would tune '%s', which must be one of its options, with several "
                             "choices, and named once",
                             name);
        if (!tunes && (!option || option->choices))
            return error_set(error, "its size '%s' must be one of its options, with no choices",
                             name);
        option->tunes = tunes;
        option->is_size = !tunes;
        plugin->is_tunable |= tunes != TUNES_NOTHING;
    }
    return true;
}

static bool take_description(struct plugin *plugin, struct description *description,
                             struct error *error) {
    plugin->described = description->complete && precision_name(description->default_precision);
    if (!plugin->described) {
        const char *file = file_name_of(plugin->path);
        const char *suffix = file_is_python(file) ? strrchr(file, '.') : strstr(file, ".so");
        plugin->name = intern_format(
            "%.*s", suffix && suffix > file ? (int)(suffix - file) : NAME_BYTES, file);
        plugin->precisions = plugin->default_precision = MLPBENCH_FP32;
        return true;
    }
    plugin->name = TEXT(description->name);
    plugin->summary = TEXT(description->summary);
    plugin->build = TEXT(description->build);
    plugin->precisions = description->precisions;
    plugin->default_precision = description->default_precision;
    plugin->has_ranks = description->has_ranks;
    plugin->has_together = description->has_together;
    plugin->has_answer = description->has_answer;
    plugin->links_openmp = description->links_openmp;
    plugin->rung = description->role <= PAPER_RUNGS ? description->role : 0;
    plugin->is_peer = description->role == MLPBENCH_PEER;
    for (size_t i = 0; i < description->option_count && i < MOST_OPTIONS; i++)
        if (!add_option(plugin, &description->options[i], error))
            return false;
    return mark_options(plugin, TEXT(description->tiling_options), TUNES_TILING, error) &&
           mark_options(plugin, TEXT(description->ordering_options), TUNES_ORDERING, error) &&
           mark_options(plugin, TEXT(description->size_options), TUNES_NOTHING, error);
}

void plugin_note_loaded(struct plugin *plugin, const struct exchange *exchange) {
    struct plugin_loaded *loaded = plugin->loaded;
    g_autofree char *lines = strndup(exchange->loaded_files, sizeof exchange->loaded_files);
    g_auto(GStrv) paths = g_strsplit(memory_checked(lines), "\n", 0);
    for (char **path = paths; *path; path++)
        if (g_hash_table_add(loaded->seen, (void *)intern(*path)))
            APPEND(loaded->paths, loaded->count) = intern(*path);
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
        plugin->reason = intern_format("%s", process->reason.text);
    }
    struct exchange *exchange = process->exchange.bytes;
    plugin_note_loaded(plugin, exchange);
    return take_description(plugin, &exchange->description, error);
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
    plugin->path = intern(path);
    plugin->loaded = memory_zeroed(1, sizeof *plugin->loaded);
    plugin->loaded->seen = intern_table();
    plugin->loaded->since_us = g_get_real_time();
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
    FOR_EACH (option, plugin->options, plugin->option_count)
        free(option->choices);
    free(plugin->options);
    if (plugin->loaded) {
        g_hash_table_unref(plugin->loaded->seen);
        free(plugin->loaded->paths);
    }
    free(plugin->loaded);
    free(plugin);
}
