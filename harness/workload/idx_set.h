/* The four IDX files of a dataset, however they lie on the disk. */
#pragma once

#include "workload/dataset.h"

enum idx_role { IDX_TRAIN_IMAGES, IDX_TRAIN_LABELS, IDX_TEST_IMAGES, IDX_TEST_LABELS, IDX_ROLES };

struct idx_set {
    char *paths[IDX_ROLES];
};

/* `location` is a folder, or a folder and the prefix of the files' names. Release with
 * idx_set_free(), whatever it returns. */
bool idx_set_find(struct idx_set *set, const char *location, struct error *error);
void idx_set_free(struct idx_set *set);

/* Finds and reads them. Release with dataset_free(), whatever it returns. */
bool idx_set_load(struct dataset *dataset, const char *location, struct error *error);
