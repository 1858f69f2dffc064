openacc_OFFLOAD := -fopenacc
