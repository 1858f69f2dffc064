#include "results/journal.h"

#include "cell/record.h"

#include <errno.h>

char *journal_path(const char *result_path) {
    g_autofree char *real =
        realpath(result_path, NULL); /* beside the file itself, if that is a link */
    return g_strconcat(real ? real : result_path, ".journal", NULL);
}

static json_int_t entries_held(const json_t *result) {
    return json_integer_value(json_object_get(result, "journal_entries"));
}

json_t *journal_entry(const json_t *result, size_t cell, json_t *members, json_t *sample) {
    return json_pack("{sO sI sI so so*}", "id", json_object_get(result, "id"), "entry",
                     entries_held(result) + 1, "cell", (json_int_t)cell, "set", members, "sample",
                     sample);
}

bool journal_apply(json_t *result, const json_t *entry) {
    json_t *number = json_object_get(entry, "entry"), *index = json_object_get(entry, "cell");
    json_t *members = json_object_get(entry, "set"), *sample = json_object_get(entry, "sample");
    json_t *cell =
        json_array_get(json_object_get(result, "cells"), (size_t)json_integer_value(index));
    if (json_integer_value(number) <= 0 || json_integer_value(number) - 1 != entries_held(result) ||
        !json_is_integer(index) || !json_is_object(cell) || !json_is_object(members))
        return false;
    record_update(cell, members, sample);
    json_object_set(result, "journal_entries", number);
    return true;
}

static bool replay_line(json_t *result, const char *line, size_t size) {
    json_auto_t *entry = json_loadb(line, size, 0, NULL);
    bool foreign = !json_equal(json_object_get(entry, "id"), json_object_get(result, "id"));
    bool held = json_integer_value(json_object_get(entry, "entry")) <= entries_held(result);
    return entry && (foreign || held || journal_apply(result, entry));
}

static bool replay_lines(json_t *result, FILE *file, const char *path, struct error *error) {
    char *line = NULL;
    size_t room = 0, number = 0, damaged = 0;
    bool ok = true;
    for (ssize_t size; ok && (size = getline(&line, &room, file)) > 0;) {
        number++;
        if (strspn(line, " \t\r\n") == (size_t)size)
            continue;
        if (damaged)
            ok = error_set(error,
                           "%s:%zu: the entry is damaged or out of order; delete the lines "
                           "from there on to keep what came before",
                           path, damaged);
        else if (!replay_line(result, line, (size_t)size))
            damaged = number;
    }
    free(line);
    return ok && (!ferror(file) || error_set(error, "%s: %s", path, strerror(errno)));
}

bool journal_replay(json_t *result, const char *result_path, struct error *error) {
    char *path = journal_path(result_path);
    FILE *file = fopen(path, "re");
    bool ok = file ? replay_lines(result, file, path, error)
                   : errno == ENOENT || error_set(error, "%s: %s", path, strerror(errno));
    if (file)
        fclose(file);
    free(path);
    return ok;
}
