# The static and the shared library, from one set of objects.

version_part = $(shell awk '$$2 == "TKW_VERSION_$(1)" { print $$3 }' include/tickwheel/tickwheel.h)
VERSION_MAJOR := $(call version_part,MAJOR)
VERSION := $(VERSION_MAJOR).$(call version_part,MINOR).$(call version_part,PATCH)

# The same files on every platform. CMakeLists.txt and the amalgamation use this pattern too.
LIBRARY_SOURCES := $(sort $(wildcard src/*/*.c))
LIBRARY_OBJECTS := $(call objects_of,$(LIBRARY_SOURCES))

# liburcu is LGPL, so it is linked dynamically and none of its code is inlined.
URCU_PACKAGE := $(if $(filter 1,$(URCU)),liburcu-cds)
URCU_CFLAGS = $(if $(URCU_PACKAGE),$(call package_cflags,$(URCU_PACKAGE)))
LIBRARY_LIBS = $(if $(URCU_PACKAGE),$(call package_libs,$(URCU_PACKAGE))) -lm

STATIC_LIBRARY := $(BUILD)/libtickwheel.a
SONAME := libtickwheel.so.$(VERSION_MAJOR)
SHARED_LIBRARY := $(BUILD)/libtickwheel.so.$(VERSION)
SYMBOL_MAP := tools/package/tickwheel.map

# The static library is position-independent too, so that it can go into a game's plug-in.
$(BUILD)/obj/src/%.o: PART_CFLAGS = -fPIC -fvisibility=hidden -fno-semantic-interposition \
    $(URCU_CFLAGS) $(LIBRARY_CFLAGS)

# What the tools share. Each links these objects.
COMMON_TOOL_OBJECTS := $(call objects_of,$(wildcard tools/common/*.c))
$(BUILD)/obj/tools/%.o: PART_CFLAGS = -Itools

all: $(STATIC_LIBRARY) $(SHARED_LIBRARY) ## build both libraries and tickwheel-zone

$(STATIC_LIBRARY): $(LIBRARY_OBJECTS)
	$(archive)

# -Bsymbolic-functions keeps the layers' calls into the core out of the PLT.
$(SHARED_LIBRARY): $(LIBRARY_OBJECTS) $(SYMBOL_MAP)
	$(call say,LINK,$@)
	$(Q)$(LINK_C) -shared -o $@ -Wl,-soname,$(SONAME) -Wl,--version-script,$(SYMBOL_MAP) \
	    -Wl,-Bsymbolic-functions -Wl,--as-needed $(LIBRARY_OBJECTS) $(LIBRARY_LIBS) $(LDLIBS)
	@ln -sf $(@F) $(BUILD)/$(SONAME)
	@ln -sf $(SONAME) $(BUILD)/libtickwheel.so
