# The thread, overlap and limit tests at their full sizes, and the soak.

SOAK_OPERATIONS ?= 1000000000
SOAK_THREADS ?= 4
SOAK_SEED ?= 1

LIBS_tests/threads/test_frozen = -lrt
LIBS_tests/threads/test_no_locks = -ldl

.PHONY: test-full soak

test-full: ## run the thread, overlap and limit tests at their full sizes
	@TEST_FULL_SIZE=1 $(MAKE) test ONLY='tests/threads tests/limits tests/overlap'

soak: $(BUILD)/tests/soak/main_soak ## a long run of random calls (SOAK_OPERATIONS=N)
	$(Q)$(RUNNER) $< $(SOAK_OPERATIONS) $(SOAK_THREADS) $(SOAK_SEED)
