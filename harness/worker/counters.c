#include "worker/counters.h"

#include "worker/cupti.h"

#include <stdio.h>

#ifdef CUPTI_FOLDER
#include <cupti_version.h>
#endif

#if CUPTI_API_VERSION < 24

void counters_start(struct profile_counters *counted) {
    snprintf(counted->obstacle, sizeof counted->obstacle,
             "they need a build with the CUPTI of CUDA 12.6 or later");
}

void counters_stop(struct profile_counters *counted) {
    (void)counted;
}

#else

#include "base/memory.h"
#include "worker/cuda_context.h"

#include <cupti_profiler_host.h>
#include <cupti_range_profiler.h>
#include <cupti_target.h>
#include <stdlib.h>

#define FUNCTIONS(X)                                                                               \
    X(cuptiGetResultString)                                                                        \
    X(cuptiProfilerInitialize)                                                                     \
    X(cuptiDeviceGetChipName)                                                                      \
    X(cuptiProfilerHostInitialize)                                                                 \
    X(cuptiProfilerHostConfigAddMetrics)                                                           \
    X(cuptiProfilerHostGetConfigImageSize)                                                         \
    X(cuptiProfilerHostGetConfigImage)                                                             \
    X(cuptiProfilerHostEvaluateToGpuValues)                                                        \
    X(cuptiRangeProfilerEnable)                                                                    \
    X(cuptiRangeProfilerGetCounterDataSize)                                                        \
    X(cuptiRangeProfilerCounterDataImageInitialize)                                                \
    X(cuptiRangeProfilerSetConfig)                                                                 \
    X(cuptiRangeProfilerStart)                                                                     \
    X(cuptiRangeProfilerPushRange)                                                                 \
    X(cuptiRangeProfilerPopRange)                                                                  \
    X(cuptiRangeProfilerStop)                                                                      \
    X(cuptiRangeProfilerDecodeData)                                                                \
    X(cuptiRangeProfilerDisable)

static struct { FUNCTIONS(CUPTI_DECLARE) } library;

enum { TENSOR_CYCLES, CYCLE_RATE, READ_BYTES, WRITTEN_BYTES, METRICS };
static const char *metrics[METRICS] = {"sm__pipe_tensor_cycles_active.avg",
                                       "sm__cycles_elapsed.avg.per_second", "dram__bytes_read.sum",
                                       "dram__bytes_write.sum"};

static CUpti_Profiler_Host_Object *host;
static CUpti_RangeProfiler_Object *profiler;
static uint8_t *config, *data;
static size_t config_bytes, data_bytes;

static bool succeeds(CUptiResult result, const char *function, struct profile_counters *counted) {
    const char *cause = "an unknown error";
    if (result == CUPTI_SUCCESS)
        return true;
    library.cuptiGetResultString(result, &cause);
    if (result == CUPTI_ERROR_INSUFFICIENT_PRIVILEGES)
        snprintf(counted->obstacle, sizeof counted->obstacle,
                 "the driver keeps them for root, unless it is loaded with "
                 "NVreg_RestrictProfilingToAdminUsers=0");
    else
        snprintf(counted->obstacle, sizeof counted->obstacle, "%s gave %s", function, cause);
    return false;
}

