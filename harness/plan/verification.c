#include "plan/verification.h"

#include "dataset/synthetic.h"

#define WHERE "verify"

/* No count is a multiple of 7, 8 or 16, so every tile and every last batch is ragged. */
static const struct synthetic_recipe recipes[] = {
    {"3-classes", .inputs = 99, .classes = 3, .train_count = 150, .test_count = 101},
    {"47-classes", .inputs = 221, .classes = 47, .train_count = 250, .test_count = 141},
};

static bool set(struct spec_section *section, const char *key, const char *value,
                struct error *error) {
    return spec_add_entry(section, key, value, WHERE, ".", error);
}

static const char *all_variants(void) {
    g_autoptr(GList) names = catalog_names();
    const char *list = "";
    for (const GList *name = names; name; name = name->next)
        list = intern_join(list, ",", intern_take(g_strconcat("\"", name->data, "\"", NULL)));
    return list;
}

/* With `full`, train_samples is meant for MNIST, since the generated sets are tiny already. */
static bool add_full_section(struct spec *spec, struct error *error) {
    struct spec_section *section = spec_add_section(spec, WHERE), *given = &spec->overrides;
    FOR_EACH (entry, given->entries, given->count) {
        if (strcmp(entry->key, "train_samples") != 0)
            continue;
        struct spec_entry moved = *entry;
        memmove(entry, entry + 1, (size_t)(given->entries + --given->count - entry) * sizeof moved);
        return spec_add_entry(section, moved.key, moved.value, moved.where, moved.folder, error);
    }
    return true;
}

static bool names_dataset(const struct spec *spec) {
    FOR_EACH (entry, spec->overrides.entries, spec->overrides.count)
        if (strcmp(entry->key, "dataset") == 0)
            return true;
    return false;
}

bool verification_plan(struct plan *plan, struct spec *spec, const char *variants, bool full,
                       struct error *error) {
    bool ok = set(&spec->defaults, "variant", variants ? variants : all_variants(), error) &&
              set(&spec->defaults, "precision", "all", error) &&
              set(&spec->defaults, "repeats", "1", error);
    /* A section for each dataset, since a worker is reused for as long as the dataset stays. */
    for (size_t i = 0; ok && i < COUNT_OF(recipes); i++) {
        struct spec_section *section = spec_add_section(spec, WHERE);
        ok = synthetic_make(dataset_cache_reserve(&plan->datasets, recipes[i].name), &recipes[i],
                            error) &&
             set(section, "dataset", recipes[i].name, error) &&
             set(section, "batch", "1, 7, 1000", error) &&
             set(section, "hidden", "1, 40, 200", error);
    }
    if (full && names_dataset(spec))
        spec_add_section(spec, WHERE);
    else if (full)
        ok = ok && add_full_section(spec, error);
    return ok && plan_build(plan, spec, error);
}
