# The tests of the C++ headers.

CPP_TESTS := $(basename $(wildcard tests/cpp/test_*.cpp))

# test_wrapper is built as any program is. The rest have many templates, so `make test` spares them
# the optimiser. CI's clang step does not.
COUNTED_CPP_TESTS := $(filter-out tests/cpp/test_wrapper,$(CPP_TESTS))
CPP_TEST_OPTIMISATION ?= -O0 -g1
$(foreach test,$(COUNTED_CPP_TESTS) tests/cpp/fixture, \
    $(eval CFLAGS_$(test) += -fno-exceptions -fno-rtti $(CPP_TEST_OPTIMISATION)))
CFLAGS_tests/cpp/test_tasks += -std=c++20
CFLAGS_tests/cpp/test_rollback += -std=c++20
CFLAGS_docs/examples/guards += -std=c++20
PAGES_WITH_PROGRAMS += docs/cpp.md

$(addprefix $(BUILD)/,$(COUNTED_CPP_TESTS)): $(BUILD)/obj/tests/cpp/fixture.o

# The fixture replaces `new`, but clang++ links ThreadSanitizer's own, which cannot be replaced. As a
# C driver it leaves that out.
ifneq ($(and $(findstring thread,$(SANITIZE)),$(findstring clang,$(shell $(CXX) --version 2>&1))),)
$(foreach test,$(COUNTED_CPP_TESTS),$(eval LIBS_$(test) += --driver-mode=gcc -lstdc++))
endif

.PHONY: check-cpp-headers
check-headers: check-cpp-headers

# Games often turn these warnings on, and a header's warnings are theirs.
check-cpp-headers:
	$(Q)printf '#include <%s>\n' $(patsubst include/%,%,$(wildcard include/tickwheel/*.hpp)) | \
	    $(CXX) -std=c++20 $(WARNINGS) -Wshadow -Wold-style-cast -Wsign-conversion -fno-exceptions \
	    -fno-rtti -Iinclude -fsyntax-only -x c++ -
	$(Q)tests/cpp/check_diagnostics.sh $(CXX)
