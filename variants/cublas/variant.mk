cublas_LIBS := -lcublas
