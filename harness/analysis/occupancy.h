/* How many of a multiprocessor's warps a kernel's blocks can fill, by NVIDIA's rules. */
#pragma once

struct multiprocessor {
    int major; /* of the compute capability */
    int warps, blocks, registers, shared_bytes;
};

struct kernel_needs {
    int threads, registers, shared_bytes; /* of a block, of a thread, and of a block */
};

enum occupancy_limit {
    LIMITED_BY_WARPS,
    LIMITED_BY_BLOCKS,
    LIMITED_BY_REGISTERS,
    LIMITED_BY_SHARED_MEMORY,
    OCCUPANCY_LIMITS
};

struct occupancy {
    double share; /* NAN if the multiprocessor is unknown */
    enum occupancy_limit limit;
};

struct occupancy occupancy_of(struct kernel_needs kernel, struct multiprocessor room);
