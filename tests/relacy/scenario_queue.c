/* Calls that travel through the queue while the owner ticks. Thread 0 is the owner. */
#include "relacy/fixture.h"

static void prepare_empty(void *fixture) {
    fixture_prepare(fixture, FIXTURE_TIMERS);
}

/* Worker 1 has timers 2 and 3, and worker 2 has 4 and 5. One that the owner knows to have
 * finished is never hidden by one that is stalled. */
static void tick_and_look(wheel_fixture *fixture) {
    for (uint32_t round = 0; round < 3; round++) {
        const size_t worker = 1 + sim_random(2);
        const bool finished = sim_is_raised(&fixture->done[worker]);
        SIM_CHECK(tkw_tick(fixture->wheel) == TKW_OK);
        SIM_CHECK(!finished ||
                  fixture->timers[2 * worker].calls + fixture->timers[2 * worker + 1].calls == 2);
    }
}

static void set_pair(tkw_wheel *wheel, checked_timer *pair) {
    SIM_CHECK(fixture_set(wheel, &pair[0], (tkw_spec){.delay = 1}) == TKW_OK);
    SIM_CHECK(fixture_set(wheel, &pair[1], (tkw_spec){.delay = 1, .flags = TKW_NOTIFY_END}) ==
              TKW_OK);
}

static void run_queue(void *arg, uint32_t thread) {
    wheel_fixture *const fixture = arg;
    if (thread == 0) {
        tick_and_look(fixture);
        return;
    }
    set_pair(fixture->wheel, &fixture->timers[(size_t)2 * thread]);
    sim_raise(&fixture->done[thread]);
}

static void run_batches(void *arg, uint32_t thread) {
    wheel_fixture *const fixture = arg;
    if (thread == 0) {
        tick_and_look(fixture);
        return;
    }
    for (uint32_t empty = sim_random(2); empty > 0; empty--) {
        SIM_CHECK(tkw_batch_submit(tkw_batch_begin(fixture->wheel, 0)) == TKW_OK);
    }
    tkw_wheel *const batch = tkw_batch_begin(fixture->wheel, thread);
    set_pair(batch, &fixture->timers[(size_t)2 * thread]);
    SIM_CHECK(tkw_resume(batch, fixture->timers[(size_t)2 * thread].handle) == TKW_OK);
    SIM_CHECK(tkw_batch_submit(batch) == TKW_OK);
    sim_raise(&fixture->done[thread]);
}

static void conclude_pairs(void *arg) {
    wheel_fixture *const fixture = arg;
    SIM_CHECK(tkw_tick(fixture->wheel) == TKW_OK);
    for (const checked_timer *pair = &fixture->timers[2]; pair < &fixture->timers[6]; pair += 2) {
        SIM_CHECK(pair[0].calls == 1 && pair[1].calls == 1);
        SIM_CHECK(pair[0].order < pair[1].order);
    }
    fixture_conclude(fixture);
}

const sim_scenario scenario_queue = {"queue", sizeof(wheel_fixture), prepare_empty, run_queue,
                                     conclude_pairs};
const sim_scenario scenario_batches = {"batches", sizeof(wheel_fixture), prepare_empty, run_batches,
                                       conclude_pairs};

/* Both workers change timer 0 while the owner cancels it and sets timer 1 in its room. Each also
 * resets a timer of its own from far away to the next tick. */
static void prepare_commands(void *arg) {
    wheel_fixture *const fixture = arg;
    fixture_prepare(fixture, FIXTURE_TIMERS);
    for (uint32_t i = 2; i <= 3; i++) {
        SIM_CHECK(fixture_set(fixture->wheel, &fixture->timers[i], (tkw_spec){.delay = 1000}) ==
                  TKW_OK);
    }
    SIM_CHECK(fixture_set(fixture->wheel, &fixture->timers[0], (tkw_spec){.delay = 1000}) ==
              TKW_OK);
}

static void run_commands(void *arg, uint32_t thread) {
    wheel_fixture *const fixture = arg;
    tkw_wheel *const wheel = fixture->wheel;
    const tkw_timer cancelled = fixture->timers[0].handle;
    if (thread == 0) {
        SIM_CHECK(tkw_cancel(wheel, cancelled) == TKW_OK);
        SIM_CHECK(fixture_set(wheel, &fixture->timers[1], (tkw_spec){.delay = 3}) == TKW_OK);
        for (uint32_t round = 0; round < 2; round++) {
            const bool finished = sim_is_raised(&fixture->done[1]);
            SIM_CHECK(tkw_tick(wheel) == TKW_OK);
            SIM_CHECK(!finished || fixture->timers[2].calls == 1);
        }
        return;
    }
    const tkw_status status =
        thread == 1 ? tkw_pause(wheel, cancelled) : tkw_postpone(wheel, cancelled, 5);
    SIM_CHECK(status == TKW_OK || status == TKW_GONE);
    checked_timer *const own = &fixture->timers[1 + thread];
    own->earliest = tkw_now(wheel) + 1;
    SIM_CHECK(tkw_reset(wheel, own->handle, 1) == TKW_OK);
    sim_raise(&fixture->done[thread]);
}

