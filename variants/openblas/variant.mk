openblas_LIBS = -ldl -Wl,--enable-new-dtags,-rpath,'$$ORIGIN/bundled'
openblas_COMMON := openblas storage
