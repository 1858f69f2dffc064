openblas_LIBS = -ldl -Wl,--enable-new-dtags,-rpath,'$$ORIGIN/bundled'
openblas_COMMON := dense dense/trainer openblas storage
