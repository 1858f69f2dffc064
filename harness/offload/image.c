/* Three counts, and then each item as its size and its bytes. */
#include "offload/image.h"

#include "offload/wire.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void put(FILE *file, const void *bytes, size_t size) {
    fwrite(&size, sizeof size, 1, file);
    fwrite(bytes, 1, size, file);
}

char *image_pack(const struct gomp_image *image, size_t *size) {
    char *packed = NULL;
    FILE *file = open_memstream(&packed, size);
    if (!file)
        wire_die("out of memory while offloading");
    const unsigned counts[] = {image->part_count, image->variable_count, image->kernel_count};
    put(file, counts, sizeof counts);
    for (unsigned i = 0; i < image->part_count; i++)
        put(file, image->parts[i].code, image->parts[i].size);
    for (unsigned i = 0; i < image->variable_count; i++)
        put(file, image->variables[i], strlen(image->variables[i]) + 1);
    for (unsigned i = 0; i < image->kernel_count; i++) {
        put(file, image->kernels[i].name, strlen(image->kernels[i].name) + 1);
        put(file, image->kernels[i].dimensions, sizeof image->kernels[i].dimensions);
    }
    if (ferror(file) || fclose(file) != 0)
        wire_die("out of memory while offloading");
    return packed;
}

/* Takes the first item off `rest`. */
static struct gomp_ptx take(struct gomp_ptx *rest, size_t least_size) {
    size_t size = 0;
    if (rest->size >= sizeof size)
        memcpy(&size, rest->code, sizeof size);
    if (size < least_size || size > rest->size - sizeof size)
        wire_die("an image arrived damaged");
    struct gomp_ptx item = {rest->code + sizeof size, size};
    *rest = (struct gomp_ptx){item.code + size, rest->size - sizeof size - size};
    return item;
}

struct gomp_image image_unpack(const char *packed, size_t size) {
    struct gomp_ptx rest = {packed, size};
    unsigned counts[3];
    memcpy(counts, take(&rest, sizeof counts).code, sizeof counts);
    struct gomp_ptx *parts = wire_allocate(counts[0], sizeof *parts);
    const char **variables = wire_allocate(counts[1], sizeof *variables);
    struct gomp_kernel *kernels = wire_allocate(counts[2], sizeof *kernels);
    for (unsigned i = 0; i < counts[0]; i++)
        parts[i] = take(&rest, 1);
    for (unsigned i = 0; i < counts[1]; i++)
        variables[i] = take(&rest, 1).code;
    for (unsigned i = 0; i < counts[2]; i++) {
        kernels[i].name = take(&rest, 1).code;
        memcpy(kernels[i].dimensions, take(&rest, sizeof kernels->dimensions).code,
               sizeof kernels->dimensions);
    }
    return (struct gomp_image){parts, counts[0], variables, counts[1], kernels, counts[2]};
}

void image_free(struct gomp_image *image) {
    free((void *)image->parts);
    free((void *)image->variables);
    free((void *)image->kernels);
}
