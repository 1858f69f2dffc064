# Compilers, flags, and the headers that record them.

BUILD ?= build
ifeq ($(origin CC),default)
CC := gcc
endif
CFLAGS ?= -O3 -g
NVCC ?= $(firstword $(shell command -v nvcc) $(wildcard $(CUDA_HOME)/bin/nvcc /usr/local/cuda/bin/nvcc))
QUIET := $(if $(VERBOSE),,@)

# A newer compiler's new warning should stop CI, but not a user.
WERROR ?= $(CI)
WARNINGS := -Wall -Wextra -Wshadow -Wconversion -Wstrict-prototypes -Wmissing-prototypes -Wformat=2 \
	$(if $(WERROR),-Werror)

ifdef SANITIZE
CFLAGS := -O2 -g -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer
endif

# Without contraction, the reference gives the same bits with and without FMA.
CODE_FLAGS := -std=c11 -ffp-contract=off $(CFLAGS)
INCLUDES := -D_GNU_SOURCE -Iharness/include -I$(BUILD)/generated
COMPILE = $(CC) $(CODE_FLAGS) $(WARNINGS) $(INCLUDES) $(CPPFLAGS) -ffile-prefix-map=$(CURDIR)=. -MMD -MP

ifneq ($(NVCC),)
CUDA_ROOT := $(abspath $(dir $(realpath $(shell command -v $(NVCC))))..)
CUDA_LIBRARIES := $(dir $(firstword $(wildcard $(CUDA_ROOT)/lib64/libcublas.so $(CUDA_ROOT)/lib/libcublas.so)))
CUDA_ARCHS ?= $(filter 75 80 90,$(patsubst sm_%,%,$(shell $(NVCC) --list-gpu-code)))
# Machine code for each, and PTX of the last for the cards that come after it.
NVCC_FLAGS := -O3 -std=c++17 -lineinfo $(foreach arch,$(CUDA_ARCHS),-gencode=arch=compute_$(arch),code=sm_$(arch)) \
	-gencode=arch=compute_$(lastword $(CUDA_ARCHS)),code=compute_$(lastword $(CUDA_ARCHS))
NVTX_HEADER := $(wildcard $(CUDA_ROOT)/include/nvtx3/nvToolsExt.h)
NVTX_FLAGS := $(if $(NVTX_HEADER),-DHAVE_NVTX -idirafter $(CUDA_ROOT)/include)
CUPTI_HEADER := $(firstword $(wildcard $(CUDA_ROOT)/include/cupti.h $(CUDA_ROOT)/extras/CUPTI/include/cupti.h))
CUPTI_FLAGS := $(if $(CUPTI_HEADER),-DCUPTI_FOLDER='"$(abspath $(dir $(CUPTI_HEADER))../lib64)"' \
	-idirafter $(dir $(CUPTI_HEADER)) -idirafter $(CUDA_ROOT)/include)
# CUDA 13 refuses GCC's default target, and the GPU has neither kind of protection.
OFFLOAD_FLAGS := $(if $(wildcard $(shell $(CC) -print-file-name=accel/nvptx-none/mkoffload)), \
	-foffload=nvptx-none -foffload-options=nvptx-none=-misa=sm_75 -foffload-options=-lm \
	-fcf-protection=none -fno-stack-protector)
endif

# Open MPI's wrapper has --showme, and MPICH's -show.
MPICC ?= $(shell command -v mpicc)
MPI_WORDS := $(if $(MPICC),$(shell $(MPICC) --showme 2>/dev/null || $(MPICC) -show 2>/dev/null))
MPI_FOLDERS := $(patsubst -I%,%,$(filter -I%,$(MPI_WORDS)))
MPI_FLAGS := $(addprefix -isystem ,$(MPI_FOLDERS))
MPI_LIBS := $(if $(wildcard $(MPI_FOLDERS:%=%/mpi.h)),$(filter -L% -l% -Wl%,$(MPI_WORDS)))

TOOLS_HEADER := $(BUILD)/generated/build_tools.h
COMMIT_HEADER := $(BUILD)/generated/build_commit.h

# A header is replaced only when it changes, and then rebuilds whatever depends on it. The commit has
# its own, so that committing does not change the plugins' checksums.
replace_if_changed = cmp -s $(NEW) $@ && rm $(NEW) || mv $(NEW) $@
# Named for the make that writes it, since tests run several in one build.
NEW = $@.$$PPID
c_string = "$(subst ','\'',$(subst ",\",$(subst \,\\,$(strip $(1)))))"

.PHONY: always
$(TOOLS_HEADER): always
	@mkdir -p $(@D)
	@printf '#define %s %s\n' \
		BUILD_COMPILER '$(call c_string,$(shell $(CC) --version | head -n 1))' \
		BUILD_FLAGS '$(call c_string,$(CODE_FLAGS))' \
		BUILD_NVCC '$(call c_string,$(if $(NVCC),nvcc $(shell $(NVCC) --version | sed -n 's/.*, V//p')))' \
		BUILD_NVCC_FLAGS '$(call c_string,$(NVCC_FLAGS))' \
		BUILD_OFFLOAD_FLAGS '$(call c_string,$(OFFLOAD_FLAGS))' \
		BUILD_MPI_LIBS '$(call c_string,$(MPI_LIBS))' \
		BUILD_HAS_NVTX $(if $(NVTX_FLAGS),1,0) >$(NEW)
	@$(replace_if_changed)

COMMIT = $(if $(wildcard .git),$(shell git describe --always --dirty --abbrev=12 --exclude='*' 2>/dev/null))
$(COMMIT_HEADER): always
	@mkdir -p $(@D)
	@printf '#define %s "%s"\n' BUILD_VERSION $(VERSION) BUILD_COMMIT $(or $(COMMIT),unknown) >$(NEW)
	@$(replace_if_changed)

-include $(shell find $(BUILD)/objects -name '*.d' 2>/dev/null)