/* Declares `name`, the function's parameters, and calls it. It returns false on a fault. */
#define CALL(function, type, name, ...)                                                            \
    type##_Params name = {type##_Params_STRUCT_SIZE, __VA_ARGS__};                                 \
    if (!succeeds(library.function(&(name)), #function, counted))                                  \
    return false

static bool configure(struct profile_counters *counted) {
    CALL(cuptiProfilerInitialize, CUpti_Profiler_Initialize, started, .pPriv = NULL);
    CALL(cuptiDeviceGetChipName, CUpti_Device_GetChipName, chip,
         .deviceIndex = (size_t)cuda_context_card());
    CALL(cuptiProfilerHostInitialize, CUpti_Profiler_Host_Initialize, made,
         .profilerType = CUPTI_PROFILER_TYPE_RANGE_PROFILER, .pChipName = chip.pChipName);
    host = made.pHostObject;
    CALL(cuptiProfilerHostConfigAddMetrics, CUpti_Profiler_Host_ConfigAddMetrics, added,
         .pHostObject = host, .ppMetricNames = metrics, .numMetrics = METRICS);
    CALL(cuptiProfilerHostGetConfigImageSize, CUpti_Profiler_Host_GetConfigImageSize, sized,
         .pHostObject = host);
    config = memory_zeroed(config_bytes = sized.configImageSize, 1);
    CALL(cuptiProfilerHostGetConfigImage, CUpti_Profiler_Host_GetConfigImage, filled,
         .pHostObject = host, .configImageSize = config_bytes, .pConfigImage = config);
    return true;
}

static bool start(struct profile_counters *counted) {
    CALL(cuptiRangeProfilerEnable, CUpti_RangeProfiler_Enable, enabled,
         .ctx = cuda_context_handle());
    profiler = enabled.pRangeProfilerObject;
    CALL(cuptiRangeProfilerGetCounterDataSize, CUpti_RangeProfiler_GetCounterDataSize, sized,
         .pRangeProfilerObject = profiler, .pMetricNames = metrics, .numMetrics = METRICS,
         .maxNumOfRanges = 1, .maxNumRangeTreeNodes = 1);
    data = memory_zeroed(data_bytes = sized.counterDataSize, 1);
    CALL(cuptiRangeProfilerCounterDataImageInitialize,
         CUpti_RangeProfiler_CounterDataImage_Initialize, cleared, .pRangeProfilerObject = profiler,
         .counterDataSize = data_bytes, .pCounterData = data);
    CALL(cuptiRangeProfilerSetConfig, CUpti_RangeProfiler_SetConfig, set,
         .pRangeProfilerObject = profiler, .configSize = config_bytes, .pConfig = config,
         .counterDataImageSize = data_bytes, .pCounterDataImage = data, .range = CUPTI_UserRange,
         .replayMode = CUPTI_UserReplay, .maxRangesPerPass = 1, .numNestingLevels = 1,
         .minNestingLevel = 1, .targetNestingLevel = 1);
    CALL(cuptiRangeProfilerStart, CUpti_RangeProfiler_Start, started,
         .pRangeProfilerObject = profiler);
    CALL(cuptiRangeProfilerPushRange, CUpti_RangeProfiler_PushRange, pushed,
         .pRangeProfilerObject = profiler, .pRangeName = "timed");
    return true;
}

static bool stop(struct profile_counters *counted) {
    double values[METRICS];
    CALL(cuptiRangeProfilerPopRange, CUpti_RangeProfiler_PopRange, popped,
         .pRangeProfilerObject = profiler);
    CALL(cuptiRangeProfilerStop, CUpti_RangeProfiler_Stop, stopped,
         .pRangeProfilerObject = profiler);
    if (!stopped.isAllPassSubmitted) {
        snprintf(counted->obstacle, sizeof counted->obstacle,
                 "this card cannot count them in one run");
        return false;
    }
    CALL(cuptiRangeProfilerDecodeData, CUpti_RangeProfiler_DecodeData, decoded,
         .pRangeProfilerObject = profiler);
    CALL(cuptiProfilerHostEvaluateToGpuValues, CUpti_Profiler_Host_EvaluateToGpuValues, evaluated,
         .pHostObject = host, .pCounterDataImage = data, .counterDataImageSize = data_bytes,
         .ppMetricNames = metrics, .numMetrics = METRICS, .pMetricValues = values);
    counted->tensor_active_s += values[TENSOR_CYCLES] / values[CYCLE_RATE];
    counted->memory_bytes += values[READ_BYTES] + values[WRITTEN_BYTES];
    return true;
}

void counters_start(struct profile_counters *counted) {
    static const struct cupti_function wanted[] = {FUNCTIONS(CUPTI_WANTED){0}};
    if (!*counted->obstacle &&
        (config ||
         (cupti_load(wanted, counted->obstacle, sizeof counted->obstacle) && configure(counted))))
        start(counted);
}

void counters_stop(struct profile_counters *counted) {
    if (!profiler)
        return;
    if (!*counted->obstacle)
        stop(counted);
    library.cuptiRangeProfilerDisable(&(CUpti_RangeProfiler_Disable_Params){
        CUpti_RangeProfiler_Disable_Params_STRUCT_SIZE, .pRangeProfilerObject = profiler});
    profiler = NULL;
    free(data);
}

#endif
