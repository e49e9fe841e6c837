/* Cancels and closes against the calls that they try to stop. Thread 0 is the owner. */
#include "kernel/kernel.h"
#include "relacy/fixture.h"

enum {
    NOTIFIES,
    REPEATS,
    OWNER_JOINS_IN,
    SECOND_CLOSER,
    IN_BATCH,
    SCOPED,
    CROWDED,
    RETIMED
};

static tkw_spec chosen_spec(const wheel_fixture *fixture) {
    return (tkw_spec){.delay = 1,
                      .period = fixture_chooses(fixture, REPEATS),
                      .flags = fixture_chooses(fixture, NOTIFIES) ? TKW_NOTIFY_END : 0};
}

static void prepare_cancel(void *arg) {
    wheel_fixture *const fixture = arg;
    fixture_prepare(fixture, FIXTURE_TIMERS);
    if (fixture_chooses(fixture, SCOPED)) {
        fixture_open(fixture->wheel, &fixture->scopes[0]);
        fixture->timers[0].scope = &fixture->scopes[0];
    }
    tkw_wheel *const via =
        fixture_chooses(fixture, IN_BATCH) ? tkw_batch_begin(fixture->wheel, 0) : fixture->wheel;
    SIM_CHECK(fixture_set(via, &fixture->timers[0], chosen_spec(fixture)) == TKW_OK);
    SIM_CHECK(via == fixture->wheel || tkw_batch_submit(via) == TKW_OK);
    /* With these the wheel counts as large, and its passes prefetch. */
    for (uint32_t i = 4; i < 6 && fixture_chooses(fixture, CROWDED); i++) {
        SIM_CHECK(fixture_set(fixture->wheel, &fixture->timers[i],
                              (tkw_spec){.period = 1, .count = 2}) == TKW_OK);
    }
}

static void cancel(wheel_fixture *fixture, checked_timer *timer) {
    fixture_check_answer(timer, tkw_cancel(fixture->wheel, timer->handle));
    SIM_CHECK(!tkw_alive(fixture->wheel, timer->handle));
}

/* A new period or pace rewrites the word in which another thread may be putting its cause. */
static void retime(wheel_fixture *fixture, checked_timer *timer) {
    const tkw_status status =
        timer->scope != NULL
            ? tkw_scope_set_rate(fixture->wheel, timer->scope->handle, (tkw_rate){1, 2})
            : tkw_set_period(fixture->wheel, timer->handle,
                             fixture_chooses(fixture, REPEATS) ? 2 : 0);
    SIM_CHECK(status == TKW_OK || status == TKW_GONE || status == TKW_BUSY);
}

/* The owner ticks, and then sets a timer that may get the same record. A cancel that has
 * returned is seen by the next intake, even if it lost to one that is stalled. */
static void run_cancel(void *arg, uint32_t thread) {
    wheel_fixture *const fixture = arg;
    checked_timer *const timer = &fixture->timers[0];
    if (thread != 0) {
        tkw_counters counters;
        cancel(fixture, timer);
        sim_raise(&fixture->done[thread]);
        SIM_CHECK(tkw_get_counters(fixture->wheel, &counters) == TKW_OK && counters.scopes <= 1);
        return;
    }
    for (uint32_t round = 0; round < 3; round++) {
        if (fixture_chooses(fixture, RETIMED) && sim_random(2) == 0) {
            retime(fixture, timer);
        }
        const bool finished = sim_is_raised(&fixture->done[1]);
        SIM_CHECK(tkw_tick(fixture->wheel) == TKW_OK);
        SIM_CHECK(!finished || timer->notices == timer->notifies);
        if (round == 0 && fixture_chooses(fixture, OWNER_JOINS_IN)) {
            cancel(fixture, timer);
        }
        SIM_CHECK(fixture_set(fixture->wheel, &fixture->timers[1 + round],
                              (tkw_spec){.delay = 3}) == TKW_OK);
    }
}

