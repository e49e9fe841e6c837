#include "model/model.h"

tkw_ticks model_first_open_tick(const model_wheel *model) {
    return model->tick_is_open ? model->now : model->now + 1;
}

/* Only a timer's own call counts from its tick while the clock is ahead. */
tkw_ticks model_present(const model_wheel *model, uint32_t thread) {
    const bool in_call = model->running != 0 && thread == model->owner;
    return model->trace->has_clock && !in_call ? model_later(model->now, model->clock) : model->now;
}

tkw_ticks model_horizon(const model_wheel *model) {
    return model_later(model->now, model_later(model->horizon, model->advance_end));
}

bool model_timer_alive(const model_wheel *model, uint32_t name) {
    return name != TRACE_NULL && name != TRACE_FORGED && model->timers[name].ended == TKW_END_NONE;
}

bool model_scope_alive(const model_wheel *model, uint32_t name) {
    return name != TRACE_NULL && name != TRACE_FORGED && model->scopes[name].ended == TKW_END_NONE;
}

bool model_is_frozen(const model_wheel *model, const model_timer *timer) {
    return timer->paused || model->scopes[timer->scope].held;
}

bool model_is_counting(const model_wheel *model, uint32_t name) {
    const model_timer *const timer = &model->timers[name];
    return timer->ended == TKW_END_NONE && timer->stage == STAGE_PLACED && !timer->in_call &&
           !model_is_frozen(model, timer);
}

static int64_t speed_of(const model_wheel *model, const model_timer *timer) {
    return model->scopes[timer->scope].speed;
}

static int64_t parts_in(tkw_ticks ticks) {
    return (int64_t)ticks * MODEL_PARTS;
}

static int64_t divide_up(int64_t number, int64_t by) {
    return number / by + (number % by > 0);
}

static tkw_ticks ticks_in(int64_t parts) {
    return parts > 0 ? (tkw_ticks)divide_up(parts, MODEL_PARTS) : 0;
}

/* What a counting timer has left on the tick `from`. It is negative if the timer is overdue. */
static int64_t left_on(const model_timer *timer, int64_t speed, tkw_ticks from) {
    return (int64_t)(timer->due - from) * speed - timer->overshoot;
}

/* It is due on the first tick by which `left` has passed since `from`, but not before `earliest`.
 */
static void count_down(const model_wheel *model, model_timer *timer, int64_t left, tkw_ticks from,
                       tkw_ticks earliest) {
    const int64_t speed = speed_of(model, timer);
    const int64_t least = (int64_t)(earliest - from);
    const int64_t ticks = divide_up(left, speed) > least ? divide_up(left, speed) : least;
    timer->due = from + (tkw_ticks)ticks;
    timer->overshoot = ticks * speed - left;
    timer->in_pass = false;
}

/* A due tick that has closed becomes the first open one, and a pause freezes the result. */
static void open_due_tick(const model_wheel *model, model_timer *timer, int64_t speed,
                          tkw_ticks present) {
    timer->due = model_later(timer->due, model_first_open_tick(model));
    const int64_t left = left_on(timer, speed, model_later(present, model->now));
    timer->remaining = left > 0 || timer->overshoot != 0 ? left : 0;
    timer->in_pass = false;
}

static void delay_by(const model_wheel *model, model_timer *timer, tkw_ticks delay,
                     tkw_ticks present) {
    if (speed_of(model, timer) == 0) {
        timer->remaining = parts_in(delay);
        return;
    }
    count_down(model, timer, parts_in(delay), present, present);
    open_due_tick(model, timer, speed_of(model, timer), present);
}

tkw_ticks model_skipped(const model_wheel *model, uint32_t name) {
    const model_timer *const timer = &model->timers[name];
    if ((timer->flags & TKW_ONCE_PER_ADVANCE) == 0) {
        return 0;
    }
    return (tkw_ticks)(-left_on(timer, speed_of(model, timer), model_horizon(model)) / MODEL_PARTS);
}

