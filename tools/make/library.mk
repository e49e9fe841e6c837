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
SYMBOL_MAP := tools/package/tickwheel.map

SHARED_LIBRARY_elf := libtickwheel.so.$(VERSION)
SHARED_LIBRARY_windows := tickwheel.dll
SHARED_LIBRARY_macos := libtickwheel.$(VERSION_MAJOR).dylib
SHARED_LIBRARY := $(addprefix $(BUILD)/,$(SHARED_LIBRARY_$(TARGET_KIND)))

# -Bsymbolic-functions keeps the layers' calls into the core out of the PLT.
SHARED_FLAGS_elf = -Wl,-soname,$(SONAME) -Wl,--version-script,$(SYMBOL_MAP) -Wl,--as-needed \
    $(if $(call target_has,linux),-Xlinker -Bsymbolic-functions)
SHARED_FLAGS_windows = -Wl,--version-script,$(SYMBOL_MAP) -static-libgcc \
    -Wl,--out-implib,$(BUILD)/libtickwheel.dll.a
SHARED_FLAGS_macos = -Wl,-install_name,@rpath/$(@F)

# The static library is position-independent too, so that it can go into a game's plug-in.
CODE_FLAGS_elf := -fPIC -fvisibility=hidden -fno-semantic-interposition
CODE_FLAGS_macos := -fvisibility=hidden
$(BUILD)/obj/src/%.o: PART_CFLAGS = $(CODE_FLAGS_$(TARGET_KIND)) -ffp-contract=off $(URCU_CFLAGS) \
    $(LIBRARY_CFLAGS)

# What the tools share. Each links these objects.
COMMON_TOOL_OBJECTS := $(call objects_of,$(wildcard tools/common/*.c))
$(BUILD)/obj/tools/%.o: PART_CFLAGS = -Itools

all: $(STATIC_LIBRARY) $(SHARED_LIBRARY) ## build both libraries and the tools

$(STATIC_LIBRARY): $(LIBRARY_OBJECTS)
	$(archive)

$(SHARED_LIBRARY): $(LIBRARY_OBJECTS) $(SYMBOL_MAP)
	$(call say,LINK,$@)
	$(Q)$(LINK_C) -shared -o $@ $(SHARED_FLAGS_$(TARGET_KIND)) $(LIBRARY_OBJECTS) $(LIBRARY_LIBS) \
	    $(LDLIBS)
ifeq ($(TARGET_KIND),elf)
	@ln -sf $(@F) $(BUILD)/$(SONAME)
	@ln -sf $(SONAME) $(BUILD)/libtickwheel.so
endif
