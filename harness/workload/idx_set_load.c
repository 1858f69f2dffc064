#include "base/clock.h"
#include "workload/idx_file.h"
#include "workload/idx_set.h"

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

static bool read_files(struct dataset *dataset, struct idx_file files[IDX_ROLES],
                       struct error *error) {
    struct idx_file *train = &files[IDX_TRAIN_IMAGES], *test = &files[IDX_TEST_IMAGES];
    if (strcmp(train->item_shape, test->item_shape) != 0)
        return error_set(error, "image sizes disagree: %s has %s, and %s has %s", train->path,
                         train->item_shape, test->path, test->item_shape);
    return check_counts(train, &files[IDX_TRAIN_LABELS], error) &&
           check_counts(test, &files[IDX_TEST_LABELS], error) &&
           dataset_create(dataset, train->item_values, train->count, test->count, error) &&
           read_part(&dataset->train, train, &files[IDX_TRAIN_LABELS], error) &&
           read_part(&dataset->test, test, &files[IDX_TEST_LABELS], error);
}

bool idx_set_load(struct dataset *dataset, const char *location, struct error *error) {
    *dataset = (struct dataset){0};
    struct idx_set set;
    struct idx_file files[IDX_ROLES] = {0};
    bool ok = idx_set_find(&set, location, error);
    double start_s = clock_now_s();
    for (int role = 0; ok && role < IDX_ROLES; role++) {
        bool images = role == IDX_TRAIN_IMAGES || role == IDX_TEST_IMAGES;
        ok = idx_file_open(&files[role], set.paths[role], images ? IDX_IMAGES : IDX_LABELS, error);
    }
    ok = ok && read_files(dataset, files, error);
    dataset->load_s = clock_now_s() - start_s;
    ok = ok && (dataset_finish(dataset, error) || error_locate(error, location));
    for (int role = 0; role < IDX_ROLES; role++)
        idx_file_close(&files[role]);
    idx_set_free(&set);
    return ok;
}
