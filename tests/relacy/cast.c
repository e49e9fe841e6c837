#include "relacy/cast.h"

static void on_wake(void *arg) {
    cast_stage *const stage = arg;
    stage->wakes++;
    sim_raise(&stage->woken);
}

void cast_prepare(cast_stage *stage, uint32_t capacity) {
    stage->variant = sim_random(1u << 16);
    const bool hooked = stage->sleeps || sim_random(2) == 0;
    stage->wheel = tkw_create(
        &(tkw_config){.max_timers = capacity,
                      .max_scopes = CAST_SCOPES,
                      .max_commands = stage->max_commands != 0 ? stage->max_commands : 16,
                      .user = stage,
                      .wake = hooked ? on_wake : NULL,
                      .hook_arg = stage});
    SIM_CHECK(stage->wheel != NULL);
}

bool cast_chooses(const cast_stage *stage, uint32_t bit) {
    return (stage->variant >> bit & 1) != 0;
}

static tkw_ticks on_timer(void *arg, const tkw_call *call) {
    cast_stage *const stage = call->user;
    cast_timer *const timer = arg;
    sim_write(&timer->data);
    sim_read((const uint32_t *)&timer->handle);
    SIM_CHECK(call->timer.id == timer->handle.id);
    SIM_CHECK(timer->notices == 0);
    if (call->ended != TKW_END_NONE) {
        SIM_CHECK(!timer->joined || timer->scope->ends == 0);
        timer->notices++;
        timer->ended = call->ended;
        return TKW_CONTINUE;
    }
    timer->calls++;
    timer->order = ++stage->calls;
    timer->called_on = call->tick;
    SIM_CHECK(timer->calls <= timer->most_calls);
    SIM_CHECK(call->tick >= timer->earliest);
    timer->in_call = true;
    sim_dawdle();
    timer->in_call = false;
    sim_write(&timer->data);
    if (timer->scope != NULL) {
        SIM_CHECK(timer->scope->ends == 0);
        sim_write(&timer->scope->data);
    }
    return TKW_CONTINUE;
}

static tkw_ticks on_end(void *arg, const tkw_call *call) {
    cast_scope *const scope = arg;
    SIM_CHECK(call->ended != TKW_END_NONE);
    sim_write(&scope->data);
    scope->ends++;
    return TKW_CONTINUE;
}

tkw_status cast_set(tkw_wheel *wheel, cast_timer *timer, tkw_spec spec) {
    spec.fn = on_timer;
    spec.arg = timer;
    spec.scope = timer->scope != NULL ? timer->scope->handle : (tkw_scope){0};
    timer->notifies = (spec.flags & TKW_NOTIFY_END) != 0;
    timer->most_calls = spec.period == 0 ? 1 : spec.count != 0 ? spec.count : UINT32_MAX;
    timer->earliest = tkw_now(wheel) + spec.delay;
    sim_write(&timer->data);
    if (tkw_is_owner(wheel) && (spec.period | spec.flags | spec.scope.id) == 0 &&
        sim_random(2) == 0) {
        timer->handle = tkw_after(wheel, spec.delay, on_timer, timer);
        timer->accepted = timer->handle.id != 0;
        return timer->accepted ? TKW_OK : TKW_FULL;
    }
    const tkw_status status = tkw_set(wheel, &spec, &timer->handle);
    timer->accepted = status == TKW_OK;
    return status;
}

void cast_open(tkw_wheel *wheel, cast_scope *scope) {
    sim_write(&scope->data);
    scope->handle = tkw_scope_open(wheel, &(tkw_scope_spec){.on_end = on_end, .arg = scope});
    SIM_CHECK(scope->handle.id != 0);
}

/* After TKW_RUNNING, the call may have been claimed and not yet have begun. After the other
 * answers, the caller may use what the calls wrote, unless a notice will write it again. */
void cast_hold_to(cast_timer *timer, tkw_status answer) {
    SIM_CHECK(answer == TKW_OK || answer == TKW_GONE || answer == TKW_RUNNING);
    const uint32_t most = timer->calls + (answer == TKW_RUNNING && !timer->in_call);
    timer->most_calls = most < timer->most_calls ? most : timer->most_calls;
    if (answer != TKW_RUNNING) {
        SIM_CHECK(!timer->in_call);
        if (!timer->notifies) {
            sim_read(&timer->data);
        }
    }
}

void cast_conclude(void *arg) {
    cast_stage *const stage = arg;
    SIM_CHECK(tkw_destroy(stage->wheel) == TKW_OK);
    for (const cast_timer *timer = stage->timers; timer < stage->timers + CAST_TIMERS; timer++) {
        SIM_CHECK(timer->notices == (timer->accepted && timer->notifies));
        SIM_CHECK(timer->accepted || timer->calls == 0);
    }
    for (const cast_scope *scope = stage->scopes; scope < stage->scopes + SIM_THREADS; scope++) {
        SIM_CHECK(scope->ends == (scope->handle.id != 0));
    }
}
