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

bool verification_plan(struct plan *plan, struct spec *spec, const char *variants, bool full,
                       struct error *error) {
    bool ok = set(&spec->defaults, "variant", variants ? variants : all_variants(), error) &&
              set(&spec->defaults, "precision", "all", error) &&
              set(&spec->defaults, "repeats", "1", error) &&
              set(&spec->defaults, "check", "full", error);
    /* A section for each dataset, since a worker is reused for as long as the dataset stays. */
    for (size_t i = 0; ok && i < COUNT_OF(recipes); i++) {
        struct spec_section *section = spec_add_section(spec, WHERE);
        ok = synthetic_make(dataset_cache_reserve(&plan->datasets, recipes[i].name), &recipes[i],
                            error) &&
             set(section, "dataset", recipes[i].name, error) &&
             set(section, "batch", "1, 7, 1000", error) &&
             set(section, "hidden", "1, 40, 200", error);
    }
    if (full)
        spec_add_section(spec, WHERE);
    return ok && plan_build(plan, spec, error);
}
