/* NVTX ranges. They cost next to nothing unless a profiler is attached. */
#pragma once

/* From now on `observer` gets each push, and NULL for each pop, in place of NVTX. Call it before
 * any thread starts. */
void range_observe(void (*observer)(const char *name));

void range_push(const char *name);
void range_pop(void);
