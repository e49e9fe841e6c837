#include "model/model.h"

void model_join_line(const model_wheel *model, model_line *line, uint32_t name) {
    uint32_t at = line->count++;
    for (; at > 0 && model->timers[line->names[at - 1]].place > model->timers[name].place; at--) {
        line->names[at] = line->names[at - 1];
    }
    line->names[at] = (uint16_t)name;
}

static void apply_late(model_wheel *model, const model_command *command) {
    const tkw_status status = model_apply(model, command);
    model->errors += status != TKW_OK && status != TKW_GONE;
}

void model_apply_queued(model_wheel *model) {
    for (uint32_t i = 0; i < model->queued_count; i++) {
        apply_late(model, &model->queued[i]);
    }
    model->queued_count = 0;
}

/* The submitted batch that goes first, or 0. */
static uint32_t first_batch(const model_wheel *model) {
    uint32_t first = 0;
    for (uint32_t i = 1; i <= model->batch_count; i++) {
        const model_batch *const batch = &model->batches[i];
        const model_batch *const best = &model->batches[first];
        if (batch->submit_order != 0 &&
            (first == 0 || batch->key < best->key ||
             (batch->key == best->key && batch->submit_order < best->submit_order))) {
            first = i;
        }
    }
    return first;
}

void model_apply_batch(model_wheel *model, uint32_t name) {
    uint32_t kept = 0;
    for (uint32_t i = 0; i < model->recorded_count; i++) {
        if (model->recorded[i].op->batch == name) {
            apply_late(model, &model->recorded[i]);
        } else {
            model->recorded[kept++] = model->recorded[i];
        }
    }
    model->recorded_count = kept;
}

static void apply_batches(model_wheel *model) {
    uint32_t previous = 0;
    for (uint32_t name = first_batch(model); name != 0; name = first_batch(model)) {
        model->key_collisions +=
            previous != 0 && model->batches[previous].key == model->batches[name].key;
        model_apply_batch(model, name);
        model->batches[name].submit_order = 0;
        model->batches_held--;
        previous = name;
    }
}

void model_give_notice(model_wheel *model, uint32_t name) {
    model_timer *const timer = &model->timers[name];
    if (timer->owes_notice) {
        timer->owes_notice = false;
        model_run_callback(model, (trace_call){.kind = EVENT_CALL,
                                               .name = name,
                                               .tick = model->now,
                                               .ended = timer->ended});
    }
}

static bool waits_for_descendant(const model_wheel *model, uint32_t name) {
    bool waits = false;
    for (uint32_t i = name + 1; i <= model->scope_count; i++) {
        waits |= model->scopes[i].on_end_is_due && model_is_within(model, i, name);
    }
    return waits;
}

/* The scope whose on_end comes next, or 0. One whose order is open may go first. */
static uint32_t next_on_end(model_wheel *model) {
    const trace_call *const recorded = model_peek(model);
    uint32_t next = 0;
    for (uint32_t i = 1; i <= model->scope_count; i++) {
        const model_scope *const scope = &model->scopes[i];
        if (!scope->on_end_is_due) {
            continue;
        }
        if (scope->close_order == 0 && recorded != NULL && recorded->name == i &&
            !waits_for_descendant(model, i)) {
            return i;
        }
        /* Less one, so that an open order sorts last. */
        if (next == 0 || scope->close_order - 1 <= model->scopes[next].close_order - 1) {
            next = i;
        }
    }
    if (next != 0) {
        model_expect(model, "whether a descendant's on_end is still owed",
                     waits_for_descendant(model, next), false);
    }
    return next;
}

/* Both lists are drawn up first: what their callbacks raise waits for the next intake. */
static void give_endings(model_wheel *model) {
    model_line ended;
    ended.count = 0;
    for (uint32_t i = 1; i <= model->timer_count; i++) {
        model_timer *const timer = &model->timers[i];
        if (timer->ended != TKW_END_NONE && timer->stage == STAGE_PLACED && timer->holds_room) {
            timer->notice_is_due = true;
            model_join_line(model, &ended, i);
        }
    }
    for (uint32_t i = 1; i <= model->scope_count; i++) {
        model_scope *const scope = &model->scopes[i];
        scope->on_end_is_due = scope->ended != TKW_END_NONE && scope->owes_on_end;
        scope->room_is_due = scope->ended != TKW_END_NONE;
    }
    for (uint32_t i = 0; i < ended.count; i++) {
        model_give_notice(model, ended.names[i]);
    }
    for (uint32_t name = next_on_end(model); name != 0; name = next_on_end(model)) {
        model_scope *const scope = &model->scopes[name];
        scope->on_end_is_due = scope->owes_on_end = false;
        model_run_callback(model, (trace_call){.kind = EVENT_ON_END,
                                               .name = name,
                                               .tick = model->now,
                                               .ended = scope->ended});
    }
    for (uint32_t i = 0; i < ended.count; i++) {
        model->timers[ended.names[i]].holds_room = false;
    }
    for (uint32_t i = 1; i <= model->scope_count; i++) {
        model->scopes[i].holds_room &= !model->scopes[i].room_is_due;
    }
}

