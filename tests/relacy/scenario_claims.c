/* Cancels and closes against the calls that they try to stop. Thread 0 is the owner. */
#include "kernel/kernel.h"
#include "relacy/cast.h"

enum {
    NOTIFIES,
    REPEATS,
    OWNER_JOINS_IN,
    SECOND_CLOSER,
    IN_BATCH,
    SCOPED,
    CROWDED
};

static tkw_spec chosen_spec(const cast_stage *stage) {
    return (tkw_spec){.delay = 1,
                      .period = cast_chooses(stage, REPEATS),
                      .flags = cast_chooses(stage, NOTIFIES) ? TKW_NOTIFY_END : 0};
}

static void prepare_cancel(void *arg) {
    cast_stage *const stage = arg;
    cast_prepare(stage, CAST_TIMERS);
    if (cast_chooses(stage, SCOPED)) {
        cast_open(stage->wheel, &stage->scopes[0]);
        stage->timers[0].scope = &stage->scopes[0];
    }
    tkw_wheel *const via =
        cast_chooses(stage, IN_BATCH) ? tkw_batch_begin(stage->wheel, 0) : stage->wheel;
    SIM_CHECK(cast_set(via, &stage->timers[0], chosen_spec(stage)) == TKW_OK);
    SIM_CHECK(via == stage->wheel || tkw_batch_submit(via) == TKW_OK);
    /* With these the wheel counts as large, and its passes prefetch. */
    for (uint32_t i = 4; i < 6 && cast_chooses(stage, CROWDED); i++) {
        SIM_CHECK(cast_set(stage->wheel, &stage->timers[i], (tkw_spec){.period = 1, .count = 2}) ==
                  TKW_OK);
    }
}

static void cancel(cast_stage *stage, cast_timer *timer) {
    cast_hold_to(timer, tkw_cancel(stage->wheel, timer->handle));
    SIM_CHECK(!tkw_alive(stage->wheel, timer->handle));
}

/* The owner ticks, and then sets a timer that may get the same record. A cancel that has
 * returned is seen by the next intake, even if it lost to one that is stalled. */
static void run_cancel(void *arg, uint32_t thread) {
    cast_stage *const stage = arg;
    cast_timer *const timer = &stage->timers[0];
    if (thread != 0) {
        cancel(stage, timer);
        sim_raise(&stage->done[thread]);
        return;
    }
    for (uint32_t round = 0; round < 3; round++) {
        const bool finished = sim_is_raised(&stage->done[1]);
        SIM_CHECK(tkw_tick(stage->wheel) == TKW_OK);
        SIM_CHECK(!finished || timer->notices == timer->notifies);
        if (round == 0 && cast_chooses(stage, OWNER_JOINS_IN)) {
            cancel(stage, timer);
        }
        SIM_CHECK(cast_set(stage->wheel, &stage->timers[1 + round], (tkw_spec){.delay = 3}) ==
                  TKW_OK);
    }
}

static void conclude_cancel(void *arg) {
    cast_stage *const stage = arg;
    tkw_stats stats = {0};
    SIM_CHECK(tkw_advance(stage->wheel, 3) == TKW_OK);
    SIM_CHECK(stage->timers[1].calls + stage->timers[2].calls + stage->timers[3].calls == 3);
    SIM_CHECK(tkw_get_stats(stage->wheel, &stats) == TKW_OK && stats.pending == 0);
    cast_conclude(stage);
}

const sim_scenario scenario_cancel = {"cancel against fire", sizeof(cast_stage), prepare_cancel,
                                      run_cancel, conclude_cancel};

static void prepare_close(void *arg) {
    cast_stage *const stage = arg;
    cast_prepare(stage, CAST_TIMERS);
    cast_open(stage->wheel, &stage->scopes[0]);
    for (uint32_t i = 0; i < 3; i++) {
        stage->timers[i].scope = &stage->scopes[0];
    }
    for (uint32_t i = 0; i < 2; i++) {
        SIM_CHECK(cast_set(stage->wheel, &stage->timers[i], chosen_spec(stage)) == TKW_OK);
        stage->timers[i].joined = true;
    }
}

static void close_scope(cast_stage *stage) {
    const tkw_status answer = tkw_scope_close(stage->wheel, stage->scopes[0].handle);
    cast_hold_to(&stage->timers[0], answer);
    cast_hold_to(&stage->timers[1], answer);
    SIM_CHECK(!tkw_scope_alive(stage->wheel, stage->scopes[0].handle));
    SIM_CHECK(!tkw_alive(stage->wheel, stage->timers[0].handle));
}

