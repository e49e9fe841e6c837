# The model's driver under libFuzzer, with AddressSanitizer and UBSan, in a build of its own.

FUZZ_SECONDS ?= 60
FUZZ_CC ?= clang
FUZZ_BUILD := $(BUILD)/fuzz
FUZZ_SOURCES := $(filter-out tests/model/test_%,$(wildcard tests/model/*.c)) \
    tests/support/harness.c tests/support/round_trip.c tests/state/saved.c $(wildcard tests/support/insides*.c)

# Only the library and the driver guide the fuzzer. Tracing the model's loops would slow it.
FUZZ_GUIDED := $(LIBRARY_OBJECTS) $(call objects_of,tests/model/driver.c tests/model/script.c)
ifeq ($(FUZZING),1)
$(FUZZ_GUIDED): ALL_CFLAGS += -fsanitize=fuzzer-no-link
$(SETTINGS): ALL_CFLAGS := $(ALL_CFLAGS)
endif

$(BUILD)/fuzz_model: $(call objects_of,$(FUZZ_SOURCES)) $(STATIC_LIBRARY)
	$(call link,-fsanitize=fuzzer)

.PHONY: fuzz fuzz-programs

# One make builds them all: under -j, several would write the same objects at once.
fuzz-programs:
	@$(MAKE) FUZZING=1 BUILD=$(FUZZ_BUILD) CC=$(FUZZ_CC) SANITIZE=address,undefined \
	    $(addprefix $(FUZZ_BUILD)/fuzz_,model loop actions lenses load)

fuzz: fuzz-programs ## fuzz the core against the model, for FUZZ_SECONDS=60 (needs clang)
	@mkdir -p $(FUZZ_BUILD)/corpus
	$(Q)$(FUZZ_BUILD)/fuzz_model -max_total_time=$(FUZZ_SECONDS) -max_len=4800 -len_control=0 \
	    -timeout=120 -print_final_stats=1 -artifact_prefix=$(FUZZ_BUILD)/ $(FUZZ_BUILD)/corpus
