# Formatting and static analysis. ONLY=PATH narrows any of these to some files.

CLANG_FORMAT ?= clang-format
CLANG_TIDY ?= clang-tidy
CPPCHECK ?= cppcheck

CODE := $(call chosen,$(sort $(shell find include src tests tools bench docs \
    -name '*.[ch]' -o -name '*.[ch]pp' 2>/dev/null)))
TIDY_TARGETS := $(addprefix tidy/,$(filter %.c %.cpp,$(CODE)))
CPPCHECK_SOURCES := $(filter src/%.c,$(CODE))

.PHONY: lint format check-format tidy cppcheck $(TIDY_TARGETS)

lint: check-format tidy cppcheck ## check the format, and run clang-tidy and cppcheck

format: ## rewrite the code in the project's format
	$(Q)$(CLANG_FORMAT) -i $(CODE)

check-format:
	$(call say,FORMAT,'$(words $(CODE)) files')
	$(Q)$(CLANG_FORMAT) --dry-run -Werror $(CODE) </dev/null

tidy: $(TIDY_TARGETS)

# Following every path through a test's assertions would take most of the time.
SHALLOW_ANALYSIS := -Xclang -analyzer-config -Xclang mode=shallow,max-nodes=10000

# A fragment adds flags with CFLAGS_path, or for a whole directory with TIDY_FLAGS_directory.
$(TIDY_TARGETS): tidy/%:
	$(call say,TIDY,$*)
	$(Q)$(CLANG_TIDY) --quiet $* -- -std=$(if $(filter %.c,$*),c11,c++17) -fno-caret-diagnostics \
	    $(WARNINGS) $(TKW_CPPFLAGS) -Itests -Itools -Ibench $(CFLAGS_$(basename $*)) \
	    $(TIDY_FLAGS_$(*D)) $(if $(filter tests/% bench/%,$*),$(SHALLOW_ANALYSIS))

cppcheck:
ifneq ($(CPPCHECK_SOURCES),)
	$(call say,CHECK,'$(words $(CPPCHECK_SOURCES)) files')
	$(Q)$(CPPCHECK) --quiet --std=c11 --error-exitcode=1 --inline-suppr \
	    --enable=warning,performance,portability -D__linux__ -D__GNUC__ $(TKW_CPPFLAGS) \
	    $(CPPCHECK_SOURCES)
endif
