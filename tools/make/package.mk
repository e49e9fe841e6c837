# Installing, the release tarball, and the checks that guard a release.

PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
LIBDIR ?= $(PREFIX)/lib
INCLUDEDIR ?= $(PREFIX)/include

RELEASE := tickwheel-$(VERSION)
RELEASE_FILES := .ci .clang-format .clang-tidy .gitattributes .gitignore CMakeLists.txt LICENSE \
    Makefile README.md bench docs include src tests tools

PRIVATE_LIBS = $(strip $(LIBRARY_LIBS) $(LDLIBS))
POINTER_SIZE = $(shell $(CC) $(CFLAGS) -dM -E -x c /dev/null | sed -n 's/.*__SIZEOF_POINTER__ //p')
INSTALL_SETTINGS = $(foreach name,DESTDIR PREFIX BINDIR LIBDIR INCLUDEDIR BUILD VERSION \
    POINTER_SIZE PRIVATE_LIBS,$(name)=$(call quote,$($(name))))

.PHONY: install uninstall dist check-install abi-record abi-check check-abi-check check-released

install: all ## install under PREFIX (default /usr/local), staged in DESTDIR
	$(if $(filter-out elf,$(TARGET_KIND)),$(error for $(TARGET), install with CMake))
	$(Q)$(INSTALL_SETTINGS) tools/package/install.sh install

uninstall: ## remove what `make install` installed
	$(Q)$(INSTALL_SETTINGS) tools/package/install.sh uninstall

AMALGAMATION := $(BUILD)/amalgamation

.PHONY: amalgamation check-amalgamation check-cmake check-deps

amalgamation: ## write the library as one C file beside its headers, in build/amalgamation
	$(call say,WRITE,$(AMALGAMATION)/tickwheel.c)
	$(Q)python3 tools/package/amalgamate.py $(AMALGAMATION) $(LIBRARY_SOURCES)

check-amalgamation: amalgamation ## build and run a game from the amalgamation
	$(Q)tools/package/check_amalgamation.sh $(AMALGAMATION) $(BUILD)/amalgamation-game

check-cmake: ## build and run a game with CMake, in each of three ways
	$(Q)tools/package/check_cmake.sh $(BUILD)/cmake-games

check-deps:
	$(Q)tools/package/check_deps.sh $(BUILD)/deps-cases

# The first release's headers and programs. A checkout has them in its history, and a tarball gets
# this archive of them. So no second copy lies in the tree, to be edited by mistake.
RELEASED_COMMIT := e6bf24373a5e44eba666acfd35672a282d76b6c5
RELEASED := tools/package/released.tar

$(RELEASED):
	$(Q)git archive -o $@ $(RELEASED_COMMIT) include README.md ':(glob)docs/*.md' docs/examples || \
	    { echo 'tickwheel: this needs the whole git history, or a tarball from `make dist`' >&2; \
	    exit 1; }

# In a checkout, only tracked files and that archive, if the history has it. Owners and modes are
# fixed, so as not to depend on the packer.
dist: ## make tickwheel-VERSION.tar.gz
	$(call say,DIST,$(RELEASE).tar.gz)
	$(Q)$(MAKE) -s $(RELEASED) || echo 'tickwheel: this tarball cannot run check-released' >&2
	$(Q)$(if $(wildcard .git),{ git ls-files -z; find tools -path $(RELEASED) -print0; }, \
	    printf '%s\0' $(RELEASE_FILES)) | \
	    tar -czf $(RELEASE).tar.gz --null -T - --transform 's|^|$(RELEASE)/|S' --sort=name \
	    --owner=0 --group=0 --numeric-owner --mode=u+w,go-w,a+rX

check-install: dist ## install from the tarball and from git, and build programs against both
	$(Q)tools/package/check_install.sh $(RELEASE).tar.gz

check-released: $(SHARED_LIBRARY) $(RELEASED) ## run the programs of 1.0.0 on this shared library
	$(Q)LINK_C=$(call quote,$(LINK_C)) LINK_CXX=$(call quote,$(LINK_CXX)) \
	    tools/package/check_released.sh $(RELEASED) $(BUILD) $(BUILD)/released

# The record is read from debug information, so it always comes from one kind of build.
ABI_LIBRARY := $(BUILD)/abi/$(notdir $(SHARED_LIBRARY))
ABI_RECORDS_record := tools/package/abi/$(VERSION)
ABI_RECORDS_check := $(sort $(ABI_RECORDS_record) $(basename $(wildcard tools/package/abi/*.abi)))

abi-record: ## record the ABI of this release
abi-check: ## refuse a break of any release's ABI
abi-record abi-check: abi-%:
	@$(MAKE) BUILD=$(BUILD)/abi CC=gcc CFLAGS='-O0 -g' URCU=1 SANITIZE= $(ABI_LIBRARY)
	$(Q)set -e; for record in $(ABI_RECORDS_$*); do \
	    tools/package/abi.sh $* $(ABI_LIBRARY) $$record; done

check-abi-check: ## show that abi-check refuses breaks and accepts safe additions
	$(Q)tools/package/check_abi_check.sh $(BUILD)/abi-cases
