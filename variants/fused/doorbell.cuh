/* How the host tells a resident kernel of a request: by lines in pinned memory, which it watches.
 *
 * Each line has the number of the ring in its last word, and the host writes a line at once. A
 * block's first line has the set of images. Reads of one address take turns at the bus, so each
 * block has its own. A lone block's rows may come in further lines, which saves a crossing. */
#pragma once

#include "ptx_sync.cuh"

#include <string.h>

enum { MOST_LINES = 256, LINE_BYTES = 3 * sizeof(uint32_t), LINES_BETWEEN_BLOCKS = 4 };

constexpr uint32_t LEAVE = UINT32_MAX; /* in place of a set */
constexpr uint64_t IDLE_NS = 100'000'000;

struct doorbell {
    uint4 *lines;
    uint32_t blocks;
    uint32_t rows, inputs; /* of what comes with a ring */
};

/* A row's last line goes on with 255, as the bias's input, and then zeros. */
__host__ __device__ static inline uint32_t lines_a_row(const doorbell &bell) {
    return bell.inputs / LINE_BYTES + 1;
}

__host__ __device__ static inline size_t lines_a_block(const doorbell &bell) {
    return 1 + (size_t)bell.rows * lines_a_row(bell);
}

static inline int doorbell_create(doorbell *made, device *gpu, doorbell wanted) {
    *made = wanted;
    if (lines_a_block(*made) > MOST_LINES)
        made->rows = 0;
    return device_allocate_pinned(gpu, &made->lines,
                                  (size_t)made->blocks * LINES_BETWEEN_BLOCKS + MOST_LINES);
}

static inline void doorbell_ring(const doorbell bell, uint32_t number, uint32_t set,
                                 const uint8_t *pixels) {
    using whole_line = uint32_t __attribute__((vector_size(sizeof(uint4))));
    auto put = [&](size_t line, const void *bytes) {
        uint32_t words[3];
        memcpy(words, bytes, LINE_BYTES);
        *(volatile whole_line *)&bell.lines[line] =
            whole_line{words[0], words[1], words[2], number};
    };
    const uint32_t first[3] = {set}, rest = bell.inputs % LINE_BYTES;
    __atomic_thread_fence(__ATOMIC_RELEASE);
    for (size_t block = 0; block < bell.blocks; block++)
        put(block * LINES_BETWEEN_BLOCKS, first);
    for (size_t row = 0, line = 1; row < bell.rows; row++, pixels += rest) {
        for (uint32_t i = 1; i < lines_a_row(bell); i++, pixels += LINE_BYTES)
            put(line++, pixels);
        uint8_t last[LINE_BYTES] = {};
        memcpy(last, pixels, rest);
        last[rest] = 255;
        put(line++, last);
    }
}

struct heard_ring {
    uint32_t number, set;
};

/* Where the words of the thread's line belong, among rows that lie `pitch` bytes apart. */
DEVICE static uint32_t place_of_line(const doorbell &bell, uint32_t pitch) {
    const uint32_t line = threadIdx.x - 1;
    return line / lines_a_row(bell) * pitch + line % lines_a_row(bell) * LINE_BYTES;
}

/* A thread watches each of the block's lines. Returns whether there is a request, and not a call
 * to leave or a long silence. The block must have met since it last read `heard` or the rows. */
DEVICE static bool doorbell_wait(const doorbell &bell, uint32_t answered, heard_ring &heard,
                                 uint32_t *words) {
    bool leaves = false;
    if (threadIdx.x < lines_a_block(bell)) {
        const uint64_t began = clock_ns();
        uint4 line;
        do {
            line = load_from_host(&bell.lines[blockIdx.x * LINES_BETWEEN_BLOCKS + threadIdx.x]);
            leaves = line.w == answered;
        } while (leaves && clock_ns() - began < IDLE_NS);
        if (threadIdx.x == 0) {
            heard = {line.w, line.x};
            leaves |= line.x == LEAVE;
        } else {
            words[0] = line.x, words[1] = line.y, words[2] = line.z;
        }
    }
    return !__syncthreads_or(leaves);
}