static void conclude_cancel(void *arg) {
    wheel_fixture *const fixture = arg;
    tkw_stats stats = {0};
    SIM_CHECK(tkw_advance(fixture->wheel, 3) == TKW_OK);
    SIM_CHECK(fixture->timers[1].calls + fixture->timers[2].calls + fixture->timers[3].calls == 3);
    SIM_CHECK(tkw_get_stats(fixture->wheel, &stats) == TKW_OK && stats.pending == 0);
    fixture_conclude(fixture);
}

const sim_scenario scenario_cancel = {"cancel against fire", sizeof(wheel_fixture), prepare_cancel,
                                      run_cancel, conclude_cancel};

static void prepare_close(void *arg) {
    wheel_fixture *const fixture = arg;
    fixture_prepare(fixture, FIXTURE_TIMERS);
    fixture_open(fixture->wheel, &fixture->scopes[0]);
    for (uint32_t i = 0; i < 3; i++) {
        fixture->timers[i].scope = &fixture->scopes[0];
    }
    for (uint32_t i = 0; i < 2; i++) {
        SIM_CHECK(fixture_set(fixture->wheel, &fixture->timers[i], chosen_spec(fixture)) == TKW_OK);
        fixture->timers[i].joined = true;
    }
}

static void close_scope(wheel_fixture *fixture) {
    const tkw_status answer = tkw_scope_close(fixture->wheel, fixture->scopes[0].handle);
    fixture_check_answer(&fixture->timers[0], answer);
    fixture_check_answer(&fixture->timers[1], answer);
    SIM_CHECK(!tkw_scope_alive(fixture->wheel, fixture->scopes[0].handle));
    SIM_CHECK(!tkw_alive(fixture->wheel, fixture->timers[0].handle));
}

/* Worker 2 closes too, or cancels one of the scope's timers, or sets another in it. */
static void race_the_close(wheel_fixture *fixture) {
    if (fixture_chooses(fixture, SECOND_CLOSER)) {
        close_scope(fixture);
    } else if (fixture_chooses(fixture, SCOPED)) {
        cancel(fixture, &fixture->timers[1]);
    } else {
        tkw_wheel *const via = fixture_chooses(fixture, IN_BATCH)
                                   ? tkw_batch_begin(fixture->wheel, 0)
                                   : fixture->wheel;
        const tkw_status status = fixture_set(via, &fixture->timers[2], chosen_spec(fixture));
        SIM_CHECK(status == TKW_OK || status == TKW_GONE);
        SIM_CHECK(via == fixture->wheel || tkw_batch_submit(via) == TKW_OK);
    }
    fixture_open(fixture->wheel, &fixture->scopes[2]);
    SIM_CHECK(tkw_scope_close(fixture->wheel, fixture->scopes[2].handle) == TKW_OK);
}

static void run_close(void *arg, uint32_t thread) {
    wheel_fixture *const fixture = arg;
    if (thread == 1) {
        close_scope(fixture);
        sim_raise(&fixture->done[thread]);
    } else if (thread == 2) {
        race_the_close(fixture);
    } else {
        for (uint32_t round = 0; round < 3; round++) {
            const bool finished = sim_is_raised(&fixture->done[1]);
            SIM_CHECK(tkw_tick(fixture->wheel) == TKW_OK);
            SIM_CHECK(!finished || fixture->scopes[0].ends == 1);
            if (round == 0 && fixture_chooses(fixture, OWNER_JOINS_IN)) {
                close_scope(fixture);
            }
        }
        fixture_open(fixture->wheel, &fixture->scopes[1]);
    }
}

static void conclude_close(void *arg) {
    wheel_fixture *const fixture = arg;
    tkw_stats stats = {0};
    SIM_CHECK(tkw_sync(fixture->wheel) == TKW_OK);
    SIM_CHECK(fixture->scopes[0].ends == 1 && fixture->scopes[1].ends == 0 &&
              fixture->scopes[2].ends == 1);
    SIM_CHECK(tkw_get_stats(fixture->wheel, &stats) == TKW_OK && stats.pending == 0);
    fixture_conclude(fixture);
}

const sim_scenario scenario_close = {"close against fire", sizeof(wheel_fixture), prepare_close,
                                     run_close, conclude_close};

