#include "tuning/tunings.h"

#include "base/file.h"
#include "results/fingerprint.h"

#include <errno.h>
#include <unistd.h>

enum { MOST_FILE_BYTES = 1 << 20 };

static const char *tunings_folder(void) {
    const char *chosen = getenv("MLPBENCH_TUNINGS");
    return chosen && *chosen
               ? chosen
               : intern_take(g_build_filename(g_get_user_data_dir(), "mlpbench/tunings", NULL));
}

json_t *tunings_subject(const struct plan_cell *cell) {
    struct shape shape = cell->workload.shape;
    unsigned speed =
        AFFECTS_TASK | AFFECTS_VARIANT | AFFECTS_PRECISION | AFFECTS_CORES | AFFECTS_KERNELS;
    return json_pack("{ss ss sI sI sI sI so}", "machine", fingerprint_own_name(), "plugin",
                     cell->plugin->checksum.hex, "inputs", (json_int_t)shape.inputs, "hidden",
                     (json_int_t)shape.hidden, "classes", (json_int_t)shape.classes, "batch",
                     (json_int_t)cell->workload.batch, "params",
                     params_describe(&cell->params, speed, false));
}

static char *path_of(const json_t *subject) {
    g_autofree char *key = json_to_key(subject);
    return g_strdup_printf("%s/%.32s.json", tunings_folder(),
                           checksum_of_bytes(key, strlen(key)).hex);
}

static bool check_values(json_t *values, const struct plugin *plugin, struct error *error) {
    const char *name;
    json_t *value;
    json_object_foreach (values, name, value) {
        const struct plugin_option *option = plugin_option(plugin, name);
        if (!option || !option->tunes || !plugin_offers(option, json_string_value(value)))
            return error_set(error, "%s has no such value of %s to tune", plugin->name, name);
    }
    return json_is_object(values) || error_set(error, "it has no values");
}

static bool apply(struct plan_cell *cell, const char *text, const json_t *subject,
                  struct error *error) {
    json_error_t cause;
    json_auto_t *tuning = json_loads(text, 0, &cause);
    json_t *values = json_object_get(tuning, "values");
    json_t *tiling_values = json_object_get(tuning, "tiling_values");
    if (!tuning)
        return error_set(error, "line %d: %s", cause.line, cause.text);
    if (json_get_number(tuning, "format") != TUNINGS_FORMAT ||
        !json_equal(json_object_get(tuning, "subject"), subject))
        return error_set(error, "it is not a tuning of format %d for this cell", TUNINGS_FORMAT);
    if (!check_values(values, cell->plugin, error) ||
        !check_values(tiling_values, cell->plugin, error))
        return false;
    cell->tuned_values =
        settings_from_json(cell->params.tuned == TUNED_YES ? values : tiling_values);
    cell->tuned_at = intern_format("%s", json_get_text(tuning, "tuned", ""));
    return true;
}

bool tunings_apply(struct plan *plan, struct error *error) {
    FOR_EACH (cell, plan->cells, plan->count) {
        json_auto_t *subject = cell->params.tuned ? tunings_subject(cell) : NULL;
        g_autofree char *path = subject ? path_of(subject) : NULL;
        if (!path || !g_file_test(path, G_FILE_TEST_EXISTS))
            continue;
        g_autofree char *text = file_read_text(path, MOST_FILE_BYTES, error);
        if (!text)
            return false;
        if (!apply(cell, text, subject, error))
            return error_set(error, "%s: %s; `mlpbench tune` will replace it", path, error->text);
    }
    return true;
}

const char *tunings_prepare(struct error *error) {
    const char *folder = tunings_folder();
    bool ok = file_make_folders(folder, error) &&
              (access(folder, W_OK) == 0 || error_set(error, "%s: %s", folder, strerror(errno)));
    return ok ? folder : NULL;
}

bool tunings_save(const json_t *tuning, struct error *error) {
    g_autofree char *path = path_of(json_object_get(tuning, "subject"));
    g_autofree char *draft = g_strdup_printf("%s.%d.new", path, (int)getpid());
    FILE *file = file_create(draft, error);
    if (file)
        json_print(tuning, file);
    return file_replace(file, draft, path, error);
}
