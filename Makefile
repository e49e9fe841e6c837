# `make help` lists the targets and options. Each topic has a fragment in tools/make/.

BUILD ?= build
CFLAGS ?= -O2 -g
CXXFLAGS ?= $(CFLAGS)
SANITIZE ?=
WERROR ?=
PKG_CONFIG ?= pkg-config

MAKEFLAGS += --no-builtin-rules --no-print-directory
.DEFAULT_GOAL := all
.DELETE_ON_ERROR:
.SECONDARY:
.PHONY: all clean help FORCE

# One goal is built on every core unless -j says otherwise. Several keep their order.
ifeq ($(MAKELEVEL)$(word 2,$(MAKECMDGOALS)),0)
MAKEFLAGS += -j$(shell nproc 2>/dev/null || echo 1)
endif

# These define what the other fragments use, so they come first.
BASE_FRAGMENTS := $(addprefix tools/make/,target.mk compile.mk library.mk test.mk)
include $(BASE_FRAGMENTS)
include $(filter-out $(BASE_FRAGMENTS),$(sort $(wildcard tools/make/*.mk)))

clean: ## remove the build directory
	rm -rf $(BUILD)

help: ## show this list
	@grep -hE '^[a-z0-9-]+:.* ## ' Makefile tools/make/*.mk | sort | \
	    sed -E 's/:.* ## /\t/' | awk -F '\t' '{ printf "  make %-14s %s\n", $$1, $$2 }'
	@echo
	@echo '  Options: CC CXX CFLAGS LDFLAGS BUILD=DIR PREFIX DESTDIR URCU=0 V=1 WERROR=1 DEBUG=1'
	@echo '           SANITIZE=address,undefined|thread ONLY=PATH INSTALL_DEPS=0'

-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)
