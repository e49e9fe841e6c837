# How any source becomes $(BUILD)/obj/PATH.o, and how a program is linked.
#
# A fragment adds to one file or program by its path without the suffix:
#     CFLAGS_tests/realtime/test_libuv = $(call package_cflags,libuv)
#     LIBS_tests/realtime/test_libuv = $(call package_libs,libuv)
# Use `=`, not `:=`: the package may be installed only after the makefiles are read.

Q := $(if $(filter 1,$(V)),,@)
say = $(if $(Q),@printf '  %-6s %s\n' $(1) $(2))
quote = '$(subst ','\'',$(1))'
objects_of = $(patsubst %,$(BUILD)/obj/%.o,$(basename $(1)))

# The paths among $(1) that start with a word of ONLY, or all of them.
chosen = $(if $(ONLY),$(filter $(addsuffix %,$(basename $(ONLY))),$(1)),$(1))

WARNINGS := -Wall -Wextra -Wpedantic -Wconversion $(if $(filter 1,$(WERROR)),-Werror)
SANITIZER_FLAGS := $(if $(SANITIZE),\
    -fsanitize=$(SANITIZE) -fno-sanitize-recover=all -fno-omit-frame-pointer)
TKW_CPPFLAGS := -D_GNU_SOURCE -DTKW_URCU=$(URCU) $(if $(filter 1,$(DEBUG)),-DTKW_DEBUG) -Iinclude -Isrc

ALL_CFLAGS = -std=c11 $(PTHREAD) $(WARNINGS) $(TKW_CPPFLAGS) $(SANITIZER_FLAGS) $(CPPFLAGS) $(CFLAGS)
ALL_CXXFLAGS = -std=c++17 $(PTHREAD) $(WARNINGS) $(TKW_CPPFLAGS) $(SANITIZER_FLAGS) $(CPPFLAGS) \
    $(CXXFLAGS)
LINK_C = $(CC) $(PTHREAD) $(SANITIZER_FLAGS) $(CFLAGS) $(LDFLAGS)
LINK_CXX = $(CXX) $(PTHREAD) $(SANITIZER_FLAGS) $(CXXFLAGS) $(LDFLAGS)

NEEDS = cc $(if $(filter 1,$(URCU)),pkg-config liburcu) \
    $(if $(filter test coverage,$(MAKECMDGOALS)),c++ pkg-config cmocka libuv)

.PHONY: needs
needs:
	@CC=$(call quote,$(CC)) CXX=$(call quote,$(CXX)) PKG_CONFIG=$(call quote,$(PKG_CONFIG)) \
	    tools/deps.sh $(if $(INSTALLING),install,check) $(NEEDS)

# Every object depends on this file, which is rewritten only when an option changes.
SETTINGS := $(BUILD)/settings
settings_now = $(call quote,$(CC) $(ALL_CFLAGS) $(LIBRARY_CFLAGS) $(CXX) $(CXXFLAGS) $(LDFLAGS) \
    $(LDLIBS))
$(SETTINGS): FORCE | needs
	@mkdir -p $(@D)
	@echo $(settings_now) | cmp -s - $@ || echo $(settings_now) >$@

$(BUILD)/obj/%.o: %.c $(SETTINGS)
	$(call say,CC,$<)
	@mkdir -p $(@D)
	$(Q)$(CC) $(PART_CFLAGS) $(ALL_CFLAGS) $(CFLAGS_$*) -MMD -MP -c $< -o $@

$(BUILD)/obj/%.o: %.cpp $(SETTINGS)
	$(call say,CXX,$<)
	@mkdir -p $(@D)
	$(Q)$(CXX) $(PART_CFLAGS) $(ALL_CXXFLAGS) $(CFLAGS_$*) -MMD -MP -c $< -o $@

# A recipe: archives the objects among the prerequisites.
define archive
$(call say,AR,$@)
@mkdir -p $(@D) && rm -f $@
$(Q)$(AR) qcs $@ $(filter %.o,$^)
endef

# A recipe: links the prerequisites, objects before archives, then the libraries in $(1).
# Where the compiler adds a suffix, a link gives the program the name that make expects.
program_path = $(@:$(BUILD)/%=%)
define link
$(call say,LINK,$@)
@mkdir -p $(@D)
$(Q)$(if $(wildcard $(program_path).cpp),$(LINK_CXX),$(LINK_C)) -o $@ $(filter %.o,$^) \
    $(filter %.a,$^) $(LIBS_$(program_path)) $(1) $(LIBRARY_LIBS) $(LDLIBS)
$(if $(EXE),@test $@ -ef $@$(EXE) || ln -sf $(@F)$(EXE) $@)
endef
