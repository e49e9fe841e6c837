# The benchmark. ROWS, CONTENDERS, SIZES and RUNS narrow `make bench`, and EXTRA names shared
# objects that hold more contenders. docs/performance.md has the method.

PYTHON ?= python3
BENCH := $(BUILD)/tickwheel-bench
BENCH_JSON ?= $(BUILD)/bench.json
BENCH_REPORT = $(PYTHON) -B tools/bench_report

has_header = $(shell $(CC) $(CPPFLAGS) -E -include $(1) -x c /dev/null >/dev/null 2>&1 && echo $(2))

# Looked for only when a goal needs them. libevent is linked first because libev exports an
# imitation of its functions.
BENCH_LOOPS := $(if $(filter bench% $(BENCH),$(MAKECMDGOALS)),\
    $(call has_header,event2/event.h,libevent) $(call has_header,ev.h,libev) \
    $(call has_header,uv.h,libuv))
BENCH_LOOP_LIBS := $(patsubst lib%,-l%,$(BENCH_LOOPS:libevent=libevent_core))

BENCH_SOURCES := $(BENCH_LOOPS:%=bench/contenders/%.c) $(filter-out bench/contenders/lib%,\
    $(wildcard $(patsubst %,bench/%/*.c,contenders layers life workloads runner) bench/runner/*.cpp))
BENCH_OBJECTS := $(call objects_of,$(BENCH_SOURCES))

$(BENCH_OBJECTS): PART_CFLAGS = -Ibench
CFLAGS_bench/runner/options = $(BENCH_LOOPS:%=-DBENCH_HAS_%)
CFLAGS_bench/runner/google = -DBENCH_BUILD=$(call quote,"$(subst ",,$(bench_build))")
bench_build = $(shell $(CC) --version | head -n 1), $(CFLAGS), URCU=$(URCU)

# Rewritten only when an event loop is installed or removed.
$(BUILD)/obj/bench/runner/options.o: $(BUILD)/bench-loops
$(BUILD)/bench-loops: FORCE
	@mkdir -p $(@D)
	@echo $(BENCH_LOOPS) | cmp -s - $@ || echo $(BENCH_LOOPS) >$@

.PHONY: bench bench-build bench-check bench-frame bench-page bench-needs

$(BUILD)/obj/bench/runner/google.o: | bench-needs
bench-needs:
	@$(PKG_CONFIG) --exists benchmark && command -v $(PYTHON) $(firstword $(CXX)) >/dev/null || { \
	    echo 'tickwheel: the benchmark needs Google Benchmark, a C++ compiler and Python 3' >&2; \
	    echo '  On Debian or Ubuntu: sudo apt-get install libbenchmark-dev g++ python3' >&2; exit 1; }

# -rdynamic lets an extra contender call what bench/contender.h declares.
$(BENCH): $(BENCH_OBJECTS) $(STATIC_LIBRARY)
	$(call say,LINK,$@)
	$(Q)$(LINK_CXX) -rdynamic -o $@ $^ $(call package_libs,benchmark) $(BENCH_LOOP_LIBS) -ldl \
	    $(LIBRARY_LIBS) $(LDLIBS)

bench_option = $(if $(2),--$(1) $(call quote,$(2)))

bench-build: $(BENCH)

bench: $(BENCH) ## measure against other timers (ROWS= CONTENDERS= SIZES= RUNS= for a part)
	$(Q)$(BENCH) --json $(BENCH_JSON) $(addprefix --extra ,$(EXTRA)) \
	    $(call bench_option,rows,$(ROWS)) $(call bench_option,contenders,$(CONTENDERS)) \
	    $(call bench_option,sizes,$(SIZES)) $(call bench_option,runs,$(RUNS)) $(ARGS)
	$(Q)$(BENCH_REPORT) show $(BENCH_JSON)

bench-page: ## rewrite the manual's figures and charts from the last `make bench`
	$(Q)$(BENCH_REPORT) page $(BENCH_JSON) docs/performance.md docs/benchmark-tables.md README.md

# The benchmark starts and stops the count, if it was built where valgrind's headers are.
bench-frame: $(BENCH) ## count the instructions of an empty frame, with valgrind
	$(Q)valgrind --quiet --tool=callgrind --collect-atstart=no \
	    --callgrind-out-file=$(BUILD)/frame.callgrind $(BENCH) --tiny --rows empty-frame \
	    >$(BUILD)/frame.txt
	$(Q)awk '$$1 == "empty-frame" { frames = $$7 } $$1 == "summary:" { count = $$2 } \
	    END { if (!count) { print "nothing was counted: rebuild with valgrind installed"; exit 1 } \
	          printf "an empty frame: %.0f instructions\n", count / frames }' \
	    $(BUILD)/frame.txt $(BUILD)/frame.callgrind

$(BUILD)/bench-late.so: bench/check/late.c bench/contender.h $(SETTINGS)
	$(call say,CC,$<)
	$(Q)$(CC) -Ibench $(ALL_CFLAGS) $(LDFLAGS) -fPIC -shared -o $@ $<

bench-check: $(BENCH) $(BUILD)/bench-late.so ## run the benchmark at a tiny size, for its checksums
	$(Q)$(PYTHON) -B bench/check/test_bench.py $^
