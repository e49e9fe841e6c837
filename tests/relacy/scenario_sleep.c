/* The owner, thread 0, goes to sleep while two workers give it work for the next tick. */
#include "relacy/cast.h"

typedef enum {
    SET_SOON,
    RESET_SOONER,
    RESET_LATER,
    CANCEL_QUIETLY,
    CANCEL_WITH_NOTICE,
    CLOSE_SCOPE,
    SUBMIT_BATCH,
    SET_LATE,
    SET_LATE_IN_RIVALS_SCOPE,
    DO_NOTHING,
    DEEDS
} sleep_deed;

typedef struct {
    cast_stage stage;
    sleep_deed deeds[SIM_THREADS];
    uint32_t sleeps;
    tkw_ticks until;
    uint32_t old_wakes; /* at the start of the last sleep */
} sleep_stage;

static void prepare_sleep(void *arg) {
    sleep_stage *const sleeper = arg;
    cast_stage *const stage = &sleeper->stage;
    stage->sleeps = true;
    cast_prepare(stage, CAST_TIMERS);
    for (uint32_t i = 1; i < SIM_THREADS; i++) {
        sleeper->deeds[i] = (sleep_deed)sim_random(DEEDS);
        cast_open(stage->wheel, &stage->scopes[i]);
        SIM_CHECK(cast_set(stage->wheel, &stage->timers[i],
                           (tkw_spec){.delay = 50, .flags = TKW_NOTIFY_END}) == TKW_OK);
    }
}

static tkw_status do_deed(cast_stage *stage, sleep_deed deed, uint32_t thread) {
    tkw_wheel *const wheel = stage->wheel;
    cast_timer *const fresh = &stage->timers[SIM_THREADS + thread];
    switch (deed) {
    case SET_SOON:
        return cast_set(wheel, fresh, (tkw_spec){.delay = 1});
    case SET_LATE:
        return cast_set(wheel, fresh, (tkw_spec){.delay = 60});
    case SET_LATE_IN_RIVALS_SCOPE: {
        fresh->scope = &stage->scopes[SIM_THREADS - thread];
        const tkw_status status =
            cast_set(wheel, fresh, (tkw_spec){.delay = 60, .flags = TKW_NOTIFY_END});
        return status == TKW_GONE ? TKW_OK : status;
    }
    case RESET_SOONER:
        stage->timers[thread].earliest = 1;
        return tkw_reset(wheel, stage->timers[thread].handle, 1);
    case RESET_LATER:
        return tkw_reset(wheel, stage->timers[thread].handle, 70);
    case CANCEL_QUIETLY:
        SIM_CHECK(cast_set(wheel, fresh, (tkw_spec){.delay = 60}) == TKW_OK);
        return tkw_cancel(wheel, fresh->handle);
    case CANCEL_WITH_NOTICE:
        return tkw_cancel(wheel, stage->timers[thread].handle);
    case CLOSE_SCOPE:
        return tkw_scope_close(wheel, stage->scopes[thread].handle);
    case SUBMIT_BATCH: {
        tkw_wheel *const batch = tkw_batch_begin(wheel, thread);
        SIM_CHECK(cast_set(batch, fresh, (tkw_spec){.delay = 1}) == TKW_OK);
        return tkw_batch_submit(batch);
    }
    default:
        return TKW_OK;
    }
}

/* The owner may be woken, or time out, and sleep again: a late hook call from the first sleep
 * leaves its mark for the second. */
static void run_sleep(void *arg, uint32_t thread) {
    sleep_stage *const sleeper = arg;
    cast_stage *const stage = &sleeper->stage;
    if (thread != 0) {
        SIM_CHECK(do_deed(stage, sleeper->deeds[thread], thread) == TKW_OK);
        return;
    }
    for (uint32_t left = 1 + sim_random(2); left > 0; left--) {
        sleeper->old_wakes = stage->wakes;
        SIM_CHECK(tkw_sleep_begin(stage->wheel, &sleeper->until) == TKW_OK);
        sleeper->sleeps++;
        if (left > 1) {
            sim_is_raised(&stage->woken);
            SIM_CHECK((cast_chooses(stage, 0) ? tkw_sleep_end(stage->wheel)
                                              : tkw_sync(stage->wheel)) == TKW_OK);
        }
    }
}

/* If the owner sleeps on, with no wake-up to come, it must have nothing to do any sooner. */
static void conclude_sleep(void *arg) {
    sleep_stage *const sleeper = arg;
    cast_stage *const stage = &sleeper->stage;
    const bool woken = stage->wakes > sleeper->old_wakes;
    SIM_CHECK(stage->wakes <= sleeper->sleeps);
    SIM_CHECK(stage->wakes == 0 || sleeper->deeds[1] != DO_NOTHING ||
              sleeper->deeds[2] != DO_NOTHING);
    tkw_ticks next = 0;
    SIM_CHECK(tkw_next_wake(stage->wheel, &next) == TKW_OK);
    SIM_CHECK(woken || next > 1 || sleeper->until <= 1);
    cast_conclude(stage);
}

const sim_scenario scenario_sleep = {"sleep", sizeof(sleep_stage), prepare_sleep, run_sleep,
                                     conclude_sleep};
