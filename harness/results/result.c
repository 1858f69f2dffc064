#include "results/result.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "cell/paper.h"
#include "cell/record.h"
#include "results/fingerprint.h"
#include "results/journal.h"
#include "results/migration.h"

#include <math.h>

#define MOST_FILE_BYTES ((size_t)2 << 30)
enum { MOST_NAMES = 512 }; /* in a cell's params, or in its tuning */

json_t *result_new_document(void) {
    return json_pack("{si sb ss so si so so s{} s{} s[]}", "format", RESULT_FORMAT, "complete",
                     false, "started", clock_stamp_now().text, "id",
                     json_sprintf("%08x%08x", g_random_int(), g_random_int()), "journal_entries", 0,
                     "machine", fingerprint_machine(), "build", fingerprint_build(), "plugins",
                     "datasets", "cells");
}

char *result_path_beside(const char *path, const char *suffix, const char *fallback) {
    const char *dot = strrchr(file_name_of(path), '.');
    bool is_json = dot && dot > file_name_of(path) && strcmp(dot, ".json") == 0;
    return is_json ? text_format("%.*s%s", (int)(dot - path), path, suffix)
                   : text_format("%s%s", path, fallback);
}

json_t *result_plugin_entry(const json_t *document, const json_t *record) {
    json_t *pinned = json_object_get(json_object_get(record, "pinned"), "plugin");
    const char *variant = json_get_text(json_object_get(record, "params"), "variant", "");
    return json_is_object(pinned) ? pinned
                                  : json_object_get(json_object_get(document, "plugins"), variant);
}

/* A plugin's option comes first, since it hides a key of its name. */
static struct cell_params read_params(const json_t *record, const json_t *option_names) {
    struct cell_params params = params_default();
    const char *name;
    json_t *value;
    json_object_foreach (json_object_get(record, "controls"), name, value)
        if (keys_find(name) && keys_find(name)->affects == AFFECTS_MEASURING)
            params_set(&params, keys_find(name), value);
    json_object_foreach (json_object_get(record, "params"), name, value) {
        const struct key *key = keys_find(name);
        json_auto_t *sought = json_string(name);
        if (json_contains(option_names, sought))
            params.options = settings_with(params.options, name, intern_take(json_to_text(value)));
        else if (!key || !(key->affects & AFFECTS_IDENTITY) || !params_set(&params, key, value))
            params.unknown = settings_with(params.unknown, name, intern_take(json_to_text(value)));
    }
    return params;
}

static double size_or(const json_t *dataset, const char *name, double fallback) {
    double size = json_get_number(dataset, name);
    return size >= 1 && size <= 1e9 ? size : fallback;
}

/* One that the result does not describe is taken to have MNIST's sizes. */
static void read_dataset(struct cell *cell, const json_t *datasets) {
    const json_t *dataset = json_object_get(datasets, cell->params.dataset);
    cell->dataset.name = intern_format("%s", json_get_text(dataset, "name", cell->params.dataset));
    cell->dataset.inputs = size_or(dataset, "inputs", 784);
    cell->dataset.classes = size_or(dataset, "classes", 10);
    cell->dataset.train_count = size_or(dataset, "train_count", 60000);
    cell->dataset.test_count = size_or(dataset, "test_count", NAN);
}

static void read_cell(struct cell *cell, const struct result *result, json_t *record) {
    const json_t *plugin = result_plugin_entry(result->document, record);
    const json_t *own_machine = json_object_get(record, "machine");
    const json_t *tuning = json_object_get(record, "tuning");
    const json_t *pinned = json_object_get(record, "pinned");
    double rung = json_get_number(plugin, "rung");
    *cell = (struct cell){
        .record = json_incref(record),
        .result = result,
        .params = read_params(record, json_object_get(plugin, "options")),
        .machine = own_machine ? own_machine : result->machine,
        .machine_name = own_machine ? fingerprint_name(own_machine) : result->machine_name,
        .build = {intern_member(plugin, "file"),
                  intern_member(plugin,
                                json_object_get(plugin, "identity") ? "identity" : "checksum")},
        .rung = rung >= 1 && rung <= PAPER_RUNGS ? (unsigned)rung : 0,
        .is_peer = json_is_true(json_object_get(plugin, "peer")),
        .is_tuned = tuning != NULL,
        .tuned_values = settings_from_json(json_object_get(tuning, "values")),
        .pinned = {json_get_text(pinned, "night", ""), json_get_text(pinned, "started", ""),
                   json_get_text(pinned, "commit", "")},
    };
    const struct cell_params *params = &cell->params;
    read_dataset(cell, json_object_get(result->document, "datasets"));
    cell->key = params_group(params, AFFECTS_IDENTITY);
    cell->label = intern_join(
        intern_format("%s %s batch=%u", params->variant, params->precision, params->batch), " ",
        cell_label_of(cell, params, AFFECTS_SETTING | AFFECTS_METHOD));
    record_read_outcome(cell);
}

