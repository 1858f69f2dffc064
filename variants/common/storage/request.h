/* What a cell's options ask of one buffer. */
#pragma once

#include "storage.h"

struct request {
    const char *key, *codec; /* the option, and its value */
    double limit_bytes;
    struct buffer buffer;
};

void request_read(struct request *request, const struct mlpbench_job *job, enum storage_use use);
