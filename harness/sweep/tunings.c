#include "sweep/tunings.h"

#include "base/file.h"
#include "base/text.h"
#include "results/keys.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MOST_FILE_BYTES = 1 << 20 };

static const char *variable(const char *name) {
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

static char *tunings_folder(void) {
    const char *chosen = variable("MLPBENCH_TUNINGS"), *data = variable("XDG_DATA_HOME");
    const char *home = variable("HOME");
    return chosen ? text_copy(chosen)
           : data ? text_format("%s/mlpbench/tunings", data)
           : home ? text_format("%s/.local/share/mlpbench/tunings", home)
                  : NULL;
}

static bool bears_on_speed(const struct plan_cell *cell, const char *name) {
    const struct key *key = keys_find(name);
    if (plugin_option(cell->plugin, name))
        return true;
    return key->role != KEY_WORKLOAD && strcmp(name, "tuned") != 0 && strncmp(name, "load", 4) != 0;
}

json_t *tunings_subject(const struct plan_cell *cell, const char *machine) {
    struct shape shape = cell->workload.shape;
    json_t *params = json_object(), *value;
    const char *name;
    json_object_foreach (cell->params, name, value)
        if (bears_on_speed(cell, name))
            json_object_set(params, name, value);
    return json_pack("{so ss sI sI sI sI so}", "machine", json_from_text(machine), "plugin",
                     cell->plugin->checksum.hex, "inputs", (json_int_t)shape.inputs, "hidden",
                     (json_int_t)shape.hidden, "classes", (json_int_t)shape.classes, "batch",
                     (json_int_t)cell->workload.batch, "params", params);
}

static char *path_of(const char *folder, const json_t *subject) {
    char *key = json_to_key(subject);
    char *path = text_format("%s/%.32s.json", folder, checksum_of_bytes(key, strlen(key)).hex);
    free(key);
    return path;
}

static bool check_values(json_t *values, const struct plugin *plugin, struct error *error) {
    const char *name;
    json_t *value;
    json_object_foreach (values, name, value) {
        const json_t *option = plugin_option(plugin, name);
        if (!json_get_text(option, "tunes", NULL) ||
            !json_contains(json_object_get(option, "values"), value))
            return error_set(error, "%s has no such value of %s to tune", plugin->name, name);
    }
    return json_is_object(values) || error_set(error, "it has no values");
}

static json_t *read_tuning(const char *path, const json_t *subject, const struct plugin *plugin,
                           struct error *error) {
    char *text = file_read_text(path, MOST_FILE_BYTES, error);
    if (!text)
        return NULL;
    json_error_t cause;
    json_t *tuning = json_loads(text, 0, &cause);
    free(text);
    if (!tuning)
        error_format(error, "line %d: %s", cause.line, cause.text);
    else if (json_get_number(tuning, "format") != TUNINGS_FORMAT ||
             !json_equal(json_object_get(tuning, "subject"), subject))
        error_format(error, "it is not a tuning of format %d for this cell", TUNINGS_FORMAT);
    else if (check_values(json_object_get(tuning, "values"), plugin, error) &&
             check_values(json_object_get(tuning, "tiling_values"), plugin, error))
        return tuning;
    json_decref(tuning);
    error_format(error, "%s: %s; `mlpbench tune` will replace it", path, error->text);
    return NULL;
}

bool tunings_find(json_t **tuning, const struct plan_cell *cell, const char *machine,
                  struct error *error) {
    json_t *subject = tunings_subject(cell, machine);
    char *folder = tunings_folder(), *path = folder ? path_of(folder, subject) : NULL;
    bool exists = path && file_exists(path);
    *tuning = exists ? read_tuning(path, subject, cell->plugin, error) : NULL;
    free(path);
    free(folder);
    json_decref(subject);
    return !exists || *tuning;
}

static bool write_whole(const json_t *tuning, const char *path, struct error *error) {
    char *draft = text_format("%s.%d.new", path, (int)getpid());
    FILE *file = file_create(draft, error);
    if (file) {
        json_dumpf(tuning, file, JSON_FLAGS | JSON_INDENT(2));
        fputc('\n', file);
    }
    bool ok = file_replace(file, draft, path, error);
    free(draft);
    return ok;
}

bool tunings_prepare(char **folder, struct error *error) {
    if (!(*folder = tunings_folder()))
        return error_set(error, "there is no HOME; name a folder for tunings in MLPBENCH_TUNINGS");
    return file_make_folders(*folder, error) &&
           (access(*folder, W_OK) == 0 || error_set(error, "%s: %s", *folder, strerror(errno)));
}

bool tunings_save(const json_t *tuning, const char *folder, struct error *error) {
    char *path = path_of(folder, json_object_get(tuning, "subject"));
    bool ok = write_whole(tuning, path, error);
    free(path);
    return ok;
}
