/* A dataset's files, in whatever form and however they lie on the disk. */
#pragma once

#include "dataset/dataset.h"

/* In order of preference, where one folder has several. SOURCE_NPZ is one archive of four arrays,
 * and SOURCE_NPY four .npy or .npz files of one array each. */
enum source_form { SOURCE_IDX, SOURCE_NPZ, SOURCE_CSV, SOURCE_NPY, SOURCE_FORMS };

/* A CSV file has its own labels, and SOURCE_NPZ has everything in one: those roles have no path. */
enum source_role {
    SOURCE_TRAIN,
    SOURCE_TRAIN_LABELS,
    SOURCE_TEST,
    SOURCE_TEST_LABELS,
    SOURCE_ROLES
};

static inline bool source_is_labels(enum source_role role) {
    return role == SOURCE_TRAIN_LABELS || role == SOURCE_TEST_LABELS;
}

struct source {
    enum source_form form;
    char *paths[SOURCE_ROLES];
};

/* `location` is a folder, a folder and the prefix of the files' names, or one of the files. Release
 * with source_free(), whatever it returns. */
bool source_find(struct source *source, const char *location, struct error *error);
void source_free(struct source *source);

/* Finds and reads them. Release with dataset_free(), whatever it returns. */
bool source_load(struct dataset *dataset, const char *location, struct error *error);
