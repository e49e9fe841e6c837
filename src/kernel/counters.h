/* What the owner shows of itself to other threads. All of it is relaxed: it guards nothing. */
#ifndef TICKWHEEL_KERNEL_COUNTERS_H
#define TICKWHEEL_KERNEL_COUNTERS_H

#include "kernel/kernel.h"

static inline uint64_t tkwi_counter_read(const _Atomic(uint64_t) *counter) {
    return atomic_load_explicit(counter, memory_order_relaxed);
}

/* Owner. */
static inline void tkwi_gauge_set(tkwi_gauge *gauge, uint64_t value) {
    atomic_store_explicit(&gauge->value, value, memory_order_relaxed);
    if (value > tkwi_counter_read(&gauge->most)) {
        atomic_store_explicit(&gauge->most, value, memory_order_relaxed);
    }
}

/* Owner. Whether it has set, ended, opened or closed anything that does not show yet. */
TKWI_INLINE bool tkwi_counters_are_stale(const tkwi_kernel *kernel) {
    return kernel->pending != tkwi_counter_read(&kernel->shown.timers.value) ||
           kernel->free_scopes.top != kernel->free_scopes_shown;
}

/* Owner. */
void tkwi_counters_show(tkwi_kernel *kernel);

/* Any thread. */
tkw_counters tkwi_counters_read(const tkwi_kernel *kernel);

/* Any thread. Calls that found no room, and queued ones that proved errors. */
uint64_t tkwi_refusals(const tkwi_kernel *kernel);

#endif