static void conclude_commands(void *arg) {
    wheel_fixture *const fixture = arg;
    SIM_CHECK(tkw_tick(fixture->wheel) == TKW_OK);
    SIM_CHECK(fixture->timers[0].calls == 0 && fixture->timers[1].called_on == 3);
    SIM_CHECK(fixture->timers[2].calls == 1 && fixture->timers[3].calls == 1);
    fixture_conclude(fixture);
}

const sim_scenario scenario_commands = {"commands", sizeof(wheel_fixture), prepare_commands,
                                        run_commands, conclude_commands};

/* Each thread sets a timer, and ticks if it can take the wheel. */
static void prepare_hand_over(void *arg) {
    wheel_fixture *const fixture = arg;
    fixture_prepare(fixture, FIXTURE_TIMERS);
    SIM_CHECK(fixture_set(fixture->wheel, &fixture->timers[SIM_THREADS], (tkw_spec){.period = 1}) ==
              TKW_OK);
}

static void run_hand_over(void *arg, uint32_t thread) {
    wheel_fixture *const fixture = arg;
    SIM_CHECK(fixture_set(fixture->wheel, &fixture->timers[thread], (tkw_spec){.delay = 1}) ==
              TKW_OK);
    for (uint32_t round = 0; round < 3; round++) {
        if (tkw_own(fixture->wheel) == TKW_OK) {
            SIM_CHECK(tkw_tick(fixture->wheel) == TKW_OK);
            SIM_CHECK(fixture->timers[thread].calls == 1);
            SIM_CHECK(tkw_disown(fixture->wheel) == TKW_OK);
        }
        SIM_CHECK(tkw_tick(fixture->wheel) == TKW_NOT_OWNER);
    }
}

static void conclude_hand_over(void *arg) {
    wheel_fixture *const fixture = arg;
    SIM_CHECK(tkw_own(fixture->wheel) == TKW_OK);
    SIM_CHECK(fixture->timers[SIM_THREADS].calls == tkw_now(fixture->wheel));
    fixture_conclude(fixture);
}

const sim_scenario scenario_hand_over = {"hand-over", sizeof(wheel_fixture), prepare_hand_over,
                                         run_hand_over, conclude_hand_over};

/* Both workers reset a timer again and again on a wheel with room for one command, while the owner
 * frees it. Whoever gets the room must find a message for it. */
static void prepare_last_command(void *arg) {
    wheel_fixture *const fixture = arg;
    fixture->max_commands = 1;
    fixture_prepare(fixture, FIXTURE_TIMERS);
    SIM_CHECK(fixture_set(fixture->wheel, &fixture->timers[0], (tkw_spec){.delay = 10}) == TKW_OK);
    for (uint32_t used = sim_random(5); used > 0; used--) {
        SIM_CHECK(tkw_batch_submit(tkw_batch_begin(fixture->wheel, 0)) == TKW_OK);
        SIM_CHECK(tkw_sync(fixture->wheel) == TKW_OK);
    }
}

static void run_last_command(void *arg, uint32_t thread) {
    wheel_fixture *const fixture = arg;
    for (uint32_t round = 0; round < (thread == 0 ? 12 : 6); round++) {
        const tkw_status status = thread == 0
                                      ? tkw_sync(fixture->wheel)
                                      : tkw_postpone(fixture->wheel, fixture->timers[0].handle, 1);
        SIM_CHECK(status == TKW_OK || (thread != 0 && status == TKW_FULL));
        fixture->timers[0].earliest += thread != 0 && status == TKW_OK;
    }
}

static void conclude_last_command(void *arg) {
    wheel_fixture *const fixture = arg;
    SIM_CHECK(tkw_advance(fixture->wheel, 30) == TKW_OK);
    SIM_CHECK(fixture->timers[0].called_on == fixture->timers[0].earliest);
    fixture_conclude(fixture);
}

const sim_scenario scenario_last_command = {"last command", sizeof(wheel_fixture),
                                            prepare_last_command, run_last_command,
                                            conclude_last_command};
