# The loaders under libFuzzer, starting from the pinned saves, in the build that fuzz.mk describes.

LOAD_FUZZ_SOURCES := $(filter-out tests/forged/test_%,$(wildcard tests/forged/*.c)) \
    tests/state/saved.c tests/support/harness.c $(wildcard tests/support/insides*.c)

$(BUILD)/fuzz_load: $(call objects_of,$(LOAD_FUZZ_SOURCES)) $(STATIC_LIBRARY)
	$(call link,-fsanitize=fuzzer)

.PHONY: fuzz-load
fuzz-load: fuzz-programs ## fuzz loads and imports with forged saves, for FUZZ_SECONDS=60 (needs clang)
	@mkdir -p $(FUZZ_BUILD)/load-corpus
	$(Q)$(FUZZ_BUILD)/fuzz_load -max_total_time=$(FUZZ_SECONDS) -max_len=12000 -timeout=60 \
	    -rss_limit_mb=1024 -malloc_limit_mb=16 -print_final_stats=1 \
	    -artifact_prefix=$(FUZZ_BUILD)/load- $(FUZZ_BUILD)/load-corpus $(wildcard tests/*/saved)
