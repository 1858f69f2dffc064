libxsmm_COMMON := dense dense/trainer storage
libxsmm_NEEDS := libxsmm
libxsmm_LIBS = -lxsmm -lxsmmnoblas -fopenmp -ldl
LACKS_libxsmm := $(if $(findstring /,$(shell $(CC) -print-file-name=libxsmm.a)),,this build was made without LIBXSMM (libxsmm-dev))

$(call objects_of,variants/libxsmm/library.c): private COMPILE += -fopenmp
