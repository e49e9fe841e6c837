#include "kernel/paced.h"

_Static_assert(TKWI_LAP + TKW_MAX_DELAY < TKWI_SCHEDULE_REACH, "a lap from the clock is in reach");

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
    /* A watched timer's call goes through tkwi_prepare_call, which finds the laps. */
    const uint64_t watched = (overshoot & TKWI_HAS_LAPS) != 0 ? TKWI_WATCHED : 0;
    tkwi_change_word(&tkwi_timer_at(kernel, index)->word, TKWI_PACED | watched,
                     (paced ? TKWI_PACED : 0) | watched);
}

tkwi_span tkwi_time_left(const tkwi_kernel *kernel, uint32_t index, tkwi_pace pace,
                         tkw_ticks from) {
    const tkwi_record *const record = tkwi_timer_at(kernel, index);
    const uint64_t overshoot = tkwi_overshoot_of(kernel, index, word_at(kernel, index));
    if (tkwi_is_frozen(record)) {
        return tkwi_span_of_wait((tkwi_pace){pace.unit, pace.unit},
                                 (tkwi_span){(int64_t)tkwi_frozen_ticks_of(record), overshoot});
    }
    return tkwi_span_of_wait(
        pace, (tkwi_span){(int64_t)(tkwi_due_of(record, kernel->schedule.now) - from), overshoot});
}

void tkwi_freeze_paced(tkwi_kernel *kernel, uint32_t index, tkwi_pace pace, tkwi_span left,
                       uint32_t why) {
    const tkwi_span frozen = tkwi_wait_for((tkwi_pace){pace.unit, pace.unit}, left, 0);
    tkwi_freeze(tkwi_timer_at(kernel, index), (tkw_ticks)frozen.ticks, why);
    tkwi_set_overshoot(kernel, index, pace, frozen.overshoot);
}

void tkwi_file_paced(tkwi_kernel *kernel, uint32_t index, tkwi_pace pace, tkwi_span left,
                     tkw_ticks from, tkw_ticks earliest) {
    const tkwi_span cover = tkwi_wait_for(pace, left, (int64_t)(earliest - from));
    tkwi_set_ticks(tkwi_timer_at(kernel, index),
                   tkwi_max(from + (tkw_ticks)cover.ticks, kernel->first_open));
    tkwi_set_overshoot(kernel, index, pace, cover.overshoot);
    tkwi_schedule_refile(&kernel->schedule, index);
}

void tkwi_refile_paced(tkwi_kernel *kernel, uint32_t index, tkwi_pace pace, tkwi_span left,
                       tkw_ticks from) {
    const tkwi_record *const record = tkwi_timer_at(kernel, index);
    const tkw_ticks earliest =
        tkwi_is_frozen(record) ? from : tkwi_min(tkwi_due_of(record, kernel->schedule.now), from);
    tkwi_schedule_remove(&kernel->schedule, record);
    tkwi_file_paced(kernel, index, pace, left, from, tkwi_max(earliest, kernel->first_open));
}

/* Why a timer is frozen, or TKWI_IN_PASS. It leaves its slot. */
static uint32_t take_to_retime(tkwi_kernel *kernel, uint32_t index) {
    tkwi_record *const record = tkwi_timer_at(kernel, index);
    tkwi_schedule_remove(&kernel->schedule, record);
    record->timing &= ~TKWI_DEFERRED;
    return tkwi_is_frozen(record) ? record->where : TKWI_IN_PASS;
}

/* An action's time counts from its start, even if its first call must wait for a tick. */
static void file_from(tkwi_kernel *kernel, uint32_t index, tkwi_pace pace, tkwi_span left,
                      tkw_ticks present) {
    const bool counts_the_wait = tkwi_setter_of(word_at(kernel, index)) == TKWI_BY_ACTION;
    tkwi_file_paced(kernel, index, pace, left, present, counts_the_wait ? kernel->first_open : 0);
}

void tkwi_retime_paced(tkwi_kernel *kernel, uint32_t index, tkwi_span left, tkw_ticks present) {
    const tkwi_pace pace = tkwi_timer_pace(kernel, index, word_at(kernel, index));
    const uint32_t why = take_to_retime(kernel, index);
    if (why != TKWI_IN_PASS) {
        tkwi_freeze_paced(kernel, index, pace, left, why);
    } else {
        file_from(kernel, index, pace, left, present);
    }
}

void tkwi_delay_paced(tkwi_kernel *kernel, uint32_t index, tkw_ticks delay, tkw_ticks present) {
    const tkwi_pace pace = tkwi_timer_pace(kernel, index, word_at(kernel, index));
    const uint32_t why = take_to_retime(kernel, index);
    tkwi_span left = {.ticks = (int64_t)delay};
    if (pace.speed != 0) {
        file_from(kernel, index, pace, left, present);
        if (why == TKWI_IN_PASS) {
            return;
        }
        left = tkwi_time_left(kernel, index, pace, tkwi_max(present, kernel->schedule.now));
        tkwi_schedule_remove(&kernel->schedule, tkwi_timer_at(kernel, index));
    }
    tkwi_freeze_paced(kernel, index, pace, left, why);
}

bool tkwi_begin_next_lap(tkwi_kernel *kernel, uint32_t index, uint64_t word) {
    if ((tkwi_overshoot_of(kernel, index, word) & TKWI_HAS_LAPS) == 0 ||
        tkwi_cause_of(word) != TKW_END_NONE) {
        return false;
    }
    const tkwi_pace pace = tkwi_timer_pace(kernel, index, word);
    const tkw_ticks now = kernel->schedule.now;
    tkwi_refile_paced(kernel, index, pace, tkwi_time_left(kernel, index, pace, now), now);
    return true;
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