tkw_ticks model_next_delay(const model_wheel *model, uint32_t name, tkw_ticks returned) {
    const model_timer *const timer = &model->timers[name];
    const model_call *const call = &timer->call;
    if (timer->ended != TKW_END_NONE || returned > TKW_MAX_DELAY || timer->calls_left == 1) {
        return TKW_NEVER;
    }
    if (call->was_reset) {
        return call->reset_delay + call->postponed;
    }
    if (returned > 0) {
        return model_later(returned, model_skipped(model, name) + 1) + call->postponed;
    }
    if (timer->period > 0) {
        return (model_skipped(model, name) / timer->period + 1) * timer->period + call->postponed;
    }
    return TKW_NEVER;
}

/* A repeat counts from its exact time, and a reset from its present. */
void model_rearm(model_wheel *model, uint32_t name, tkw_ticks delay) {
    model_timer *const timer = &model->timers[name];
    const model_call *const call = &timer->call;
    const tkw_ticks from = model_later(call->reset_at, model->now);
    timer->remaining = parts_in(delay) - (call->was_reset ? 0 : timer->overshoot);
    timer->in_pass = false;
    if (!model_is_frozen(model, timer)) {
        count_down(model, timer, timer->remaining, from, from);
        model->is_making_up |= !call->was_reset && timer->due == model->now;
    }
}

/* The scope's ticks to the next call as if the one in progress had come at its exact time. */
static tkw_ticks delay_in_call(const model_wheel *model, uint32_t name) {
    const tkw_ticks delay = model_next_delay(model, name, TKW_CONTINUE);
    return delay == TKW_NEVER ? 0
                              : delay + model_until(model->timers[name].call.reset_at, model->now);
}

trace_info model_describe(const model_wheel *model, uint32_t name, tkw_ticks present) {
    const model_timer *const timer = &model->timers[name];
    trace_info info = {.period = timer->period,
                       .calls_left = timer->calls_left,
                       .scope = timer->scope,
                       .group = timer->group,
                       .flags = timer->flags & (TKW_ONCE_PER_ADVANCE | TKW_NOTIFY_END),
                       .pauses = timer->paused,
                       .paused = model_is_frozen(model, timer)};
    info.remaining = ticks_in(timer->in_call ? parts_in(delay_in_call(model, name)) -
                                                   (timer->call.was_reset ? 0 : timer->overshoot)
                              : info.paused ? timer->remaining
                                            : left_on(timer, speed_of(model, timer), present));
    return info;
}

/* Only a timer that a rate has touched keeps the time by which it is overdue. */
static void freeze(model_timer *timer, int64_t speed, const model_command *command, tkw_ticks now,
                   bool rate_changes) {
    const int64_t left = left_on(timer, speed, model_later(command->pause_present, now));
    const bool is_exact = rate_changes || speed != MODEL_PARTS || timer->overshoot != 0;
    timer->remaining = left > 0 || is_exact ? left : 0;
    timer->in_pass = false;
}

/* Likewise, only for such a timer does the wait for a tick to open count. */
static void thaw(const model_wheel *model, model_timer *timer, const model_command *command,
                 bool rate_changes) {
    const tkw_ticks from = model_later(command->present, model->now);
    const tkw_ticks earliest = model_later(from, model_first_open_tick(model));
    const bool is_exact =
        rate_changes || speed_of(model, timer) != MODEL_PARTS || timer->remaining != 0;
    count_down(model, timer, timer->remaining, from, is_exact ? earliest : from);
    timer->due = model_later(timer->due, earliest);
}

/* An overdue timer is not due before it was. */
static void count_on(const model_wheel *model, model_timer *timer, int64_t left, tkw_ticks from) {
    count_down(model, timer, left, from,
               model_later(timer->due < from ? timer->due : from, model_first_open_tick(model)));
}

void model_follow_scope(model_wheel *model, uint32_t name, const model_scope *before,
                        const model_command *command) {
    model_timer *const timer = &model->timers[name];
    const model_scope *const after = &model->scopes[timer->scope];
    const bool rate_changes = after->speed != before->speed;
    if (timer->in_call || timer->paused || (before->held && after->held)) {
        return;
    }
    if (before->held) {
        thaw(model, timer, command, rate_changes);
    } else if (after->held) {
        freeze(timer, before->speed, command, model->now, rate_changes);
    } else {
        const bool was_in_pass = timer->in_pass;
        const tkw_ticks from = model_later(
            after->speed < before->speed ? command->pause_present : command->present, model->now);
        count_on(model, timer, left_on(timer, before->speed, from), from);
        timer->in_pass = was_in_pass && timer->due == model->now;
    }
}

