# libFuzzer needs clang, and so a build of its own. A target's corpus and any crash stay in its folder
# there, and the next run goes on from that corpus.

FUZZ_CC ?= clang$(LLVM_SUFFIX)
FUZZ_FLAGS ?= -max_total_time=60
FUZZ_TARGETS := $(patsubst tests/fuzz/%.c,%,$(wildcard tests/fuzz/*.c))

.PHONY: fuzz fuzz-all $(FUZZ_TARGETS:%=fuzz-%)

fuzz: ## Fuzz the three readers for a minute each; FUZZ_FLAGS=-max_total_time=600 is libFuzzer's
	@$(MAKE) BUILD=$(BUILD)/fuzz CC=$(FUZZ_CC) NVCC= WARNINGS= \
		CFLAGS='-O1 -g -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all' fuzz-all

fuzz-all: $(FUZZ_TARGETS:%=fuzz-%)

$(BUILD)/%/fuzzer: $(call objects_of,tests/fuzz/%.c) $(LIBRARY)
	@mkdir -p $(@D); echo "LINK  $@"
	$(QUIET)$(CC) $(CFLAGS) -fsanitize=fuzzer $^ $(HARNESS_LIBS) -o $@

$(FUZZ_TARGETS:%=fuzz-%): fuzz-%: $(BUILD)/%/fuzzer
	@$(PYTHON) tests/fuzz/seeds.py $* $(<D)/corpus
	@mkdir -p $(<D)/scratch && cd $(<D)/scratch && \
		if ../fuzzer ../corpus -dict="$(CURDIR)/tests/fuzz/words.dict" -artifact_prefix=../ -timeout=60 \
			$(FUZZ_FLAGS) 2>../log; then echo "$*: $$(tail -n 1 ../log)"; \
		else tail -n 60 ../log; echo "$*: the input is in $(<D)"; exit 1; fi
