/* Calls that travel through the queue while the owner ticks. Thread 0 is the owner. */
#include "relacy/cast.h"

static void prepare_empty(void *stage) {
    cast_prepare(stage, CAST_TIMERS);
}

/* Worker 1 has timers 2 and 3, and worker 2 has 4 and 5. One that the owner knows to have
 * finished is never hidden by one that is stalled. */
static void tick_and_look(cast_stage *stage) {
    for (uint32_t round = 0; round < 3; round++) {
        const size_t worker = 1 + sim_random(2);
        const bool finished = sim_is_raised(&stage->done[worker]);
        SIM_CHECK(tkw_tick(stage->wheel) == TKW_OK);
        SIM_CHECK(!finished ||
                  stage->timers[2 * worker].calls + stage->timers[2 * worker + 1].calls == 2);
    }
}

static void set_pair(tkw_wheel *wheel, cast_timer *pair) {
    SIM_CHECK(cast_set(wheel, &pair[0], (tkw_spec){.delay = 1}) == TKW_OK);
    SIM_CHECK(cast_set(wheel, &pair[1], (tkw_spec){.delay = 1, .flags = TKW_NOTIFY_END}) == TKW_OK);
}

static void run_queue(void *arg, uint32_t thread) {
    cast_stage *const stage = arg;
    if (thread == 0) {
        tick_and_look(stage);
        return;
    }
    set_pair(stage->wheel, &stage->timers[(size_t)2 * thread]);
    sim_raise(&stage->done[thread]);
}

static void run_batches(void *arg, uint32_t thread) {
    cast_stage *const stage = arg;
    if (thread == 0) {
        tick_and_look(stage);
        return;
    }
    for (uint32_t empty = sim_random(2); empty > 0; empty--) {
        SIM_CHECK(tkw_batch_submit(tkw_batch_begin(stage->wheel, 0)) == TKW_OK);
    }
    tkw_wheel *const batch = tkw_batch_begin(stage->wheel, thread);
    set_pair(batch, &stage->timers[(size_t)2 * thread]);
    SIM_CHECK(tkw_resume(batch, stage->timers[(size_t)2 * thread].handle) == TKW_OK);
    SIM_CHECK(tkw_batch_submit(batch) == TKW_OK);
    sim_raise(&stage->done[thread]);
}

static void conclude_pairs(void *arg) {
    cast_stage *const stage = arg;
    SIM_CHECK(tkw_tick(stage->wheel) == TKW_OK);
    for (const cast_timer *pair = &stage->timers[2]; pair < &stage->timers[6]; pair += 2) {
        SIM_CHECK(pair[0].calls == 1 && pair[1].calls == 1);
        SIM_CHECK(pair[0].order < pair[1].order);
    }
    cast_conclude(stage);
}

const sim_scenario scenario_queue = {"queue", sizeof(cast_stage), prepare_empty, run_queue,
                                     conclude_pairs};
const sim_scenario scenario_batches = {"batches", sizeof(cast_stage), prepare_empty, run_batches,
                                       conclude_pairs};

/* Both workers change timer 0 while the owner cancels it and sets timer 1 in its room. Each also
 * resets a timer of its own from far away to the next tick. */
static void prepare_commands(void *arg) {
    cast_stage *const stage = arg;
    cast_prepare(stage, CAST_TIMERS);
    for (uint32_t i = 2; i <= 3; i++) {
        SIM_CHECK(cast_set(stage->wheel, &stage->timers[i], (tkw_spec){.delay = 1000}) == TKW_OK);
    }
    SIM_CHECK(cast_set(stage->wheel, &stage->timers[0], (tkw_spec){.delay = 1000}) == TKW_OK);
}

static void run_commands(void *arg, uint32_t thread) {
    cast_stage *const stage = arg;
    tkw_wheel *const wheel = stage->wheel;
    const tkw_timer doomed = stage->timers[0].handle;
    if (thread == 0) {
        SIM_CHECK(tkw_cancel(wheel, doomed) == TKW_OK);
        SIM_CHECK(cast_set(wheel, &stage->timers[1], (tkw_spec){.delay = 3}) == TKW_OK);
        for (uint32_t round = 0; round < 2; round++) {
            const bool finished = sim_is_raised(&stage->done[1]);
            SIM_CHECK(tkw_tick(wheel) == TKW_OK);
            SIM_CHECK(!finished || stage->timers[2].calls == 1);
        }
        return;
    }
    const tkw_status status =
        thread == 1 ? tkw_pause(wheel, doomed) : tkw_postpone(wheel, doomed, 5);
    SIM_CHECK(status == TKW_OK || status == TKW_GONE);
    cast_timer *const own = &stage->timers[1 + thread];
    own->earliest = tkw_now(wheel) + 1;
    SIM_CHECK(tkw_reset(wheel, own->handle, 1) == TKW_OK);
    sim_raise(&stage->done[thread]);
}

