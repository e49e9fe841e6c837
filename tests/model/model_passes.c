#include "model/model.h"

static bool awaits_call(const model_wheel *model, uint32_t name) {
    const model_timer *const timer = &model->timers[name];
    return timer->in_pass && !timer->in_call && model_timer_alive(model, name);
}

static tkw_ticks make_call(model_wheel *model, uint32_t name, bool is_parallel) {
    model_timer *const timer = &model->timers[name];
    timer->in_call = true;
    timer->call = (model_call){0};
    return model_run_callback(
        model,
        (trace_call){.kind = EVENT_CALL,
                     .name = name,
                     .tick = model->now,
                     .missed = timer->period != 0 ? model_skipped(model, name) / timer->period : 0,
                     .pass = is_parallel});
}

static void settle(model_wheel *model, uint32_t name, tkw_ticks returned) {
    model_timer *const timer = &model->timers[name];
    const tkw_ticks delay = model_next_delay(model, name, returned);
    timer->in_call = false;
    model->calls++;
    if (delay != TKW_NEVER) {
        timer->calls_left -= timer->calls_left != 0;
        model_rearm(model, name, delay);
        return;
    }
    if (timer->ended == TKW_END_NONE) {
        timer->ended = TKW_END_DONE;
    }
    model_give_notice(model, name);
}

/* ---- A parallel pass. The calls may come in any order, but for those of one scope. ---- */

/* Counts the batch's calls of one kind, or with OP_KINDS of any, whose scope holds `scope` if that
 * is not null. */
static uint32_t count_recorded(const model_wheel *model, uint32_t batch, trace_op_kind kind,
                               uint32_t scope) {
    uint32_t count = 0;
    for (uint32_t i = 0; i < model->recorded_count; i++) {
        const model_command *const command = &model->recorded[i];
        count += command->op->batch == batch && (kind == OP_KINDS || command->op->kind == kind) &&
                 (scope == TRACE_NULL || model_is_within(model, scope, command->scope));
    }
    return count;
}

/* The last timer before this position that has the same scope, and was or is to be called. */
static uint32_t earlier_in_scope(const model_wheel *model, uint32_t at) {
    const uint32_t scope = model->timers[model->pass.names[at]].scope;
    while (scope != TRACE_NULL && at-- > 0) {
        const uint32_t name = model->pass.names[at];
        if (model->timers[name].scope == scope &&
            (model->timers[name].in_call || awaits_call(model, name))) {
            return name;
        }
    }
    return 0;
}

static bool may_be_called_next(const model_wheel *model, uint32_t at) {
    if (!awaits_call(model, model->pass.names[at])) {
        return false;
    }
    const uint32_t name = earlier_in_scope(model, at);
    const model_timer *const earlier = &model->timers[name];
    return name == 0 || (earlier->in_call && count_recorded(model, earlier->parallel_call->batch,
                                                            OP_SCOPE_CLOSE, earlier->scope) == 0);
}

/* The position of the recorded call if that may come now, or else of any that may, or the count. */
static uint32_t next_parallel_call(const model_wheel *model) {
    const trace_call *const recorded = model_peek(model);
    uint32_t at = 0;
    while (at < model->pass.count &&
           (recorded == NULL || model->pass.names[at] != recorded->name)) {
        at++;
    }
    if (at < model->pass.count && may_be_called_next(model, at)) {
        return at;
    }
    for (at = 0; at < model->pass.count && !may_be_called_next(model, at); at++) {
    }
    return at;
}

