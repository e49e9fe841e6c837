#include "model/model.h"

#define KNOWN_FLAGS (TKW_ONCE_PER_ADVANCE | TKW_NOTIFY_END | TKW_START_NOW | TKW_START_PAUSED)

static model_command command_for(const model_wheel *model, const trace_op *op) {
    const tkw_ticks present =
        model->batches[op->batch].is_calls ? model->now : model_present(model, op->thread);
    return (model_command){.op = op,
                           .timer = op->timer,
                           .scope = op->scope,
                           .present = present,
                           .pause_present = model_later(model->now, model_until(present, 1))};
}

static void send(model_wheel *model, model_command command) {
    if (command.op->batch != 0) {
        model->recorded[model->recorded_count++] = command;
    } else {
        model->queued[model->queued_count++] = command;
    }
}

typedef struct {
    uint32_t required, optional;
} model_refusal;

/* `held` also counts what has ended, but whose room need not be free yet. */
static model_refusal refusal_for(uint32_t capacity, uint32_t live, uint32_t held) {
    return (model_refusal){model_error_if(live >= capacity + MODEL_SLACK, TKW_FULL),
                           model_error_if(held >= capacity, TKW_FULL)};
}

static model_refusal timer_refusal(const model_wheel *model) {
    uint32_t live = 0;
    uint32_t held = 0;
    for (uint32_t i = 1; i <= model->timer_count; i++) {
        live += model_timer_alive(model, i);
        held += model->timers[i].holds_room;
    }
    return refusal_for(model->trace->config.max_timers, live, held);
}

static model_refusal scope_refusal(const model_wheel *model) {
    uint32_t live = 0;
    uint32_t held = 0;
    for (uint32_t i = 1; i <= model->scope_count; i++) {
        live += model_scope_alive(model, i);
        held += model->scopes[i].holds_room;
    }
    return refusal_for(model->trace->config.max_scopes, live, held);
}

static model_refusal command_refusal(const model_wheel *model) {
    uint32_t held = model->batches_held;
    for (uint32_t i = 0; i < model->queued_count; i++) {
        held += model->queued[i].op->kind > OP_EVERY;
    }
    for (uint32_t i = 0; i < model->recorded_count; i++) {
        held += model->recorded[i].op->kind > OP_EVERY;
    }
    return refusal_for(model->trace->config.max_commands, held, held);
}

/* A scope keeps its row once it has had one, unless the wheel is saved and loaded. */
static bool surely_has_link(const model_wheel *model, uint32_t name) {
    const model_scope *const scope = &model->scopes[name];
    bool has_child = false;
    for (uint32_t i = name + 1; scope->is_linked && !has_child && i <= model->scope_count; i++) {
        has_child = model->scopes[i].parent == name && model_scope_alive(model, i);
    }
    return has_child || scope->parent != TRACE_NULL ||
           scope->rate.numerator != scope->rate.denominator;
}

/* A first child holds a row for its parent until the owner has heard of it. */
static model_refusal link_refusal(const model_wheel *model, uint32_t needed) {
    uint32_t live = needed;
    uint32_t held = needed;
    for (uint32_t i = 1; i <= model->scope_count; i++) {
        const model_scope *const scope = &model->scopes[i];
        live += model_scope_alive(model, i) && surely_has_link(model, i);
        held += scope->is_linked && scope->holds_room ? 1u + (scope->parent != TRACE_NULL) : 0;
    }
    const uint32_t capacity = model->trace->config.max_linked_scopes;
    return (model_refusal){model_error_if(needed != 0 && live > capacity, TKW_FULL),
                           model_error_if(needed != 0 && held > capacity, TKW_FULL)};
}

static model_refusal either(model_refusal one, model_refusal other) {
    return (model_refusal){one.required | other.required, one.optional | other.optional};
}

static uint32_t rate_errors(tkw_rate rate) {
    return model_error_if(rate.denominator == 0, TKW_INVALID) |
           model_error_if(rate.denominator > TKW_MAX_RATE_DENOMINATOR ||
                              rate.numerator > (uint64_t)TKW_MAX_RATE * rate.denominator,
                          TKW_RANGE);
}

/* For a call that needs room. One that gives a handle shows every error as TKW_FULL. */
static bool admit_to(model_wheel *model, const trace_op *op, const trace_answer *answer,
                     uint32_t errors, model_refusal refusal) {
    const bool gives_handle = op->kind == OP_AFTER || op->kind == OP_EVERY ||
                              op->kind == OP_SCOPE_OPEN || op->kind == OP_BATCH_BEGIN;
    if (gives_handle && errors != 0) {
        return model_admit(model, answer, MAY(TKW_FULL), 0);
    }
    model->full += answer->status == TKW_FULL;
    return model_admit(model, answer, errors | refusal.required, refusal.optional);
}

