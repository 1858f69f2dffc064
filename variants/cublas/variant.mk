cublas_NEEDS := cublas
cublas_LIBS := -lcublas
cublas_COMMON := storage
