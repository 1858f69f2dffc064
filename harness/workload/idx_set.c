#include "workload/idx_set.h"

#include "workload/idx_file.h"

#include <string.h>

static bool check_counts(const struct idx_file *images, const struct idx_file *labels,
                         struct error *error) {
    return images->count == labels->count ||
           error_set(error, "counts disagree: %s has %u images, and %s has %u labels", images->path,
                     images->count, labels->path, labels->count);
}

static bool read_part(struct dataset_part *part, struct idx_file *images, struct idx_file *labels,
                      struct error *error) {
    return idx_file_read_labels(labels, part->labels, error) &&
           idx_file_read_pixels(images, part->pixels, error);
}

static bool read_files(struct dataset *dataset, struct idx_file files[SOURCE_ROLES],
                       struct error *error) {
    struct idx_file *train = &files[SOURCE_TRAIN], *test = &files[SOURCE_TEST];
    if (strcmp(train->item_shape, test->item_shape) != 0)
        return error_set(error, "image sizes disagree: %s has %s, and %s has %s", train->path,
                         train->item_shape, test->path, test->item_shape);
    return check_counts(train, &files[SOURCE_TRAIN_LABELS], error) &&
           check_counts(test, &files[SOURCE_TEST_LABELS], error) &&
           dataset_create(dataset, train->item_values, train->count, test->count, error) &&
           read_part(&dataset->train, train, &files[SOURCE_TRAIN_LABELS], error) &&
           read_part(&dataset->test, test, &files[SOURCE_TEST_LABELS], error);
}

bool idx_set_read(struct dataset *dataset, const struct source *source, struct error *error) {
    struct idx_file files[SOURCE_ROLES] = {0};
    bool ok = true;
    for (enum source_role role = 0; ok && role < SOURCE_ROLES; role++)
        ok = idx_file_open(&files[role], source->paths[role],
                           source_is_labels(role) ? IDX_LABELS : IDX_IMAGES, error);
    ok = ok && read_files(dataset, files, error);
    for (int role = 0; role < SOURCE_ROLES; role++)
        idx_file_close(&files[role]);
    return ok;
}
