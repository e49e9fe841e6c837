/* Reset, postpone, pause and resume of one timer. */
#include "core/call.h"

void tkwi_stop_clock(tkwi_wheel *wheel, tkwi_record *record, tkw_ticks present, uint32_t why) {
    const tkw_ticks due = tkwi_due_of(record, wheel->levels.now);
    tkwi_unfile(wheel, record);
    tkwi_freeze(record, tkwi_ticks_until(due, tkwi_pause_start(wheel, present)), why);
}

void tkwi_start_clock(tkwi_wheel *wheel, uint32_t index, tkw_ticks present) {
    tkwi_record *const record = &wheel->tables.records[index];
    const tkw_ticks due = tkwi_later(present, wheel->levels.now) + tkwi_frozen_ticks_of(record);
    tkwi_levels_file(&wheel->levels, record, index, tkwi_reachable(wheel, due),
                     tkwi_group_of(tkwi_load_word(record)));
}

static TKWI_OUT_OF_LINE void refile(tkwi_wheel *wheel, uint32_t index, uint64_t word,
                                    tkw_ticks due) {
    tkwi_record *const record = &wheel->tables.records[index];
    tkwi_unfile(wheel, record);
    tkwi_levels_file(&wheel->levels, record, index, due, tkwi_group_of(word));
}

/* A timer that is put off stays where it is, and is filed anew when its slot comes up. So an idle
 * timeout that is refreshed again and again touches only its record. */
TKWI_INLINE void move_due(tkwi_wheel *wheel, uint32_t index, uint64_t word, tkw_ticks old_due,
                          tkw_ticks due) {
    tkwi_record *const record = &wheel->tables.records[index];
    if (tkwi_is_filed(record) && due >= old_due) {
        tkwi_set_ticks(record, due);
    } else {
        refile(wheel, index, word, due);
    }
}

TKWI_INLINE void reset_armed(tkwi_wheel *wheel, uint32_t index, uint64_t word, tkw_ticks delay,
                             tkw_ticks present) {
    tkwi_record *const record = &wheel->tables.records[index];
    const tkw_ticks now = wheel->levels.now;
    const tkw_ticks due = tkwi_reachable(wheel, present + delay);
    const tkw_ticks old_due = tkwi_due_of(record, now);
    tkwi_set_place(record, tkwi_take_place(wheel));
    if (TKWI_UNLIKELY(tkwi_is_frozen(record))) {
        tkwi_set_ticks(record, due - tkwi_later(present, now));
    } else {
        move_due(wheel, index, word, old_due, due);
    }
}

static tkw_status postpone_armed(tkwi_wheel *wheel, uint32_t index, uint64_t word,
                                 const tkwi_change *change) {
    tkwi_record *const record = &wheel->tables.records[index];
    const tkw_ticks now = wheel->levels.now;
    const tkw_ticks due = tkwi_due_of(record, now);
    const tkw_ticks remaining = tkwi_is_frozen(record)
                                    ? tkwi_frozen_ticks_of(record)
                                    : tkwi_ticks_until(due, tkwi_later(change->present, now));
    if (remaining + change->ticks > TKW_MAX_DELAY) {
        return TKW_RANGE;
    }
    if (tkwi_is_frozen(record)) {
        tkwi_set_ticks(record, remaining + change->ticks);
    } else {
        move_due(wheel, index, word, due, due + change->ticks);
    }
    return TKW_OK;
}

static tkw_status change_armed(tkwi_wheel *wheel, uint64_t word, const tkwi_change *change) {
    const uint32_t index = tkwi_index_of(change->key);
    tkwi_record *const record = &wheel->tables.records[index];
    if (change->verb == TKWI_POSTPONE) {
        return postpone_armed(wheel, index, word, change);
    }
    if (change->verb == TKWI_RESET) {
        reset_armed(wheel, index, word, change->ticks, change->present);
    } else if (change->verb == TKWI_PAUSE) {
        if (tkwi_is_frozen(record)) {
            record->where = TKWI_PAUSED;
        } else {
            tkwi_stop_clock(wheel, record, change->present, TKWI_PAUSED);
        }
    } else if (record->where == TKWI_PAUSED) {
        if (tkwi_scope_holds(wheel, index, word)) {
            record->where = TKWI_HELD;
        } else {
            tkwi_start_clock(wheel, index, change->present);
        }
    }
    return TKW_OK;
}

/* Only noted here: call.c works out the result when the call returns. */
static tkw_status change_running(tkwi_wheel *wheel, uint64_t word, const tkwi_change *change) {
    tkwi_changes_in_call *const changes = &wheel->in_call;
    const uint32_t index = wheel->running;
    const tkw_ticks now = wheel->levels.now;
    if (change->verb == TKWI_RESET) {
        if (tkwi_in_last_call(wheel, index, word)) {
            return TKW_GONE;
        }
        tkwi_set_place(&wheel->tables.records[index], tkwi_take_place(wheel));
        changes->reset = true;
        changes->reset_due = tkwi_later(change->present + change->ticks, now);
        changes->reset_at = change->present;
        changes->postponed = 0;
    } else if (change->verb == TKWI_POSTPONE) {
        const tkw_ticks due = tkwi_due_after_call(wheel, word, TKW_CONTINUE);
        const tkw_ticks remaining = due == TKW_NEVER ? changes->postponed : due - now;
        if (remaining + change->ticks > TKW_MAX_DELAY) {
            return TKW_RANGE;
        }
        changes->postponed += change->ticks;
    } else {
        changes->paused = change->verb == TKWI_PAUSE;
    }
    changes->any = true;
    return TKW_OK;
}

