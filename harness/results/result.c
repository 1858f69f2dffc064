#include "results/result.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/memory.h"
#include "base/text.h"
#include "results/cell.h"
#include "results/fingerprint.h"
#include "results/journal.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <unistd.h>

#define MOST_FILE_BYTES ((size_t)2 << 30)

json_t *result_create(void) {
    unsigned long long id = (unsigned long long)(clock_now_s() * 1e9);
    if (getrandom(&id, sizeof id, 0) < 0)
        id += (unsigned long long)getpid();
    return json_pack("{si sb ss so si so so s{} s{} s[]}", "format", RESULT_FORMAT, "complete",
                     false, "started", clock_stamp_now().text, "id", json_sprintf("%016llx", id),
                     "journal_entries", 0, "machine", fingerprint_machine(), "build",
                     fingerprint_build(), "plugins", "datasets", "cells");
}

char *result_path_beside(const char *path, const char *suffix, const char *fallback) {
    const char *dot = strrchr(file_name_of(path), '.');
    bool is_json = dot && dot > file_name_of(path) && strcmp(dot, ".json") == 0;
    return is_json ? text_format("%.*s%s", (int)(dot - path), path, suffix)
                   : text_format("%s%s", path, fallback);
}

json_t *result_cells(const json_t *result) {
    return json_object_get(result, "cells");
}

json_t *result_datasets(const json_t *result) {
    return json_object_get(result, "datasets");
}

bool result_is_complete(const json_t *result) {
    return json_is_true(json_object_get(result, "complete"));
}

json_t *result_machine(const json_t *result, const json_t *cell) {
    json_t *own = json_object_get(cell, "machine");
    return own ? own : json_object_get(result, "machine");
}

char *result_machine_name(const json_t *result, const json_t *cell) {
    const json_t *machine = result_machine(result, cell);
    char *name = text_copy(json_get_text(machine, "gpu", ""));
    text_join(&name, " and ", "%s", json_get_text(machine, "cpu", "an unknown CPU"));
    return text_make_printable(name);
}

char *result_this_machine_name(void) {
    json_t *here = json_pack("{so}", "machine", fingerprint_machine());
    char *name = result_machine_name(here, NULL);
    json_decref(here);
    return name;
}

const char *result_commit(const json_t *result) {
    return json_get_text(json_object_get(result, "build"), "commit", "unknown");
}

json_t *result_index(const json_t *result, struct error *error) {
    json_t *index = json_object(), *cell;
    size_t i;
    json_array_foreach (result_cells(result), i, cell) {
        char *key = cell_key(cell);
        json_object_set_nocheck(index, key, cell);
        free(key);
        if (json_object_size(index) == i) {
            char *label = cell_label(cell, result_datasets(result));
            error_format(error, "it has the cell '%s' twice", label);
            free(label);
            json_decref(index);
            return NULL;
        }
    }
    return index;
}

static bool check_sample(const json_t *sample, struct error *error) {
    static const char *const times[] = {"load_s", "setup_s", "train_s", "evaluate_s", "total_s"};
    if (!json_is_object(sample))
        return error_set(error, "a sample is not an object");
    for (size_t i = 0; i < COUNT_OF(times); i++) {
        const json_t *time = json_object_get(sample, times[i]);
        if (time && !json_is_null(time) && !(json_get_number(sample, times[i]) >= 0))
            return error_set(error, "a sample's %s is not a number of seconds", times[i]);
    }
    return true;
}

static bool check_cell(const json_t *cell, struct error *error) {
    const json_t *params = cell_params(cell), *samples = cell_samples(cell);
    if (!json_get_text(params, "variant", NULL) || !json_get_text(params, "precision", NULL) ||
        !(json_get_number(params, "batch") >= 1))
        return error_set(error, "its params lack a variant, a precision or a batch size");
    if (!json_get_text(cell, "status", NULL))
        return error_set(error, "it has no status");
    if (samples && !json_is_array(samples))
        return error_set(error, "its samples are not an array");
    for (size_t i = 0; i < json_array_size(samples); i++)
        if (!check_sample(json_array_get(samples, i), error))
            return false;
    return true;
}

static bool check_result(const json_t *result, struct error *error) {
    double format = json_get_number(result, "format");
    if (format > RESULT_FORMAT)
        return error_set(error, "it has format %g, and this mlpbench reads format %d; upgrade it",
                         format, RESULT_FORMAT);
    if (format != RESULT_FORMAT || !json_is_array(result_cells(result)))
        return error_set(error, "not an mlpbench result: it lacks \"format\": 1 or \"cells\"");
    for (size_t i = 0; i < json_array_size(result_cells(result)); i++)
        if (!check_cell(json_array_get(result_cells(result), i), error))
            return error_set(error, "cell %zu: %s", i + 1, error->text);
    return true;
}

json_t *result_read(const char *path, struct error *error) {
    char *text = file_read_text(path, MOST_FILE_BYTES, error);
    if (!text)
        return NULL;
    json_error_t fault;
    json_t *result = json_loads(text, JSON_REJECT_DUPLICATES, &fault);
    free(text);
    bool ok = result || error_set(error, "%s:%d: not an mlpbench result: invalid JSON (%s)", path,
                                  fault.line, fault.text);
    ok = ok && (result_is_complete(result) || journal_replay(result, path, error));
    if (ok && (check_result(result, error) || error_locate(error, path)))
        return result;
    json_decref(result);
    return NULL;
}

/* One line for each top-level member and for each cell, which suits both diff and grep. */
static void print_result(json_t *result, FILE *file) {
    const char *key, *separator = "{";
    json_t *value, *cell;
    json_object_foreach (result, key, value) {
        json_t *name = json_string(key);
        fputs(separator, file);
        json_dumpf(name, file, JSON_FLAGS);
        json_decref(name);
        separator = ",\n ";
        if (value != result_cells(result)) {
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

bool result_write(json_t *result, const char *path, struct error *error) {
    /* One name is enough, since the journal's lock keeps other writers away. */
    char *draft = text_format("%s.tmp", path);
    FILE *file = file_create(draft, error);
    if (file)
        print_result(result, file);
    bool ok = file_replace(file, draft, path, error);
    free(draft);
    return ok;
}
