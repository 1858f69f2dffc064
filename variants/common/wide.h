/* WIDE before a function compiles it for each width of vector, and the CPU picks one. */
#pragma once

#ifdef __x86_64__
#define WIDE __attribute__((target_clones("avx512f", "avx2", "default")))
#else
#define WIDE
#endif
