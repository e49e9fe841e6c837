# The benchmark of actions against a polled action list.

BENCH_ACTIONS := $(BUILD)/tickwheel-bench-actions

$(BENCH_ACTIONS): $(call objects_of,$(wildcard bench/actions/*.c)) $(STATIC_LIBRARY)
	$(call link)

.PHONY: bench-actions bench-actions-check

bench-actions: $(BENCH_ACTIONS) ## measure actions against a polled action list
	$(Q)$(BENCH_ACTIONS)

# At a tiny size, to see that both do the same work.
bench-check: bench-actions-check
bench-actions-check: $(BENCH_ACTIONS)
	$(Q)$(BENCH_ACTIONS) --check >/dev/null
