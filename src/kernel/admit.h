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

/* The end of tkwi_admit, for a timer whose scope is full, paused or has a family, that starts
 * paused, or that a policy times. */
void tkwi_admit_rest(tkwi_kernel *kernel, uint32_t index, tkwi_scope *scope, tkw_ticks due,
                     tkw_ticks present);

/* For an ARMED timer whose scope, or NULL, was open when it became so. `place` was taken before
 * that, because a renumbering reads the place of every ARMED timer. */
TKWI_INLINE void tkwi_admit(tkwi_kernel *kernel, const tkwi_command *set, tkwi_record *record,
                            tkwi_scope *scope, uint64_t word, uint64_t place) {
    const uint32_t index = set->timer;
    uint64_t timing = (uint64_t)set->count << TKWI_COUNT_SHIFT | place >> 32;
    const tkw_ticks due = tkwi_reachable(kernel, set->ticks, &timing);
    record->timing = timing | due << TKWI_DUE_SHIFT;
    record->place_low = (uint32_t)place;
    kernel->pending++;
    if (TKWI_UNLIKELY(((word & TKWI_STARTS_PAUSED) | (uintptr_t)kernel->policy) != 0 ||
                      (scope != NULL && (tkwi_pauses_or_family(scope) != 0 ||
                                         !tkwi_join_in_line(kernel, scope,
                                                            tkwi_timer_key(&kernel->claims.tables,
                                                                           word, index)))))) {
        tkwi_admit_rest(kernel, index, scope, set->ticks, set->present);
    } else {
        tkwi_schedule_add(&kernel->schedule, record, index, due, tkwi_group_of(word));
    }
}

#endif
