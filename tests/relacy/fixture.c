#include "relacy/fixture.h"

static void on_wake(void *arg) {
    wheel_fixture *const fixture = arg;
    fixture->wakes++;
    sim_raise(&fixture->woken);
}

static void *allocate(void *arg, size_t size, size_t alignment) {
    (void)arg;
    (void)alignment;
    return sim_allocate(size);
}

static void deallocate(void *arg, void *bytes, size_t size) {
    (void)arg;
    (void)bytes;
    (void)size;
}

const tkw_memory fixture_watched_memory = {.allocate = allocate, .deallocate = deallocate};

void fixture_prepare(wheel_fixture *fixture, uint32_t capacity) {
    fixture->variant = sim_random(1u << 16);
    const bool hooked = fixture->sleeps || sim_random(2) == 0;
    fixture->wheel = tkw_create(
        &(tkw_config){.max_timers = capacity,
                      .max_scopes = FIXTURE_SCOPES,
                      .max_commands = fixture->max_commands != 0 ? fixture->max_commands : 16,
                      .user = fixture,
                      .wake = hooked ? on_wake : NULL,
                      .hook_arg = fixture,
                      .memory = fixture->memory});
    SIM_CHECK(fixture->wheel != NULL);
}

bool fixture_chooses(const wheel_fixture *fixture, uint32_t bit) {
    return (fixture->variant >> bit & 1) != 0;
}

static tkw_ticks on_timer(void *arg, const tkw_call *call) {
    wheel_fixture *const fixture = call->user;
    checked_timer *const timer = arg;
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
    timer->order = ++fixture->calls;
    timer->called_on = call->tick;
    SIM_CHECK(timer->calls <= timer->most_calls);
    SIM_CHECK(call->tick >= timer->earliest);
    timer->in_call = true;
    sim_stall();
    timer->in_call = false;
    sim_write(&timer->data);
    if (timer->scope != NULL) {
        SIM_CHECK(timer->scope->ends == 0);
        sim_write(&timer->scope->data);
    }
    return TKW_CONTINUE;
}

static tkw_ticks on_end(void *arg, const tkw_call *call) {
    checked_scope *const scope = arg;
    SIM_CHECK(call->ended != TKW_END_NONE);
    for (const checked_scope *above = scope->parent; above != NULL; above = above->parent) {
        SIM_CHECK(!scope->joined || above->ends == 0);
    }
    sim_write(&scope->data);
    scope->ends++;
    return TKW_CONTINUE;
}

tkw_status fixture_set(tkw_wheel *wheel, checked_timer *timer, tkw_spec spec) {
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

bool fixture_try_open(tkw_wheel *wheel, checked_scope *scope, tkw_rate rate) {
    const tkw_scope_spec spec = {.on_end = on_end,
                                 .arg = scope,
                                 .parent =
                                     scope->parent != NULL ? scope->parent->handle : (tkw_scope){0},
                                 .rate = rate};
    sim_write(&scope->data);
    scope->handle = tkw_scope_open(wheel, &spec);
    return scope->handle.id != 0;
}

void fixture_open(tkw_wheel *wheel, checked_scope *scope) {
    SIM_CHECK(fixture_try_open(wheel, scope, (tkw_rate){0}));
}

/* After TKW_RUNNING, the call may have been claimed and not yet have begun. After the other
 * answers, the caller may use what the calls wrote, unless a notice will write it again. */
void fixture_check_answer(checked_timer *timer, tkw_status answer) {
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

void fixture_conclude(void *arg) {
    wheel_fixture *const fixture = arg;
    SIM_CHECK(tkw_destroy(fixture->wheel) == TKW_OK);
    for (const checked_timer *timer = fixture->timers; timer < fixture->timers + FIXTURE_TIMERS;
         timer++) {
        SIM_CHECK(timer->notices == (timer->accepted && timer->notifies));
        SIM_CHECK(timer->accepted || timer->calls == 0);
    }
    for (const checked_scope *scope = fixture->scopes; scope < fixture->scopes + SIM_THREADS;
         scope++) {
        SIM_CHECK(scope->ends == (scope->handle.id != 0));
    }
}
