#include "kernel/change.h"

#include "kernel/call.h"
#include "kernel/layer.h"
#include "kernel/paced.h"
#include "kernel/parallel.h"

static void file(tkwi_kernel *kernel, tkwi_record *record, uint32_t index, tkw_ticks due) {
    tkwi_set_ticks(record, due);
    tkwi_schedule_add(&kernel->schedule, record, index, due,
                      tkwi_group_of(tkwi_word_load(&record->word)));
}

static uint64_t word_at(const tkwi_kernel *kernel, uint32_t index) {
    return tkwi_word_load(&tkwi_timer_at(kernel, index)->word);
}

static bool is_paced(const tkwi_kernel *kernel, uint32_t index) {
    return TKWI_UNLIKELY((word_at(kernel, index) & TKWI_PACED) != 0);
}

static tkwi_pace pace_at(const tkwi_kernel *kernel, uint32_t index) {
    return tkwi_timer_pace(kernel, index, word_at(kernel, index));
}

/* A clock's tick is rounded up, so a pause counts from the one before it. */
void tkwi_stop_clock(tkwi_kernel *kernel, uint32_t index, tkw_ticks present, uint32_t why) {
    tkwi_record *const record = tkwi_timer_at(kernel, index);
    const tkw_ticks now = kernel->schedule.now;
    const tkw_ticks from = present > now ? present - 1 : now;
    tkwi_schedule_remove(&kernel->schedule, record);
    if (is_paced(kernel, index)) {
        const tkwi_pace pace = pace_at(kernel, index);
        tkwi_freeze_paced(kernel, index, pace, tkwi_time_left(kernel, index, pace, from), why);
    } else {
        tkwi_freeze(record, tkwi_excess(tkwi_due_of(record, now), from), why);
    }
}

void tkwi_start_clock(tkwi_kernel *kernel, uint32_t index, tkw_ticks present) {
    tkwi_record *const record = tkwi_timer_at(kernel, index);
    const tkw_ticks from = tkwi_max(present, kernel->schedule.now);
    if (is_paced(kernel, index)) {
        const tkwi_pace pace = pace_at(kernel, index);
        tkwi_refile_paced(kernel, index, pace, tkwi_time_left(kernel, index, pace, from), from);
    } else {
        file(kernel, record, index,
             tkwi_max(from + tkwi_frozen_ticks_of(record), kernel->first_open));
    }
}

/* For a timer that is not frozen. */
static void move_due(tkwi_kernel *kernel, tkwi_record *record, uint32_t index, tkw_ticks due) {
    if (tkwi_is_filed(record) && due >= tkwi_due_of(record, kernel->schedule.now)) {
        tkwi_set_ticks(record, due);
    } else {
        tkwi_schedule_remove(&kernel->schedule, record);
        file(kernel, record, index, due);
    }
}

void tkwi_retime(tkwi_kernel *kernel, uint32_t index, tkw_ticks due, tkw_ticks present) {
    TKWI_ASSERT(!tkwi_is_in_call(kernel, index, word_at(kernel, index)));
    tkwi_record *const record = tkwi_timer_at(kernel, index);
    if (is_paced(kernel, index)) {
        tkwi_span left = tkwi_time_left(kernel, index, pace_at(kernel, index), present);
        left.ticks = (int64_t)(due - present);
        tkwi_retime_paced(kernel, index, left, present);
        return;
    }
    record->timing &= ~TKWI_DEFERRED;
    due = tkwi_reachable(kernel, due, &record->timing);
    if (tkwi_is_frozen(record)) {
        tkwi_set_ticks(record, tkwi_excess(due, tkwi_max(present, kernel->schedule.now)));
    } else {
        move_due(kernel, record, index, due);
    }
}

static tkw_status postpone_paced(tkwi_kernel *kernel, const tkwi_command *command) {
    const tkw_ticks from = tkwi_max(command->present, kernel->schedule.now);
    const tkwi_pace pace = pace_at(kernel, command->timer);
    tkwi_span left = tkwi_time_left(kernel, command->timer, pace, from);
    left.ticks += (int64_t)command->ticks;
    if (left.ticks > (int64_t)TKW_MAX_DELAY) {
        return TKW_RANGE;
    }
    if (tkwi_is_frozen(tkwi_timer_at(kernel, command->timer))) {
        tkwi_retime_paced(kernel, command->timer, left, from);
    } else {
        tkwi_refile_paced(kernel, command->timer, pace, left, from);
    }
    return TKW_OK;
}

static tkw_status postpone_armed(tkwi_kernel *kernel, const tkwi_command *command) {
    tkwi_record *const record = tkwi_timer_at(kernel, command->timer);
    const tkw_ticks now = kernel->schedule.now;
    const tkw_ticks due = tkwi_due_of(record, now);
    const tkw_ticks remaining = tkwi_is_frozen(record)
                                    ? tkwi_frozen_ticks_of(record)
                                    : tkwi_excess(due, tkwi_max(command->present, now));
    if (remaining + command->ticks > TKW_MAX_DELAY) {
        return TKW_RANGE;
    }
    if (tkwi_is_frozen(record)) {
        tkwi_set_ticks(record, remaining + command->ticks);
    } else {
        move_due(kernel, record, command->timer, due + command->ticks);
    }
    return TKW_OK;
}

