cpu-simd_LIBS = -pthread

# Each instruction set's file gives the usual width of slab, and is compiled again for the others.
define cpu-simd_width
cpu-simd_OBJECTS += $(patsubst %,$(BUILD)/objects/variants/cpu-simd/%.slab$(1).o,avx512 avx2 portable)
$(BUILD)/objects/variants/cpu-simd/%.slab$(1).o: variants/cpu-simd/%.c $(C_RECORD)
	@mkdir -p $$(@D); echo "CC    $$< for slabs of $(1)"
	$(QUIET)$$(compile_variant) -DSLAB_VECTORS=$(1)
endef
$(foreach width,4 6 12,$(eval $(call cpu-simd_width,$(width))))
