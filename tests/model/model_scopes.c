#include "model/model.h"

bool model_is_within(const model_wheel *model, uint32_t name, uint32_t ancestor) {
    while (name != TRACE_NULL && name != ancestor) {
        name = model->scopes[name].parent;
    }
    return name != TRACE_NULL;
}

static tkw_rate in_lowest_terms(tkw_rate rate) {
    for (uint32_t common = rate.denominator;; common--) {
        if (rate.numerator % common == 0 && rate.denominator % common == 0) {
            return (tkw_rate){rate.numerator / common, rate.denominator / common};
        }
    }
}

/* Scope 0 stands for the wheel. */
static void inherit(model_wheel *model, model_scope *scope) {
    const model_scope *const parent = &model->scopes[scope->parent];
    const int64_t speed = parent->speed * scope->rate.numerator / scope->rate.denominator;
    scope->speed = speed < TKW_MAX_RATE * MODEL_PARTS ? speed : TKW_MAX_RATE * MODEL_PARTS;
    scope->held = scope->pauses > 0 || speed == 0 || parent->held;
    model->has_had_haste |= speed > MODEL_PARTS;
}

void model_open(model_wheel *model, const trace_op *op) {
    const tkw_rate rate = op->rate.denominator != 0 ? in_lowest_terms(op->rate) : (tkw_rate){1, 1};
    model_scope *const scope = &model->scopes[++model->scope_count];
    *scope =
        (model_scope){.parent = op->scope,
                      .rate = rate,
                      .is_linked = op->scope != TRACE_NULL || rate.numerator != rate.denominator,
                      .awaited_batch = op->scope != TRACE_NULL ? op->batch : 0,
                      .sibling_order = ++model->last_order,
                      .owes_on_end = op->number != 0,
                      .holds_room = true};
    model->scopes[op->scope].is_linked = true;
    inherit(model, scope);
}

/* Children that await their batches come last, by key. */
static bool is_elder(const model_wheel *model, const model_scope *one, const model_scope *other) {
    if ((one->awaited_batch != 0) != (other->awaited_batch != 0)) {
        return one->awaited_batch == 0;
    }
    const uint64_t key = model->batches[one->awaited_batch].key;
    const uint64_t others_key = model->batches[other->awaited_batch].key;
    return key != others_key ? key < others_key : one->sibling_order < other->sibling_order;
}

/* The open child that was opened first, or 0. */
static uint32_t first_child(const model_wheel *model, uint32_t name) {
    uint32_t first = 0;
    for (uint32_t i = name + 1; i <= model->scope_count; i++) {
        const model_scope *const child = &model->scopes[i];
        if (child->parent == name && child->ended == TKW_END_NONE &&
            (first == 0 || is_elder(model, child, &model->scopes[first]))) {
            first = i;
        }
    }
    return first;
}

static void close_childless(model_wheel *model, uint32_t name, tkw_end cause, bool in_order) {
    model->scopes[name].ended = cause;
    model->scopes[name].close_order = in_order ? ++model->last_order : 0;
    for (uint32_t i = 1; i <= model->timer_count; i++) {
        model_timer *const timer = &model->timers[i];
        if (timer->scope == name && timer->ended == TKW_END_NONE) {
            timer->ended = cause;
        }
    }
}

void model_close(model_wheel *model, uint32_t name, tkw_end cause, bool in_order) {
    while (model_scope_alive(model, name)) {
        uint32_t leaf = name;
        for (uint32_t child; (child = first_child(model, leaf)) != 0;) {
            leaf = child;
        }
        close_childless(model, leaf, cause, in_order);
    }
}

/* A parent has a lower number than its children. */
static void pass_on(model_wheel *model, const model_command *command) {
    for (uint32_t name = command->scope; name <= model->scope_count; name++) {
        model_scope *const scope = &model->scopes[name];
        const model_scope before = *scope;
        inherit(model, scope);
        const bool changed = scope->speed != before.speed || scope->held != before.held;
        for (uint32_t i = 1; changed && i <= model->timer_count; i++) {
            const model_timer *const timer = &model->timers[i];
            if (timer->scope == name && timer->ended == TKW_END_NONE &&
                timer->stage == STAGE_PLACED) {
                model_follow_scope(model, i, &before, command);
            }
        }
    }
}

tkw_status model_apply_to_scope(model_wheel *model, const model_command *command) {
    if (!model_scope_alive(model, command->scope)) {
        return TKW_GONE;
    }
    model_scope *const scope = &model->scopes[command->scope];
    switch (command->op->kind) {
    case OP_SCOPE_CLOSE:
        model_close(model, command->scope, TKW_END_SCOPE_CLOSED, true);
        return TKW_OK;
    case OP_SCOPE_OPEN: /* a batch's child takes its place among its siblings only now */
        if (scope->awaited_batch != 0) {
            scope->sibling_order = ++model->last_order;
            scope->awaited_batch = 0;
        }
        return TKW_OK;
    case OP_SCOPE_RATE:
        scope->rate = in_lowest_terms(command->op->rate);
        scope->is_linked |= scope->rate.numerator != scope->rate.denominator;
        break;
    case OP_SCOPE_PAUSE:
        scope->pauses++;
        break;
    default:
        if (scope->pauses == 0) {
            return TKW_INVALID;
        }
        scope->pauses--;
        break;
    }
    pass_on(model, command);
    return TKW_OK;
}

trace_info model_describe_scope(const model_wheel *model, uint32_t name) {
    const model_scope *const scope = &model->scopes[name];
    trace_info info = {.scope = scope->parent,
                       .flags = scope->owes_on_end,
                       .pauses = (uint32_t)scope->pauses,
                       .rate = scope->rate,
                       .paused = scope->held};
    for (uint32_t i = 1; i <= model->timer_count; i++) {
        const model_timer *const timer = &model->timers[i];
        info.timers +=
            timer->scope == name && timer->ended == TKW_END_NONE && timer->stage == STAGE_PLACED;
    }
    return info;
}

/* The order is free. Each scope that is open throughout comes once, unless the visitor stops. */
void model_visit_scopes(model_wheel *model) {
    const uint32_t count = model->scope_count;
    bool goes_on = true;
    model->visiting = true;
    for (const trace_call *next; goes_on && (next = model_peek(model)) != NULL;) {
        const uint32_t name = next->name;
        model_expect(model, "whether the visited scope is open and new",
                     model_scope_alive(model, name) && !model->scopes[name].was_visited, true);
        model->scopes[name].was_visited = true;
        goes_on =
            model_run_callback(model, (trace_call){.kind = EVENT_SCOPE_VISIT,
                                                   .name = name,
                                                   .info = model_describe_scope(model, name)}) != 0;
        model_apply_queued(model);
    }
    model->visiting = false;
    for (uint32_t i = 1; i <= model->scope_count; i++) {
        if (goes_on && i <= count && model_scope_alive(model, i)) {
            model_expect(model, "whether an open scope was visited", model->scopes[i].was_visited,
                         true);
        }
        model->scopes[i].was_visited = false;
    }
}
