/* Small generated datasets with awkward shapes, for `verify`. */
#pragma once

#include "dataset/dataset.h"

struct synthetic_recipe {
    const char *name;
    uint32_t inputs, classes, train_count, test_count;
};

/* Each class is a sparse pattern, and each image a noisy copy of its class's, so that it can be
 * learnt as MNIST can. Release with dataset_free(), whatever it returns. */
bool synthetic_make(struct dataset *dataset, const struct synthetic_recipe *recipe,
                    struct error *error);
