cpu-simd_LIBS = -pthread
