#include "report/ablations.h"

#include "report/notes.h"
#include "results/keys.h"
#include "results/published.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define EFFECT_COLUMNS ">Time|>95% interval|Effect"

static void add_effect(struct table *table, struct summary ratio) {
    table_add_fixed(table, ratio.median, 2, "\u00d7");
    if (isnan(ratio.low))
        table_add_text(table, "unknown");
    else
        table_add_text(table, "%.3f to %.3f", ratio.low, ratio.high);
    table_add_text(table, isnan(ratio.low) ? "too few samples"
                          : ratio.low > 1  ? "slower"
                          : ratio.high < 1 ? "faster"
                                           : "not clear");
}

static void add_effect_note(struct table *table, const char *base) {
    table_add_note(table,
                   "Time is over that of %s: the median of the ratios of all pairs of samples. Its "
                   "interval is the Mann-Whitney test's, and takes 4 samples of each. One row in "
                   "20 that has no effect will still show one.",
                   base);
}

/* A new reference to the change that undoes parameter `name`, or NULL if there is none to make. */
static json_t *undoing(const struct view_entry *entry, const char *name, const json_t *value) {
    const struct key *key = keys_find(name);
    if (key && key->reserved)
        return key->role == KEY_METHOD && !keys_is_default(key, value)
                   ? json_pack("{so}", name, json_loads(key->default_text, JSON_DECODE_ANY, NULL))
                   : NULL;
    bool loads = key && key->role == KEY_METHOD && cell_reloads(entry->cell);
    bool has_own_table = loads || (cell_has_codec(entry->cell) && strstr(name, "storage")) ||
                         (cell_ranks(entry->cell) > 1 && strcmp(name, "ranks") == 0) ||
                         (json_object_get(entry->cell, "tuning") && strcmp(name, "tuned") == 0);
    return has_own_table || (key && key->role == KEY_WORKLOAD) ? NULL : json_pack("{sn}", name);
}

static void add_row(struct table *table, const struct view_entry *entry,
                    const struct view_entry *base, const char *name, bool starts_group) {
    const json_t *usual = json_object_get(json_object_get(base->cell, "options"), name);
    char *from = usual ? json_to_text(usual) : NULL;
    char *to = json_to_text(json_object_get(cell_params(entry->cell), name));
    const char *claim = published_claim(cell_variant(entry->cell), name);
    view_add_named_row(table, base, starts_group);
    table_add_text(table, "%s=%s", name, to);
    table_add_text(table, "%s", from ? from : "");
    table_add_digits(table, entry->train_s.median, 3, "");
    add_effect(table, cell_ratio(entry->cell, base->cell, "train_s"));
    table_add_text(table, "%s", claim ? claim : "");
    free(from);
    free(to);
}

struct table ablations_table(const struct view *view) {
    struct table table = table_create("The effect of one option");
    view_add_name_columns(&table);
    table_add_columns(&table, "Change|Default|>Train (s)|" EFFECT_COLUMNS "|The report says");
    const struct view_entry *last = NULL;
    for (const struct view_entry *entry = view->entries; entry < view->entries + view->count;
         entry++) {
        const char *name;
        json_t *value;
        json_object_foreach (cell_params(entry->cell), name, value) {
            json_t *change = cell_is(entry->cell, STATUS_OK) ? undoing(entry, name, value) : NULL;
            const struct view_entry *base = change ? view_find(view, entry, change) : NULL;
            if (!base)
                continue;
            add_row(&table, entry, base, name, last && last->series != base->series);
            last = base;
        }
    }
    table_drop_empty_columns(&table);
    add_effect_note(&table, "the same cell with the default");
    notes_add_origins(&table, view);
    return table;
}

static void add_loading_row(struct table *table, const struct view *view,
                            const struct view_entry *entry) {
    const json_t *params = cell_params(entry->cell);
    const struct view_entry *base =
        view_find(view, entry, json_pack("{ss sn}", "load", "read", "load_threads"));
    struct summary load_s = cell_summary(entry->cell, "load_s");
    table_add_row(table, base == entry);
    table_add_text(table, "%s", cell_variant(entry->cell));
    table_add_text(table, "%s", entry->setting_label);
    table_add_text(table, "%s", json_get_text(params, "load", "read"));
    table_add_fixed(table, fmax(1, json_get_number(params, "load_threads")), 0, "");
    table_add_digits(table, load_s.median, 3, "");
    table_add_text(table, "%zu", load_s.count);
    if (base && base != entry)
        add_effect(table, cell_ratio(entry->cell, base->cell, "load_s"));
}

struct table ablations_loading_table(const struct view *view) {
    struct table table = table_create("Loading the dataset");
    table_add_columns(&table, "Variant|Workload|Way|>Threads|>Load (s)|>n|" EFFECT_COLUMNS);
    for (const struct view_entry *entry = view->entries; entry < view->entries + view->count;
         entry++)
        if (cell_is(entry->cell, STATUS_OK) && cell_reloads(entry->cell))
            add_loading_row(&table, view, entry);
    table_drop_empty_columns(&table);
    table_add_note(&table, "Each sample copies an unpacked file from the page cache into new "
                           "memory. The report says that " PUBLISHED_LOADING ".");
    add_effect_note(&table, "read on one thread");
    notes_add_origins(&table, view);
    return table;
}
