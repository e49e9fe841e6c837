# The real-time layer's test inside libuv, and its measurement beside libuv.

CFLAGS_tests/realtime/test_libuv = $(call package_cflags,libuv)
LIBS_tests/realtime/test_libuv = $(call package_libs,libuv)

REALTIME_BENCH := bench/realtime/lateness
CFLAGS_$(REALTIME_BENCH) = $(call package_cflags,libuv)
LIBS_$(REALTIME_BENCH) = $(call package_libs,libuv)

.PHONY: bench-realtime bench-realtime-needs

bench-realtime-needs:
	@CC=$(call quote,$(CC)) PKG_CONFIG=$(call quote,$(PKG_CONFIG)) tools/deps.sh check pkg-config libuv

$(call objects_of,$(REALTIME_BENCH).c): | bench-realtime-needs

$(BUILD)/$(REALTIME_BENCH): $(call objects_of,$(REALTIME_BENCH).c) $(STATIC_LIBRARY)
	$(call link)

bench-realtime: $(BUILD)/$(REALTIME_BENCH) ## measure lateness and idle CPU beside libuv
	@$< $(ARGS)
