#include "dataset/synthetic.h"

#include "base/random.h"

static void fill_part(struct dataset_part *part, const struct synthetic_recipe *recipe,
                      struct random *noise) {
    for (uint32_t row = 0; row < part->count; row++) {
        uint32_t label = row < recipe->classes ? row : random_below(noise, recipe->classes);
        struct random pattern = {label};
        part->labels[row] = label;
        for (uint32_t i = 0; i < recipe->inputs; i++) {
            bool in_pattern = random_unit(&pattern) < 0.3;
            bool lit = random_unit(noise) < (in_pattern ? 0.7 : 0.15);
            part->pixels[(size_t)row * recipe->inputs + i] =
                lit ? (uint8_t)(64 + random_below(noise, 192)) : 0;
        }
    }
}

bool synthetic_make(struct dataset *dataset, const struct synthetic_recipe *recipe,
                    struct error *error) {
    if (!dataset_create(dataset, recipe->inputs, recipe->train_count, recipe->test_count, error))
        return false;
    struct random noise = {(uint64_t)recipe->inputs << 32 | recipe->classes};
    fill_part(&dataset->train, recipe, &noise);
    fill_part(&dataset->test, recipe, &noise);
    return dataset_finish(dataset, error);
}
