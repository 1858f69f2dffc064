# The programs, and the files that they find relative to themselves.

objects_of = $(patsubst %,$(BUILD)/objects/%.o,$(filter-out %.cu,$(1))) $(patsubst %,$(CUDA_OBJECTS)/%.o,$(filter %.cu,$(1)))

GLIB_FLAGS := $(patsubst -I%,-isystem %,$(shell pkg-config --cflags glib-2.0 2>/dev/null))
HARNESS_LIBS := -lglib-2.0 -lmagic -ljansson -linih -lcsv -lzip -lz -lisal -lgsl -lgslcblas -lnettle -lm -ldl -pthread
LIBRARY := $(BUILD)/objects/libharness.a
LIBRARY_SOURCES := $(filter-out harness/cli/% harness/offload/% harness/worker/main.c harness/worker/nvtx_relay.c, \
	$(wildcard harness/*/*.c harness/*/*/*.c))
PYTHON_ADAPTER := $(BUILD)/libexec/mlpbench/python-adapter.so
NVTX_RELAY := $(BUILD)/libexec/mlpbench/nvtx-relay.so
GPU_LIMITS := $(BUILD)/libexec/mlpbench/mlpbench-gpu-limits
PROGRAMS := $(BUILD)/bin/mlpbench $(BUILD)/libexec/mlpbench/mlpbench-worker $(PYTHON_ADAPTER) $(NVTX_RELAY) \
	$(if $(LACKS_cuda),,$(GPU_LIMITS))
CUPTI_SOURCES := $(addprefix harness/worker/,counters.c cupti.c tracer.c)

$(BUILD)/objects/harness/%.c.o: harness/%.c $(C_RECORD) | $(TOOLS_HEADER) $(COMMIT_HEADER)
	@mkdir -p $(@D); echo "CC    $<"
	$(QUIET)$(COMPILE) -Iharness $(GLIB_FLAGS) $(if $(filter %/range.c,$<),$(NVTX_FLAGS)) \
		$(if $(filter $(CUPTI_SOURCES),$<),$(CUPTI_FLAGS)) -c $< -o $@

$(call objects_of,harness/base/range.c $(CUPTI_SOURCES)): $(EXTRAS_RECORD)

$(call objects_of,harness/limits/cpu.c): private COMPILE += -O2 -ffp-contract=fast

$(LIBRARY): $(call objects_of,$(LIBRARY_SOURCES))
	$(QUIET)rm -f $@; $(AR) rcs $@ $^

# A bundle keeps its libraries in lib/mlpbench/bundled. RPATH, unlike RUNPATH, also holds for the
# libraries that those need.
$(BUILD)/bin/mlpbench: $(call objects_of,$(wildcard harness/cli/*.c)) $(LIBRARY)
	@mkdir -p $(@D); echo "LINK  $@"
	$(QUIET)$(CC) $(CFLAGS) $(LDFLAGS) $^ $(HARNESS_LIBS) -o $@ \
		-Wl,--disable-new-dtags,-rpath,'$$ORIGIN/../lib/mlpbench/bundled'

# It has its own unwinder, since a crash is no time to load one.
$(BUILD)/libexec/mlpbench/mlpbench-worker: $(call objects_of,harness/worker/main.c) $(LIBRARY)
	@mkdir -p $(@D); echo "LINK  $@"
	$(QUIET)$(CC) $(CFLAGS) $(LDFLAGS) $^ -static-libgcc -lm -ldl -pthread -o $@

$(GPU_LIMITS): $(call objects_of,harness/limits/gpu/main.cu)
	@mkdir -p $(@D); echo "LINK  $@"
	$(QUIET)$(NVCC) $(NVCC_FLAGS) $^ -o $@

# Never sanitized, since whatever program a plugin starts may load it.
$(NVTX_RELAY): harness/worker/nvtx_relay.c harness/worker/nvtx.h $(C_RECORD)
	@mkdir -p $(@D); echo "LINK  $@"
	$(QUIET)$(CC) -O2 $(WARNINGS) $(LDFLAGS) -Iharness -shared -fPIC $< -o $@

SHARED_FILES := $(BUILD)/include/mlpbench/variant.h $(addprefix $(BUILD)/share/mlpbench/, \
	sweep.conf $(wildcard plots/*.gp plots/shared/*.gp datasets/mnist/*))

$(BUILD)/share/mlpbench/%: %
	@install -D -m 644 $< $@

$(BUILD)/include/%: harness/include/%
	@install -D -m 644 $< $@
