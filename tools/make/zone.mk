# tickwheel-zone. All of it but main() is an archive, so that tests can run a zone in their process.

ZONE := $(BUILD)/tickwheel-zone
ZONE_LIBRARY := $(BUILD)/libzone.a

$(ZONE_LIBRARY): $(call objects_of,$(filter-out %/main.c,$(wildcard tools/zone/*.c))) \
    $(COMMON_TOOL_OBJECTS)
	$(archive)

$(ZONE): $(call objects_of,tools/zone/main.c) $(ZONE_LIBRARY) $(STATIC_LIBRARY)
	$(call link)

all: $(ZONE)

.PHONY: run
run: $(ZONE) ## run a zone of a million entities (ARGS=--help for its options)
	$(Q)$(RUNNER) $(ZONE) $(ARGS)

PINNED_TESTS += tests/zone/test_checksum
$(BUILD)/tests/zone/test_checksum: $(ZONE_LIBRARY)
CFLAGS_tests/zone/test_checksum = -DSCRATCH_DIRECTORY='"$(BUILD)/tests/zone"'
LIBS_tests/zone/test_checksum = $(STATIC_LIBRARY)

$(BUILD)/tests/zone/test_command: $(call objects_of,tools/common/appendix.c) | $(ZONE)
CFLAGS_tests/zone/test_command = -DZONE_PATH='"$(abspath $(ZONE))"' \
    -DSCRATCH_DIRECTORY='"$(BUILD)/tests/zone"'
