#include "cell/precision.h"

#include <mlpbench/variant.h>
#include <strings.h>

const char *const precision_names[PRECISION_COUNT] = {"fp64", "fp32", "tf32", "fp16", "bf16"};

const char *precision_name(uint32_t precision) {
    for (int i = 0; i < PRECISION_COUNT; i++)
        if (precision == 1U << i)
            return precision_names[i];
    return NULL;
}

uint32_t precision_named(const char *name) {
    for (int i = 0; i < PRECISION_COUNT; i++)
        if (strcasecmp(name, precision_names[i]) == 0)
            return 1U << i;
    return 0;
}

bool precision_is_reduced(uint32_t precision) {
    return precision != MLPBENCH_FP64 && precision != MLPBENCH_FP32;
}
