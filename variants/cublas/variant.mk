cublas_LIBS := -lcublas
cublas_COMMON := storage
