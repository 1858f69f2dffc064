/* NVTX ranges. They do nothing unless a profiler is attached, or if the build found no NVTX. */
#pragma once

void range_push(const char *name);
void range_pop(void);