static void conclude_commands(void *arg) {
    cast_stage *const stage = arg;
    SIM_CHECK(tkw_tick(stage->wheel) == TKW_OK);
    SIM_CHECK(stage->timers[0].calls == 0 && stage->timers[1].called_on == 3);
    SIM_CHECK(stage->timers[2].calls == 1 && stage->timers[3].calls == 1);
    cast_conclude(stage);
}

const sim_scenario scenario_commands = {"commands", sizeof(cast_stage), prepare_commands,
                                        run_commands, conclude_commands};

/* Each thread sets a timer, and ticks if it can take the wheel. */
static void prepare_hand_over(void *arg) {
    cast_stage *const stage = arg;
    cast_prepare(stage, CAST_TIMERS);
    SIM_CHECK(cast_set(stage->wheel, &stage->timers[SIM_THREADS], (tkw_spec){.period = 1}) ==
              TKW_OK);
}

static void run_hand_over(void *arg, uint32_t thread) {
    cast_stage *const stage = arg;
    SIM_CHECK(cast_set(stage->wheel, &stage->timers[thread], (tkw_spec){.delay = 1}) == TKW_OK);
    for (uint32_t round = 0; round < 3; round++) {
        if (tkw_own(stage->wheel) == TKW_OK) {
            SIM_CHECK(tkw_tick(stage->wheel) == TKW_OK);
            SIM_CHECK(stage->timers[thread].calls == 1);
            SIM_CHECK(tkw_disown(stage->wheel) == TKW_OK);
        }
        SIM_CHECK(tkw_tick(stage->wheel) == TKW_NOT_OWNER);
    }
}

static void conclude_hand_over(void *arg) {
    cast_stage *const stage = arg;
    SIM_CHECK(tkw_own(stage->wheel) == TKW_OK);
    SIM_CHECK(stage->timers[SIM_THREADS].calls == tkw_now(stage->wheel));
    cast_conclude(stage);
}

const sim_scenario scenario_hand_over = {"hand-over", sizeof(cast_stage), prepare_hand_over,
                                         run_hand_over, conclude_hand_over};

/* Both workers reset a timer again and again on a wheel with room for one command, while the owner
 * frees it. Whoever gets the room must find a message for it. */
static void prepare_last_command(void *arg) {
    cast_stage *const stage = arg;
    stage->max_commands = 1;
    cast_prepare(stage, CAST_TIMERS);
    SIM_CHECK(cast_set(stage->wheel, &stage->timers[0], (tkw_spec){.delay = 10}) == TKW_OK);
    for (uint32_t used = sim_random(5); used > 0; used--) {
        SIM_CHECK(tkw_batch_submit(tkw_batch_begin(stage->wheel, 0)) == TKW_OK);
        SIM_CHECK(tkw_sync(stage->wheel) == TKW_OK);
    }
}

static void run_last_command(void *arg, uint32_t thread) {
    cast_stage *const stage = arg;
    for (uint32_t round = 0; round < (thread == 0 ? 12 : 6); round++) {
        const tkw_status status = thread == 0
                                      ? tkw_sync(stage->wheel)
                                      : tkw_postpone(stage->wheel, stage->timers[0].handle, 1);
        SIM_CHECK(status == TKW_OK || (thread != 0 && status == TKW_FULL));
        stage->timers[0].earliest += thread != 0 && status == TKW_OK;
    }
}

static void conclude_last_command(void *arg) {
    cast_stage *const stage = arg;
    SIM_CHECK(tkw_advance(stage->wheel, 30) == TKW_OK);
    SIM_CHECK(stage->timers[0].called_on == stage->timers[0].earliest);
    cast_conclude(stage);
}

const sim_scenario scenario_last_command = {"last command", sizeof(cast_stage),
                                            prepare_last_command, run_last_command,
                                            conclude_last_command};
