#include "kernel/paced.h"

/* The furthest that a timer is filed or frozen. */
#define FURTHEST ((int64_t)(TKWI_SCHEDULE_REACH / 2))

static uint64_t word_at(const tkwi_kernel *kernel, uint32_t index) {
    return tkwi_word_load(&tkwi_timer_at(kernel, index)->word);
}

tkwi_pace tkwi_timer_pace(const tkwi_kernel *kernel, uint32_t index, uint64_t word) {
    const tkwi_tables *const tables = &kernel->claims.tables;
    /* A running timer may have outlived its scope, but then it ends, whatever its pace. */
    return (word & TKWI_PACED) == 0 || tkwi_cause_of(word) != TKW_END_NONE
               ? TKWI_FULL_PACE
               : tkwi_scope_pace(tables,
                                 tkwi_scope_by_key(tables, tkwi_scope_key_of(tables, index)));
}

void tkwi_set_overshoot(tkwi_kernel *kernel, uint32_t index, tkwi_pace pace, uint64_t overshoot) {
    const bool paced = overshoot != 0 || pace.speed != pace.unit;
    if (paced) {
        kernel->overshoots[index] = overshoot;
    }
    tkwi_change_word(&tkwi_timer_at(kernel, index)->word, TKWI_PACED, paced ? TKWI_PACED : 0);
}

tkwi_span tkwi_time_left(const tkwi_kernel *kernel, uint32_t index, tkwi_pace pace,
                         tkw_ticks from) {
    const tkwi_record *const record = tkwi_timer_at(kernel, index);
    const uint64_t overshoot = tkwi_overshoot_of(kernel, index, word_at(kernel, index));
    if (tkwi_is_frozen(record)) {
        return tkwi_span_of((tkwi_pace){pace.unit, pace.unit},
                            (int64_t)tkwi_frozen_ticks_of(record), overshoot);
    }
    return tkwi_span_of(pace, (int64_t)(tkwi_due_of(record, kernel->schedule.now) - from),
                        overshoot);
}

void tkwi_freeze_paced(tkwi_kernel *kernel, uint32_t index, tkwi_pace pace, tkwi_span left,
                       uint32_t why) {
    const tkwi_span frozen = tkwi_span_cover((tkwi_pace){pace.unit, pace.unit}, left, 0);
    tkwi_freeze(tkwi_timer_at(kernel, index), tkwi_min((tkw_ticks)frozen.ticks, FURTHEST), why);
    tkwi_set_overshoot(kernel, index, pace, frozen.overshoot);
}

void tkwi_file_paced(tkwi_kernel *kernel, uint32_t index, tkwi_pace pace, tkwi_span left,
                     tkw_ticks from, tkw_ticks earliest) {
    const tkwi_span cover = tkwi_span_cover(pace, left, (int64_t)(earliest - from));
    if (cover.ticks > FURTHEST) {
        tkwi_freeze_paced(kernel, index, pace, left, TKWI_HELD);
        return;
    }
    tkwi_set_ticks(tkwi_timer_at(kernel, index),
                   tkwi_max(from + (tkw_ticks)cover.ticks, kernel->first_open));
    tkwi_set_overshoot(kernel, index, pace, cover.overshoot);
    tkwi_schedule_refile(&kernel->schedule, index);
}

void tkwi_retime_paced(tkwi_kernel *kernel, uint32_t index, tkwi_span left, tkw_ticks present) {
    tkwi_record *const record = tkwi_timer_at(kernel, index);
    const uint64_t word = word_at(kernel, index);
    const tkwi_pace pace = tkwi_timer_pace(kernel, index, word);
    tkwi_schedule_remove(&kernel->schedule, record);
    record->timing &= ~TKWI_DEFERRED;
    if (record->where == TKWI_PAUSED || tkwi_scope_holds(&kernel->claims.tables, index, word)) {
        tkwi_freeze_paced(kernel, index, pace, left,
                          record->where == TKWI_PAUSED ? TKWI_PAUSED : TKWI_HELD);
        return;
    }
    /* An action's time counts from its start, even if its first call must wait for a tick. */
    const bool counts_the_wait = tkwi_setter_of(word) == TKWI_BY_ACTION;
    tkwi_file_paced(kernel, index, pace, left, present, counts_the_wait ? kernel->first_open : 0);
}

tkw_ticks tkwi_own_horizon(const tkwi_kernel *kernel, uint32_t index, uint64_t word) {
    const tkw_ticks now = kernel->schedule.now;
    if ((word & TKWI_PACED) == 0) {
        return tkwi_horizon(kernel);
    }
    /* Backwards from the horizon, a span is rounded towards the horizon. */
    const tkwi_span back =
        tkwi_span_of(tkwi_timer_pace(kernel, index, word), (int64_t)(now - tkwi_horizon(kernel)),
                     kernel->overshoots[index]);
    return now - (tkw_ticks)back.ticks;
}
