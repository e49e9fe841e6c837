/* One call of any kind of timer, and what becomes of the timer after it. */
#include "core/call.h"

TKWI_INLINE tkw_ticks due_after_call(const tkwi_wheel *wheel, uint32_t index, uint64_t word,
                                     tkw_ticks returned) {
    const tkwi_changes_in_call *const changes = &wheel->in_call;
    if (returned > TKW_MAX_DELAY || tkwi_in_last_call(wheel, index, word)) {
        return TKW_NEVER;
    }
    if (changes->reset) {
        return changes->reset_due + changes->postponed;
    }
    const tkw_ticks now = wheel->levels.now;
    const tkw_ticks step = returned != 0 ? returned : tkwi_period_of(wheel, index, word);
    if (step == 0) {
        return TKW_NEVER;
    }
    tkw_ticks due = now + step;
    if ((word & TKWI_ONCE_PER_ADVANCE) != 0) {
        const tkw_ticks horizon = tkwi_horizon(wheel);
        due = returned != 0 ? tkwi_later(due, horizon + 1) : due + (horizon - now) / step * step;
    }
    return due + changes->postponed;
}

tkw_ticks tkwi_due_after_call(const tkwi_wheel *wheel, uint64_t word, tkw_ticks returned) {
    return due_after_call(wheel, wheel->running, word, returned);
}

/* Ends a timer whose call has returned, and gives its notice at once. */
static void end_after_call(tkwi_wheel *wheel, tkwi_record *record, uint32_t index, uint64_t word) {
    /* Only a cause can have come in since, and only a notice needs to know it. */
    if ((word & TKWI_NOTIFY) == 0 || !tkwi_swap_word(record, &word, tkwi_freed(word))) {
        tkwi_publish_word(record, tkwi_freed(word));
    }
    tkwi_show_quick_call(&wheel->quick_call, 0);
    wheel->levels.slots.timers--;
    if ((word & TKWI_SCOPED) != 0) {
        tkwi_scope_leave(wheel, index);
    }
    tkw_fn *const fn = record->fn;
    void *const arg = record->arg;
    tkwi_recycle(wheel, index, tkwi_freed(word));
    if ((word & TKWI_NOTIFY) != 0) {
        const tkw_end cause = tkwi_cause_of(word);
        tkwi_tell_end(wheel, fn, arg, tkwi_timer_handle(wheel, word, index),
                      cause != TKW_END_NONE ? cause : TKW_END_DONE);
    }
}

bool tkwi_finish_call(tkwi_wheel *wheel, uint32_t index, uint64_t word, tkw_ticks returned) {
    tkwi_record *const record = &wheel->tables.records[index];
    const tkw_ticks due = due_after_call(wheel, index, word, returned);
    const bool paused = wheel->in_call.paused;
    const tkw_ticks counted_from = tkwi_later(wheel->in_call.reset_at, wheel->levels.now);
    if (wheel->in_call.any) {
        wheel->in_call = (tkwi_changes_in_call){0};
    }
    if (due == TKW_NEVER || !tkwi_swap_phase(record, &word, TKWI_ARMED)) {
        end_after_call(wheel, record, index, word);
        return false;
    }
    tkwi_show_quick_call(&wheel->quick_call, 0);
    if ((word & TKWI_COUNTED) != 0) {
        wheel->tables.sides[index].calls_left--;
    }
    if (paused || tkwi_scope_holds(wheel, index, word)) {
        tkwi_freeze(record, due - counted_from, paused ? TKWI_PAUSED : TKWI_HELD);
        return false;
    }
    tkwi_set_ticks(record, due);
    return true;
}

static uint64_t missed_periods(const tkwi_wheel *wheel, uint32_t index, uint64_t word) {
    const tkw_ticks period = tkwi_period_of(wheel, index, word);
    return period == 0 ? 0 : (tkwi_horizon(wheel) - wheel->levels.now) / period;
}

bool tkwi_call_in_general(tkwi_wheel *wheel, uint32_t index, tkw_call *call) {
    tkwi_record *const record = &wheel->tables.records[index];
    const uint64_t word = tkwi_load_word(record);
    if (!tkwi_is_in_pass(record, word)) {
        return false;
    }
    if (!tkwi_claim_call(&wheel->tables, index, word)) {
        tkwi_reap(wheel, index);
        return false;
    }
    call->missed = (word & TKWI_ONCE_PER_ADVANCE) != 0 ? missed_periods(wheel, index, word) : 0;
    const tkw_ticks returned = tkwi_make_call(wheel, record, index, word, call);
    call->missed = 0;
    return tkwi_finish_call(wheel, index, tkwi_with_phase(word, TKWI_RUNNING), returned);
}
