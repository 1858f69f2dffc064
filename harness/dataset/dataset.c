#include "dataset/dataset.h"

#include "base/resources.h"

#include <string.h>

static const char mnist_checksum[] =
    "75b6d7397fb553949571b0d10e062cfa43b705f19050ec332fa7daa203d596cd";

bool dataset_check_limits(double count, double values, const char *shape, struct error *error) {
    if (count < 1 || count > DATASET_MOST_ITEMS)
        return error_set(error, "absurd header: it declares %.0f items; the limits are 1 and %d",
                         count, DATASET_MOST_ITEMS);
    if (values < 1 || values > DATASET_MOST_PIXELS)
        return error_set(error,
                         "absurd header: it declares images of %s; the limits are 1 and %d pixels",
                         shape, DATASET_MOST_PIXELS);
    return count * values <= DATASET_MOST_GIB * 0x1p30 ||
           error_set(error, "absurd header: %.0f images of %s are over the limit of %d GiB", count,
                     shape, DATASET_MOST_GIB);
}

bool dataset_check_memory(double bytes, struct error *error) {
    double left = bytes < 0x1p20 ? bytes : resources_free_bytes("/");
    return bytes <= left ||
           error_set(error,
                     "it needs another %.0f MiB of memory, and the machine, the cgroup and "
                     "`ulimit -v` leave %.0f MiB",
                     bytes / 0x1p20, left / 0x1p20);
}

bool dataset_create(struct dataset *dataset, uint32_t inputs, uint32_t train_count,
                    uint32_t test_count, struct error *error) {
    *dataset = (struct dataset){0};
    struct dataset_header header = {inputs, 0, train_count, test_count};
    size_t size = sizeof header + ((size_t)train_count + test_count) * (sizeof(uint32_t) + inputs);
    if (!dataset_check_memory((double)size, error) ||
        !shared_memory_create(&dataset->memory, size, error))
        return false;
    memcpy(dataset->memory.bytes, &header, sizeof header);
    dataset_point(dataset);
    return true;
}

static bool count_classes(const struct dataset *dataset, uint32_t *classes, struct error *error) {
    bool trained[DATASET_MOST_CLASSES] = {false};
    size_t distinct = 0;
    *classes = 0;
    for (uint32_t i = 0; i < dataset->train.count; i++) {
        uint32_t label = dataset->train.labels[i];
        if (label >= DATASET_MOST_CLASSES)
            return error_set(error, "training image %u has the label %d; labels go from 0 to %d", i,
                             (int32_t)label, DATASET_MOST_CLASSES - 1);
        distinct += !trained[label];
        trained[label] = true;
        if (label >= *classes)
            *classes = label + 1;
    }
    if (distinct < 2)
        return error_set(error, "the training labels are all the same (%u): nothing can be learnt",
                         *classes - 1);
    bool varied = dataset->test.count < 2;
    for (uint32_t i = 0; i < dataset->test.count; i++) {
        uint32_t label = dataset->test.labels[i];
        if (label >= DATASET_MOST_CLASSES || !trained[label])
            return error_set(error, "test image %u has class %d, which the training labels lack", i,
                             (int32_t)label);
        varied |= label != dataset->test.labels[0];
    }
    return varied || error_set(error,
                               "the test labels are all the same (%u): accuracy on them "
                               "would mean nothing",
                               dataset->test.labels[0]);
}

bool dataset_finish(struct dataset *dataset, struct error *error) {
    struct dataset_header *header = dataset->memory.bytes;
    if (!count_classes(dataset, &header->classes, error))
        return false;
    dataset->checksum = checksum_of_bytes(dataset->memory.bytes, dataset->memory.size);
    if (!shared_memory_seal(&dataset->memory, error))
        return false;
    dataset_point(dataset);
    return true;
}

void dataset_free(struct dataset *dataset) {
    shared_memory_free(&dataset->memory);
}

const char *dataset_identity(const struct dataset *dataset) {
    return strcmp(dataset->checksum.hex, mnist_checksum) == 0 ? "mnist" : dataset->checksum.hex;
}