tkw_status tkwi_apply_change(tkwi_wheel *wheel, const tkwi_change *change) {
    if (change->verb >= TKWI_SCOPE_PAUSE) {
        return tkwi_apply_scope_change(wheel, change);
    }
    if (change->verb == TKWI_CANCEL) {
        return tkwi_end_timer(wheel, change->key, TKW_END_CANCELLED);
    }
    const uint64_t word = tkwi_live_word(&wheel->tables, change->key);
    if (word == 0) {
        return TKW_GONE;
    }
    if (tkwi_phase_of(word) >= TKWI_QUEUED) {
        return TKW_BUSY;
    }
    if (change->verb == TKWI_POSTPONE && change->ticks == 0) {
        return TKW_OK;
    }
    return tkwi_index_of(change->key) == wheel->running ? change_running(wheel, word, change)
                                                        : change_armed(wheel, word, change);
}

tkw_status tkwi_send_change(tkw_wheel *handle, const tkwi_change *change) {
    tkwi_wheel *const wheel = handle->wheel;
    tkwi_command *const command = tkwi_command_take(wheel, tkwi_purse_of(handle));
    if (command == NULL) {
        return TKW_FULL;
    }
    command->change = *change;
    if (tkwi_is_batch(handle)) {
        tkwi_batch_record(handle, &command->node);
    } else {
        tkwi_queue_push(&wheel->plain_calls, &command->node);
        tkwi_wake_for(wheel, 0);
    }
    return TKW_OK;
}

static TKWI_OUT_OF_LINE tkw_status change_timer(tkw_wheel *handle, tkw_timer timer, tkw_ticks ticks,
                                                tkwi_verb verb) {
    tkwi_wheel *const wheel = tkwi_wheel_behind(handle);
    if (wheel == NULL) {
        return TKW_INVALID;
    }
    const tkwi_change change = {.key = tkwi_timer_key(wheel, timer),
                                .ticks = ticks,
                                .present = tkwi_present(wheel),
                                .verb = verb};
    if (ticks > TKW_MAX_DELAY || !tkwi_present_in_range(wheel, change.present)) {
        return TKW_RANGE;
    }
    if (tkwi_owns(handle)) {
        tkwi_catch_up(wheel);
        const tkw_status status = tkwi_apply_change(wheel, &change);
        if (status == TKW_OK) {
            tkwi_wake_for(wheel, 0);
        }
        return status;
    }
    const uint64_t word = tkwi_live_word(&wheel->tables, change.key);
    if (word == 0) {
        return TKW_GONE;
    }
    if (tkwi_phase_of(word) == TKWI_BATCHED && !tkwi_is_batch(handle)) {
        return TKW_BUSY;
    }
    return tkwi_send_change(handle, &change);
}

static TKWI_OUT_OF_LINE tkw_status reset_and_move(tkwi_wheel *wheel, uint32_t index,
                                                  tkw_ticks delay) {
    reset_armed(wheel, index, tkwi_load_word(&wheel->tables.records[index]), delay,
                wheel->levels.now);
    return TKW_OK;
}

/* The fewer instructions it has, the more calls' cache misses the processor overlaps. */
tkw_status tkw_reset(tkw_wheel *handle, tkw_timer timer, tkw_ticks delay) {
    tkwi_wheel *const wheel = (tkwi_wheel *)handle;
    const uint32_t index = tkwi_index_of(timer.id);
    if (TKWI_UNLIKELY(!tkwi_can_act_at_once(handle) || delay > TKW_MAX_DELAY ||
                      index > wheel->last_timer)) {
        return change_timer(handle, timer, delay, TKWI_RESET);
    }
    tkwi_record *const record = &wheel->tables.records[index];
    if (TKWI_UNLIKELY(!tkwi_is_live_and_armed(tkwi_load_word(record), timer.id ^ wheel->timer_salt,
                                              TKWI_SCOPED))) {
        return change_timer(handle, timer, delay, TKWI_RESET);
    }
    const tkw_ticks now = wheel->levels.now;
    if (TKWI_UNLIKELY(!tkwi_is_filed(record) || delay < tkwi_due_of(record, now) - now ||
                      !tkwi_has_place(wheel))) {
        return index == wheel->running ? change_timer(handle, timer, delay, TKWI_RESET)
                                       : reset_and_move(wheel, index, delay);
    }
    tkwi_set_place(record, wheel->next_place++);
    tkwi_add_ticks(record, now + delay);
    return TKW_OK;
}

tkw_status tkw_postpone(tkw_wheel *handle, tkw_timer timer, tkw_ticks extra) {
    return change_timer(handle, timer, extra, TKWI_POSTPONE);
}

tkw_status tkw_pause(tkw_wheel *handle, tkw_timer timer) {
    return change_timer(handle, timer, 0, TKWI_PAUSE);
}

tkw_status tkw_resume(tkw_wheel *handle, tkw_timer timer) {
    return change_timer(handle, timer, 0, TKWI_RESUME);
}
