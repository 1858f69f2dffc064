/* An OpenMP program that knows nothing of mlpbench. With "huge" it copies over 2 GiB each way. */
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { COUNT = 300000, MOST_DEVICES = 8, STRIDE = 65521 };

#pragma omp declare target
static int launches = 100;
#pragma omp end declare target

/* Device d gets d + 1 regions, each of which counts in that device's own variable. */
static void use_device(int device, long *sum, int *count) {
    int *values = calloc(COUNT, sizeof *values), seen = 0;
    for (int i = 0; values && i < COUNT; i++)
        values[i] = i % 7;
    for (int region = 0; values && region <= device; region++) {
#pragma omp target device(device) map(tofrom : values[:COUNT]) map(from : seen)
        {
            for (int i = 0; i < COUNT; i++)
                values[i] += !omp_is_initial_device();
            seen = ++launches;
        }
    }
    for (int i = 0; values && i < COUNT; i++)
        *sum += values[i] - i % 7;
    *count = seen;
    free(values);
}

static int copy_a_huge_buffer(void) {
    size_t size = ((size_t)1 << 31) + 12345, wrong = 0;
    unsigned char *bytes = calloc(size, 1), *there = omp_target_alloc(size, 0);
    for (size_t i = (size - 1) % STRIDE; bytes && i < size; i += STRIDE)
        bytes[i] = (unsigned char)(1 + i / STRIDE % 251);
    int host = omp_get_initial_device();
    int failed = !bytes || omp_target_memcpy(there, bytes, size, 0, 0, 0, host);
#pragma omp target is_device_ptr(there)
    for (size_t i = (size - 1) % STRIDE; i < size; i += STRIDE)
        there[i]++;
    failed = failed || omp_target_memcpy(there, there, 1, 0, size - 1, 0, 0) ||
             omp_target_memcpy(bytes, there, size, 0, 0, host, 0);
    for (size_t i = (size - 1) % STRIDE; !failed && i < size; i += STRIDE)
        wrong += bytes[i] != 2 + i / STRIDE % 251 || bytes[i - 1] != 0;
    printf("failed %d, wrong %zu, copied within %d, too large %d\n", failed, wrong,
           !failed && bytes[0] == bytes[size - 1], !omp_target_alloc((size_t)1 << 50, 0));
    omp_target_free(there, 0);
    free(bytes);
    return 0;
}

int main(int count, char **words) {
    if (count > 1 && strcmp(words[1], "huge") == 0)
        return copy_a_huge_buffer();
    int devices = omp_get_num_devices(), counts[MOST_DEVICES] = {0};
    long sums[MOST_DEVICES] = {0};
#pragma omp parallel for num_threads(MOST_DEVICES)
    for (int device = 0; device < devices; device++)
        use_device(device, &sums[device], &counts[device]);
    for (int device = 0; device < devices; device++)
        printf("device %d: added %ld, launches %d\n", device, sums[device], counts[device]);
    return 0;
}
