/* Inference for requests that are too small to pay for a launch, or that are on the host. */
#pragma once

#include "doorbell.cuh"
#include "served_network.cuh"

struct resident_work {
    served_network served;
    const uint8_t *pixels; /* [set][row][input], on the device or pinned on the host */
    uint32_t count;        /* of rows in a set */
    uint32_t *answers;
    doorbell bell;
    uint32_t shared_chunks; /* of W1, after those in registers */
    uint8_t *scratch;       /* for each block, if its shared memory has no room for its rows */
};

struct resident_path {
    void (*kernel)(resident_work, uint32_t);
    resident_work work;
    const mlpbench_requests *requests;
    size_t shared_bytes;
    uint32_t rings;
};

bool resident_is_faster(const queue &on, const mlpbench_job *job);
int resident_create(resident_path *made, const queue &on, const served_network &served,
                    const mlpbench_job *job);
int resident_start(resident_path *self, const queue &on);
int resident_answer(resident_path *self, const queue &on, uint32_t set);
/* It does not wait for the kernel to end. */
void resident_dismiss(resident_path *self);