static uint32_t spec_errors(const trace_op *op, tkw_ticks present) {
    const int starts = (op->number != 0) + (op->at != 0) + ((op->flags & TKW_START_NOW) != 0);
    const bool invalid = op->flaw != FLAW_NONE || (op->flags & ~KNOWN_FLAGS) != 0 || starts > 1 ||
                         (op->kind == OP_EVERY && op->period == 0);
    const bool too_far = op->number > TKW_MAX_DELAY || op->period > TKW_MAX_PERIOD ||
                         op->at > TKW_MAX_TICK || model_until(op->at, present) > TKW_MAX_DELAY;
    return model_error_if(invalid, TKW_INVALID) | model_error_if(too_far, TKW_RANGE);
}

static void perform_set(model_wheel *model, const trace_op *op, const trace_answer *answer) {
    model_command command = command_for(model, op);
    uint32_t errors = spec_errors(op, command.present) |
                      model_error_if(op->group >= model->trace->config.groups, TKW_RANGE);
    errors |=
        model_error_if(op->scope != TRACE_NULL && !model_scope_alive(model, op->scope), TKW_GONE);
    errors |= model_error_if(model->destroying, TKW_GONE);
    if (errors == 0 && model_acts_at_once(model, op)) {
        model_apply_queued(model);
    }
    if (!admit_to(model, op, answer, errors, timer_refusal(model))) {
        return;
    }
    const bool waits_a_period = op->number == 0 && (op->flags & TKW_START_NOW) == 0;
    command.timer = ++model->timer_count;
    model->timers[command.timer] = (model_timer){
        .stage = op->batch != 0 ? STAGE_IN_BATCH : STAGE_QUEUED,
        .due = op->at != 0 ? op->at : command.present + (waits_a_period ? op->period : op->number),
        .period = op->period,
        .calls_left = op->count,
        .group = op->group,
        .flags = op->flags,
        .scope = op->scope,
        .paused = (op->flags & TKW_START_PAUSED) != 0,
        .owes_notice = (op->flags & TKW_NOTIFY_END) != 0,
        .holds_room = true};
    model->last_set_due = model->timers[command.timer].due;
    if (model_acts_at_once(model, op)) {
        model_apply(model, &command);
    } else {
        send(model, command);
    }
}

static bool target_is_alive(const model_wheel *model, const trace_op *op) {
    return op->kind >= OP_SCOPE_CLOSE ? model_scope_alive(model, op->scope)
                                      : model_timer_alive(model, op->timer);
}

static void perform_plain_end(model_wheel *model, const trace_op *op, const trace_answer *answer) {
    const bool alive = target_is_alive(model, op);
    bool running = false;
    for (uint32_t i = 1; i <= model->timer_count; i++) {
        running |=
            model->timers[i].in_call &&
            (op->kind == OP_CANCEL ? op->timer == i
                                   : model_is_within(model, model->timers[i].scope, op->scope));
    }
    model_expect_status(model, answer->status,
                        MAY(running ? TKW_RUNNING
                            : alive ? TKW_OK
                                    : TKW_GONE));
    if (alive && op->kind == OP_SCOPE_CLOSE) {
        model_close(model, op->scope, TKW_END_SCOPE_CLOSED, model_acts_at_once(model, op));
    } else if (alive) {
        model_timer *const timer = &model->timers[op->timer];
        timer->ended = TKW_END_CANCELLED;
        timer->holds_room = !model_acts_at_once(model, op) || running || timer->owes_notice ||
                            timer->stage != STAGE_PLACED;
    }
}

static void perform_change(model_wheel *model, const trace_op *op, const trace_answer *answer) {
    const model_command command = command_for(model, op);
    const tkw_ticks most = op->kind == OP_SET_PERIOD ? TKW_MAX_PERIOD : TKW_MAX_DELAY;
    const uint32_t malformed = op->kind == OP_SCOPE_RATE
                                   ? rate_errors(op->rate)
                                   : model_error_if(op->number > most, TKW_RANGE);
    if (malformed == 0 && model_acts_at_once(model, op)) {
        model_apply_queued(model);
    }
    /* A batch has nothing to record for what has ended, and answers as the wheel does. */
    if ((op->kind == OP_CANCEL || op->kind == OP_SCOPE_CLOSE) &&
        (op->batch == 0 || !target_is_alive(model, op))) {
        perform_plain_end(model, op, answer);
        return;
    }
    const bool waits = op->batch == 0 && model_timer_alive(model, op->timer) &&
                       model->timers[op->timer].stage == STAGE_IN_BATCH;
    const uint32_t errors = malformed | model_error_if(!target_is_alive(model, op), TKW_GONE) |
                            model_error_if(waits, TKW_BUSY);
    if (!model_acts_at_once(model, op)) {
        if (admit_to(model, op, answer, errors, command_refusal(model))) {
            send(model, command);
        }
    } else if (op->kind == OP_SCOPE_RATE && errors == 0) {
        const bool has_rate = op->rate.numerator != op->rate.denominator;
        const model_refusal refusal = {
            link_refusal(model, has_rate && !model->scopes[op->scope].is_linked).required,
            link_refusal(model, has_rate && !surely_has_link(model, op->scope)).optional};
        if (admit_to(model, op, answer, 0, refusal)) {
            model_apply(model, &command);
        }
    } else {
        model_expect_status(model, answer->status,
                            errors != 0 ? errors : MAY(model_apply(model, &command)));
    }
}

