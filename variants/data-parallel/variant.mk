data-parallel_NEEDS := mpi
data-parallel_GPU_NEEDS := cublas
data-parallel_COMMON := dense openblas
data-parallel_LIBS = $(openblas_LIBS)
