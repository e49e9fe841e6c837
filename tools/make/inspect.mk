# tickwheel-inspect. The tests link all of it but main(), and run it in their process.

INSPECT := $(BUILD)/tickwheel-inspect
INSPECT_OBJECTS := $(call objects_of,$(filter-out %/main.c,$(wildcard tools/inspect/*.c))) \
    $(COMMON_TOOL_OBJECTS)

$(INSPECT): $(call objects_of,tools/inspect/main.c) $(INSPECT_OBJECTS) $(STATIC_LIBRARY)
	$(call link)

all: $(INSPECT)

$(addprefix $(BUILD)/,$(filter tests/inspect/%,$(TESTS))): $(INSPECT_OBJECTS)
