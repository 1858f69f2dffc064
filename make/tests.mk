# The tests run against a second build, made with ASan and UBSan. Those of full-size training, of the
# GPU and of installation use the ordinary one.

SANITIZED := $(BUILD)/sanitized
PYTHON ?= /usr/bin/python3

UNIT_TESTS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/*/test_*.c))
SIMULATIONS := $(addprefix $(BUILD)/tests/benchmarks/,simulation change_points bisection)
TEST_PLUGINS := $(addprefix $(BUILD)/tests/plugins/,joint.so padded.so planted.so shortcuts.so tunable.so unruly.so)
MOCKS := $(addprefix $(BUILD)/tests/mocks/,libcuda.so.1 libnvidia-ml.so.1 nvtx_tool.so \
	$(CUPTI_LIBRARY) openblas/libopenblas.so.0 device/libgomp-plugin-nvptx.so.1 \
	idle/libcuda.so.1)

$(BUILD)/objects/tests/%.c.o: tests/%.c $(C_RECORD) $(EXTRAS_RECORD) | $(TOOLS_HEADER) $(CODECS_HEADER)
	@mkdir -p $(@D); echo "CC    $<"
	$(QUIET)$(COMPILE) -Iharness -Ivariants $(GLIB_FLAGS) $(NVTX_FLAGS) $(CUPTI_FLAGS) -fPIC -c $< -o $@

$(UNIT_TESTS) $(BUILD)/tests/benchmarks/scoring $(SIMULATIONS): $(BUILD)/tests/%: $(call objects_of,tests/%.c) $(LIBRARY)
	@mkdir -p $(@D); echo "LINK  $@"
	$(QUIET)$(CC) $(CFLAGS) $(LDFLAGS) $^ $(HARNESS_LIBS) -lcmocka -o $@

$(BUILD)/tests/variants/test_codecs: $(call objects_of,$(addprefix variants/common/storage/,catalog.c layout.c))

$(BUILD)/tests/plugins/%.so: $(call objects_of,tests/plugins/%.c tests/plugins/trainer.c)
	@mkdir -p $(@D); echo "LINK  $@"
	$(QUIET)$(link_c) -ldl -pthread

$(BUILD)/tests/mocks/libcuda.so.1: $(call objects_of,tests/mocks/cuda.c)
$(BUILD)/tests/mocks/libnvidia-ml.so.1: $(call objects_of,tests/mocks/nvml.c)
$(BUILD)/tests/mocks/$(CUPTI_LIBRARY): $(call objects_of,tests/mocks/cupti.c)
$(BUILD)/tests/mocks/nvtx_tool.so: $(call objects_of,tests/mocks/nvtx_tool.c)
$(BUILD)/tests/mocks/openblas/libopenblas.so.0: $(call objects_of,tests/mocks/openblas.c)
$(BUILD)/tests/mocks/device/libgomp-plugin-nvptx.so.1: $(call objects_of,tests/mocks/gomp_device.c)
$(BUILD)/tests/mocks/idle/libcuda.so.1: $(call objects_of,tests/mocks/idle_cuda.c)
$(MOCKS):
	@mkdir -p $(@D); echo "LINK  $@"
	$(QUIET)$(CC) $(CFLAGS) $(LDFLAGS) -shared -Wl,-soname,$(@F) $^ -o $@

.PHONY: test run-tests sanitized test-parts check-gpu overhead

test-parts: all $(UNIT_TESTS) $(SIMULATIONS) $(TEST_PLUGINS) $(MOCKS)

# Without a card, the code for one generation shows all that the tests can see of it.
test: ## Run the tests under ASan and UBSan; ARGS='-k resume' picks some
	@$(MAKE) $(call narrowed_to,$(or $(strip $(LOCAL_ARCHS)),$(lastword $(GENERATIONS)))) run-tests

sanitized:
	@$(MAKE) SANITIZE=yes BUILD=$(SANITIZED) CUDA_ARCHS= test-parts

run-tests: all $(TEST_PLUGINS) $(MOCKS) sanitized
	@MLPBENCH_BUILD=$(BUILD) $(PYTHON) -m pytest --numprocesses=$(shell nproc) $(ARGS)

CHECK_GPU := $(BUILD)/bin/mlpbench-check-gpu
PROGRAMS += $(CHECK_GPU)

$(CHECK_GPU): scripts/check_gpu.py
	@install -D $< $@

check-gpu: ## Check every GPU variant in minutes; a bundle has this as bin/mlpbench-check-gpu
	@$(MAKE) $(call narrowed_to,$(LOCAL_ARCHS)) all
	@$(CHECK_GPU) $(ARGS)

overhead: all $(BUILD)/tests/benchmarks/scoring ## Measure what the harness itself costs
	@$(BUILD)/tests/benchmarks/scoring datasets/mnist
	@MLPBENCH_BUILD=$(BUILD) $(PYTHON) tests/benchmarks/overhead.py
	@MLPBENCH_BUILD=$(BUILD) $(PYTHON) tests/benchmarks/forms.py
