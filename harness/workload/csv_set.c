#include "workload/csv_set.h"

#include "workload/csv_file.h"

#include <string.h>

static void copy_part(struct dataset_part *to, const struct csv_file *from) {
    memcpy(to->labels, from->images.labels, to->count * sizeof *to->labels);
    memcpy(to->pixels, from->images.pixels, (size_t)to->count * from->inputs);
}

bool csv_set_read(struct dataset *dataset, const struct source *source, struct error *error) {
    struct csv_file train, test = {0};
    bool ok = csv_file_read(&train, source->paths[SOURCE_TRAIN], 0, error) &&
              csv_file_read(&test, source->paths[SOURCE_TEST], train.inputs, error) &&
              dataset_create(dataset, train.inputs, train.images.count, test.images.count, error);
    if (ok) {
        copy_part(&dataset->train, &train);
        copy_part(&dataset->test, &test);
    }
    csv_file_free(&train);
    csv_file_free(&test);
    return ok;
}
