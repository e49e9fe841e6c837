/* What the owner shows of itself to other threads. The counters are relaxed: they guard nothing. */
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

/* Any thread. After a change to a counter that most ticks leave alone, such as the scopes. */
static inline void tkwi_counters_outdate(tkwi_kernel *kernel) {
    /* Releases the change to tkwi_counters_show. */
    atomic_store_explicit(&kernel->counters_are_behind, true, memory_order_release);
}

/* Owner. Whether something has been set, ended, opened or closed that does not show yet. */
TKWI_INLINE bool tkwi_counters_are_stale(const tkwi_kernel *kernel) {
    return kernel->pending != tkwi_counter_read(&kernel->shown.timers.value) ||
           atomic_load_explicit(&kernel->counters_are_behind, memory_order_relaxed);
}

/* Owner. Shows them all. */
void tkwi_counters_show(tkwi_kernel *kernel);

/* The same at the end of a tick, where it is worth asking what has changed. */
TKWI_INLINE void tkwi_counters_update(tkwi_kernel *kernel) {
    tkwi_gauge_set(&kernel->shown.timers, kernel->pending);
    atomic_store_explicit(&kernel->shown.calls, kernel->calls, memory_order_relaxed);
    if (TKWI_UNLIKELY(atomic_load_explicit(&kernel->counters_are_behind, memory_order_relaxed))) {
        tkwi_counters_show(kernel);
    }
}

/* Any thread. */
tkw_counters tkwi_counters_read(const tkwi_kernel *kernel);

/* Any thread. Calls that found no room, and queued ones that proved errors. */
uint64_t tkwi_refusals(const tkwi_kernel *kernel);

#endif
