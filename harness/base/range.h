/* NVTX ranges. They cost next to nothing unless a profiler is attached. */
#pragma once

/* Also tells `observer` of each push, and with NULL of each pop. Call it before any thread starts.
 */
void range_observe(void (*observer)(const char *name));

void range_push(const char *name);
void range_pop(void);
