# The loop's driver under libFuzzer. It shares the build and the settings of fuzz.mk.

LOOP_FUZZ_SOURCES := $(filter-out $(addprefix tests/loop_model/,test_% main_%),\
    $(wildcard tests/loop_model/*.c)) tests/model/relay.c tests/state/saved.c tests/support/harness.c

ifeq ($(FUZZING),1)
$(call objects_of,$(addprefix tests/loop_model/,driver.c script.c)): \
    ALL_CFLAGS += -fsanitize=fuzzer-no-link
endif

$(BUILD)/fuzz_loop: $(call objects_of,$(LOOP_FUZZ_SOURCES)) $(STATIC_LIBRARY)
	$(call link,-fsanitize=fuzzer)

.PHONY: fuzz-loop
fuzz-loop: fuzz-programs ## fuzz the frame loop against its model, for FUZZ_SECONDS=60 (needs clang)
	@mkdir -p $(FUZZ_BUILD)/loop-corpus
	$(Q)$(FUZZ_BUILD)/fuzz_loop -max_total_time=$(FUZZ_SECONDS) -max_len=3600 -len_control=0 \
	    -timeout=120 -print_final_stats=1 -artifact_prefix=$(FUZZ_BUILD)/loop- \
	    $(FUZZ_BUILD)/loop-corpus

PINNED_TESTS += tests/loop/test_pinned_saves
