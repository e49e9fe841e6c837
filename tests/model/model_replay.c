#include "model/model.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "support/harness.h"

static _Noreturn void fail(model_wheel *model, const char *what) {
    trace_log *const trace = model->trace;
    if (trace->fault == NULL || model->current <= trace->fault_at) {
        trace->fault = what;
        trace->fault_at = model->current;
    } else {
        trace->expected[0] = '\0';
    }
    longjmp(*model->on_fault, 1);
}

void model_expect_between(model_wheel *model, const char *what, uint64_t recorded, uint64_t least,
                          uint64_t most) {
    if (recorded < least || recorded > most) {
        snprintf(model->trace->expected, sizeof model->trace->expected,
                 least == most ? " is %" PRIu64 ", not %" PRIu64
                               : " is %" PRIu64 ", not from %" PRIu64 " to %" PRIu64,
                 recorded, least, most);
        fail(model, what);
    }
}

void model_expect(model_wheel *model, const char *what, uint64_t recorded, uint64_t expected) {
    model_expect_between(model, what, recorded, expected, expected);
}

void model_expect_status(model_wheel *model, tkw_status recorded, uint32_t allowed) {
    if ((allowed & MAY(recorded)) == 0) {
        snprintf(model->trace->expected, sizeof model->trace->expected, "%s",
                 tkw_status_text((tkw_status)__builtin_ctz(allowed)));
        fail(model, "the status should be: ");
    }
}

void model_expect_info(model_wheel *model, const trace_info *recorded, trace_info expected) {
    model_expect(model, "info.remaining", recorded->remaining, expected.remaining);
    model_expect(model, "info.period", recorded->period, expected.period);
    model_expect(model, "info.calls_left", recorded->calls_left, expected.calls_left);
    model_expect(model, "info.scope or parent", recorded->scope, expected.scope);
    model_expect(model, "info.group", recorded->group, expected.group);
    model_expect(model, "info.flags or on_end", recorded->flags, expected.flags);
    model_expect(model, "info.pauses or own_pause", recorded->pauses, expected.pauses);
    model_expect(model, "info.timers", recorded->timers, expected.timers);
    model_expect(model, "info.rate.numerator", recorded->rate.numerator, expected.rate.numerator);
    model_expect(model, "info.rate.denominator", recorded->rate.denominator,
                 expected.rate.denominator);
    model_expect(model, "info.paused", recorded->paused, expected.paused);
}

static bool has_event(const model_wheel *model) {
    return model->cursor < model->trace->length &&
           model->trace->events[model->cursor].depth == model->depth;
}

const trace_call *model_peek(const model_wheel *model) {
    return has_event(model) ? &model->trace->events[model->cursor].call : NULL;
}

static void *copy_of(const void *items, size_t count, size_t size) {
    return memcpy(harness_calloc(count, size), items, count * size);
}

/* Looks ahead on a copy, because the queued calls are not to be applied yet. */
static bool needs_owner_sooner(const model_wheel *model) {
    model_wheel copy = *model;
    copy.timers = copy_of(model->timers, model->timer_count + 1, sizeof(model_timer));
    copy.scopes = copy_of(model->scopes, model->scope_count + 1, sizeof(model_scope));
    model_apply_queued(&copy);
    const bool sooner = model_next_work(&copy) < model->asleep_until;
    free(copy.timers);
    free(copy.scopes);
    return sooner;
}

/* A needless wake-up is allowed, except from a set on a wheel without haste. A missing or second
 * one is not. */
static void judge_wakes(model_wheel *model, const trace_event *event) {
    const uint32_t wakes = event->answer.wakes;
    if (!model->asleep || model->woken) {
        model_expect(model, "the number of wake-ups", wakes, 0);
        return;
    }
    const bool needed = needs_owner_sooner(model);
    const bool is_set = event->op.kind <= OP_EVERY && event->answer.status == TKW_OK;
    const bool is_late_set =
        is_set && !model->has_had_haste && model->last_set_due >= model->asleep_until;
    model_expect_between(model, "the number of wake-ups", wakes, needed, !is_late_set);
    model->woken = wakes != 0;
    model->wake_ups += wakes;
}

static void replay_ops(model_wheel *model) {
    while (has_event(model)) {
        const size_t at = model->cursor++;
        const trace_event *const event = &model->trace->events[at];
        model->current = at;
        model->depth++;
        model_perform(model, &event->op, &event->answer);
        if (has_event(model)) {
            model->current = model->cursor;
            fail(model, "this callback should not run");
        }
        model->depth--;
        model->current = at;
        judge_wakes(model, event);
    }
}

tkw_ticks model_run_callback(model_wheel *model, trace_call expected) {
    const trace_call *const call = model_peek(model);
    model->current = call != NULL ? model->cursor : model->cursor - 1;
    if (call == NULL || call->kind != expected.kind || call->name != expected.name) {
        snprintf(model->trace->expected, sizeof model->trace->expected,
                 "%s %" PRIu32 " on tick %" PRIu64 " with ended=%d",
                 expected.kind == EVENT_ON_END || expected.kind == EVENT_SCOPE_VISIT ? "scope"
                                                                                     : "timer",
                 expected.name, model->now, (int)expected.ended);
        fail(model,
             call == NULL ? "a callback should follow, for " : "the callback should be for ");
    }
    model_expect(model, "call->tick", call->tick, expected.tick);
    model_expect(model, "call->missed", call->missed, expected.missed);
    model_expect(model, "call->ended", call->ended, expected.ended);
    model_expect(model, "whether the call is a parallel one", call->pass != 0, expected.pass);
    model_expect_info(model, &call->info, expected.info);
    const uint32_t is_callback = expected.kind < EVENT_VISIT;
    model->cursor++;
    model->depth++;
    model->callbacks += is_callback;
    replay_ops(model);
    model->callbacks -= is_callback;
    model->depth--;
    return call->returned;
}

static void replay_until_fault(model_wheel *model) {
    jmp_buf on_fault;
    model->on_fault = &on_fault;
    if (setjmp(on_fault) == 0) {
        replay_ops(model);
    }
    model->on_fault = NULL;
}

void model_judge(trace_log *trace) {
    const size_t room = trace->length + 1;
    model_wheel model = {.trace = trace,
                         .now = trace->config.start,
                         .timers = harness_calloc(room, sizeof(model_timer)),
                         .scopes = harness_calloc(room, sizeof(model_scope)),
                         .batches = harness_calloc(room, sizeof(model_batch)),
                         .queued = harness_calloc(room, sizeof(model_command)),
                         .recorded = harness_calloc(room, sizeof(model_command))};
    model.scopes[TRACE_NULL].speed = MODEL_PARTS;
    replay_until_fault(&model);
    free(model.timers);
    free(model.scopes);
    free(model.batches);
    free(model.queued);
    free(model.recorded);
}