static void perform_open(model_wheel *model, const trace_op *op, const trace_answer *answer) {
    const bool is_child = op->scope != TRACE_NULL;
    const bool has_rate = (op->rate.numerator | op->rate.denominator) != 0;
    const bool links = is_child || op->rate.numerator != op->rate.denominator;
    const uint32_t errors =
        model_error_if(model->destroying || (is_child && !model_scope_alive(model, op->scope)),
                       TKW_GONE) |
        model_error_if(op->flaw != FLAW_NONE, TKW_INVALID) | (has_rate ? rate_errors(op->rate) : 0);
    model_refusal refusal = scope_refusal(model);
    if (errors == 0 && links) {
        if (model_acts_at_once(model, op)) {
            model_apply_queued(model);
        }
        refusal = either(
            refusal, link_refusal(model, 1u + (is_child && !model->scopes[op->scope].is_linked)));
        refusal.optional |= link_refusal(model, 1u + is_child).optional;
    }
    const bool is_recorded = is_child && op->batch != 0;
    if (admit_to(model, op, answer, errors,
                 is_recorded ? either(refusal, command_refusal(model)) : refusal)) {
        model_open(model, op);
        if (is_recorded) {
            send(model, (model_command){.op = op, .scope = model->scope_count});
        }
    }
}

/* The owner's own counters may be behind, and queued calls are not to be applied here. */
static void judge_counters(model_wheel *model, const trace_answer *answer) {
    model_expect(model, "counters.full", answer->full, model->full);
    model_expect(model, "counters.wake_ups", answer->wake_ups, model->wake_ups);
    model_expect_between(model, "counters.errors", answer->refused, model->errors,
                         model->errors + model->queued_count);
    const bool is_current = model->callbacks == 0;
    model_expect_between(model, "counters.calls", answer->calls, is_current ? model->calls : 0,
                         model->calls);
    model_expect_between(model, "counters.carried_over", answer->carried_over,
                         is_current ? model->carried_over : 0, model->carried_over);
}

static void perform_any_thread(model_wheel *model, const trace_op *op, const trace_answer *answer) {
    const uint32_t too_late = model_error_if(model->destroying, TKW_GONE);
    switch (op->kind) {
    case OP_SCOPE_OPEN:
        perform_open(model, op, answer);
        break;
    case OP_COUNTERS:
        if (model_admit(model, answer, model_error_if(op->flaw != FLAW_NONE, TKW_INVALID), 0)) {
            judge_counters(model, answer);
        }
        break;
    case OP_ALIVE:
        model_expect(model, "tkw_alive", answer->value, model_timer_alive(model, op->timer));
        break;
    case OP_SCOPE_ALIVE:
        model_expect(model, "tkw_scope_alive", answer->value, model_scope_alive(model, op->scope));
        break;
    case OP_NOW:
        model_expect(model, "tkw_now", answer->value, model->now);
        break;
    case OP_IS_OWNER:
        model_expect(model, "tkw_is_owner", answer->value, model_acts_at_once(model, op));
        break;
    case OP_OWN:
        if (model_admit(model, answer,
                        op->batch != 0 ? MAY(TKW_INVALID)
                                       : model_error_if(model->owner != MODEL_NO_OWNER &&
                                                            model->owner != op->thread,
                                                        TKW_BUSY),
                        0)) {
            model->owner = op->thread;
        }
        break;
    case OP_BATCH_BEGIN:
        if (admit_to(model, op, answer, too_late, command_refusal(model))) {
            model->batches[++model->batch_count] = (model_batch){.key = op->number};
            model->batches_held++;
        }
        break;
    case OP_BATCH_SUBMIT:
        if (model_admit(
                model, answer,
                model_error_if(op->batch == 0 || model->batches[op->batch].is_calls, TKW_INVALID),
                0)) {
            model->batches[op->batch].submit_order = ++model->last_order;
        }
        break;
    default:
        model->clock = op->number;
        break;
    }
}

void model_perform(model_wheel *model, const trace_op *op, const trace_answer *answer) {
    if (op->kind <= OP_EVERY) {
        perform_set(model, op, answer);
    } else if (op->kind <= OP_SCOPE_RESUME) {
        perform_change(model, op, answer);
    } else if (op->kind <= OP_CLOCK) {
        perform_any_thread(model, op, answer);
    } else {
        model_perform_as_owner(model, op, answer);
    }
}