/* Worker 2 closes too, or cancels one of the scope's timers, or sets another in it. */
static void race_the_close(cast_stage *stage) {
    if (cast_chooses(stage, SECOND_CLOSER)) {
        close_scope(stage);
    } else if (cast_chooses(stage, SCOPED)) {
        cancel(stage, &stage->timers[1]);
    } else {
        tkw_wheel *const via =
            cast_chooses(stage, IN_BATCH) ? tkw_batch_begin(stage->wheel, 0) : stage->wheel;
        const tkw_status status = cast_set(via, &stage->timers[2], chosen_spec(stage));
        SIM_CHECK(status == TKW_OK || status == TKW_GONE);
        SIM_CHECK(via == stage->wheel || tkw_batch_submit(via) == TKW_OK);
    }
    cast_open(stage->wheel, &stage->scopes[2]);
    SIM_CHECK(tkw_scope_close(stage->wheel, stage->scopes[2].handle) == TKW_OK);
}

static void run_close(void *arg, uint32_t thread) {
    cast_stage *const stage = arg;
    if (thread == 1) {
        close_scope(stage);
        sim_raise(&stage->done[thread]);
    } else if (thread == 2) {
        race_the_close(stage);
    } else {
        for (uint32_t round = 0; round < 3; round++) {
            const bool finished = sim_is_raised(&stage->done[1]);
            SIM_CHECK(tkw_tick(stage->wheel) == TKW_OK);
            SIM_CHECK(!finished || stage->scopes[0].ends == 1);
            if (round == 0 && cast_chooses(stage, OWNER_JOINS_IN)) {
                close_scope(stage);
            }
        }
        cast_open(stage->wheel, &stage->scopes[1]);
    }
}

static void conclude_close(void *arg) {
    cast_stage *const stage = arg;
    tkw_stats stats = {0};
    SIM_CHECK(tkw_sync(stage->wheel) == TKW_OK);
    SIM_CHECK(stage->scopes[0].ends == 1 && stage->scopes[1].ends == 0 &&
              stage->scopes[2].ends == 1);
    SIM_CHECK(tkw_get_stats(stage->wheel, &stats) == TKW_OK && stats.pending == 0);
    cast_conclude(stage);
}

const sim_scenario scenario_close = {"close against fire", sizeof(cast_stage), prepare_close,
                                     run_close, conclude_close};

/* The owner makes calls that belong to a scope and to no timer, as the loop does for a tickable,
 * while both workers close it. */
static void run_scope_call(void *arg, uint32_t thread) {
    cast_stage *const stage = arg;
    cast_timer *const stand_in = &stage->timers[7];
    tkwi_kernel *const kernel = stage->wheel->kernel;
    if (thread != 0) {
        cast_hold_to(stand_in, tkw_scope_close(stage->wheel, stage->scopes[0].handle));
        return;
    }
    const uint64_t key = tkwi_key_of_scope(kernel, stage->scopes[0].handle);
    while (stand_in->calls < 3 && tkwi_claim_scope_call(&kernel->claims, key)) {
        SIM_CHECK(++stand_in->calls <= stand_in->most_calls);
        stand_in->in_call = true;
        sim_dawdle();
        stand_in->in_call = false;
        sim_write(&stand_in->data);
    }
    tkwi_clear_gate(&kernel->claims);
}

static void prepare_scope_call(void *arg) {
    cast_stage *const stage = arg;
    prepare_close(stage);
    stage->timers[7].most_calls = UINT32_MAX;
}

static void conclude_scope_call(void *arg) {
    cast_stage *const stage = arg;
    stage->timers[7].calls = 0;
    cast_conclude(stage);
}

const sim_scenario scenario_scope_call = {"close against a scope's call", sizeof(cast_stage),
                                          prepare_scope_call, run_scope_call, conclude_scope_call};

/* The owner and a batch refresh a scope's timers while worker 1 closes it. Whoever has seen the
 * scope closed must find its timers gone, though their records may be in another scope by now. */
static void run_refresh(void *arg, uint32_t thread) {
    cast_stage *const stage = arg;
    const tkw_scope scope = stage->scopes[0].handle;
    if (thread == 1) {
        close_scope(stage);
        return;
    }
    tkw_wheel *const via = thread == 0 ? stage->wheel : tkw_batch_begin(stage->wheel, 0);
    for (uint32_t round = 0; round < 3; round++) {
        const bool closed = !tkw_scope_alive(via, scope);
        const tkw_status status = tkw_reset(via, stage->timers[round % 2].handle, 5 + round);
        SIM_CHECK(status == TKW_GONE || (status == TKW_OK && !closed));
        if (thread == 0) {
            SIM_CHECK(tkw_sync(via) == TKW_OK);
            stage->timers[3 + round].scope = &stage->scopes[1];
            SIM_CHECK(cast_set(via, &stage->timers[3 + round], (tkw_spec){.delay = 9}) == TKW_OK);
        }
    }
    SIM_CHECK(thread == 0 || tkw_batch_submit(via) == TKW_OK);
}

static void prepare_refresh(void *arg) {
    cast_stage *const stage = arg;
    prepare_close(stage);
    cast_open(stage->wheel, &stage->scopes[1]);
}

const sim_scenario scenario_refresh = {"close against reset", sizeof(cast_stage), prepare_refresh,
                                       run_refresh, cast_conclude};

