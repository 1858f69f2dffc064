/* What a cell's options ask of one buffer. */
#pragma once

#include "storage.h"

struct request {
    const char *key, *codec; /* the option, and its value */
    const char *limit_text;
    double limit_bytes;
    struct buffer buffer;
};

int request_read(struct request *request, const struct mlpbench_job *job, enum storage_use use);