static void make_parallel_calls(model_wheel *model) {
    uint32_t units = 0;
    for (uint32_t at = 0; at < model->pass.count; at++) {
        units += may_be_called_next(model, at);
    }
    const uint32_t owner = model->owner;
    model->owner = MODEL_OWNER_SET_ASIDE;
    for (uint32_t at; (at = next_parallel_call(model)) < model->pass.count;) {
        const trace_call *const call = model_peek(model);
        const trace_call *const earlier = model->timers[earlier_in_scope(model, at)].parallel_call;
        if (call != NULL && call->pass != 0) {
            model->current = model->cursor;
            model_expect(model, "the parallel-for's count", call->units, units);
            model_expect(model, "the call's thread", call->thread,
                         (earlier != NULL ? earlier : call)->thread);
            model->batch_count += call->batch != 0;
            model->batches[call->batch].is_calls = call->batch != 0;
        }
        model->timers[model->pass.names[at]].parallel_call = call;
        (void)make_call(model, model->pass.names[at], true);
    }
    model->owner = owner;
}

/* The calls' new scopes take their places among their siblings before anything else is applied. */
static void order_new_children(model_wheel *model) {
    for (uint32_t at = 0; at < model->pass.count; at++) {
        const trace_call *const call = model->timers[model->pass.names[at]].parallel_call;
        for (uint32_t i = 0; call != NULL && i < model->recorded_count; i++) {
            const model_command *const command = &model->recorded[i];
            if (command->op->batch == call->batch && command->op->kind == OP_SCOPE_OPEN) {
                (void)model_apply(model, command);
            }
        }
    }
}

static void run_parallel_pass(model_wheel *model) {
    make_parallel_calls(model);
    model_apply_queued(model);
    order_new_children(model);
    for (; model_is_stopped(model); model->pass_at++) {
        const uint32_t name = model->pass.names[model->pass_at];
        const trace_call *const call = model->timers[name].parallel_call;
        if (call == NULL) {
            continue;
        }
        if (count_recorded(model, call->batch, OP_KINDS, TRACE_NULL) != 0) {
            model_apply_queued(model);
            model_apply_batch(model, call->batch);
        }
        model->timers[name].parallel_call = NULL;
        settle(model, name, call->returned);
    }
}

/* ---- Any pass ---- */

/* False if the budget stops it. */
static bool go_on_with_pass(model_wheel *model, uint32_t group) {
    for (; model_is_stopped(model); model->pass_at++) {
        const uint32_t name = model->pass.names[model->pass_at];
        const bool is_spent = model->calls >= model->call_limit;
        if (!is_spent && (model->parallel_groups >> group & 1) != 0) {
            run_parallel_pass(model);
            break;
        }
        if (awaits_call(model, name)) {
            if (is_spent) {
                return false;
            }
            model->running = name;
            const tkw_ticks returned = make_call(model, name, false);
            model->running = 0;
            settle(model, name, returned);
        }
    }
    return true;
}

static bool gather_due(model_wheel *model, uint32_t group) {
    model->pass.count = model->pass_at = 0;
    for (uint32_t i = 1; i <= model->timer_count; i++) {
        const model_timer *const timer = &model->timers[i];
        if (timer->due == model->now && model_is_counting(model, i) &&
            (group == model->trace->config.groups || timer->group == group)) {
            model_join_line(model, &model->pass, i);
        }
    }
    return model->pass.count > 0;
}

/* False if the group has no more passes. */
static bool begin_pass(model_wheel *model, uint32_t group) {
    model_intake(model);
    if (gather_due(model, group) && model->passes < model->trace->config.max_passes) {
        model->is_making_up = false;
        for (uint32_t i = 0; i < model->pass.count; i++) {
            model->timers[model->pass.names[i]].in_pass = true;
        }
        return true;
    }
    for (; model_is_stopped(model); model->pass_at++) {
        model->timers[model->pass.names[model->pass_at]].due++;
        model->carried_over++;
    }
    model->passes = 0;
    return false;
}

bool model_run_group(model_wheel *model, uint32_t group) {
    while (model_is_stopped(model) || begin_pass(model, group)) {
        if (!go_on_with_pass(model, group)) {
            return false;
        }
        model->passes += !model->is_making_up;
    }
    return true;
}
