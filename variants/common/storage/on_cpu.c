/* A CPU has no shared memory, so a local codec's tile is the row that the caller asked for, which
 * is in the first-level cache. The scratch area is meant to stay in the second. */
#include "on_cpu.h"

#include "common/prefetch.h"
#include "common/wide.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum { SCRATCH_BYTES = 256 << 10, ROWS_AHEAD = 2 };

static size_t row_at(struct storage_rows wanted, size_t position) {
    return wanted.order ? wanted.order[position] : position;
}

static void decode(const struct storage *storage, struct storage_rows wanted, size_t position,
                   float *to) {
    const struct layout *layout = &storage->layout;
    const uint8_t *memory = storage->memory;
    if (position + ROWS_AHEAD < wanted.count) {
        size_t row = row_at(wanted, position + ROWS_AHEAD);
        size_t start = layout_start(layout, memory, row);
        prefetch_bytes(memory + start, layout_start(layout, memory, row + 1) - start);
    }
    catalog[layout->codec].decode(
        layout->shape, memory + layout_start(layout, memory, row_at(wanted, position)), to);
}

static void decode_chunk(const struct storage *storage, struct storage_rows wanted) {
    size_t end = wanted.first + storage->layout.chunk_rows;
    for (size_t position = wanted.first; position < end && position < wanted.count; position++)
        decode(storage, wanted, position,
               layout_scratch(&storage->layout, storage->memory, position));
}

WIDE static void multiply(float *values, size_t count, float scale) {
    for (size_t i = 0; i < count; i++)
        values[i] *= scale;
}

bool storage_read(const struct storage *storage, struct storage_rows wanted, float scale,
                  float *to) {
    const struct layout *layout = &storage->layout;
    const size_t columns = layout->shape.columns;
    if (!storage->memory)
        return false;
    if (layout->kind == CODEC_GLOBAL && wanted.first % layout->chunk_rows == 0)
        decode_chunk(storage, wanted);
    for (size_t position = wanted.first; position < wanted.first + wanted.rows; position++) {
        if (layout->kind == CODEC_GLOBAL)
            memcpy(to, layout_scratch(layout, storage->memory, position), columns * sizeof *to);
        else
            decode(storage, wanted, position, to);
        if (scale != 1)
            multiply(to, columns, scale);
        to += columns;
    }
    return true;
}

void storage_write(const struct storage *storage, size_t rows, const float *from) {
    const struct layout *layout = &storage->layout;
    for (size_t row = 0; storage->memory && row < rows; row++)
        catalog[layout->codec].encode(layout->shape, from + row * layout->shape.columns,
                                      storage->memory + row * layout->row_bytes);
}

/* What the kernel says is in memory, or 0 if it does not say. */
static size_t resident_bytes(const struct storage *storage) {
    size_t page = (size_t)sysconf(_SC_PAGESIZE), resident = 0;
    size_t pages = (storage->layout.bytes + page - 1) / page;
    unsigned char *states = malloc(pages);
    if (states && mincore(storage->memory, storage->layout.bytes, states) == 0)
        for (size_t i = 0; i < pages; i++)
            resident += states[i] & 1 ? page : 0;
    free(states);
    return resident;
}

static int allocate(void *job, struct storage *storage, size_t *measured_bytes) {
    void *memory = mmap(NULL, storage->layout.bytes, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
    if (memory == MAP_FAILED)
        return ((const struct mlpbench_job *)job)
            ->services->decline("there is no room for %zu bytes of storage", storage->layout.bytes);
    storage->memory = memory;
    *measured_bytes = resident_bytes(storage);
    return MLPBENCH_OK;
}

static int try_out(void *job, const struct storage *storage, const struct buffer *buffer,
                   const uint32_t *order, uint32_t count, double *seconds) {
    float *batch = calloc((size_t)buffer->batch * buffer->shape.columns, sizeof *batch);
    if (!batch)
        return ((const struct mlpbench_job *)job)->services->fail("out of memory");
    double start_s = storage_now_s();
    for (size_t first = 0; first < count; first += buffer->batch) {
        size_t rows = count - first < buffer->batch ? count - first : buffer->batch;
        storage_read(storage, (struct storage_rows){order, count, first, rows}, 1, batch);
        if (!buffer->pixels)
            storage_write(storage, rows, batch);
    }
    *seconds = storage_now_s() - start_s;
    free(batch);
    return MLPBENCH_OK;
}

int storage_on_cpu(struct storage *storage, const struct mlpbench_job *job, enum storage_use use) {
    const struct storage_home home = {.self = (void *)job,
                                      .scratch_bytes = SCRATCH_BYTES,
                                      .tile_bytes = SIZE_MAX,
                                      .allocate = allocate,
                                      .try_out = try_out,
                                      .release = storage_free};
    return storage_create(storage, job, use, &home);
}

void storage_free(struct storage *storage) {
    if (storage->memory)
        munmap(storage->memory, storage->layout.bytes);
    storage->memory = NULL;
}
