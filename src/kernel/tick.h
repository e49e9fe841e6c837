/* A tick from its opening to its closing, and the advance over many. All of it is for the owner,
 * outside the kernel's callbacks, and within the limits on ticks. */
#ifndef TICKWHEEL_KERNEL_TICK_H
#define TICKWHEEL_KERNEL_TICK_H

#include "kernel/counters.h"
#include "kernel/intake.h"

/* The owner is awake, and counts from this tick. */
TKWI_INLINE void tkwi_publish_now(tkwi_kernel *kernel) {
    atomic_store_explicit(&kernel->shared_now, kernel->schedule.now, memory_order_relaxed);
    if (kernel->wake != NULL) {
        tkwi_sleeper_end(&kernel->sleeper);
    }
}

/* Whether the next tick would find nothing to apply, move or call. No tick is open. */
TKWI_INLINE bool tkwi_next_tick_is_empty(const tkwi_kernel *kernel) {
    const tkwi_schedule *const schedule = &kernel->schedule;
    return schedule->now + 1 < schedule->next_cascade &&
           tkwi_groups_due(schedule, schedule->now + 1) == 0 && !tkwi_intake_has_work(kernel) &&
           !tkwi_counters_are_stale(kernel);
}

/* Whether the ticks up to `end` have nothing to move or call. No tick is open. */
TKWI_INLINE bool tkwi_is_idle_through(const tkwi_kernel *kernel, tkw_ticks end) {
    const tkwi_schedule *const schedule = &kernel->schedule;
    return schedule->slots.buckets_in_use == 0 ||
           (end < schedule->next_cascade && end < tkwi_schedule_next_stop(schedule));
}

/* Passes over such ticks, with no intake. */
TKWI_INLINE void tkwi_skip_through(tkwi_kernel *kernel, tkw_ticks end) {
    if (end < kernel->schedule.next_cascade) {
        kernel->schedule.now = end;
    } else {
        tkwi_schedule_skip_to(&kernel->schedule, end);
        tkwi_schedule_cascade(&kernel->schedule);
    }
    kernel->first_open = end + 1;
    tkwi_publish_now(kernel);
}

/* Opens the next tick. */
void tkwi_tick_begin(tkwi_kernel *kernel);

/* Runs the open tick's groups before `end` that have not run. */
void tkwi_tick_through(tkwi_kernel *kernel, uint32_t end);

/* Runs the rest of the open tick, and closes it. */
void tkwi_tick_end(tkwi_kernel *kernel);

void tkwi_run_tick(tkwi_kernel *kernel);

/* One whole tick. */
TKWI_INLINE void tkwi_tick(tkwi_kernel *kernel) {
    if (tkwi_next_tick_is_empty(kernel)) {
        kernel->first_open = ++kernel->schedule.now + 1;
        tkwi_publish_now(kernel);
    } else {
        tkwi_run_tick(kernel);
    }
}

void tkwi_advance(tkwi_kernel *kernel, tkw_ticks ticks);

/* Within a budget: these stop, and give false, before the call that would be one more than
 * `call_limit` in the wheel's life. Both go on with a tick that is open. The first runs one tick,
 * and the second those up to `end`. */
bool tkwi_tick_until(tkwi_kernel *kernel, uint64_t call_limit);
bool tkwi_advance_until(tkwi_kernel *kernel, tkw_ticks end, uint64_t call_limit);

/* An intake with no tick. It may come between the parts of an open one. */
void tkwi_sync(tkwi_kernel *kernel);

/* As tkw_next_wake. Callbacks may ask too. */
tkw_ticks tkwi_next_wake(tkwi_kernel *kernel);

#endif
