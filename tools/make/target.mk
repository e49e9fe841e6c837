# What CC builds for, and which queue that gets.

package_cflags = $(shell $(PKG_CONFIG) --cflags $(1) 2>/dev/null)
package_libs = $(shell $(PKG_CONFIG) --libs $(1) 2>/dev/null)

TARGET := $(shell $(CC) -dumpmachine 2>/dev/null)
target_has = $(strip $(foreach part,$(1),$(findstring $(part),$(TARGET))))
TARGET_KIND := $(strip $(if $(call target_has,mingw windows),windows, \
    $(if $(call target_has,darwin macos),macos,$(if $(call target_has,wasm),wasm,elf))))
EXE := $(if $(filter windows,$(TARGET_KIND)),.exe)

# On WebAssembly, threads are a choice that every object of a program must share: THREADS=1.
PTHREAD := $(if $(filter wasm,$(TARGET_KIND)),$(if $(filter 1,$(THREADS)),-pthread),-pthread)

# Only `make run` and `make test` install what is missing. Other goals name it and stop.
INSTALLING := $(if $(filter 0,$(INSTALL_DEPS)),,$(filter run test,$(MAKECMDGOALS)))

# The host's liburcu may be of no use to this compiler, so only a link tells.
links_liburcu = $(shell directory=$$(mktemp -d) && $(CC) $(CPPFLAGS) $(CFLAGS) $(LDFLAGS) \
    $(call package_cflags,liburcu-cds) tools/package/urcu_probe.c -o "$$directory/probe" \
    $(call package_libs,liburcu-cds) >/dev/null 2>&1 && echo 1; rm -rf "$$directory")
can_install_liburcu = $(and $(INSTALLING),$(filter cc gcc gcc-% clang clang-%,$(lastword $(CC))), \
    $(if $(filter -m32,$(CFLAGS)),,1),$(shell command -v apt-get >/dev/null && echo 1))

ifeq ($(origin URCU),undefined)
URCU := $(if $(filter windows wasm,$(TARGET_KIND)),0,$(or $(can_install_liburcu),$(links_liburcu),0))
endif
ifeq ($(filter 0 1,$(URCU)),)
$(error URCU must be 0 or 1, not '$(URCU)')
endif