void model_intake(model_wheel *model) {
    model->asleep = false;
    model_apply_queued(model);
    apply_batches(model);
    give_endings(model);
}

void model_tick_begin(model_wheel *model) {
    model_intake(model);
    model->now++;
    model->tick_is_open = true;
    model->next_group = 0;
}

static bool run_through(model_wheel *model, uint32_t group, uint64_t call_limit) {
    model->call_limit = call_limit;
    while (model->next_group <= group && model_run_group(model, model->next_group)) {
        model->next_group++;
    }
    model->tick_is_open = model->next_group <= model->trace->config.groups;
    return model->next_group > group;
}

void model_tick_through(model_wheel *model, uint32_t group) {
    (void)run_through(model, group, UINT64_MAX);
}

void model_tick_end(model_wheel *model) {
    model_tick_through(model, model->trace->config.groups);
}

tkw_status model_tick_some(model_wheel *model, uint32_t most_calls) {
    if (!model->tick_is_open) {
        model_tick_begin(model);
    }
    return run_through(model, model->trace->config.groups, model->calls + most_calls) ? TKW_OK
                                                                                      : TKW_MORE;
}

tkw_ticks model_next_work(const model_wheel *model) {
    bool waits = first_batch(model) != 0;
    tkw_ticks first = TKW_NEVER;
    for (uint32_t i = 1; i <= model->timer_count; i++) {
        const model_timer *const timer = &model->timers[i];
        waits |= timer->ended != TKW_END_NONE && timer->owes_notice &&
                 timer->stage == STAGE_PLACED && !timer->notice_is_due && !timer->in_call;
        if (timer->due < first && model_is_counting(model, i)) {
            first = timer->due;
        }
    }
    for (uint32_t i = 1; i <= model->scope_count; i++) {
        const model_scope *const scope = &model->scopes[i];
        waits |= scope->ended != TKW_END_NONE && scope->owes_on_end && !scope->on_end_is_due;
    }
    return waits && first > model->now ? model->now + 1 : first;
}

/* The one shortcut: a tick with nothing to do is not run, unless it is the last. */
void model_advance(model_wheel *model, tkw_ticks ticks) {
    model->asleep = false;
    model->advance_end = model->now + ticks;
    while (model->now < model->advance_end) {
        model_apply_queued(model);
        const tkw_ticks work = model_next_work(model);
        model->now = (work < model->advance_end ? work : model->advance_end) - 1;
        model_tick_begin(model);
        model_tick_end(model);
    }
}

void model_visit(model_wheel *model, uint32_t scope) {
    model_line line;
    line.count = 0;
    for (uint32_t i = 1; i <= model->timer_count; i++) {
        const model_timer *const timer = &model->timers[i];
        if (model_timer_alive(model, i) && timer->stage == STAGE_PLACED &&
            (scope == TRACE_NULL || timer->scope == scope)) {
            model_join_line(model, &line, i);
        }
    }
    model->visiting = true;
    for (uint32_t i = 0; i < line.count; i++) {
        const uint32_t name = line.names[i];
        const tkw_ticks present = model_present(model, model->owner);
        model_apply_queued(model);
        if (model_timer_alive(model, name) &&
            model_run_callback(model, (trace_call){.kind = EVENT_VISIT,
                                                   .name = name,
                                                   .info = model_describe(model, name, present)}) ==
                0) {
            break;
        }
    }
    model->visiting = false;
}

void model_destroy(model_wheel *model) {
    model->asleep = false;
    model_apply_queued(model);
    apply_batches(model);
    model->destroying = true;
    for (uint32_t i = 1; i <= model->timer_count; i++) {
        if (model_timer_alive(model, i)) {
            model->timers[i].ended = TKW_END_DESTROYED;
        }
    }
    for (uint32_t i = 1; i <= model->scope_count; i++) {
        if (model_scope_alive(model, i)) {
            model_close(model, i, TKW_END_DESTROYED, false);
        }
    }
    give_endings(model);
}
