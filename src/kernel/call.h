/* One call of a timer that a pass has taken: claim it, call it, and settle what becomes of it. */
#ifndef TICKWHEEL_KERNEL_CALL_H
#define TICKWHEEL_KERNEL_CALL_H

#include "kernel/end.h"
#include "kernel/paced.h"

/* The phase comes first: the room of a timer that ended meanwhile may be another thread's. */
TKWI_INLINE bool tkwi_is_in_pass(const tkwi_record *record, uint64_t word) {
    return tkwi_phase_of(word) == TKWI_ARMED && record->where == TKWI_IN_PASS;
}

/* Whether an item of the pass is still owed a call, as far as its own record shows. */
TKWI_INLINE bool tkwi_awaits_call(const tkwi_kernel *kernel, uint32_t index, uint64_t word) {
    return tkwi_is_in_pass(tkwi_timer_at(kernel, index), word) &&
           tkwi_cause_of(word) == TKW_END_NONE &&
           (tkwi_overshoot_of(kernel, index, word) & TKWI_HAS_LAPS) == 0;
}

static inline tkw_call tkwi_blank_call(tkwi_kernel *kernel) {
    return (tkw_call){.wheel = &kernel->handle, .user = kernel->user, .tick = kernel->schedule.now};
}

/* An argument below this is taken for a number. Prefetching one would cost a page walk. */
#define TKWI_LOWEST_ADDRESS (UINT32_C(1) << 24)

/* The argument is read only from a timer that is still ARMED: the room of one that has ended may be
 * another thread's. */
TKWI_INLINE void tkwi_prefetch_arg(const tkwi_record *record) {
    if (tkwi_phase_of(tkwi_word_load(&record->word)) == TKWI_ARMED &&
        (uintptr_t)record->arg >= TKWI_LOWEST_ADDRESS) {
        /* An object is seldom aligned to a line, so its start may lie on two. */
        tkwi_prefetch_to_read(record->arg);
        tkwi_prefetch_to_read((const void *)((uintptr_t)record->arg + TKWI_CACHE_LINE / 2 - 1));
    }
}

/* A call's `missed`, under TKW_ONCE_PER_ADVANCE. */
uint64_t tkwi_missed_calls(const tkwi_kernel *kernel, uint32_t index, uint64_t word);

/* When a timer in its call would be due if it returned this and had no rate, or TKW_NEVER if it
 * would end. */
tkw_ticks tkwi_due_after_call(const tkwi_kernel *kernel, uint32_t index, uint64_t word,
                              tkw_ticks returned);

/* Ends a timer whose call has returned, and gives its notice at once. */
TKWI_INLINE void tkwi_end_after_call(tkwi_kernel *kernel, tkwi_record *record, uint32_t index,
                                     uint64_t word) {
    tkwi_leave_scope(kernel, record, index);
    kernel->pending--;
    if ((word & TKWI_NOTIFY) != 0) {
        tkwi_give_notice(kernel, index, word);
    } else {
        tkwi_free_timer(kernel, record, index, word);
    }
}

/* Settles any call that has returned. */
void tkwi_settle(tkwi_kernel *kernel, uint32_t index, tkw_ticks returned);

/* Claims any timer that is still in the pass, and fills in `call->missed`. */
bool tkwi_prepare_call(tkwi_kernel *kernel, uint32_t index, tkw_call *call);

/* Settles a call that has returned. tkwi_settle takes over only from a race, a change during the
 * call, a rate, or TKW_ONCE_PER_ADVANCE. `phase` is a constant: the usual one of the caller's
 * claims. `call`, or NULL, is made ready for the next.
 *
 * With `file_later`, true means that the timer holds its next due tick, and is still in the pass
 * for the caller to file. */
TKWI_INLINE bool tkwi_finish_call(tkwi_kernel *kernel, tkwi_record *record, uint32_t index,
                                  tkw_ticks returned, tkwi_phase phase, tkw_call *call,
                                  bool file_later) {
    const uint64_t unusual = TKWI_CAUSE_MASK | TKWI_ONCE_PER_ADVANCE | TKWI_PACED;
    uint64_t word = tkwi_word_load(&record->word);
    if (TKWI_UNLIKELY((word & (TKWI_PHASE_MASK | unusual)) != phase || kernel->in_call.any)) {
        if (call != NULL) {
            call->missed = 0;
        }
        tkwi_settle(kernel, index, returned);
        return false;
    }
    /* A cancel that comes in from here on marks the timer, and the next intake frees it. */
    const tkw_ticks step =
        returned != 0 ? returned : tkwi_period_of(&kernel->claims.tables, index, word);
    const uint64_t count = record->timing & TKWI_COUNT_MASK;
    if (step - 1 < TKW_MAX_DELAY && count != TKWI_ONE_CALL &&
        (phase == TKWI_ARMED || tkwi_swap_phase(record, &word, TKWI_ARMED))) {
        record->timing += (step << TKWI_DUE_SHIFT) - (count != 0 ? TKWI_ONE_CALL : 0);
        if (file_later) {
            return true;
        }
        tkwi_schedule_add(&kernel->schedule, record, index, kernel->schedule.now + step,
                          tkwi_group_of(word));
    } else if (TKWI_UNLIKELY((record->timing & TKWI_MORE_CALLS) != 0)) {
        tkwi_settle(kernel, index, returned);
    } else {
        tkwi_end_after_call(kernel, record, index, word);
    }
    return false;
}

/* Claims, calls and settles on the owner, and answers as tkwi_finish_call does. `call` starts as a
 * blank one. A timer that has left the pass is skipped. */
TKWI_INLINE bool tkwi_call_timer(tkwi_kernel *kernel, uint32_t index, tkw_call *call,
                                 bool file_later) {
    const tkwi_tables *const tables = &kernel->claims.tables;
    tkwi_record *const record = tkwi_record_at(tables, index);
    const uint64_t word = tkwi_word_load(&record->word);
    const uint64_t key = tkwi_timer_key(tables, word, index);
    call->timer.id = tkwi_table_handle(&tables->timers, key);
    tkw_fn *fn = NULL;
    if (TKWI_LIKELY(tkwi_is_armed_without(word, TKWI_WATCHED | TKWI_ONCE_PER_ADVANCE) &&
                    record->where == TKWI_IN_PASS)) {
        /* Read before the swap, which holds later loads back: a mispredicted call is found sooner.
         */
        fn = record->fn;
    }
    if (TKWI_UNLIKELY(fn == NULL || !tkwi_claim_call_by_gate(&kernel->claims, key))) {
        if (!tkwi_prepare_call(kernel, index, call)) {
            return false;
        }
        fn = record->fn;
    }
    kernel->calls++;
    kernel->running = index;
    const tkw_ticks returned = fn(record->arg, call);
    kernel->running = 0;
    return tkwi_finish_call(kernel, record, index, returned, TKWI_ARMED, call, file_later);
}

#endif
