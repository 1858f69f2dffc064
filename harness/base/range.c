#include "base/range.h"

#ifdef HAVE_NVTX
#include <nvtx3/nvToolsExt.h>
#else
#define nvtxRangePushA(name) ((void)(name))
#define nvtxRangePop() ((void)0)
#endif

void range_push(const char *name) {
    nvtxRangePushA(name);
}

void range_pop(void) {
    nvtxRangePop();
}