static const char *commit_of(const json_t *document) {
    const json_t *source = json_object_get(document, "source");
    if (!source)
        return intern_format(
            "%s", json_get_text(json_object_get(document, "build"), "commit", "unknown"));
    return intern_format("%.12s%s", json_get_text(source, "commit", "unknown"),
                         json_is_true(json_object_get(source, "dirty")) ? "-dirty" : "");
}

struct result *result_parse(json_t *document) {
    struct result *result = memory_zeroed(1, sizeof *result);
    json_t *records = json_object_get(document, "cells"), *record;
    *result = (struct result){
        .document = document,
        .cells = memory_zeroed(json_array_size(records), sizeof *result->cells),
        .is_complete = json_is_true(json_object_get(document, "complete")),
        .started = intern_format("%s", json_get_text(document, "started", "")),
        .commit = commit_of(document),
        .machine = json_object_get(document, "machine"),
        .machine_name = fingerprint_name(json_object_get(document, "machine")),
        .shards = json_object_get(document, "shards"),
        .by_key = intern_table(),
    };
    json_array_foreach (records, result->count, record) {
        struct cell *cell = &result->cells[result->count];
        read_cell(cell, result, record);
        g_hash_table_insert(result->by_key, (void *)cell->key, cell);
    }
    return result;
}

void result_free(struct result **list) {
    for (struct result *result; (result = *list); free(result)) {
        *list = result->next;
        FOR_EACH (cell, result->cells, result->count)
            record_release(cell);
        free(result->cells);
        g_hash_table_unref(result->by_key);
        json_decref(result->document);
    }
}

struct cell *result_find(const struct result *result, const char *key) {
    return result ? g_hash_table_lookup(result->by_key, key) : NULL;
}

bool result_check_unique(const struct result *result, const char *name, struct error *error) {
    FOR_EACH (cell, result->cells, result->count)
        if (result_find(result, cell->key) != cell)
            return error_set(error, "%s: it has the cell '%s' twice", name, cell->label);
    return true;
}

size_t result_count_status(const struct result *result, enum cell_status status) {
    size_t count = 0;
    FOR_EACH (cell, result->cells, result->count)
        count += cell->status == status;
    return count;
}

const struct cell **result_newest_cells(const struct result *list,
                                        bool (*counts)(const struct cell *cell), size_t *count) {
    g_autoptr(GHashTable) places = intern_table();
    const struct cell **cells = NULL;
    *count = 0;
    for (const struct result *result = list; result; result = result->next) {
        FOR_EACH (cell, result->cells, result->count) {
            size_t place = intern_number(places, intern_join(cell->machine_name, " ", cell->key));
            if (!cells || place == *count)
                APPEND(cells, *count) = cell;
            else if (counts(cell) != counts(cells[place])
                         ? counts(cell)
                         : strcmp(result->started, cells[place]->result->started) >= 0)
                cells[place] = cell;
        }
    }
    return cells;
}

static bool check_sample(const json_t *sample, struct error *error) {
    FOR_EACH (measure, measures, MEASURE_COUNT) {
        const json_t *time = json_object_get(sample, measure->name);
        if (measure->unit == UNIT_SECONDS && time && !json_is_null(time) &&
            !(json_get_number(sample, measure->name) >= 0))
            return error_set(error, "a sample's %s is not a number of seconds", measure->name);
    }
    return json_is_object(sample) || error_set(error, "a sample is not an object");
}

