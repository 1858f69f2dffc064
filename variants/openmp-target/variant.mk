openmp-target_OFFLOAD := -fopenmp
