# The other platforms: docs/platforms.md says what each target runs. The scripts in tools/ports/
# call make again with their toolchain.

LINUX_PORTS := i386 arm32 s390x musl
# The slowest come first, so that they do not end alone.
PORTS := windows wasm kqueue $(LINUX_PORTS) aarch64-cases
CMOCKA_SOURCE := $(BUILD)/cmocka

$(BUILD)/tests/platform/test_files: $(COMMON_TOOL_OBJECTS)
CFLAGS_tests/platform/test_files = -DSCRATCH_DIRECTORY='"$(BUILD)/tests/platform"'

.PHONY: test-ports $(PORTS:%=test-%)

test-ports: $(PORTS:%=test-%) ## build, and where possible test, every port (docs/platforms.md)
	@echo 'The ports passed: $(PORTS).'

$(CMOCKA_SOURCE)/ready:
	$(Q)tools/ports/cmocka_source.sh $(@D) && touch $@

RUN_PORT = MAKE=$(call quote,$(MAKE)) BUILD=$(call quote,$(BUILD)) \
    PINNED_TESTS=$(call quote,$(PINNED_TESTS)) tools/ports/run.sh

$(PORTS:%=test-%): test-%:
	+$(Q)$(RUN_PORT) $*

$(addprefix test-,windows wasm $(LINUX_PORTS)): $(CMOCKA_SOURCE)/ready

ifndef ZIG
test-kqueue: $(BUILD)/zig/bin/zig
$(BUILD)/zig/bin/zig:
	$(Q)tools/ports/install_zig.sh $(BUILD)/zig
endif

test-windows test-wasm test-kqueue test-aarch64-cases: amalgamation

# Inside a port's build, cmocka is one more helper of the tests.
ifdef CMOCKA
# cmocka's header asks MinGW to check formats by Microsoft's old rules, which its printf outgrew.
$(BUILD)/obj/tests/%.o: private WARNINGS += $(if $(EXE),-Wno-format)
$(TEST_SUPPORT): $(BUILD)/obj/cmocka.o
$(BUILD)/obj/cmocka.o: $(CMOCKA)/src/cmocka.c $(SETTINGS)
	$(call say,CC,$<)
	@mkdir -p $(@D)
	$(Q)$(CC) $(PTHREAD) $(CPPFLAGS) $(CFLAGS) -w -D_GNU_SOURCE -DHAVE_SIGNAL_H -DHAVE_INTTYPES_H \
	    -DHAVE_STRINGS_H -DHAVE_SNPRINTF -DHAVE_VSNPRINTF -c $< -o $@
endif
