# `make help` lists the targets. The rules are in make/.

VERSION := 0.1.0

ifneq ($(word 2,$(MAKECMDGOALS)),)

# Several goals run one after another, each in a make of its own: `setup` has to finish before the
# next goal looks for the tools that it installs.
.NOTPARALLEL:
.PHONY: $(MAKECMDGOALS)
$(MAKECMDGOALS):
	@$(MAKE) --no-print-directory GOALS_IN_TURN=yes $@

else

ifeq ($(filter -j%,$(MAKEFLAGS)),)
ifneq ($(filter 0yes 1yes 0,$(MAKELEVEL)$(GOALS_IN_TURN)),)
MAKEFLAGS += -j$(shell nproc)
endif
endif
MAKEFLAGS += --no-builtin-rules --no-print-directory
.DEFAULT_GOAL := all
.DELETE_ON_ERROR:
.SECONDARY:

include make/tools.mk make/harness.mk make/offload.mk make/variants.mk make/tests.mk make/install.mk \
	make/lint.mk make/fuzz.mk make/toolchains.mk

.PHONY: all setup setup-all setup-slurm sweep report clean help

# The longest compilations start first, so that the short ones fill the other cores.
all: $(filter $(CUDA_VARIANTS:%=$(BUILD)/lib/mlpbench/%.so),$(PLUGINS)) $(PROGRAMS) $(PLUGINS) $(STAND_INS) $(SHARED_FILES) ## Build into build/; NVCC= leaves out the GPU code
	@rm -f $(LEFT_OUT:%=$(BUILD)/lib/mlpbench/%.so)
	@$(if $(LACKS_cuda),,touch $(CUDA_COMPLETE))
	@$(if $(SANITIZE),,$(list_left_out))

setup: ## Install the packages that building, sweeping and testing need
	@NVCC="$(NVCC)" scripts/setup.sh

setup-all: ## Also the heavy optional ones: MPI, linters, JAX, PyTorch, Fashion-MNIST, locales
	@NVCC="$(NVCC)" scripts/setup.sh --all

setup-slurm: ## Slurm's daemons, which only the tests of --slurm need
	@scripts/setup.sh --slurm

# A sweep that is spread over other machines meets their cards.
sweep: ## Build for this machine, run sweep.conf and draw its figures; ARGS='batch=32' is passed on
	@$(MAKE) $(if $(filter --slurm% --shard%,$(ARGS)),,$(call narrowed_to,$(LOCAL_ARCHS))) all
	@$(BUILD)/bin/mlpbench sweep sweep.conf --figures $(ARGS)

report: all ## Regenerate the manual's reference, tables and pictures
	@scripts/publish.sh $(BUILD)/bin/mlpbench $(BUILD)/report

clean: ## Remove build/
	rm -rf $(BUILD)

help: ## List the targets
	@sed -n 's/^\([a-z-]*\):.* ## \(.*\)/\1\t\2/p' Makefile make/*.mk | expand -t 13

endif
