# The library's own C source under the Relacy race detector: see tests/relacy/simulator.h.

RELACY_SCHEDULES ?= 20000
RELACY_BUILD := $(BUILD)/relacy
RELACY_PROGRAM := $(RELACY_BUILD)/relacy
RELACY_SUBJECTS := src/platform/queue_c11.c \
    $(wildcard $(foreach part,base kernel wheel state loop action lens,src/$(part)/*.c))
RELACY_HARNESS := $(wildcard tests/relacy/*.c tests/relacy/*.cpp) \
    $(filter-out tests/overlap/test_%,$(wildcard tests/overlap/*.c))
relacy_objects = $(patsubst %,$(RELACY_BUILD)/%.o,$(basename $(1)))

# These take no CFLAGS or SANITIZE: Relacy's fibers work under neither sanitizers nor
# _FORTIFY_SOURCE. A fixed address lets addr2line name the line of a data race.
RELACY_FLAGS := -O2 -g -fno-pie -U_FORTIFY_SOURCE -D_GNU_SOURCE -DTKW_URCU=0 -Iinclude -Isrc \
    -Itests -MD -MP

# Tiny caches and limits, so that a few calls take the paths of a large wheel.
RELACY_STAND_INS := -Itests/relacy/include -DTKWI_SMALLEST_CACHE=4 -DTKWI_BATCH_CACHE=2 \
    -DTKWI_TIMERS_PER_BATCH_CACHE=8 -DTKWI_CALLS_PER_ARRAY=4 -DTKWI_COMMANDS_PER_ARRAY=2 \
    -DTKWI_FITS_IN_CACHE=2 -DTKWI_MOST_CANCELLED=2 -DTKWI_MOST_CLAIMED=2

$(RELACY_BUILD)/src/%.o: src/%.c tools/make/relacy.mk
	$(call say,CC,$<)
	@mkdir -p $(@D)
	$(Q)$(CC) -std=c11 $(RELACY_STAND_INS) $(RELACY_FLAGS) -fsanitize=thread -fno-builtin \
	    -c $< -o $@

$(RELACY_BUILD)/tests/%.o: tests/%.c tools/make/relacy.mk
	$(call say,CC,$<)
	@mkdir -p $(@D)
	$(Q)$(CC) -std=c11 $(RELACY_STAND_INS) $(WARNINGS) $(RELACY_FLAGS) -c $< -o $@

$(RELACY_BUILD)/tests/%.o: tests/%.cpp
	$(call say,CXX,$<)
	@mkdir -p $(@D)
	@echo '#include <relacy/defs.hpp>' | $(CXX) -M -x c++ - >/dev/null 2>&1 || \
	    { echo 'make relacy needs a C++ compiler and Relacy (Debian: relacy-dev).' >&2; exit 1; }
	$(Q)$(CXX) -std=c++17 $(WARNINGS) $(RELACY_FLAGS) -c $< -o $@

$(RELACY_PROGRAM): $(call relacy_objects,$(RELACY_HARNESS) $(RELACY_SUBJECTS))
	$(call say,LINK,$@)
	$(Q)$(CXX) -no-pie -Wl,--wrap=memset,--wrap=memcpy,--wrap=memmove -o $@ $^

TIDY_FLAGS_tests/relacy = $(RELACY_STAND_INS)

-include $(wildcard $(RELACY_BUILD)/*/*/*.d)

.PHONY: relacy relacy-check relacy-weaken
relacy: relacy-check relacy-weaken ## check the lock-free code under weak memory (needs relacy-dev)

# The output is held until the end, so that the two do not mix.
relacy-check relacy-weaken: relacy-%: $(RELACY_PROGRAM)
	$(Q)$< $* $(RELACY_SCHEDULES) >$<-$*.log; status=$$?; cat $<-$*.log; exit $$status
