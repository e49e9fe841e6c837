/* How the owner ends a timer, and frees its room. */
#ifndef TICKWHEEL_KERNEL_END_H
#define TICKWHEEL_KERNEL_END_H

#include "kernel/members.h"

/* Another thread may be adding a cause, but its answer holds all the same. */
TKWI_INLINE void tkwi_free_timer(tkwi_kernel *kernel, tkwi_record *record, uint32_t index,
                                 uint64_t word) {
    const uint64_t freed = tkwi_table_freed(&kernel->claims.tables.timers, word);
    tkwi_word_publish(&record->word, freed);
    tkwi_pool_recycle(&kernel->timer_pool, &kernel->free_timers, index, freed);
}

/* Takes an applied timer that is not in its call out of its slot and its scope. */
TKWI_INLINE void tkwi_withdraw(tkwi_kernel *kernel, const tkwi_record *record, uint32_t index) {
    if (TKWI_UNLIKELY(kernel->policy != NULL)) {
        kernel->policy->remove(kernel, index);
    } else {
        tkwi_schedule_remove(&kernel->schedule, record);
    }
    tkwi_leave_scope(kernel, record, index);
    kernel->pending--;
}

/* Frees a timer that has a cause and is in no slot or scope, or queues its notice. */
void tkwi_dispose(tkwi_kernel *kernel, uint32_t index, uint64_t word);

/* Disposes of an ARMED timer that has a cause and is not in its call. Any other is left alone. */
void tkwi_reap(tkwi_kernel *kernel, uint32_t index);

tkw_status tkwi_end_contested_timer(tkwi_kernel *kernel, uint64_t key, tkw_end cause);

/* tkw_cancel for the owner, with any cause. */
TKWI_INLINE tkw_status tkwi_end_timer(tkwi_kernel *kernel, uint64_t key, tkw_end cause) {
    const tkwi_tables *const tables = &kernel->claims.tables;
    const uint32_t index = tkwi_timer_index(tables, key);
    tkwi_record *const record = tkwi_record_at(tables, index);
    tkwi_prefetch(&record->where);
    uint64_t word = tkwi_word_load(&record->word);
    /* One swap claims it, and frees it too unless it is owed a notice. */
    const bool notifies = (word & TKWI_NOTIFY) != 0;
    const uint64_t ended =
        notifies ? tkwi_with_cause(word, cause) : tkwi_table_freed(&tables->timers, key);
    if (TKWI_UNLIKELY(!tkwi_key_is_armed(tables, word, key, 0) || index == kernel->running ||
                      tkwi_closes_are_pending(&kernel->claims) ||
                      !tkwi_word_swap(&record->word, &word, ended))) {
        return tkwi_end_contested_timer(kernel, key, cause);
    }
    tkwi_withdraw(kernel, record, index);
    if (notifies) {
        tkwi_dispose(kernel, index, ended);
    } else {
        tkwi_pool_recycle(&kernel->timer_pool, &kernel->free_timers, index, ended);
    }
    return TKW_OK;
}

void tkwi_reap_cancelled(tkwi_kernel *kernel);

/* Cancels a timer that is owed no notice, or else gives false. The rest of the work waits, and is
 * done for several at once: whatever depends on the record's cache miss holds up the next call. */
TKWI_INLINE bool tkwi_cancel_and_reap_later(tkwi_kernel *kernel, tkw_timer timer) {
    const tkwi_tables *const tables = &kernel->claims.tables;
    const uint32_t index = tkwi_timer_index(tables, timer.id);
    if (TKWI_UNLIKELY(kernel->running != 0 || tkwi_closes_are_pending(&kernel->claims) ||
                      index > tables->timers.last_index)) {
        return false;
    }
    tkwi_record *const record = tkwi_record_at(tables, index);
    tkwi_prefetch(&record->where);
    uint64_t word = tkwi_word_load(&record->word);
    if (TKWI_UNLIKELY(
            !tkwi_key_is_armed(tables, word, timer.id ^ tables->timers.salt, TKWI_NOTIFY) ||
            !tkwi_word_swap(&record->word, &word, tkwi_with_cause(word, TKW_END_CANCELLED)))) {
        return false;
    }
    kernel->cancelled[kernel->cancelled_count++] = index;
    if (kernel->cancelled_count == kernel->most_cancelled) {
        tkwi_reap_cancelled(kernel);
    }
    return true;
}

/* Makes a notice or an on_end. */
void tkwi_tell_end(tkwi_kernel *kernel, tkw_fn *fn, void *arg, tkw_timer timer, tkw_end cause);

/* Frees a timer that is in no slot or scope, and gives its notice. */
void tkwi_give_notice(tkwi_kernel *kernel, uint32_t index, uint64_t word);

#endif
