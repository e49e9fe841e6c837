# The real-time layer's test inside libuv, and its measurement beside libuv.

CFLAGS_tests/realtime/test_libuv = $(call package_cflags,libuv)
LIBS_tests/realtime/test_libuv = $(call package_libs,libuv)

REALTIME_BENCH := $(BUILD)/tickwheel-bench-realtime
REALTIME_BENCH_OBJECTS := $(call objects_of,$(wildcard bench/realtime/*.c))
CFLAGS_bench/realtime/libuv = $(call package_cflags,libuv)

.PHONY: bench-realtime bench-realtime-check bench-realtime-needs

bench-realtime-needs:
	@CC=$(call quote,$(CC)) PKG_CONFIG=$(call quote,$(PKG_CONFIG)) tools/deps.sh check pkg-config libuv

$(REALTIME_BENCH_OBJECTS): | bench-realtime-needs

$(REALTIME_BENCH): $(REALTIME_BENCH_OBJECTS) $(STATIC_LIBRARY)
	$(call link,$(call package_libs,libuv))

bench-realtime: $(REALTIME_BENCH) ## measure lateness and idle CPU beside libuv (ARGS=SAMPLES)
	@$< $(ARGS)

# With few samples. It fails if one of the wheel's timers is early.
bench-check: bench-realtime-check
bench-realtime-check: $(REALTIME_BENCH)
	$(Q)$< 10 >/dev/null

PINNED_TESTS += tests/realtime/test_restart
