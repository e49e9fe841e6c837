# Test programs and examples. tests/DIR/test_X.c becomes $(BUILD)/tests/DIR/test_X, and so does a
# main_X.c on request. The other C files under tests/ go into one archive that all of them link.

TEST_TIMEOUT ?= 300
RUNNER ?=

# Relacy's harnesses are not cmocka programs, and have their own fragment.
# A port leaves out the files that it cannot build.
TEST_FILES := $(filter-out tests/relacy/% $(LEFT_OUT), \
    $(sort $(wildcard tests/*/*.c tests/*/test_*.cpp)))
TESTS := $(basename $(filter $(wildcard tests/*/test_*),$(TEST_FILES)))
TEST_MAINS := $(basename $(wildcard tests/*/main_*.c))
TEST_SUPPORT_SOURCES := $(filter-out $(wildcard tests/*/test_* tests/*/main_*),$(TEST_FILES))
TEST_SUPPORT := $(BUILD)/libtestsupport.a

# Some examples need epoll, fork or dlopen.
EXAMPLES_LEFT_OUT := $(if $(call target_has,linux),,idle_server) \
    $(if $(filter windows wasm,$(TARGET_KIND)),moving_entity hot_reload)
EXAMPLES := $(filter-out $(addprefix docs/examples/,$(EXAMPLES_LEFT_OUT)), \
    $(basename $(sort $(wildcard docs/examples/*.c docs/examples/*.cpp))))

# Fragments add the tests that pin a checksum. CI repeats those across compilers and processors.
PINNED_TESTS :=

$(BUILD)/obj/tests/%.o: PART_CFLAGS = -Itests -Itools $(call package_cflags,cmocka) $(URCU_CFLAGS)

# Compiling the tests takes longer than running them. CFLAGS on the command line overrides this.
$(BUILD)/obj/tests/%.o: private CFLAGS += -O1 -g1

$(TEST_SUPPORT): $(call objects_of,$(TEST_SUPPORT_SOURCES))
	$(archive)

$(addprefix $(BUILD)/,$(TESTS) $(TEST_MAINS)): $(BUILD)/%: \
    $(BUILD)/obj/%.o $(TEST_SUPPORT) $(STATIC_LIBRARY)
	$(call link,$(call package_libs,cmocka))

$(addprefix $(BUILD)/,$(EXAMPLES)): $(BUILD)/%: $(BUILD)/obj/%.o $(STATIC_LIBRARY)
	$(call link)

# A program's output is held until it ends, so that parallel runs do not mix. A failure is left
# in the .result file, so that the other programs still run.
$(BUILD)/%.result: $(BUILD)/% FORCE
	@timeout $(TEST_TIMEOUT) $(RUNNER) $<$(EXE) </dev/null >$<.log 2>&1; echo $$? >$@; \
	    echo '== $*' | cat - $<.log

results_of = $(patsubst %,$(BUILD)/%.result,$(1))

.PHONY: test test-pinned examples

test: $(call results_of,$(call chosen,$(TESTS))) ## build and run the tests (ONLY=tests/core for some)
	@tools/summarise.sh $^

examples: $(call results_of,$(call chosen,$(EXAMPLES))) ## build and run docs/examples/
	@tools/summarise.sh $^

test-pinned: ## run only the tests that pin a checksum
	@$(MAKE) test ONLY='$(PINNED_TESTS)'
