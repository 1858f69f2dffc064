#include "report/traits.h"

#include "base/intern.h"
#include "base/text.h"

/* Two datasets may have one name. */
static const char *dataset_of(const struct cell *cell, GHashTable *identities) {
    const char *name = cell->dataset.name, *identity = cell->params.dataset;
    if (!g_hash_table_contains(identities, name))
        g_hash_table_insert(identities, (void *)name, (void *)identity);
    return g_hash_table_lookup(identities, name) == identity
               ? name
               : intern_format("%s@%.8s", name, identity);
}

static const struct setting *traits_of(const struct report *report,
                                       const struct report_entry *entry, GHashTable *datasets) {
    struct cell_params params = *entry->params;
    const struct setting *traits = NULL;
    if (params.train_samples == entry->cell->dataset.train_count)
        params.train_samples = 0;
    FOR_EACH (key, keys, key_count)
        if (key->affects & AFFECTS_IDENTITY)
            traits = settings_with(traits, key->name,
                                   key->affects == AFFECTS_DATA ? dataset_of(entry->cell, datasets)
                                                                : params_text(&params, key));
    for (const struct setting *each = params.options; each; each = each->next)
        traits = settings_with(traits, each->name, each->value);
    for (const struct setting *each = params.unknown; each; each = each->next)
        traits = settings_with(traits, each->name, each->value);
    return g_hash_table_size(report->machines) > 1
               ? settings_with(traits, "machine", intern_format("%zu", entry->machine + 1))
               : traits;
}

/* The value that all have, or else the default, unless another is as common. */
static const char *usual_value(const struct report_entry *entries, size_t count,
                               const struct key *key) {
    struct cell_params defaults = params_default();
    const char *usual = params_text(&defaults, key);
    g_autoptr(GHashTable) places = intern_table();
    g_autofree size_t *uses = memory_zeroed(count + 1, sizeof *uses);
    size_t most = 0;
    intern_number(places, usual);
    FOR_EACH (entry, entries, count) {
        const char *value = settings_get(entry->traits, key->name);
        size_t place = intern_number(places, value);
        if (++uses[place] == count)
            return value;
        most = place ? MAX(most, uses[place]) : most;
    }
    return uses[0] > most || !key->reserved ? usual : NULL;
}

void traits_find(struct report *report) {
    g_autoptr(GHashTable) datasets = intern_table();
    FOR_EACH (entry, report->entries, report->timed_count)
        entry->traits = traits_of(report, entry, datasets);
    FOR_EACH (entry, report->untimed, report->untimed_count)
        entry->traits = traits_of(report, entry, datasets);
    FOR_EACH (key, keys, key_count)
        if (key->affects & AFFECTS_SETTING)
            report->usual = settings_with(
                report->usual, key->name,
                report->timed_count ? usual_value(report->entries, report->timed_count, key)
                                    : usual_value(report->untimed, report->untimed_count, key));
}

const char *traits_value(const struct report_entry *entry, const char *name) {
    const struct cell *cell = entry->cell;
    const json_t *plugin = result_plugin_entry(cell->result->document, cell->record);
    json_auto_t *sought = json_string(name);
    if (json_contains(json_object_get(plugin, "options"), sought)) {
        const char *set = settings_get(cell->params.options, name),
                   *had = cell_value_of(cell, name);
        return set ? set : had ? had : intern("default");
    }
    if (strcmp(name, "train_samples") == 0 && cell->params.train_samples)
        return params_text(&cell->params, keys_find(name));
    return settings_get(entry->traits, name);
}

const struct setting *traits_of_keys(const struct setting *traits, unsigned affects) {
    const struct setting *kept = NULL;
    for (; traits; traits = traits->next)
        if (keys_find(traits->name) && (keys_find(traits->name)->affects & affects))
            kept = settings_with(kept, traits->name, traits->value);
    return kept;
}

static const struct setting *sift(const struct setting *traits, const struct setting *others,
                                  bool keeps_like) {
    const struct setting *kept = traits;
    for (; traits; traits = traits->next)
        if ((settings_get(others, traits->name) == traits->value) != keeps_like)
            kept = settings_with(kept, traits->name, NULL);
    return kept;
}

const struct setting *traits_unlike(const struct setting *traits, const struct setting *others) {
    return sift(traits, others, false);
}

const struct setting *traits_like(const struct setting *traits, const struct setting *others) {
    return sift(traits, others, true);
}

static const char *phrase_for(const char *name, const char *value) {
    if (strcmp(name, "hidden") == 0)
        return intern_format("%s hidden unit%s", value, text_plural(strtoul(value, NULL, 10)));
    if (strcmp(name, "epochs") == 0)
        return intern_format("%s epoch%s", value, text_plural(strtoul(value, NULL, 10)));
    if (strcmp(name, "learning_rate") == 0)
        return intern_format("rate %s", value);
    if (strcmp(name, "seed") == 0 || strcmp(name, "batch") == 0)
        return intern_format("%s %s", name, value);
    if (g_strcmp0(keys_find(name)->default_text, value) == 0)
        return "";
    if (strcmp(name, "rate_scaling") == 0)
        return intern_format("%s scaling", value);
    if (strcmp(name, "target_accuracy") == 0)
        return intern_format("stopping at %g%%", 100 * strtod(value, NULL));
    return intern_format("%s=%s", name, value);
}

const char *traits_describe_workload(const struct setting *traits) {
    const char *dataset = settings_get(traits, "dataset");
    const char *images = settings_get(traits, "train_samples");
    const char *text = !dataset ? "" : strcmp(dataset, "mnist") == 0 ? "MNIST" : dataset;
    if (images && strcmp(images, "all") != 0)
        text = intern_format(*text ? "%s (the first %s images)" : "%sthe first %s images", text,
                             images);
    traits = settings_with(settings_with(traits, "dataset", NULL), "train_samples", NULL);
    for (; traits; traits = traits->next)
        text = intern_join(text, ", ", phrase_for(traits->name, traits->value));
    return text;
}