static bool check_cell(const json_t *cell, struct error *error) {
    const json_t *params = json_object_get(cell, "params");
    const json_t *samples = json_object_get(cell, "samples");
    if (!json_get_text(params, "variant", NULL) || !json_get_text(params, "precision", NULL) ||
        !(json_get_number(params, "batch") >= 1))
        return error_set(error, "its params lack a variant, a precision or a batch size");
    if (json_object_size(params) > MOST_NAMES ||
        json_object_size(json_object_get(json_object_get(cell, "tuning"), "values")) > MOST_NAMES)
        return error_set(error, "it has more than the limit of %d keys", MOST_NAMES);
    if (!json_get_text(cell, "status", NULL))
        return error_set(error, "it has no status");
    if (samples && !json_is_array(samples))
        return error_set(error, "its samples are not an array");
    for (size_t i = 0; i < json_array_size(samples); i++)
        if (!check_sample(json_array_get(samples, i), error))
            return false;
    return true;
}

static bool check_document(const json_t *document, struct error *error) {
    const json_t *cells = json_object_get(document, "cells");
    double format = json_get_number(document, "format");
    if (format > RESULT_LATER_FORMAT)
        return error_set(error, "it has format %g, and this mlpbench reads format %d; upgrade it",
                         format, RESULT_LATER_FORMAT);
    if ((format != RESULT_FORMAT && format != RESULT_LATER_FORMAT) || !json_is_array(cells))
        return error_set(error, "not an mlpbench result: it lacks \"format\": 1 or \"cells\"");
    for (size_t i = 0; i < json_array_size(cells); i++)
        if (!check_cell(json_array_get(cells, i), error))
            return error_set(error, "cell %zu: %s", i + 1, error->text);
    return true;
}

struct result *result_read(const char *path, struct error *error) {
    g_autofree char *text = file_read_text(path, MOST_FILE_BYTES, error);
    if (!text)
        return NULL;
    json_error_t fault;
    json_auto_t *document = json_loads(text, JSON_REJECT_DUPLICATES, &fault);
    bool ok = (document || error_set(error, "%s:%d: not an mlpbench result: invalid JSON (%s)",
                                     path, fault.line, fault.text)) &&
              (json_is_true(json_object_get(document, "complete")) ||
               journal_replay(document, path, error)) &&
              (check_document(document, error) || error_locate(error, path));
    return ok ? result_parse(migration_apply(json_incref(document))) : NULL;
}

bool result_append(struct result **list, const char *path, struct error *error) {
    while (*list)
        list = &(*list)->next;
    return (*list = result_read(path, error)) != NULL;
}

/* One line for each top-level member and for each cell, which suits both diff and grep. */
static void print_document(json_t *document, FILE *file) {
    const char *key, *separator = "{";
    json_t *value, *cell;
    json_object_foreach (document, key, value) {
        json_t *name = json_string(key);
        fputs(separator, file);
        json_dumpf(name, file, JSON_FLAGS);
        json_decref(name);
        separator = ",\n ";
        if (strcmp(key, "cells") != 0) {
            fputs(": ", file);
            json_dumpf(value, file, JSON_FLAGS);
            continue;
        }
        size_t i;
        fputs(": [", file);
        json_array_foreach (value, i, cell) {
            fputs(i ? ",\n  " : "\n  ", file);
            json_dumpf(cell, file, JSON_FLAGS);
        }
        fputs("\n ]", file);
    }
    fputs("}\n", file);
}

/* A plugin's option of the same name is not the key. */
static bool needs_later_format(const json_t *document, const json_t *cell) {
    json_auto_t *task = json_string("task");
    return json_object_get(cell, "models") ||
           (strcmp(json_get_text(json_object_get(cell, "params"), "task", ""), "infer") == 0 &&
            !json_contains(json_object_get(result_plugin_entry(document, cell), "options"), task));
}

bool result_write(json_t *document, const char *path, struct error *error) {
    size_t i;
    json_t *cell;
    json_array_foreach (json_object_get(document, "cells"), i, cell)
        if (needs_later_format(document, cell))
            json_object_set_new(document, "format", json_integer(RESULT_LATER_FORMAT));
    /* One name is enough, since the journal's lock keeps other writers away. */
    char *draft = text_format("%s.tmp", path);
    FILE *file = file_create(draft, error);
    if (file)
        print_document(document, file);
    bool ok = file_replace(file, draft, path, error);
    free(draft);
    return ok;
}
