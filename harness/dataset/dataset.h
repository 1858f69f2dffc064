/* Decoded images and labels, in one block of memory that workers map read-only. */
#pragma once

#include "base/checksum.h"
#include "base/shared_memory.h"

#include <stdint.h>

enum {
    DATASET_MOST_CLASSES = 4096,
    DATASET_MOST_ITEMS = 100000000,
    DATASET_MOST_PIXELS = 1 << 20,
    DATASET_MOST_GIB = 16
};

#define DATASET_UNSCALED_HINT "; if the pixels were scaled, save them as they were before"

/* The block starts with this. Training labels, test labels, training pixels and test pixels follow
 * without gaps, and the checksum is that of the whole block. */
struct dataset_header {
    uint32_t inputs, classes, train_count, test_count;
};

struct dataset_part {
    uint32_t count;
    uint32_t *labels;
    uint8_t *pixels; /* [count][inputs] */
};

struct dataset {
    uint32_t inputs, classes;
    struct dataset_part train, test;
    struct shared_memory memory;
    struct checksum checksum;
    double load_s;
};

/* Points the fields into dataset->memory, whose header is filled in. */
static inline void dataset_point(struct dataset *dataset) {
    struct dataset_header *header = dataset->memory.bytes;
    dataset->inputs = header->inputs;
    dataset->classes = header->classes;
    dataset->train.count = header->train_count;
    dataset->test.count = header->test_count;
    dataset->train.labels = (uint32_t *)(header + 1);
    dataset->test.labels = dataset->train.labels + header->train_count;
    dataset->train.pixels = (uint8_t *)(dataset->test.labels + header->test_count);
    dataset->test.pixels = dataset->train.pixels + (size_t)header->train_count * header->inputs;
}

/* For a header that declares `count` items, each of `values` in the shape "28x28". */
bool dataset_check_limits(double count, double values, const char *shape, struct error *error);

/* Whether so much more is to be had. Taking it anyway would end in a kill, with no message. */
bool dataset_check_memory(double bytes, struct error *error);

/* A source calls dataset_create(), fills in the labels and pixels, and calls dataset_finish(),
 * which counts the classes, refuses labels that make no sense and makes the block read-only.
 * Release with dataset_free(), whatever they return. */
bool dataset_create(struct dataset *dataset, uint32_t inputs, uint32_t train_count,
                    uint32_t test_count, struct error *error);
bool dataset_finish(struct dataset *dataset, struct error *error);
void dataset_free(struct dataset *dataset);

/* What stands for the data in a cell's params: "mnist" for MNIST, wherever it was read from, and
 * the checksum for anything else. */
const char *dataset_identity(const struct dataset *dataset);
