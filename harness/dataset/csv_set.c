#include "dataset/csv_set.h"

#include "dataset/csv_guess.h"

static bool read_part(struct csv_file *file, const char *path, const struct csv_columns *training,
                      struct error *error) {
    return csv_file_read(file, path, training, error) &&
           (csv_guess_check(file, !training, error) || error_locate(error, path));
}

static void copy_part(struct dataset_part *to, const struct csv_file *from) {
    memcpy(to->labels, from->images.labels, to->count * sizeof *to->labels);
    memcpy(to->pixels, from->images.pixels, (size_t)to->count * from->columns.inputs);
}

bool csv_set_read(struct dataset *dataset, const struct source *source, struct error *error) {
    struct csv_file train, test = {0};
    bool ok = read_part(&train, source->paths[SOURCE_TRAIN], NULL, error) &&
              read_part(&test, source->paths[SOURCE_TEST], &train.columns, error) &&
              (dataset_create(dataset, train.columns.inputs, train.images.count, test.images.count,
                              error) ||
               error_locate(error, source->paths[SOURCE_TRAIN]));
    if (ok) {
        copy_part(&dataset->train, &train);
        copy_part(&dataset->test, &test);
    }
    csv_file_free(&train);
    csv_file_free(&test);
    return ok;
}
