/* Which tick a moment is. Tick `first_tick + n` runs once `n` tick lengths have passed since the
 * epoch. It is a layer of its wheel, so that a restore or a load sets the clock too. */
#ifndef TICKWHEEL_REALTIME_TIMEBASE_H
#define TICKWHEEL_REALTIME_TIMEBASE_H

#include "kernel/layer.h"
#include "platform/clock.h"

/* The most that the clock is ever put ahead of the epoch: over a century. */
#define TKWI_MOST_ELAPSED_NS (UINT64_C(1) << 62)

typedef struct {
    tkwi_layer layer;
    tkwi_kernel *kernel;
    /* It wraps if it lies before the system clock's zero. Relaxed: it is only a number. */
    _Atomic(uint64_t) epoch_ns;
    uint64_t tick_ns;
    tkw_ticks first_tick;
    bool on_boot_clock;
} tkwi_timebase;

/* The present is the wheel's `now`. */
void tkwi_timebase_start(tkwi_timebase *base, tkwi_kernel *kernel, uint64_t tick_ns,
                         bool on_boot_clock);

static inline uint64_t tkwi_timebase_present(const tkwi_timebase *base) {
    return base->on_boot_clock ? tkwi_boot_clock_ns() : tkwi_clock_ns();
}

static inline uint64_t tkwi_timebase_epoch(const tkwi_timebase *base) {
    return atomic_load_explicit(&base->epoch_ns, memory_order_relaxed);
}

/* Owner. Puts the clock forward. False if that is too far. */
bool tkwi_timebase_add(tkwi_timebase *base, uint64_t ns);

#endif
