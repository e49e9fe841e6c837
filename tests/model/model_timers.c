#include "model/model.h"

tkw_ticks model_first_open_tick(const model_wheel *model) {
    return model->tick_is_open ? model->now : model->now + 1;
}

/* Only a timer's own call counts from its tick while the clock is ahead. */
tkw_ticks model_present(const model_wheel *model, uint32_t thread) {
    const bool in_call = model->call.timer != 0 && thread == model->owner;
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
    return timer->paused || model->scopes[timer->scope].pauses > 0;
}

bool model_is_counting(const model_wheel *model, uint32_t name) {
    const model_timer *const timer = &model->timers[name];
    return timer->ended == TKW_END_NONE && timer->stage == STAGE_PLACED &&
           name != model->call.timer && !model_is_frozen(model, timer);
}

tkw_ticks model_next_due(const model_wheel *model, tkw_ticks returned) {
    const model_call *const call = &model->call;
    const model_timer *const timer = &model->timers[call->timer];
    const tkw_ticks skipped =
        (timer->flags & TKW_ONCE_PER_ADVANCE) != 0 ? model_horizon(model) - model->now : 0;
    if (timer->ended != TKW_END_NONE || returned > TKW_MAX_DELAY || timer->calls_left == 1) {
        return TKW_NEVER;
    }
    if (call->was_reset) {
        return call->reset_due + call->postponed;
    }
    if (returned > 0) {
        return model->now + model_later(returned, skipped + 1) + call->postponed;
    }
    if (timer->period > 0) {
        return model->now + (skipped / timer->period + 1) * timer->period + call->postponed;
    }
    return TKW_NEVER;
}

void model_schedule(const model_wheel *model, model_timer *timer, tkw_ticks due,
                    tkw_ticks present) {
    timer->due = model_later(due, model_first_open_tick(model));
    timer->remaining = model_until(timer->due, model_later(present, model->now));
    timer->in_pass = false;
}

trace_info model_describe(const model_wheel *model, uint32_t name, tkw_ticks present) {
    const model_timer *const timer = &model->timers[name];
    trace_info info = {.period = timer->period,
                       .calls_left = timer->calls_left,
                       .paused = model_is_frozen(model, timer)};
    if (name == model->call.timer) {
        const tkw_ticks due = model_next_due(model, TKW_CONTINUE);
        info.remaining = due == TKW_NEVER ? 0 : due - model->now;
    } else {
        info.remaining = info.paused ? timer->remaining : model_until(timer->due, present);
    }
    return info;
}

void model_close(model_wheel *model, uint32_t name, tkw_end cause, bool in_order) {
    model->scopes[name].ended = cause;
    model->scopes[name].close_order = in_order ? ++model->last_order : 0;
    for (uint32_t i = 1; i <= model->timer_count; i++) {
        model_timer *const timer = &model->timers[i];
        if (timer->scope == name && timer->ended == TKW_END_NONE) {
            timer->ended = cause;
        }
    }
}

static void freeze(const model_wheel *model, model_timer *timer, const model_command *command) {
    timer->remaining = model_until(timer->due, model_later(command->pause_present, model->now));
    timer->in_pass = false;
}

static void thaw(const model_wheel *model, model_timer *timer, const model_command *command) {
    const tkw_ticks present = model_later(command->present, model->now);
    model_schedule(model, timer, present + timer->remaining, present);
}

static void place(model_wheel *model, const model_command *command) {
    model_timer *const timer = &model->timers[command->timer];
    timer->stage = STAGE_PLACED;
    timer->place = ++model->last_order;

    model_schedule(model, timer, timer->due, command->present);
}

static tkw_status reset(model_wheel *model, const model_command *command) {
    model_timer *const timer = &model->timers[command->timer];
    const tkw_ticks due = command->present + command->op->number;
    if (command->timer != model->call.timer) {
        model_schedule(model, timer, due, command->present);
    } else if (timer->calls_left == 1) {
        return TKW_GONE;
    } else {
        model->call = (model_call){.timer = command->timer,
                                   .was_reset = true,
                                   .reset_at = command->present,
                                   .reset_due = due};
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
    const tkw_ticks present = model_later(command->present, model->now);
    const tkw_ticks remaining = model_describe(model, command->timer, present).remaining;
    const tkw_ticks promised = command->timer == model->call.timer ? model->call.postponed : 0;
    if (model_later(remaining, promised) + extra > TKW_MAX_DELAY) {
        return TKW_RANGE;
    }
    if (command->timer == model->call.timer) {
        model->call.postponed += extra;
    }
    timer->due += extra;
    timer->remaining += extra;
    timer->in_pass = false;
    return TKW_OK;
}

static void set_paused(model_wheel *model, const model_command *command, bool paused) {
    model_timer *const timer = &model->timers[command->timer];
    const bool was_counting = model_is_counting(model, command->timer);
    timer->paused = paused;
    if (was_counting && paused) {
        freeze(model, timer, command);
    } else if (!was_counting && model_is_counting(model, command->timer)) {
        thaw(model, timer, command);
    }
}

static tkw_status apply_to_scope(model_wheel *model, const model_command *command) {
    const trace_op *const op = command->op;
    if (!model_scope_alive(model, op->scope)) {
        return TKW_GONE;
    }
    if (op->kind == OP_SCOPE_CLOSE) {
        model_close(model, op->scope, TKW_END_SCOPE_CLOSED, true);
        return TKW_OK;
    }
    model_scope *const scope = &model->scopes[op->scope];
    const bool pausing = op->kind == OP_SCOPE_PAUSE;
    if (!pausing && scope->pauses-- == 0) {
        scope->pauses = 0;
        return TKW_INVALID;
    }
    for (uint32_t i = 1; i <= model->timer_count; i++) {
        if (model->timers[i].scope == op->scope && model_is_counting(model, i)) {
            (pausing ? freeze : thaw)(model, &model->timers[i], command);
        }
    }
    scope->pauses += pausing;
    return TKW_OK;
}

tkw_status model_apply(model_wheel *model, const model_command *command) {
    const trace_op_kind kind = command->op->kind;
    if (kind <= OP_EVERY) {
        place(model, command);
        return TKW_OK;
    }
    if (kind >= OP_SCOPE_CLOSE) {
        return apply_to_scope(model, command);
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
    return kind == OP_RESET ? reset(model, command) : postpone(model, command);
}
