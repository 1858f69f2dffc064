# Every folder in variants/ that has an about.c is a plugin. One with .cu files needs nvcc, and one
# with a .py file gets the Python adapter. Any .cu files in its gpu/ are added if there is nvcc. Its
# variant.mk, if it has one, may set:
#
#   NAME_LIBS      what to link
#   NAME_COMMON    folders in variants/common/ whose sources it shares
#   NAME_OFFLOAD   the flag of the directives that GCC is to offload
#   NAME_NEEDS     cublas, mpi, or a word for which it sets LACKS_WORD to why it must be left out
#   NAME_GPU_NEEDS the same, for its gpu/
#   NAME_OBJECTS   more objects, for which it has its own rule

-include $(wildcard variants/*/variant.mk)
VARIANTS := $(patsubst variants/%/about.c,%,$(wildcard variants/*/about.c))
CUDA_VARIANTS := $(sort $(patsubst variants/%/,%,$(dir $(wildcard variants/*/*.cu))))
OFFLOAD_VARIANTS := $(foreach variant,$(VARIANTS),$(if $($(variant)_OFFLOAD),$(variant)))
MPI_VARIANTS := $(foreach variant,$(VARIANTS),$(if $(filter mpi,$($(variant)_NEEDS)),$(variant)))
needs_of = $(if $(filter $(1),$(CUDA_VARIANTS)),cuda) $(if $($(1)_OFFLOAD),offload) $($(1)_NEEDS)
first_lacking = $(firstword $(foreach need,$(1),$(if $(LACKS_$(need)),$(need))))
lacked_by = $(call first_lacking,$(call needs_of,$(1)))
OPTIONAL := $(foreach variant,$(VARIANTS),$(if $(strip $(call needs_of,$(variant))),$(variant)))
LEFT_OUT := $(foreach variant,$(sort $(VARIANTS)),$(if $(call lacked_by,$(variant)),$(variant)))
PLUGINS := $(patsubst %,$(BUILD)/lib/mlpbench/%.so,$(filter-out $(LEFT_OUT),$(VARIANTS)))
STAND_INS := $(patsubst %,$(BUILD)/lib/mlpbench/unavailable/%.so,$(OPTIONAL))
EXPORTS := variants/common/exports.map

offload_flags = $(if $(filter-out $(LEFT_OUT),$(filter $(1),$(OFFLOAD_VARIANTS))),$($(1)_OFFLOAD) $(OFFLOAD_FLAGS))
sources_of = $(wildcard variants/$(1)/*.c variants/$(1)/*.cu $($(1)_COMMON:%=variants/common/%/*.c) \
	$(if $(call first_lacking,cuda $($(1)_GPU_NEEDS)),,variants/$(1)/gpu/*.cu))

# Every header in the three folders of variants/common/storage is a codec.
CODECS_HEADER := $(BUILD)/generated/codecs.h
codec_files = $(sort $(wildcard variants/common/storage/$(1)/*.h))
codec_list = $(patsubst %.h,X(%),$(notdir $(call codec_files,$(1))))
$(CODECS_HEADER): always
	@mkdir -p $(@D)
	@printf '#include "%s"\n' $(patsubst variants/%,%,$(call codec_files,*)) >$(NEW)
	@printf '#define %s_CODECS(X) %s\n' ELEMENT '$(call codec_list,element)' \
		LOCAL '$(call codec_list,local)' GLOBAL '$(call codec_list,global)' >>$(NEW)
	@$(replace_if_changed)

compile_variant = $(COMPILE) -Ivariants -fPIC -c $< -o $@

$(BUILD)/objects/variants/%.c.o: variants/%.c $(C_RECORD) | $(TOOLS_HEADER) $(CODECS_HEADER)
	@mkdir -p $(@D); echo "CC    $<"
	$(QUIET)$(compile_variant) $(call offload_flags,$(*D)) $(if $(filter $(*D),$(MPI_VARIANTS)),$(MPI_FLAGS))

$(call objects_of,$(wildcard $(patsubst %,variants/%/*.c,$(OFFLOAD_VARIANTS) $(MPI_VARIANTS)))): $(EXTRAS_RECORD)

# The stand-in of a variant that was built speaks only if the plugin's file is lost.
$(BUILD)/objects/variants/%/unavailable.o: variants/common/unavailable.c $(TOOLS_HEADER)
	@mkdir -p $(@D)
	$(QUIET)$(compile_variant) -DUNAVAILABLE_REASON=$(or $(addprefix BUILD_LACKS_,$(call lacked_by,$*)),'"its plugin is missing"')

$(CUDA_OBJECTS)/%.cu.o: %.cu $(CUDA_RECORD) | $(CODECS_HEADER)
	@mkdir -p $(@D); echo "NVCC  $<"
	$(QUIET)$(NVCC) $(if $(filter $(HOPPER_SOURCES),$<),$(HOPPER_FLAGS),$(NVCC_FLAGS)) \
		-Iharness/include -Ivariants -I$(BUILD)/generated -Xcompiler -fPIC,-Wall,-Wextra \
		$(if $(WERROR),-Werror all-warnings -Xcompiler -Werror) -MMD -MP -MF $(@:.o=.d) -c $< -o $@

link_c = $(CC) $(CFLAGS) $(LDFLAGS) -shared -Wl,--version-script=$(EXPORTS) $(filter %.o,$^) -lm -o $@
# The CUDA runtime is linked statically, so a GPU node needs only the driver and any NAME_LIBS.
link_c_and_cuda = $(link_c) $(CUDA_LIBRARIES:%=-L%) -lcudart_static -lstdc++ -lrt -pthread \
	-Wl,-rpath,$(CUDA_RUNPATH)
link_cuda = $(NVCC) $(NVCC_FLAGS) -shared -Xlinker --version-script=$(EXPORTS) $(filter %.o,$^) -o $@ \
	-Xlinker --enable-new-dtags,-rpath,$(CUDA_RUNPATH)
# GCC's table of offloaded functions needs text relocations. An RPATH, unlike a RUNPATH, also holds
# for the plugin that libgomp loads.
link_offload = $(link_c) $(call offload_flags,$(basename $(@F))) -ldl \
	-Wl,-z,notext,--disable-new-dtags,-rpath,'$$ORIGIN/bundled'
linking_of = $(strip $(if $(filter $(1),$(CUDA_VARIANTS)),cuda,$(if $($(1)_OFFLOAD),offload, \
	$(if $(filter %.cu,$(call sources_of,$(1))),c_and_cuda,c))))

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
$(BUILD)/lib/mlpbench/$(1).so: $(call objects_of,$(call sources_of,$(1))) $($(1)_OBJECTS) $(EXPORTS) \
		$(if $(filter $(1),$(OPTIONAL)),$(TOOLS_HEADER))
	@mkdir -p $$(@D); echo "LINK  $$@"
	$(QUIET)$$(link_$(call linking_of,$(1))) $$($(1)_LIBS) $(if $(filter $(1),$(MPI_VARIANTS)),$(MPI_LIBS))
endef
$(foreach variant,$(VARIANTS),$(eval $(call plugin_rule,$(variant))))

$(BUILD)/lib/mlpbench/unavailable/%.so: $(call objects_of,variants/%/about.c variants/%/unavailable)
	@mkdir -p $(@D); echo "LINK  $@"
	$(QUIET)$(link_c)

# Says what was left out, a line for each reason.
list_left_out = printf '%s\t%s\n' $(foreach variant,$(LEFT_OUT), \
		$(variant) '$(subst ','\'',$(LACKS_$(call lacked_by,$(variant))))') \
		$(if $(LACKS_cupti),'GPU profiles' '$(LACKS_cupti)') \
		$(if $(LACKS_cuda),,$(if $(LACKS_clusters),"fused's cluster path" '$(LACKS_clusters)')) | \
	awk -F '\t' '$$2 { parts[$$2] = parts[$$2] ", " $$1 } \
		END { for (reason in parts) print "Left out" substr(parts[reason], 2) ": " reason }'
