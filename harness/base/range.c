#include "base/range.h"

#include <stddef.h>

#ifdef HAVE_NVTX
#include <nvtx3/nvToolsExt.h>
#else
#define nvtxRangePushA(name) ((void)(name))
#define nvtxRangePop() ((void)0)
#endif

static void (*range_observer)(const char *name);

void range_observe(void (*observer)(const char *name)) {
    range_observer = observer;
}

void range_push(const char *name) {
    if (range_observer)
        range_observer(name);
    else
        nvtxRangePushA(name);
}

void range_pop(void) {
    if (range_observer)
        range_observer(NULL);
    else
        nvtxRangePop();
}