/* The owner makes calls that belong to a scope and to no timer, as the loop does for a tickable,
 * while both workers close it. */
static void run_scope_call(void *arg, uint32_t thread) {
    wheel_fixture *const fixture = arg;
    checked_timer *const stand_in = &fixture->timers[7];
    tkwi_kernel *const kernel = fixture->wheel->kernel;
    if (thread != 0) {
        fixture_check_answer(stand_in, tkw_scope_close(fixture->wheel, fixture->scopes[0].handle));
        return;
    }
    const uint64_t key = tkwi_key_of_scope(kernel, fixture->scopes[0].handle);
    while (stand_in->calls < 3 && tkwi_claim_scope_call(&kernel->claims, key)) {
        SIM_CHECK(++stand_in->calls <= stand_in->most_calls);
        stand_in->in_call = true;
        sim_stall();
        stand_in->in_call = false;
        sim_write(&stand_in->data);
    }
    tkwi_clear_gate(&kernel->claims);
}

static void prepare_scope_call(void *arg) {
    wheel_fixture *const fixture = arg;
    prepare_close(fixture);
    fixture->timers[7].most_calls = UINT32_MAX;
}

static void conclude_scope_call(void *arg) {
    wheel_fixture *const fixture = arg;
    fixture->timers[7].calls = 0;
    fixture_conclude(fixture);
}

const sim_scenario scenario_scope_call = {"close against a scope's call", sizeof(wheel_fixture),
                                          prepare_scope_call, run_scope_call, conclude_scope_call};

/* The owner and a batch refresh a scope's timers while worker 1 closes it. Whoever has seen the
 * scope closed must find its timers gone, though their records may be in another scope by now. */
static void run_refresh(void *arg, uint32_t thread) {
    wheel_fixture *const fixture = arg;
    const tkw_scope scope = fixture->scopes[0].handle;
    if (thread == 1) {
        close_scope(fixture);
        return;
    }
    tkw_wheel *const via = thread == 0 ? fixture->wheel : tkw_batch_begin(fixture->wheel, 0);
    for (uint32_t round = 0; round < 3; round++) {
        const bool closed = !tkw_scope_alive(via, scope);
        const tkw_status status = tkw_reset(via, fixture->timers[round % 2].handle, 5 + round);
        SIM_CHECK(status == TKW_GONE || (status == TKW_OK && !closed));
        if (thread == 0) {
            SIM_CHECK(tkw_sync(via) == TKW_OK);
            fixture->timers[3 + round].scope = &fixture->scopes[1];
            SIM_CHECK(fixture_set(via, &fixture->timers[3 + round], (tkw_spec){.delay = 9}) ==
                      TKW_OK);
        }
    }
    SIM_CHECK(thread == 0 || tkw_batch_submit(via) == TKW_OK);
}

static void prepare_refresh(void *arg) {
    wheel_fixture *const fixture = arg;
    prepare_close(fixture);
    fixture_open(fixture->wheel, &fixture->scopes[1]);
}

const sim_scenario scenario_refresh = {"close against reset", sizeof(wheel_fixture),
                                       prepare_refresh, run_refresh, fixture_conclude};

/* Each worker sets a timer in an open scope, and asks after it while the owner applies the set. */
static void prepare_joining(void *arg) {
    wheel_fixture *const fixture = arg;
    fixture_prepare(fixture, FIXTURE_TIMERS);
    fixture_open(fixture->wheel, &fixture->scopes[0]);
    for (uint32_t i = 0; i < SIM_THREADS; i++) {
        fixture->timers[i].scope = &fixture->scopes[0];
    }
    SIM_CHECK(fixture_set(fixture->wheel, &fixture->timers[0], (tkw_spec){.delay = 1}) == TKW_OK);
}

