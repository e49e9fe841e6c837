#include "model/model.h"

static uint32_t sequence_errors(const model_wheel *model, const trace_op *op) {
    const tkw_ticks ticks = op->kind == OP_ADVANCE ? op->number : 1;
    switch (op->kind) {
    case OP_TICK:
    case OP_ADVANCE:
    case OP_TICK_BEGIN:
        return model_error_if(model->tick_is_open, TKW_INVALID) |
               model_error_if(ticks > TKW_MAX_DELAY || model->now + ticks > TKW_MAX_TICK,
                              TKW_RANGE);
    case OP_TICK_THROUGH:
        return model_error_if(!model->tick_is_open, TKW_INVALID) |
               model_error_if(op->number >= model->trace->config.groups, TKW_RANGE);
    case OP_TICK_END:
        return model_error_if(!model->tick_is_open, TKW_INVALID);
    case OP_TICK_SOME:
        return model_error_if(op->number == 0 || model_first_open_tick(model) > TKW_MAX_TICK,
                              TKW_RANGE);
    case OP_SET_PARALLEL:
        return model_error_if(model->tick_is_open, TKW_BUSY) |
               model_error_if(op->group >= model->trace->config.groups, TKW_RANGE);
    case OP_SYNC:
        return model_error_if(model_is_stopped(model), TKW_BUSY);
    case OP_SLEEP_BEGIN:
        return model_error_if(model->tick_is_open || !model->trace->has_wake, TKW_INVALID);
    case OP_SET_HORIZON:
        return model_error_if(op->number > TKW_MAX_TICK ||
                                  model_until(op->number, model->now) > TKW_MAX_DELAY,
                              TKW_RANGE);
    default:
        return 0;
    }
}

static uint32_t owner_errors(const model_wheel *model, const trace_op *op) {
    const uint32_t flawed = model_error_if(op->flaw != FLAW_NONE, TKW_INVALID);
    if (!model_acts_at_once(model, op)) {
        return flawed | MAY(op->batch != 0 ? TKW_INVALID : TKW_NOT_OWNER);
    }
    if (op->kind >= OP_SLEEP_BEGIN && (model->callbacks > 0 || model->visiting)) {
        return flawed | MAY(TKW_BUSY);
    }
    return flawed | sequence_errors(model, op) |
           model_error_if((op->kind == OP_VISIT || op->kind == OP_VISIT_SCOPES) && model->visiting,
                          TKW_BUSY);
}

/* In a callback, the call or the notices under way may count as work. */
static void judge_wake_tick(model_wheel *model, tkw_ticks recorded) {
    const tkw_ticks work = model_is_stopped(model) ? model->now : model_next_work(model);
    const bool idle = work == TKW_NEVER && model->callbacks == 0 && !model->visiting;
    model_expect_between(model, "the tick to wake on", recorded,
                         idle ? TKW_NEVER : model_first_open_tick(model), work);
}

static void judge_stats(model_wheel *model, const trace_answer *answer) {
    uint64_t pending = 0;
    for (uint32_t i = 1; i <= model->timer_count; i++) {
        pending += model_timer_alive(model, i) && model->timers[i].stage == STAGE_PLACED;
    }
    model_expect(model, "stats.pending", answer->pending, pending);
    model_expect_between(model, "stats.calls", answer->calls, model->calls,
                         model->calls + (model->running != 0));
    model_expect(model, "stats.refused", answer->refused, model->full + model->errors);
    model_expect(model, "stats.carried_over", answer->carried_over, model->carried_over);
    model_expect(model, "stats.key_collisions", answer->key_collisions, model->key_collisions);
}

static void perform_question(model_wheel *model, const trace_op *op, const trace_answer *answer) {
    const tkw_ticks present = model_present(model, op->thread);
    uint32_t errors = 0;
    model_apply_queued(model);
    if (op->kind == OP_QUERY) {
        errors = !model_timer_alive(model, op->timer)
                     ? MAY(TKW_GONE)
                     : model_error_if(model->timers[op->timer].stage == STAGE_IN_BATCH, TKW_BUSY);
    } else if (op->kind == OP_VISIT) {
        errors = model_error_if(op->scope != TRACE_NULL && !model_scope_alive(model, op->scope),
                                TKW_GONE);
    } else if (op->kind == OP_SCOPE_QUERY) {
        errors = model_error_if(!model_scope_alive(model, op->scope), TKW_GONE);
    }
    if (!model_admit(model, answer, errors, 0)) {
        return;
    }
    if (op->kind == OP_QUERY) {
        model_expect_info(model, &answer->info, model_describe(model, op->timer, present));
    } else if (op->kind == OP_VISIT) {
        model_visit(model, op->scope);
    } else if (op->kind == OP_SCOPE_QUERY) {
        model_expect_info(model, &answer->info, model_describe_scope(model, op->scope));
    } else if (op->kind == OP_VISIT_SCOPES) {
        model_visit_scopes(model);
    } else if (op->kind == OP_STATS) {
        judge_stats(model, answer);
    } else {
        judge_wake_tick(model, answer->value);
    }
    if (op->kind == OP_SLEEP_BEGIN) {
        model->asleep = true;
        model->woken = false;
        model->asleep_until = answer->value;
    }
}

void model_perform_as_owner(model_wheel *model, const trace_op *op, const trace_answer *answer) {
    const uint32_t errors = owner_errors(model, op);
    if (errors == 0 &&
        (op->kind == OP_NEXT_WAKE || (op->kind >= OP_QUERY && op->kind <= OP_SLEEP_BEGIN))) {
        perform_question(model, op, answer);
        return;
    }
    if (errors == 0 && op->kind == OP_TICK_SOME) {
        const size_t event = model->current;
        const tkw_status status = model_tick_some(model, (uint32_t)op->number);
        model->current = event;
        model_expect_status(model, answer->status, MAY(status));
        return;
    }
    if (!model_admit(model, answer, errors, 0)) {
        return;
    }
    switch (op->kind) {
    case OP_SET_HORIZON:
        model_apply_queued(model);
        model->horizon = op->number;
        break;
    case OP_SLEEP_END:
        model->asleep = false;
        break;
    case OP_TICK:
        model_advance(model, 1);
        break;
    case OP_ADVANCE:
        model_advance(model, op->number);
        break;
    case OP_TICK_BEGIN:
        model_tick_begin(model);
        break;
    case OP_TICK_THROUGH:
        model_tick_through(model, (uint32_t)op->number);
        break;
    case OP_TICK_END:
        model_tick_end(model);
        break;
    case OP_SET_PARALLEL:
        model->parallel_groups &= ~(1u << op->group);
        model->parallel_groups |= (uint32_t)op->number << op->group;
        break;
    case OP_SYNC:
        model_intake(model);
        break;
    case OP_DISOWN:
        model->owner = MODEL_NO_OWNER;
        break;
    default:
        model_destroy(model);
        break;
    }
}
