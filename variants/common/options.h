/* A variant's own options, by their place in the table in its about.c. */
#pragma once

#include <mlpbench/variant.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

static inline bool option_is(const struct mlpbench_job *job, int option, const char *value) {
    return strcmp(job->option_values[option], value) == 0;
}

/* 0 for a word, such as "tuned". */
static inline uint32_t option_number(const struct mlpbench_job *job, int option) {
    return (uint32_t)strtoul(job->option_values[option], NULL, 10);
}

static inline bool option_is_on(const struct mlpbench_job *job, int option) {
    return option_is(job, option, "on");
}
