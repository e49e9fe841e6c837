/* The owner applies a set: the timer takes its place, joins its scope and goes into its slot. */
#ifndef TICKWHEEL_KERNEL_ADMIT_H
#define TICKWHEEL_KERNEL_ADMIT_H

#include "kernel/members.h"
#include "kernel/order.h"

/* Moves a due tick off the ticks that are closed, and notes that in `*timing`. */
TKWI_INLINE tkw_ticks tkwi_reachable(const tkwi_kernel *kernel, tkw_ticks due, uint64_t *timing) {
    if (TKWI_LIKELY(due >= kernel->first_open)) {
        return due;
    }
    *timing |= due + 1 == kernel->first_open ? TKWI_DEFERRED : 0;
    return kernel->first_open;
}

/* For an ARMED timer whose scope was open when it became so. `place` was taken before that, because
 * a renumbering reads the place of every ARMED timer. */
TKWI_INLINE void tkwi_admit(tkwi_kernel *kernel, const tkwi_command *set, uint64_t word,
                            uint64_t place) {
    const tkwi_tables *const tables = &kernel->claims.tables;
    const uint32_t index = set->timer;
    tkwi_record *const record = tkwi_record_at(tables, index);
    uint64_t timing = (uint64_t)set->count << TKWI_COUNT_SHIFT | place >> 32;
    const tkw_ticks due = tkwi_reachable(kernel, set->ticks, &timing);
    record->timing = timing | due << TKWI_DUE_SHIFT;
    record->place_low = (uint32_t)place;
    kernel->pending++;
    bool held = false;
    if (set->key != 0) {
        tkwi_scope *const scope = tkwi_scope_by_key(tables, set->key);
        held = scope->pauses != 0;
        tkwi_join_scope(kernel, scope, tkwi_timer_key(tables, word, index));
    }
    const bool paused = (word & TKWI_STARTS_PAUSED) != 0;
    if (TKWI_UNLIKELY(kernel->policy != NULL)) {
        kernel->policy->admit(kernel, index, held);
    } else if (TKWI_UNLIKELY(paused || held)) {
        tkwi_freeze(record, tkwi_excess(due, tkwi_max(set->present, kernel->schedule.now)),
                    paused ? TKWI_PAUSED : TKWI_HELD);
    } else {
        tkwi_schedule_add(&kernel->schedule, record, index, due, tkwi_group_of(word));
    }
}

#endif
