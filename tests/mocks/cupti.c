/* Stands in for libcupti. A step lasts 20 us, and has one launch, two kernels that overlap on two
 * streams, and a copy each way. The device is busy for 17 us of it. */
void mock_trace_steps(void);

#ifdef CUPTI_FOLDER
#include <cupti.h>
#include <stdlib.h>
#include <string.h>

union record {
#if CUDA_VERSION >= 12000
    CUpti_ActivityKernel9 kernel;
#else
    CUpti_ActivityKernel8 kernel;
#endif
    CUpti_ActivityMemcpy5 copy;
    CUpti_ActivityAPI call;
};

static CUpti_BuffersCallbackRequestFunc request;
static CUpti_BuffersCallbackCompleteFunc complete;
static uint8_t *held;
static size_t size, used, lost;
static uint64_t now_ns = 1700000000000000000;

static long setting(const char *name, long fallback) {
    const char *text = getenv(name);
    return text ? strtol(text, NULL, 10) : fallback;
}

CUptiResult cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc funcBufferRequested,
                                           CUpti_BuffersCallbackCompleteFunc funcBufferCompleted) {
    request = funcBufferRequested;
    complete = funcBufferCompleted;
    return getenv("MOCK_CUPTI_IS_TAKEN") ? CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED
                                         : CUPTI_SUCCESS;
}

CUptiResult cuptiActivityEnable(CUpti_ActivityKind kind) {
    /* That kind would make kernels run one at a time. */
    return kind == CUPTI_ACTIVITY_KIND_KERNEL ? CUPTI_ERROR_NOT_COMPATIBLE : CUPTI_SUCCESS;
}

CUptiResult cuptiActivityFlushAll(uint32_t flag) {
    (void)flag;
    if (held)
        complete(NULL, 0, held, size, used);
    held = NULL;
    used = 0;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNextRecord(uint8_t *buffer, size_t validBufferSizeBytes,
                                       CUpti_Activity **record) {
    uint8_t *next = *record ? (uint8_t *)*record + sizeof(union record) : buffer;
    *record = (CUpti_Activity *)next;
    return next < buffer + validBufferSizeBytes ? CUPTI_SUCCESS : CUPTI_ERROR_MAX_LIMIT_REACHED;
}

CUptiResult cuptiActivityGetNumDroppedRecords(CUcontext context, uint32_t streamId,
                                              size_t *dropped) {
    (void)context, (void)streamId;
    *dropped = lost;
    lost = 0;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiGetCallbackName(CUpti_CallbackDomain domain, uint32_t cbid, const char **name) {
    *name = domain == CUPTI_CB_DOMAIN_RUNTIME_API && cbid == 211 ? "cudaLaunchKernel_v7000" : NULL;
    return *name ? CUPTI_SUCCESS : CUPTI_ERROR_INVALID_PARAMETER;
}

CUptiResult cuptiGetResultString(CUptiResult result, const char **str) {
    *str = result ? "another profiler has it" : "success";
    return CUPTI_SUCCESS;
}

CUptiResult cuptiGetTimestamp(uint64_t *timestamp) {
    *timestamp = now_ns;
    return CUPTI_SUCCESS;
}

static void emit(union record record) {
    size_t most_records;
    if (used + sizeof record > size)
        cuptiActivityFlushAll(0);
    if (!held)
        request(&held, &size, &most_records);
    memcpy(held + used, &record, sizeof record);
    used += sizeof record;
}

static void emit_kernel(const char *name, uint32_t stream, uint64_t from_ns, uint64_t to_ns) {
    emit((union record){.kernel = {.kind = CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL,
                                   .name = name,
                                   .streamId = stream,
                                   .blockX = 128,
                                   .blockY = 2,
                                   .blockZ = 1,
                                   .registersPerThread = stream == 7 ? 128 : 16,
                                   .staticSharedMemory = 1024,
                                   .dynamicSharedMemory = 2048,
                                   .start = now_ns + from_ns,
                                   .end = now_ns + to_ns}});
}

static void emit_copy(uint8_t direction, uint64_t bytes, uint64_t from_ns) {
    emit((union record){.copy = {.kind = CUPTI_ACTIVITY_KIND_MEMCPY,
                                 .copyKind = direction,
                                 .bytes = bytes,
                                 .streamId = 7,
                                 .start = now_ns + from_ns,
                                 .end = now_ns + from_ns + 1000}});
}

void mock_trace_steps(void) {
    lost += (size_t)setting("MOCK_DROPPED", 0);
    for (long step = setting("MOCK_STEPS", 10); step > 0; step--, now_ns += 20000) {
        emit((union record){
            .call = {CUPTI_ACTIVITY_KIND_RUNTIME, 211, now_ns, now_ns + 4000, .threadId = 1}});
        emit_kernel("update", 8, 9000, 16000);
        emit_kernel("_Z7productILi2EEvPFviEPf", 7, 1000, 11000);
        emit_copy(CUPTI_ACTIVITY_MEMCPY_KIND_HTOD, 50000, 0);
        emit_copy(CUPTI_ACTIVITY_MEMCPY_KIND_DTOH, 4000, 18000);
    }
}
#endif
