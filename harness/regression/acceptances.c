#include "regression/acceptances.h"

#include "base/file.h"
#include "regression/findings.h"

#define RECORD_FILE "accepted.json"

static void add_entry(json_t *entries, const char *night, const char *variant, bool is_pin) {
    json_auto_t *entry = json_pack("{so so sb}", "night", json_from_text(night), "variant",
                                   json_from_text(variant), "is_pin", is_pin);
    if (!json_contains(entries, entry))
        json_array_append(entries, entry);
}

/* A new array of the record's entries, and those that the baseline shows. */
static json_t *read_entries(const char *machine_folder) {
    const char *path = intern_join(machine_folder, "/", RECORD_FILE);
    json_auto_t *record =
        g_file_test(path, G_FILE_TEST_IS_REGULAR) ? json_load_file(path, 0, NULL) : NULL;
    json_t *entries = json_is_array(record) ? json_incref(record) : json_array();
    struct error unused;
    AUTO(result_free)
    struct result *baseline = result_read(intern_join(machine_folder, "/", BASELINE_FILE), &unused);
    FOR_EACH (cell, baseline ? baseline->cells : NULL, baseline->count)
        add_entry(entries, cell->pinned.night, cell->params.variant, true);
    return entries;
}

bool acceptances_record(const struct history *history, const char *night,
                        const char *const *variants, struct error *error) {
    json_auto_t *entries = read_entries(history->machine_folder);
    for (size_t i = 0; i == 0 || (variants[0] && variants[i]); i++)
        add_entry(entries, night, variants[i], false);
    const char *path = intern_join(history->machine_folder, "/", RECORD_FILE);
    const char *draft = intern_join(path, ".", "tmp");
    FILE *file = file_create(draft, error);
    if (file)
        json_print(entries, file);
    return file_replace(file, draft, path, error);
}

struct acceptances acceptances_read(const char *folder) {
    struct acceptances all = {0};
    const char *machines = intern_join(folder, "/", MACHINES_FOLDER);
    g_autoptr(GDir) listing = g_dir_open(machines, 0, NULL);
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        json_auto_t *entries = read_entries(intern_join(machines, "/", name));
        for (size_t i = 0; i < json_array_size(entries); i++) {
            const json_t *entry = json_array_get(entries, i);
            APPEND(all.items, all.count) =
                (struct acceptance){intern_member(entry, "night"), intern_member(entry, "variant"),
                                    json_is_true(json_object_get(entry, "is_pin"))};
        }
    }
    return all;
}

static bool covers(const struct acceptance *acceptance, const struct night_cell *cell) {
    return (!acceptance->variant || acceptance->variant == cell->variant) &&
           (!acceptance->is_pin || strcmp(cell->verdict, VERDICT_NEW) != 0);
}

bool acceptances_have(const struct acceptances *acceptances, const struct night *night,
                      const struct night_cell *cell) {
    FOR_EACH (acceptance, acceptances->items, acceptances->count) {
        if (acceptance->night != night->file)
            continue;
        if (cell ? covers(acceptance, cell) : !acceptance->is_pin)
            return true;
        FOR_EACH (any, cell ? NULL : night->cells, night->count)
            if (covers(acceptance, any))
                return true;
    }
    return false;
}