static void run_joining(void *arg, uint32_t thread) {
    wheel_fixture *const fixture = arg;
    checked_timer *const timer = &fixture->timers[thread];
    if (thread == 0) {
        for (uint32_t round = 0; round < 3; round++) {
            sim_stall();
            SIM_CHECK(tkw_sync(fixture->wheel) == TKW_OK);
        }
        return;
    }
    SIM_CHECK(fixture_set(fixture->wheel, timer, (tkw_spec){.delay = 1}) == TKW_OK);
    SIM_CHECK(tkw_alive(fixture->wheel, timer->handle));
    SIM_CHECK(tkw_pause(fixture->wheel, timer->handle) == TKW_OK);
    SIM_CHECK(tkw_cancel(fixture->wheel, timer->handle) == TKW_OK);
}

const sim_scenario scenario_joining = {"joining a scope", sizeof(wheel_fixture), prepare_joining,
                                       run_joining, fixture_conclude};

/* Worker 1 closes the scope in a batch while worker 2 sets a timer in it. A set that was handed
 * over while the scope was still open has its notice before the on_end. */
static void run_batched_close(void *arg, uint32_t thread) {
    wheel_fixture *const fixture = arg;
    const tkw_scope scope = fixture->scopes[0].handle;
    if (thread == 0) {
        for (uint32_t round = 0; round < 3; round++) {
            SIM_CHECK(tkw_sync(fixture->wheel) == TKW_OK);
        }
        return;
    }
    const bool batched = thread == 1 || fixture_chooses(fixture, IN_BATCH);
    tkw_wheel *const via = batched ? tkw_batch_begin(fixture->wheel, thread) : fixture->wheel;
    const tkw_status status = thread == 1
                                  ? tkw_scope_close(via, scope)
                                  : fixture_set(via, &fixture->timers[2],
                                                (tkw_spec){.delay = 9, .flags = TKW_NOTIFY_END});
    SIM_CHECK(status == TKW_OK || (thread == 2 && status == TKW_GONE));
    SIM_CHECK(!batched || tkw_batch_submit(via) == TKW_OK);
    if (thread == 2) {
        fixture->timers[2].joined = tkw_scope_alive(fixture->wheel, scope);
    }
}

const sim_scenario scenario_batched_close = {"close in a batch", sizeof(wheel_fixture),
                                             prepare_joining, run_batched_close, fixture_conclude};

/* Each worker cancels two far timers, whose marks share a word or do not, while the owner sweeps
 * the marks up. */
static void prepare_marks(void *arg) {
    wheel_fixture *const fixture = arg;
    checked_timer *const filler = &fixture->timers[0];
    fixture_prepare(fixture, 400);
    for (uint32_t i = 2; i < 6; i++) {
        for (uint32_t gap = fixture_chooses(fixture, i) && fixture_chooses(fixture, i + 6) ? 64 : 0;
             gap > 0; gap--) {
            SIM_CHECK(fixture_set(fixture->wheel, filler, (tkw_spec){.delay = 2000}) == TKW_OK);
        }
        SIM_CHECK(fixture_set(fixture->wheel, &fixture->timers[i],
                              (tkw_spec){.delay = 1000, .flags = TKW_NOTIFY_END}) == TKW_OK);
    }
}

static void run_marks(void *arg, uint32_t thread) {
    wheel_fixture *const fixture = arg;
    if (thread != 0) {
        cancel(fixture, &fixture->timers[1 + thread]);
        cancel(fixture, &fixture->timers[3 + thread]);
        sim_raise(&fixture->done[thread]);
        return;
    }
    for (uint32_t round = 0; round < 6; round++) {
        const uint32_t worker = 1 + sim_random(2);
        const bool finished = sim_is_raised(&fixture->done[worker]);
        SIM_CHECK(tkw_sync(fixture->wheel) == TKW_OK);
        SIM_CHECK(!finished ||
                  fixture->timers[1 + worker].notices + fixture->timers[3 + worker].notices == 2);
    }
}

static void conclude_marks(void *arg) {
    wheel_fixture *const fixture = arg;
    SIM_CHECK(tkw_sync(fixture->wheel) == TKW_OK);
    for (uint32_t i = 2; i < 6; i++) {
        SIM_CHECK(fixture->timers[i].ended == TKW_END_CANCELLED);
    }
    fixture_conclude(fixture);
}

const sim_scenario scenario_marks = {"marks", sizeof(wheel_fixture), prepare_marks, run_marks,
                                     conclude_marks};
