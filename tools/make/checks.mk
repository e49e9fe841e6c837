# Checks beyond the tests: the headers, the programs in the manual, coverage and another processor.

PUBLIC_HEADERS := $(wildcard include/tickwheel/*)
PAGES_WITH_PROGRAMS := README.md $(addprefix docs/,getting-started.md coming-from.md actions.md \
    scopes.md lenses.md frame-loop.md servers.md limits.md state.md guarantees.md)
CORE_COVERAGE_FLOOR := 95
GCOVR ?= gcovr

.PHONY: check-headers check-pages coverage test-aarch64

CHECK_AS_CXX = $(CXX) -std=c++17 $(WARNINGS) -fno-exceptions -fno-rtti -Iinclude -fsyntax-only \
    -x c++ -

check-headers: ## compile each public header alone, as C11 and as C++17
	$(call say,CHECK,'$(words $(PUBLIC_HEADERS)) headers')
	$(Q)set -e; for header in $(PUBLIC_HEADERS:include/%=%); do \
	    case $$header in *.h) echo "#include <$$header>" | \
	        $(CC) -std=c11 $(WARNINGS) -Wstrict-prototypes -Iinclude -fsyntax-only -x c -; \
	        printf 'extern "C" {\n#include <%s>\n}\n' $$header | $(CHECK_AS_CXX) ;; \
	    esac; \
	    echo "#include <$$header>" | $(CHECK_AS_CXX); \
	done

# As a user would build them: with the public headers and none of this project's definitions.
AS_A_USER = COMPILE_C=$(call quote,$(LINK_C) -std=c11 $(WARNINGS) -Iinclude) \
    COMPILE_CXX=$(call quote,$(LINK_CXX) -std=c++17 $(WARNINGS) -Iinclude) \
    LIBRARIES=$(call quote,$(STATIC_LIBRARY) $(LIBRARY_LIBS) $(LDLIBS))

check-pages: $(STATIC_LIBRARY) ## build and run the programs in the README, the manual and the headers
	$(Q)$(AS_A_USER) tools/check_pages.sh $(BUILD)/pages $(wildcard $(PAGES_WITH_PROGRAMS))
	$(Q)$(AS_A_USER) tools/check_header_programs.sh $(BUILD)/pages $(PUBLIC_HEADERS)
	$(Q)tools/check_format_page.sh docs/format.md $(wildcard src/*/*.c)

COVERAGE_BUILD := $(BUILD)/coverage
REPORT_COVERAGE = $(GCOVR) --root . $(COVERAGE_BUILD)/obj/src --print-summary

# Only the library is instrumented, and its counters are atomic because the tests race.
coverage: | needs ## report the lines and branches that the tests cover (needs gcc and gcovr)
	@command -v $(GCOVR) >/dev/null || { echo 'tickwheel: missing: gcovr' >&2; exit 1; }
	@mkdir -p $(COVERAGE_BUILD) && find $(COVERAGE_BUILD) -name '*.gcda' -delete
	@$(MAKE) test INSTALL_DEPS=0 BUILD=$(COVERAGE_BUILD) CC=gcc CXX=g++ CFLAGS=-Og \
	    LIBRARY_CFLAGS='--coverage -fprofile-update=atomic' LDFLAGS=--coverage
	$(Q)$(REPORT_COVERAGE) --filter src/ --txt --html-details $(COVERAGE_BUILD)/index.html
	@echo 'Line by line: $(COVERAGE_BUILD)/index.html'
	@echo 'The core, which must have $(CORE_COVERAGE_FLOOR)% of its lines covered:'
	$(Q)$(REPORT_COVERAGE) --filter src/base/ --filter src/kernel/ --filter src/wheel/ --txt $(COVERAGE_BUILD)/core.txt \
	    --fail-under-line $(CORE_COVERAGE_FLOOR)

AARCH64_ROOT := $(abspath $(BUILD))/aarch64-root
AARCH64_LIBRARIES := $(AARCH64_ROOT)/usr/lib/aarch64-linux-gnu

$(AARCH64_ROOT)/ready:
	$(Q)tools/aarch64_sysroot.sh $(@D) && touch $@

test-aarch64: $(AARCH64_ROOT)/ready ## run the pinned checksums on aarch64, under qemu-user
	@PKG_CONFIG_SYSROOT_DIR=$(AARCH64_ROOT) PKG_CONFIG_LIBDIR=$(AARCH64_LIBRARIES)/pkgconfig \
	    $(MAKE) test-pinned INSTALL_DEPS=0 BUILD=$(BUILD)/aarch64 CC=aarch64-linux-gnu-gcc \
	    AR=aarch64-linux-gnu-ar CPPFLAGS='-idirafter $(AARCH64_ROOT)/usr/include' \
	    LDFLAGS='-L$(AARCH64_LIBRARIES) -Wl,-rpath,$(AARCH64_LIBRARIES)' \
	    RUNNER='qemu-aarch64 -L /usr/aarch64-linux-gnu'
