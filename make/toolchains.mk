# Builds with other people's tools, and tests each build. The oldest builds for every card, and the
# others for the newest. The toolkits take 5 GB, and conda-forge's need micromamba.

TOOLKITS ?= $(BUILD)/toolkits
TOOLCHAINS := debian conda-12.0 conda-12.1 conda

# Debian 12's CUDA 11.8 with GCC 11: the least of both, and a distribution's wrapper.
debian_CC := gcc-11
debian_ARCHS := $(GENERATIONS)
debian_LEFT_OUT := openacc openmp-target
# Ubuntu 24.04's version, the last without fused's cluster. It is given no CUPTI.
conda-12.0_PACKAGES := cuda-version=12.0 cuda-nvcc libcublas-dev
conda-12.0_LEFT_OUT := cupti
# The first with the cluster, and nvcc alone.
conda-12.1_PACKAGES := cuda-version=12.1 cuda-nvcc
conda-12.1_LEFT_OUT := cublas cupti
# The newest, in an active environment, which sets CC and its flags.
conda_PACKAGES := cuda-nvcc libcublas-dev cuda-cupti-dev cuda-nvtx-dev
conda_ENTER = micromamba run --prefix $(abspath $(TOOLKITS))/conda

.PHONY: toolchains $(TOOLCHAINS:%=toolchain-%)

toolchains: ## Fetch GCC 11 and four CUDA toolkits, and build and try the project with each
	@scripts/setup.sh --toolchains
	@for each in $(TOOLCHAINS); do $(MAKE) toolchain-$$each || exit; done

$(TOOLKITS)/%/fetched:
	scripts/fetch-toolkit.sh $(@D) $($*_PACKAGES) && touch $@

# Those that have the same C compiler share its objects.
toolchain_build = $(BUILD)/toolchains/$(or $($*_CC),gcc)
$(TOOLCHAINS:%=toolchain-%): toolchain-%: $(TOOLKITS)/%/fetched
	@echo "With the toolchain $*:"
	@MAKEFLAGS= PATH="$(abspath $(<D))/bin:$$PATH" $($*_ENTER) make --no-print-directory BUILD=$(toolchain_build) $(addprefix CC=,$($*_CC)) \
		NVCC=$(abspath $(<D))/bin/nvcc CUDA_ARCHS='$(or $($*_ARCHS),$(lastword $(GENERATIONS)))' \
		WERROR=1 -j$(shell nproc) all
	@MLPBENCH_BUILD=$(toolchain_build) MLPBENCH_LEFT_OUT='$($*_LEFT_OUT)' $(PYTHON) -m pytest tests/make/test_built.py