/* Each worker sets a timer in an open scope, and asks after it while the owner applies the set. */
static void prepare_joining(void *arg) {
    cast_stage *const stage = arg;
    cast_prepare(stage, CAST_TIMERS);
    cast_open(stage->wheel, &stage->scopes[0]);
    for (uint32_t i = 0; i < SIM_THREADS; i++) {
        stage->timers[i].scope = &stage->scopes[0];
    }
    SIM_CHECK(cast_set(stage->wheel, &stage->timers[0], (tkw_spec){.delay = 1}) == TKW_OK);
}

static void run_joining(void *arg, uint32_t thread) {
    cast_stage *const stage = arg;
    cast_timer *const timer = &stage->timers[thread];
    if (thread == 0) {
        for (uint32_t round = 0; round < 3; round++) {
            sim_dawdle();
            SIM_CHECK(tkw_sync(stage->wheel) == TKW_OK);
        }
        return;
    }
    SIM_CHECK(cast_set(stage->wheel, timer, (tkw_spec){.delay = 1}) == TKW_OK);
    SIM_CHECK(tkw_alive(stage->wheel, timer->handle));
    SIM_CHECK(tkw_pause(stage->wheel, timer->handle) == TKW_OK);
    SIM_CHECK(tkw_cancel(stage->wheel, timer->handle) == TKW_OK);
}

const sim_scenario scenario_joining = {"joining a scope", sizeof(cast_stage), prepare_joining,
                                       run_joining, cast_conclude};

/* Worker 1 closes the scope in a batch while worker 2 sets a timer in it. A set that was handed
 * over while the scope was still open has its notice before the on_end. */
static void run_batched_close(void *arg, uint32_t thread) {
    cast_stage *const stage = arg;
    const tkw_scope scope = stage->scopes[0].handle;
    if (thread == 0) {
        for (uint32_t round = 0; round < 3; round++) {
            SIM_CHECK(tkw_sync(stage->wheel) == TKW_OK);
        }
        return;
    }
    const bool batched = thread == 1 || cast_chooses(stage, IN_BATCH);
    tkw_wheel *const via = batched ? tkw_batch_begin(stage->wheel, thread) : stage->wheel;
    const tkw_status status =
        thread == 1
            ? tkw_scope_close(via, scope)
            : cast_set(via, &stage->timers[2], (tkw_spec){.delay = 9, .flags = TKW_NOTIFY_END});
    SIM_CHECK(status == TKW_OK || (thread == 2 && status == TKW_GONE));
    SIM_CHECK(!batched || tkw_batch_submit(via) == TKW_OK);
    if (thread == 2) {
        stage->timers[2].joined = tkw_scope_alive(stage->wheel, scope);
    }
}

const sim_scenario scenario_batched_close = {"close in a batch", sizeof(cast_stage),
                                             prepare_joining, run_batched_close, cast_conclude};

/* Each worker cancels two far timers, whose marks share a word or do not, while the owner sweeps
 * the marks up. */
static void prepare_marks(void *arg) {
    cast_stage *const stage = arg;
    cast_timer *const filler = &stage->timers[0];
    cast_prepare(stage, 400);
    for (uint32_t i = 2; i < 6; i++) {
        for (uint32_t gap = cast_chooses(stage, i) && cast_chooses(stage, i + 6) ? 64 : 0; gap > 0;
             gap--) {
            SIM_CHECK(cast_set(stage->wheel, filler, (tkw_spec){.delay = 2000}) == TKW_OK);
        }
        SIM_CHECK(cast_set(stage->wheel, &stage->timers[i],
                           (tkw_spec){.delay = 1000, .flags = TKW_NOTIFY_END}) == TKW_OK);
    }
}

static void run_marks(void *arg, uint32_t thread) {
    cast_stage *const stage = arg;
    if (thread != 0) {
        cancel(stage, &stage->timers[1 + thread]);
        cancel(stage, &stage->timers[3 + thread]);
        sim_raise(&stage->done[thread]);
        return;
    }
    for (uint32_t round = 0; round < 6; round++) {
        const uint32_t worker = 1 + sim_random(2);
        const bool finished = sim_is_raised(&stage->done[worker]);
        SIM_CHECK(tkw_sync(stage->wheel) == TKW_OK);
        SIM_CHECK(!finished ||
                  stage->timers[1 + worker].notices + stage->timers[3 + worker].notices == 2);
    }
}

static void conclude_marks(void *arg) {
    cast_stage *const stage = arg;
    SIM_CHECK(tkw_sync(stage->wheel) == TKW_OK);
    for (uint32_t i = 2; i < 6; i++) {
        SIM_CHECK(stage->timers[i].ended == TKW_END_CANCELLED);
    }
    cast_conclude(stage);
}

const sim_scenario scenario_marks = {"marks", sizeof(cast_stage), prepare_marks, run_marks,
                                     conclude_marks};