/* Until now, `due` is as if the scope had no rate. `at` names a tick of the wheel in any scope. */
static void place(model_wheel *model, const model_command *command) {
    model_timer *const timer = &model->timers[command->timer];
    const int64_t speed = speed_of(model, timer);
    timer->stage = STAGE_PLACED;
    timer->place = ++model->last_order;
    if (command->op->at != 0) {
        open_due_tick(model, timer, speed != 0 ? speed : MODEL_PARTS, command->present);
    } else {
        delay_by(model, timer, timer->due - command->present, command->present);
    }
}

static tkw_status reset(model_wheel *model, const model_command *command) {
    model_timer *const timer = &model->timers[command->timer];
    if (!timer->in_call) {
        delay_by(model, timer, command->op->number, command->present);
    } else if (timer->calls_left == 1) {
        return TKW_GONE;
    } else {
        timer->call = (model_call){
            .was_reset = true, .reset_at = command->present, .reset_delay = command->op->number};
    }
    timer->place = ++model->last_order;
    return TKW_OK;
}

static tkw_status postpone(model_wheel *model, const model_command *command) {
    model_timer *const timer = &model->timers[command->timer];
    const tkw_ticks extra = command->op->number;
    if (extra == 0) {
        return TKW_OK;
    }
    const bool in_call = timer->in_call;
    const tkw_ticks from = model_later(command->present, model->now);
    const tkw_ticks remaining =
        in_call ? model_later(delay_in_call(model, command->timer), timer->call.postponed)
                : model_describe(model, command->timer, from).remaining;
    if (remaining + extra > TKW_MAX_DELAY) {
        return TKW_RANGE;
    }
    if (in_call) {
        timer->call.postponed += extra;
    } else if (model_is_frozen(model, timer)) {
        timer->remaining += parts_in(extra);
    } else {
        count_on(model, timer, left_on(timer, speed_of(model, timer), from) + parts_in(extra),
                 from);
    }
    return TKW_OK;
}

/* The call in progress is counted off when it returns. */
static tkw_status set_count(model_wheel *model, const model_command *command) {
    const uint64_t count = command->op->number;
    const uint64_t with_this_call = count + (count != 0 && model->timers[command->timer].in_call);
    if (with_this_call > UINT32_MAX) {
        return TKW_RANGE;
    }
    model->timers[command->timer].calls_left = (uint32_t)with_this_call;
    return TKW_OK;
}

static void set_paused(model_wheel *model, const model_command *command, bool paused) {
    model_timer *const timer = &model->timers[command->timer];
    const bool was_counting = model_is_counting(model, command->timer);
    timer->paused = paused;
    if (was_counting && paused) {
        freeze(timer, speed_of(model, timer), command, model->now, false);
    } else if (!was_counting && model_is_counting(model, command->timer)) {
        thaw(model, timer, command, false);
    }
}

tkw_status model_apply(model_wheel *model, const model_command *command) {
    const trace_op_kind kind = command->op->kind;
    if (kind <= OP_EVERY) {
        place(model, command);
        return TKW_OK;
    }
    if (kind >= OP_SCOPE_CLOSE) {
        return model_apply_to_scope(model, command);
    }
    if (!model_timer_alive(model, command->timer)) {
        return TKW_GONE;
    }
    if (kind == OP_CANCEL) {
        model->timers[command->timer].ended = TKW_END_CANCELLED;
        return TKW_OK;
    }
    if (model->timers[command->timer].stage == STAGE_IN_BATCH) {
        return TKW_BUSY;
    }
    if (kind == OP_PAUSE || kind == OP_RESUME) {
        set_paused(model, command, kind == OP_PAUSE);
        return TKW_OK;
    }
    if (kind == OP_SET_PERIOD) {
        model->timers[command->timer].period = command->op->number;
        return TKW_OK;
    }
    return (kind == OP_RESET ? reset : kind == OP_POSTPONE ? postpone : set_count)(model, command);
}
