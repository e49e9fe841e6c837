/* Calling a timer that a pass has taken. The functions that give a bool say whether it was
 * re-armed: then it holds its new due tick, and is still in the pass until that files it. */
#ifndef TICKWHEEL_CORE_CALL_H
#define TICKWHEEL_CORE_CALL_H

#include "core/wheel.h"

/* A timer that has left the pass is skipped. */
bool tkwi_call_in_general(tkwi_wheel *wheel, uint32_t index, tkw_call *call);

/* Settles a call that has returned. */
bool tkwi_finish_call(tkwi_wheel *wheel, uint32_t index, uint64_t word, tkw_ticks returned);

/* When the running timer would be due if it returned this, or TKW_NEVER if it would end. */
tkw_ticks tkwi_due_after_call(const tkwi_wheel *wheel, uint64_t word, tkw_ticks returned);

/* The phase comes first: the room of a timer that ended meanwhile may be another thread's. */
TKWI_INLINE bool tkwi_is_in_pass(const tkwi_record *record, uint64_t word) {
    return tkwi_phase_of(word) == TKWI_ARMED && record->where == TKWI_IN_PASS;
}

TKWI_INLINE tkw_ticks tkwi_make_call(tkwi_wheel *wheel, const tkwi_record *record, uint32_t index,
                                     uint64_t word, tkw_call *call) {
    call->timer = tkwi_timer_handle(wheel, word, index);
    wheel->calls++;
    wheel->running = index;
    const tkw_ticks returned = record->fn(record->arg, call);
    wheel->running = 0;
    return returned;
}

/* Makes a quick call if it can: see claims.h. */
TKWI_INLINE bool tkwi_call(tkwi_wheel *wheel, tkwi_record *record, uint32_t index, tkw_call *call) {
    uint64_t word = tkwi_load_word(record);
    if (TKWI_UNLIKELY(!tkwi_is_quick(word) || record->where != TKWI_IN_PASS)) {
        return tkwi_call_in_general(wheel, index, call);
    }
    tkwi_show_quick_call(&wheel->quick_call, tkwi_quick_call_of(index, word ^ TKWI_TURN));
    if (TKWI_UNLIKELY(!tkwi_swap_word(record, &word, word ^ TKWI_TURN))) {
        tkwi_show_quick_call(&wheel->quick_call, 0);
        return tkwi_call_in_general(wheel, index, call);
    }
    const tkw_ticks returned = tkwi_make_call(wheel, record, index, word, call);
    word = tkwi_load_word(record);
    if (TKWI_UNLIKELY(wheel->in_call.any || (word & TKWI_WATCHED) != 0)) {
        return tkwi_finish_call(wheel, index, word, returned);
    }
    /* A cancel that comes in from here on marks the timer, and the next intake frees it. */
    const tkw_ticks step = returned != 0 ? returned : tkwi_period_of(wheel, index, word);
    if (step - 1 < TKW_MAX_DELAY) {
        tkwi_show_quick_call(&wheel->quick_call, 0);
        tkwi_add_ticks(record, step);
        return true;
    }
    tkwi_publish_word(record, tkwi_freed(word));
    tkwi_show_quick_call(&wheel->quick_call, 0);
    wheel->levels.slots.timers--;
    tkwi_recycle(wheel, index, tkwi_freed(word));
    return false;
}

#endif
