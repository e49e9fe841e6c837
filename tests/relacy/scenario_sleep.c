/* The owner, thread 0, goes to sleep while two workers give it work for the next tick. */
#include "relacy/fixture.h"

typedef enum {
    SET_SOON,
    RESET_SOONER,
    RESET_LATER,
    CANCEL_QUIETLY,
    CANCEL_WITH_NOTICE,
    CLOSE_SCOPE,
    SUBMIT_BATCH,
    SET_LATE,
    SET_LATE_IN_OTHER_WORKERS_SCOPE,
    OPEN_IN_OTHER_WORKERS_SCOPE,
    SET_LATE_IN_HASTE,
    DO_NOTHING,
    WORKER_CALLS
} worker_call;

typedef struct {
    wheel_fixture fixture;
    worker_call worker_calls[SIM_THREADS];
    uint32_t sleeps;
    tkw_ticks until;
    uint32_t old_wakes; /* at the start of the last sleep */
} sleep_fixture;

static void prepare_sleep(void *arg) {
    sleep_fixture *const sleeper = arg;
    wheel_fixture *const fixture = &sleeper->fixture;
    fixture->sleeps = true;
    fixture_prepare(fixture, FIXTURE_TIMERS);
    for (uint32_t i = 1; i < SIM_THREADS; i++) {
        sleeper->worker_calls[i] = (worker_call)sim_random(WORKER_CALLS);
        fixture_open(fixture->wheel, &fixture->scopes[i]);
        SIM_CHECK(fixture_set(fixture->wheel, &fixture->timers[i],
                              (tkw_spec){.delay = 50, .flags = TKW_NOTIFY_END}) == TKW_OK);
    }
    /* There is only one spare scope. */
    if (sleeper->worker_calls[1] == OPEN_IN_OTHER_WORKERS_SCOPE) {
        sleeper->worker_calls[2] = CLOSE_SCOPE;
    }
}

static tkw_status make_call(wheel_fixture *fixture, worker_call call, uint32_t thread) {
    tkw_wheel *const wheel = fixture->wheel;
    checked_timer *const fresh = &fixture->timers[SIM_THREADS + thread];
    switch (call) {
    case SET_SOON:
        return fixture_set(wheel, fresh, (tkw_spec){.delay = 1});
    case SET_LATE:
        return fixture_set(wheel, fresh, (tkw_spec){.delay = 60});
    case SET_LATE_IN_OTHER_WORKERS_SCOPE: {
        fresh->scope = &fixture->scopes[SIM_THREADS - thread];
        const tkw_status status =
            fixture_set(wheel, fresh, (tkw_spec){.delay = 60, .flags = TKW_NOTIFY_END});
        return status == TKW_GONE ? TKW_OK : status;
    }
    case OPEN_IN_OTHER_WORKERS_SCOPE:
        fixture->scopes[0].parent = &fixture->scopes[SIM_THREADS - thread];
        (void)fixture_try_open(wheel, &fixture->scopes[0], (tkw_rate){0});
        return TKW_OK;
    case SET_LATE_IN_HASTE: {
        fresh->scope = &fixture->scopes[thread];
        SIM_CHECK(tkw_scope_set_rate(wheel, fresh->scope->handle, (tkw_rate){60, 1}) == TKW_OK);
        return fixture_set(wheel, fresh, (tkw_spec){.delay = 60});
    }
    case RESET_SOONER:
        fixture->timers[thread].earliest = 1;
        return tkw_reset(wheel, fixture->timers[thread].handle, 1);
    case RESET_LATER:
        return tkw_reset(wheel, fixture->timers[thread].handle, 70);
    case CANCEL_QUIETLY:
        SIM_CHECK(fixture_set(wheel, fresh, (tkw_spec){.delay = 60}) == TKW_OK);
        return tkw_cancel(wheel, fresh->handle);
    case CANCEL_WITH_NOTICE:
        return tkw_cancel(wheel, fixture->timers[thread].handle);
    case CLOSE_SCOPE:
        return tkw_scope_close(wheel, fixture->scopes[thread].handle);
    case SUBMIT_BATCH: {
        tkw_wheel *const batch = tkw_batch_begin(wheel, thread);
        SIM_CHECK(fixture_set(batch, fresh, (tkw_spec){.delay = 1}) == TKW_OK);
        return tkw_batch_submit(batch);
    }
    default:
        return TKW_OK;
    }
}

/* The owner may be woken, or time out, and sleep again: a late hook call from the first sleep
 * leaves its mark for the second. */
static void run_sleep(void *arg, uint32_t thread) {
    sleep_fixture *const sleeper = arg;
    wheel_fixture *const fixture = &sleeper->fixture;
    if (thread != 0) {
        SIM_CHECK(make_call(fixture, sleeper->worker_calls[thread], thread) == TKW_OK);
        return;
    }
    for (uint32_t left = 1 + sim_random(2); left > 0; left--) {
        sleeper->old_wakes = fixture->wakes;
        SIM_CHECK(tkw_sleep_begin(fixture->wheel, &sleeper->until) == TKW_OK);
        sleeper->sleeps++;
        if (left > 1) {
            sim_is_raised(&fixture->woken);
            SIM_CHECK((fixture_chooses(fixture, 0) ? tkw_sleep_end(fixture->wheel)
                                                   : tkw_sync(fixture->wheel)) == TKW_OK);
        }
    }
}

/* If the owner sleeps on, with no wake-up to come, it must have nothing to do any sooner. */
static void conclude_sleep(void *arg) {
    sleep_fixture *const sleeper = arg;
    wheel_fixture *const fixture = &sleeper->fixture;
    const bool woken = fixture->wakes > sleeper->old_wakes;
    SIM_CHECK(fixture->wakes <= sleeper->sleeps);
    SIM_CHECK(fixture->wakes == 0 || sleeper->worker_calls[1] != DO_NOTHING ||
              sleeper->worker_calls[2] != DO_NOTHING);
    tkw_ticks next = 0;
    SIM_CHECK(tkw_next_wake(fixture->wheel, &next) == TKW_OK);
    SIM_CHECK(woken || next > 1 || sleeper->until <= 1);
    fixture_conclude(fixture);
}

const sim_scenario scenario_sleep = {"sleep", sizeof(sleep_fixture), prepare_sleep, run_sleep,
                                     conclude_sleep};
