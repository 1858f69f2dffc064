data-parallel_MPI := yes
data-parallel_COMMON := openblas
data-parallel_LIBS = $(openblas_LIBS)
