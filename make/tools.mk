# Compilers, flags, and the headers that record them.

BUILD ?= build
ifeq ($(origin CC),default)
CC := gcc
endif
# Conda's nvcc brings a compiler, and an active environment names it in these variables. It sees none
# of the system's libraries.
ifeq ($(origin CC)$(findstring -conda-,$(CC)),environment-conda-)
CC := gcc
undefine CFLAGS
undefine CPPFLAGS
undefine LDFLAGS
endif
CFLAGS ?= -O3 -g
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

include make/gpu.mk

# Open MPI's wrapper has --showme, and MPICH's -show.
MPICC ?= $(shell command -v mpicc)
MPI_WORDS := $(if $(MPICC),$(shell $(MPICC) --showme 2>/dev/null || $(MPICC) -show 2>/dev/null))
MPI_FOLDERS := $(patsubst -I%,%,$(filter -I%,$(MPI_WORDS)))
MPI_FLAGS := $(addprefix -isystem ,$(MPI_FOLDERS))
MPI_LIBS := $(if $(wildcard $(MPI_FOLDERS:%=%/mpi.h)),$(filter -L% -l% -Wl%,$(MPI_WORDS)))
LACKS_mpi := $(if $(MPI_LIBS),,this build was made without MPI)

TOOLS_HEADER := $(BUILD)/generated/build_tools.h
COMMIT_HEADER := $(BUILD)/generated/build_commit.h
COMPILER := $(shell $(CC) --version 2>/dev/null | head -n 1)

# A header is replaced only when it changes, and then rebuilds whatever depends on it. The commit has
# its own, so that committing does not change the plugins' checksums.
replace_if_changed = cmp -s $(NEW) $@ && rm $(NEW) || mv $(NEW) $@
# Named for the make that writes it, since tests run several in one build.
NEW = $@.$$PPID
c_string = "$(subst ','\'',$(subst ",\",$(subst \,\\,$(strip $(1)))))"

# An object depends on the record of the flags that it was made with, and on no other.
C_RECORD := $(BUILD)/generated/c.flags
EXTRAS_RECORD := $(BUILD)/generated/extras.flags
CUDA_RECORD := $(CUDA_OBJECTS)/cuda.flags
$(C_RECORD): RECORDED = $(COMPILER) $(CODE_FLAGS) $(CPPFLAGS) $(LDFLAGS)
$(EXTRAS_RECORD): RECORDED = $(OFFLOAD_FLAGS) $(MPI_FLAGS) $(MPI_LIBS) $(NVTX_FLAGS) $(CUPTI_FLAGS)
$(CUDA_RECORD): RECORDED = $(NVCC_VERSION) $(NVCC_FLAGS) $(CUDA_LIBRARIES)

.PHONY: always
$(C_RECORD) $(EXTRAS_RECORD) $(CUDA_RECORD): always
	@mkdir -p $(@D); printf '%s\n' '$(call c_string,$(RECORDED))' >$(NEW); $(replace_if_changed)

$(TOOLS_HEADER): always
	@mkdir -p $(@D)
	@printf '#define %s %s\n' \
		BUILD_COMPILER '$(call c_string,$(COMPILER))' \
		BUILD_FLAGS '$(call c_string,$(CODE_FLAGS))' \
		BUILD_NVCC '$(call c_string,$(if $(LACKS_cuda),,nvcc $(NVCC_VERSION)))' \
		BUILD_NVCC_FLAGS '$(call c_string,$(if $(LACKS_cuda),,$(NVCC_FLAGS)))' \
		BUILD_OFFLOAD_FLAGS '$(call c_string,$(OFFLOAD_FLAGS))' \
		BUILD_HAS_NVTX $(if $(NVTX_FLAGS),1,0) \
		$(foreach need,$(sort cuda cupti offload $(foreach each,$(VARIANTS),$($(each)_NEEDS))), \
			BUILD_LACKS_$(need) '$(call c_string,$(LACKS_$(need)))') >$(NEW)
	@$(replace_if_changed)

COMMIT = $(if $(wildcard .git),$(shell git describe --always --dirty --abbrev=12 --exclude='*' 2>/dev/null))
$(COMMIT_HEADER): always
	@mkdir -p $(@D)
	@printf '#define %s "%s"\n' BUILD_VERSION $(VERSION) BUILD_COMMIT $(or $(COMMIT),unknown) >$(NEW)
	@$(replace_if_changed)

-include $(shell find $(BUILD)/objects -name '*.d' 2>/dev/null)
