/* The owner resets, postpones, pauses and resumes a timer. */
#ifndef TICKWHEEL_KERNEL_CHANGE_H
#define TICKWHEEL_KERNEL_CHANGE_H

#include "kernel/admit.h"

/* Gives an ARMED timer that is not in its call another due tick, or what is left of it from
 * `present` if it is frozen. It keeps its place. The ticks from `present` to `due` are its
 * scope's. */
void tkwi_retime(tkwi_kernel *kernel, uint32_t index, tkw_ticks due, tkw_ticks present);

/* Take an ARMED timer out of its slot or pass, and put a frozen one back. */
void tkwi_stop_clock(tkwi_kernel *kernel, uint32_t index, tkw_ticks present, uint32_t why);
void tkwi_start_clock(tkwi_kernel *kernel, uint32_t index, tkw_ticks present);

/* Applies a command that has a timer's key, and is no cancel. */
tkw_status tkwi_change_timer(tkwi_kernel *kernel, const tkwi_command *command);

/* A reset to later leaves the timer in its slot, so a time-out that is refreshed again and again
 * touches only its record. False, and no change, for any other reset. */
TKWI_INLINE bool tkwi_reset_in_place(tkwi_kernel *kernel, uint64_t key, tkw_ticks due) {
    const tkwi_tables *const tables = &kernel->claims.tables;
    tkwi_record *const record = tkwi_record_at(tables, tkwi_timer_index(tables, key));
    tkwi_prefetch(&record->where);
    if (TKWI_UNLIKELY(!tkwi_is_plainly_armed(&kernel->claims, key, TKWI_PACED) ||
                      !tkwi_is_filed(record) || due < tkwi_due_of(record, kernel->schedule.now) ||
                      kernel->next_place / TKWI_PLACE_LIMIT != 0)) {
        return false;
    }
    const uint64_t place = kernel->next_place++;
    record->timing = due << TKWI_DUE_SHIFT | place >> 32 |
                     (record->timing & (TKWI_COUNT_MASK | TKWI_MORE_CALLS | TKWI_LISTED));
    record->place_low = (uint32_t)place;
    return true;
}

#endif
