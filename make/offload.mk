# Remote offloading: the forwarder, which has the name of the libgomp plugin that it stands in for,
# and its server. Both need MPI and zstd, and no GPU tools.

HAS_ZSTD := $(filter /%,$(shell $(CC) -print-file-name=libzstd.so))
FORWARDER := $(BUILD)/lib/mlpbench/remote/libgomp-plugin-nvptx.so.1
OFFLOAD_SERVER := $(BUILD)/libexec/mlpbench/mlpbench-offload-server
PROGRAMS += $(if $(and $(MPI_LIBS),$(HAS_ZSTD)),$(FORWARDER) $(OFFLOAD_SERVER))

$(BUILD)/objects/harness/offload/%.c.o: harness/offload/%.c $(C_RECORD) $(EXTRAS_RECORD)
	@mkdir -p $(@D); echo "CC    $<"
	$(QUIET)$(COMPILE) -Iharness $(MPI_FLAGS) -fPIC -c $< -o $@

$(FORWARDER): $(call objects_of,$(addprefix harness/offload/,forwarder.c client.c image.c wire.c)) harness/offload/forwarder.map
	@mkdir -p $(@D); echo "LINK  $@"
	$(QUIET)$(CC) $(CFLAGS) $(LDFLAGS) -shared -Wl,-soname,$(@F),--version-script=harness/offload/forwarder.map \
		$(filter %.o,$^) $(MPI_LIBS) -lzstd -ldl -pthread -o $@

$(OFFLOAD_SERVER): $(call objects_of,$(addprefix harness/offload/,server.c image.c wire.c))
	@mkdir -p $(@D); echo "LINK  $@"
	$(QUIET)$(CC) $(CFLAGS) $(LDFLAGS) $^ $(MPI_LIBS) -lzstd -ldl -o $@ \
		-Wl,--disable-new-dtags,-rpath,'$$ORIGIN/../../lib/mlpbench/bundled'
