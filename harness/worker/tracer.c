#include "worker/tracer.h"

#include "worker/cupti.h"

#include <stdio.h>

#ifndef CUPTI_FOLDER

void tracer_start(char *obstacle, size_t size) {
    cupti_load(NULL, obstacle, size);
}

void tracer_flush(void) {
}

#else

#include "base/memory.h"
#include "worker/recorder.h"

#include <cupti.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

/* With all of these out, CUPTI drops records, and the profile says how many. */
enum { MOST_BUFFERS = 32, BUFFER_BYTES = 4 << 20 };

#define CUPTI_FUNCTIONS(X)                                                                         \
    X(cuptiActivityRegisterCallbacks)                                                              \
    X(cuptiActivityEnable)                                                                         \
    X(cuptiActivityFlushAll)                                                                       \
    X(cuptiActivityGetNextRecord)                                                                  \
    X(cuptiActivityGetNumDroppedRecords)                                                           \
    X(cuptiGetCallbackName)                                                                        \
    X(cuptiGetResultString)                                                                        \
    X(cuptiGetTimestamp)

static struct { CUPTI_FUNCTIONS(CUPTI_DECLARE) } library;

static bool is_tracing;
static int64_t clock_offset_ns;
static atomic_int buffers_out;

static void add(struct activity activity, uint64_t start, uint64_t end) {
    if (start == 0 || end < start) { /* CUPTI could not time it, or it was not over */
        recorder_add_dropped(1);
        return;
    }
    activity.start_ns = (int64_t)start - clock_offset_ns;
    activity.end_ns = (int64_t)end - clock_offset_ns;
    recorder_add(&activity);
}

/* CUPTI's names end in the version that brought the function, as in "cudaMalloc_v3020". */
static void add_call(const CUpti_ActivityAPI *call, CUpti_CallbackDomain domain) {
    const char *versioned = NULL;
    char name[PROFILE_NAME_BYTES] = "(an unknown function)";
    if (library.cuptiGetCallbackName(domain, call->cbid, &versioned) == CUPTI_SUCCESS && versioned)
        *stpncpy(name, versioned, sizeof name - 1) = '\0';
    char *suffix = strrchr(name, '_');
    if (suffix && suffix[1] == 'v' && suffix[2 + strspn(suffix + 2, "0123456789")] == '\0')
        *suffix = '\0';
    add((struct activity){.kind = PROFILE_CALL, .name = name, .lane = call->threadId}, call->start,
        call->end);
}

static const char *direction_of(uint8_t copy_kind) {
    switch (copy_kind) {
    case CUPTI_ACTIVITY_MEMCPY_KIND_HTOD:
    case CUPTI_ACTIVITY_MEMCPY_KIND_HTOA:
        return PROFILE_TO_DEVICE;
    case CUPTI_ACTIVITY_MEMCPY_KIND_DTOH:
    case CUPTI_ACTIVITY_MEMCPY_KIND_ATOH:
        return PROFILE_TO_HOST;
    case CUPTI_ACTIVITY_MEMCPY_KIND_HTOH:
        return "host to host";
    default:
        return "device to device";
    }
}

/* These are CUDA 11.8's structs. Later ones only add fields at the end. */
static void add_record(const CUpti_Activity *record) {
    const CUpti_ActivityKernel8 *kernel = (const void *)record;
    const CUpti_ActivityMemcpy5 *copy = (const void *)record;
    const CUpti_ActivityMemset4 *fill = (const void *)record;
    if (record->kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL)
        add((struct activity){PROFILE_KERNEL, kernel->name ? kernel->name : "(unnamed)",
                              .lane = kernel->streamId,
                              .needs = {kernel->blockX * kernel->blockY * kernel->blockZ,
                                        kernel->registersPerThread,
                                        kernel->staticSharedMemory + kernel->dynamicSharedMemory}},
            kernel->start, kernel->end);
    else if (record->kind == CUPTI_ACTIVITY_KIND_MEMCPY)
        add((struct activity){PROFILE_COPY, direction_of(copy->copyKind), copy->streamId,
                              .bytes = (int64_t)copy->bytes},
            copy->start, copy->end);
    else if (record->kind == CUPTI_ACTIVITY_KIND_MEMSET)
        add((struct activity){PROFILE_COPY, "memset", fill->streamId,
                              .bytes = (int64_t)fill->bytes},
            fill->start, fill->end);
    else if (record->kind == CUPTI_ACTIVITY_KIND_RUNTIME)
        add_call((const void *)record, CUPTI_CB_DOMAIN_RUNTIME_API);
    else if (record->kind == CUPTI_ACTIVITY_KIND_DRIVER)
        add_call((const void *)record, CUPTI_CB_DOMAIN_DRIVER_API);
}

static void count_dropped(void) {
    size_t dropped = 0;
    if (library.cuptiActivityGetNumDroppedRecords(NULL, 0, &dropped) == CUPTI_SUCCESS)
        recorder_add_dropped((int64_t)dropped);
}

static void lend_buffer(uint8_t **buffer, size_t *size, size_t *most_records) {
    *buffer = ++buffers_out <= MOST_BUFFERS ? calloc(1, BUFFER_BYTES) : NULL;
    buffers_out -= !*buffer;
    *size = *buffer ? BUFFER_BYTES : 0;
    *most_records = 0;
}

static void take_buffer_back(CUcontext context, uint32_t stream, uint8_t *buffer, size_t size,
                             size_t used) {
    (void)context, (void)stream, (void)size;
    CUpti_Activity *record = NULL;
    while (library.cuptiActivityGetNextRecord(buffer, used, &record) == CUPTI_SUCCESS)
        add_record(record);
    free(buffer);
    buffers_out--;
}

void tracer_start(char *obstacle, size_t size) {
    static const CUpti_ActivityKind kinds[] = {
        CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, CUPTI_ACTIVITY_KIND_MEMCPY,
        CUPTI_ACTIVITY_KIND_MEMSET, CUPTI_ACTIVITY_KIND_RUNTIME, CUPTI_ACTIVITY_KIND_DRIVER};
    static const struct cupti_function wanted[] = {CUPTI_FUNCTIONS(CUPTI_WANTED){0}};
    if (!cupti_load(wanted, obstacle, size))
        return;
    uint64_t now_ns = 0;
    CUptiResult result = library.cuptiActivityRegisterCallbacks(lend_buffer, take_buffer_back);
    for (size_t i = 0; result == CUPTI_SUCCESS && i < COUNT_OF(kinds); i++)
        result = library.cuptiActivityEnable(kinds[i]);
    if (result == CUPTI_SUCCESS)
        result = library.cuptiGetTimestamp(&now_ns);
    clock_offset_ns = (int64_t)now_ns - recorder_now_ns();
    is_tracing = result == CUPTI_SUCCESS;
    const char *cause = "an unknown error";
    if (!is_tracing) {
        library.cuptiGetResultString(result, &cause);
        snprintf(obstacle, size, "CUPTI would not start: %s", cause);
    }
}

void tracer_flush(void) {
    if (is_tracing) {
        library.cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
        count_dropped();
    }
}

#endif
