# What the layers add to the build.

# Eased values and the loop's times have the same bits everywhere: see src/platform/rounding.h.
CFLAGS_src/action/easing = -ffp-contract=off
CFLAGS_src/action/value = -ffp-contract=off
CFLAGS_src/loop/arithmetic = -ffp-contract=off
CFLAGS_src/loop/smoother = -ffp-contract=off
CFLAGS_src/loop/stepper = -ffp-contract=off
PINNED_TESTS += tests/action/test_easing tests/action/test_saved_actions tests/lens/test_saving

# Each layer's driver and model under libFuzzer, in the build that fuzz.mk describes.
LAYER_FUZZ_SHARED := $(addprefix tests/action_model/,layer_driver.c layer_verdict.c naive_wheel.c \
    layer_detour.c timeline.c) tests/model/relay.c tests/support/harness.c tests/support/round_trip.c \
    tests/state/saved.c
ACTION_FUZZ_SOURCES := $(wildcard tests/action_model/action_*.c) tests/action_model/fuzz_target.c
LENS_FUZZ_SOURCES := $(wildcard tests/lens_model/lens_*.c) tests/lens_model/fuzz_target.c

ifeq ($(FUZZING),1)
$(call objects_of,$(wildcard tests/action_model/*_driver.c tests/lens_model/*_driver.c)): \
    ALL_CFLAGS += -fsanitize=fuzzer-no-link
endif

$(BUILD)/fuzz_actions: $(call objects_of,$(ACTION_FUZZ_SOURCES))
$(BUILD)/fuzz_lenses: $(call objects_of,$(LENS_FUZZ_SOURCES))
$(BUILD)/fuzz_actions $(BUILD)/fuzz_lenses: $(call objects_of,$(LAYER_FUZZ_SHARED)) $(STATIC_LIBRARY)
	$(call link,-fsanitize=fuzzer)

.PHONY: fuzz-actions fuzz-lenses
fuzz-actions: ## fuzz actions against their model, for FUZZ_SECONDS=60 (needs clang)
fuzz-lenses: ## fuzz lenses against their model, for FUZZ_SECONDS=60 (needs clang)
fuzz-actions fuzz-lenses: fuzz-%: fuzz-programs
	@mkdir -p $(FUZZ_BUILD)/corpus_$*
	$(Q)$(FUZZ_BUILD)/fuzz_$* -max_total_time=$(FUZZ_SECONDS) -max_len=1500 -len_control=0 \
	    -timeout=120 -print_final_stats=1 -artifact_prefix=$(FUZZ_BUILD)/$*- $(FUZZ_BUILD)/corpus_$*
