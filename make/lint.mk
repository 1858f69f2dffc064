# LLVM 14 is what CI runs, and each version formats and warns a little differently.
LLVM_SUFFIX := $(if $(shell command -v clang-tidy-14),-14)
CLANG_FORMAT ?= clang-format$(LLVM_SUFFIX)
CLANG_TIDY ?= clang-tidy$(LLVM_SUFFIX)
RUFF ?= build/tools/bin/ruff

files_like = $(sort $(shell find harness variants tests docs scripts -name '$(1)'))
C_FILES = $(call files_like,*.c)
CUDA_FILES = $(call files_like,*.cu)
FORMATTED = $(C_FILES) $(CUDA_FILES) $(call files_like,*.h) $(call files_like,*.cuh)
PYTHON_SOURCE = $(filter-out tests/%,$(call files_like,*.py))
HEADERS := $(call files_like,*.h) $(call files_like,*.cuh) .clang-tidy $(TOOLS_HEADER) $(CODECS_HEADER)
# For openacc.h and omp.h, which has an attribute in a form that clang lacks.
GCC_HEADERS = -idirafter $(shell $(CC) -print-file-name=include) '-D__malloc__(...)='

.PHONY: format lint lint-format lint-scripts

format: ## Format all C, CUDA and Python in place
	@$(CLANG_FORMAT) -i $(FORMATTED)
	@$(RUFF) format --quiet .

lint: lint-format lint-scripts $(patsubst %,$(BUILD)/lint/%.ok,$(C_FILES) $(if $(LACKS_cuda),,$(CUDA_FILES))) ## Check formatting, and run clang-tidy, ruff, mypy and shellcheck
	@echo "Lint is clean$(if $(LACKS_cuda),; clang-tidy skipped the .cu files for want of nvcc)."

lint-format:
	@$(CLANG_FORMAT) --dry-run --Werror $(FORMATTED)

lint-scripts:
	@$(RUFF) format --quiet --check .
	@$(RUFF) check --quiet .
	@mypy $(PYTHON_SOURCE)
	@shellcheck .ci/run $(call files_like,*.sh)

$(BUILD)/lint/%.c.ok: %.c $(HEADERS) | $(COMMIT_HEADER)
	@mkdir -p $(@D); echo "TIDY  $<"
	$(QUIET)$(CLANG_TIDY) --quiet $< -- -std=c11 $(INCLUDES) -Iharness -Ivariants $(GLIB_FLAGS) $(NVTX_FLAGS) \
		$(CUPTI_FLAGS) $(MPI_FLAGS) -DUNAVAILABLE_REASON='""' $(if $(filter $(OFFLOAD_VARIANTS:%=variants/%),$(*D)),$(GCC_HEADERS)) \
		-fno-caret-diagnostics && touch $@

CUDA_ROOT = $(abspath $(dir $(realpath $(shell command -v $(firstword $(NVCC)))))..)

# clang 14 predates this CUDA: it wants a header that is gone, and one of its own that no longer fits.
# That one would have declared what a texture fetch calls. It also lacks loads with cache hints.
$(BUILD)/lint/shim/texture_fetch_functions.h: make/lint.mk
	@mkdir -p $(@D)
	@echo 'template <class... T> __attribute__((device)) void __nv_tex_surf_handler(T...);' >$@
	@printf 'template <class T> __attribute__((device)) T %s(const T *);\n' __ldcg __ldcs >>$@

$(BUILD)/lint/%.cu.ok: %.cu $(HEADERS) $(BUILD)/lint/shim/texture_fetch_functions.h
	@mkdir -p $(@D); echo "TIDY  $<"
	$(QUIET)$(CLANG_TIDY) --quiet $< -- -x cuda --cuda-path=$(CUDA_ROOT) --cuda-host-only -nocudalib \
		--cuda-gpu-arch=sm_80 -std=c++17 -Wno-unknown-cuda-version -Xclang -fcuda-allow-variadic-functions \
		-isystem $(BUILD)/lint/shim \
		-isystem $(CUDA_ROOT)/include/cccl -D__CLANG_CUDA_TEXTURE_INTRINSICS_H__ -D__CUDA_ARCH_LIST__=800 \
		-Iharness/include -Ivariants -I$(BUILD)/generated -fno-caret-diagnostics && touch $@
