# Every folder in variants/ that has an about.c is a plugin. One with .cu files needs nvcc, and one
# with a .py file gets the Python adapter. Its variant.mk, if it has one, may set NAME_LIBS.

VARIANTS := $(patsubst variants/%/about.c,%,$(wildcard variants/*/about.c))
CUDA_VARIANTS := $(sort $(patsubst variants/%/,%,$(dir $(wildcard variants/*/*.cu))))
CUDA_PLUGINS ?= $(if $(NVCC),yes,no)
PLUGINS := $(patsubst %,$(BUILD)/lib/mlpbench/%.so,$(filter-out $(if $(filter no,$(CUDA_PLUGINS)),$(CUDA_VARIANTS)),$(VARIANTS)))
STAND_INS := $(patsubst %,$(BUILD)/lib/mlpbench/unavailable/%.so,$(CUDA_VARIANTS))
EXPORTS := variants/common/exports.map
UNAVAILABLE_FLAGS := -DUNAVAILABLE_REASON='"this build has no GPU code, since it was made without nvcc"'
-include $(wildcard variants/*/variant.mk)

$(BUILD)/objects/variants/%.c.o: variants/%.c $(TOOLS_HEADER)
	@mkdir -p $(@D); echo "CC    $<"
	$(QUIET)$(COMPILE) -Ivariants $(UNAVAILABLE_FLAGS) -fPIC -c $< -o $@

$(BUILD)/objects/variants/%.cu.o: variants/%.cu $(TOOLS_HEADER)
	@mkdir -p $(@D); echo "NVCC  $<"
	$(QUIET)$(NVCC) $(NVCC_FLAGS) -Iharness/include -Ivariants -Xcompiler -fPIC,-Wall,-Wextra \
		$(if $(WERROR),-Werror all-warnings -Xcompiler -Werror) -MMD -MP -MF $(@:.o=.d) -c $< -o $@

link_c = $(CC) $(CFLAGS) $(LDFLAGS) -shared -Wl,--version-script=$(EXPORTS) $(filter %.o,$^) -lm -o $@
# The CUDA runtime is linked statically, so a GPU node needs only the driver and any NAME_LIBS.
link_cuda = $(NVCC) $(NVCC_FLAGS) -shared -Xlinker --version-script=$(EXPORTS) $(filter %.o,$^) -o $@ \
	$(if $(CUDA_LIBRARIES),-Xlinker --enable-new-dtags,-rpath,$(CUDA_LIBRARIES):/usr/local/cuda/lib64)

# Python source is copied into the objects, which the compiler's dependency files do not show.
ADAPTER := variants/common/python
ADAPTER_OBJECTS := $(call objects_of,$(ADAPTER)/embed.c $(ADAPTER)/interpreter.c)
$(ADAPTER_OBJECTS): $(wildcard $(ADAPTER)/*.py)

$(PYTHON_ADAPTER): EXPORTS := $(ADAPTER)/user_script.map
$(PYTHON_ADAPTER): $(ADAPTER_OBJECTS) $(call objects_of,$(ADAPTER)/user_script.c)
	@mkdir -p $(@D); echo "LINK  $@"
	$(QUIET)$(link_c) -ldl

define plugin_rule
ifneq ($(wildcard variants/$(1)/*.py),)
$(1)_LIBS += -ldl
$(call objects_of,variants/$(1)/about.c): $(wildcard variants/$(1)/*.py)
$(BUILD)/lib/mlpbench/$(1).so: $(ADAPTER_OBJECTS) $(call objects_of,$(ADAPTER)/builtin.c)
endif
$(BUILD)/lib/mlpbench/$(1).so: $(call objects_of,$(wildcard variants/$(1)/*.c variants/$(1)/*.cu)) $(EXPORTS)
	@mkdir -p $$(@D); echo "LINK  $$@"
	$(QUIET)$$(link_$(if $(filter $(1),$(CUDA_VARIANTS)),cuda,c)) $$($(1)_LIBS)
endef
$(foreach variant,$(VARIANTS),$(eval $(call plugin_rule,$(variant))))

$(BUILD)/lib/mlpbench/unavailable/%.so: $(call objects_of,variants/%/about.c variants/common/unavailable.c)
	@mkdir -p $(@D); echo "LINK  $@"
	$(QUIET)$(link_c)
	$(if $(NVCC),,@rm -f $(BUILD)/lib/mlpbench/$*.so)