static tkw_status change_armed(tkwi_kernel *kernel, uint64_t word, const tkwi_command *command) {
    const uint32_t index = command->timer;
    tkwi_record *const record = tkwi_timer_at(kernel, index);
    if (command->verb == TKWI_POSTPONE) {
        return (word & TKWI_PACED) != 0 ? postpone_paced(kernel, command)
                                        : postpone_armed(kernel, command);
    }
    if (command->verb == TKWI_RESET) {
        tkwi_set_place(record, tkwi_take_place(kernel));
        if ((word & TKWI_PACED) != 0) {
            tkwi_delay_paced(kernel, index, command->ticks, command->present);
        } else {
            tkwi_retime(kernel, index, command->present + command->ticks, command->present);
        }
    } else if (command->verb == TKWI_PAUSE) {
        if (tkwi_is_frozen(record)) {
            record->where = TKWI_PAUSED;
        } else {
            tkwi_stop_clock(kernel, index, command->present, TKWI_PAUSED);
        }
    } else if (record->where == TKWI_PAUSED) {
        if (tkwi_scope_holds(&kernel->claims.tables, index, word)) {
            record->where = TKWI_HELD;
        } else {
            tkwi_start_clock(kernel, index, command->present);
        }
    }
    return TKW_OK;
}

/* Only noted here: tkwi_settle works out the result when the call returns. */
static tkw_status change_running(tkwi_kernel *kernel, uint64_t word, const tkwi_command *command) {
    tkwi_changes_in_call *const changes = tkwi_change_in_call(kernel, command->timer);
    tkwi_record *const record = tkwi_timer_at(kernel, command->timer);
    const tkw_ticks now = kernel->schedule.now;
    if (command->verb == TKWI_RESET) {
        if (tkwi_in_last_call(record)) {
            return TKW_GONE;
        }
        tkwi_set_place(record, tkwi_take_place(kernel));
        changes->reset = true;
        /* The wheel's ticks since a reset that raced the tick are not a slow scope's. */
        const tkw_ticks from =
            (word & TKWI_PACED) != 0 ? tkwi_max(command->present, now) : command->present;
        changes->reset_due = tkwi_max(from + command->ticks, now);
        changes->reset_at = command->present;
        changes->postponed = 0;
    } else if (command->verb == TKWI_POSTPONE) {
        const tkw_ticks due = tkwi_due_after_call(kernel, command->timer, word, TKW_CONTINUE);
        const tkw_ticks remaining = due == TKW_NEVER ? changes->postponed : due - now;
        if (remaining + command->ticks > TKW_MAX_DELAY) {
            return TKW_RANGE;
        }
        changes->postponed += command->ticks;
    } else {
        changes->paused = command->verb == TKWI_PAUSE;
    }
    return TKW_OK;
}

/* Neither moves the call that is due next. A call in progress is counted off when it returns. */
static tkw_status change_repeats(tkwi_kernel *kernel, uint64_t word, const tkwi_command *command) {
    const tkwi_tables *const tables = &kernel->claims.tables;
    const uint32_t index = command->timer;
    tkwi_record *const record = tkwi_record_at(tables, index);
    if (command->verb == TKWI_SET_PERIOD) {
        tkwi_change_word(&record->word, tables->long_period,
                         tkwi_pack_period(tables, index, command->ticks));
        return TKW_OK;
    }
    const uint64_t count =
        command->ticks + (command->ticks != 0 && tkwi_is_in_call(kernel, index, word));
    if (count > UINT32_MAX) {
        return TKW_RANGE;
    }
    tkwi_set_count(record, &tables->extras[index], (uint32_t)count);
    return TKW_OK;
}

tkw_status tkwi_change_timer(tkwi_kernel *kernel, const tkwi_command *command) {
    const uint64_t word = tkwi_live_word(&kernel->claims, command->key);
    if (word == 0) {
        return TKW_GONE;
    }
    if (!tkwi_is_applied(word)) {
        return TKW_BUSY;
    }
    if (command->verb >= TKWI_FIRST_POLICY_VERB) {
        return kernel->policy->apply(kernel, command);
    }
    if (command->verb == TKWI_LAYER_CHANGE) {
        tkwi_layer *const layer = (tkwi_layer *)(uintptr_t)command->ticks;
        layer->type->change(layer, command->timer);
        return TKW_OK;
    }
    if (command->verb >= TKWI_SET_PERIOD) {
        return change_repeats(kernel, word, command);
    }
    if (command->verb == TKWI_POSTPONE && command->ticks == 0) {
        return TKW_OK;
    }
    return tkwi_is_in_call(kernel, command->timer, word) ? change_running(kernel, word, command)
                                                         : change_armed(kernel, word, command);
}
