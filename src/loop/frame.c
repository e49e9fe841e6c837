/* A frame from its beginning to its end: the steps, the groups and the closing. */
#include "kernel/tick.h"
#include "loop/objects.h"
#include "loop/schedule.h"
#include "loop/tickables.h"

#define MAX_PASSES 8
#define MAX_CLOCK_NS (UINT64_C(1) << 62)

/* ---- Groups. `ticking` is TKW_STEPS in a step and TKW_FRAMES after them. ---- */

TKWI_INLINE bool pass_clock(tkwi_loop *loop, tkw_loop_clock which, uint32_t group) {
    tkwi_loop_clock *const clock = &loop->clocks[which];
    return clock->next_due[group] <= clock->now && tkwi_loop_pass(loop, clock, group);
}

TKWI_INLINE bool pass_group(tkwi_loop *loop, tkw_loop_clock ticking, uint32_t group) {
    bool any = pass_clock(loop, ticking, group);
    if (ticking == TKW_FRAMES) {
        any |= pass_clock(loop, TKW_GAME_TIME, group);
        any |= pass_clock(loop, TKW_REAL_TIME, group);
    }
    return any;
}

/* Calls a group's timers until none is due. */
TKWI_INLINE void run_timers(tkwi_loop *loop, tkw_loop_clock ticking, uint32_t group) {
    int passes = 0;
    do {
        (void)tkwi_loop_intake(loop);
    } while (pass_group(loop, ticking, group) && ++passes < MAX_PASSES);
}

/* Tells whether the wheel had anything to apply or tell. */
TKWI_INLINE bool sync_wheel(tkwi_kernel *wheel) {
    const bool has_work = tkwi_intake_has_work(wheel);
    if (TKWI_UNLIKELY(has_work)) {
        tkwi_sync(wheel);
    }
    return has_work;
}

TKWI_INLINE bool sync_wheels(tkwi_loop *loop) {
    bool any = false;
    TKWI_UNROLL(4)
    for (int i = 0; i < TKWI_LOOP_CLOCKS; i++) {
        any |= sync_wheel(loop->clocks[i].wheel);
    }
    return any;
}

/* Calls what became due for a group that had already run. A step's closing also goes on after a
 * notice or an on_end, so that what those start belongs to that step, whatever follows it. */
TKWI_INLINE void run_closing(tkwi_loop *loop, tkw_loop_clock ticking) {
    bool any = true;
    for (int passes = 0; any && passes < MAX_PASSES; passes++) {
        any = ticking == TKW_STEPS && sync_wheel(loop->clocks[TKW_STEPS].wheel);
        any |= tkwi_loop_intake(loop) && ticking == TKW_STEPS;
        for (uint32_t group = 0; group < loop->kernel->groups; group++) {
            any |= pass_group(loop, ticking, group);
        }
    }
}

/* The tick that a clock's wheel has at the frame's end. */
TKWI_INLINE tkw_ticks last_tick(const tkwi_loop *loop, tkw_loop_clock which) {
    return loop->clocks[which].frame_end / (tkwi_loop_is_time(which) ? TKWI_LOOP_NS_PER_TICK : 1);
}

TKWI_INLINE void advance_time_wheel(const tkwi_loop *loop, tkw_loop_clock which) {
    tkwi_kernel *const wheel = loop->clocks[which].wheel;
    tkwi_advance(wheel, last_tick(loop, which) - wheel->schedule.now);
}

/* Runs the groups before `end` that have not run. */
static void run_groups(tkwi_loop *loop, tkw_loop_clock ticking, uint32_t end) {
    tkwi_loop_clock *const clock = &loop->clocks[ticking];
    while (clock->next_group < end) {
        const uint32_t group = clock->next_group++;
        (void)tkwi_loop_intake(loop); /* an object's pause must reach its scopes before they run */
        tkwi_tick_through(clock->wheel, group + 1);
        if (ticking == TKW_FRAMES && group == 0) {
            advance_time_wheel(loop, TKW_GAME_TIME);
            advance_time_wheel(loop, TKW_REAL_TIME);
        }
        run_timers(loop, ticking, group);
        if (tkwi_list_is_empty(&loop->tickables.rounds[group])) {
            continue;
        }
        if (ticking == TKW_STEPS) {
            tkwi_tickables_run(loop, group, TKWI_PROCESS_TICK, loop->info.step_length);
        } else {
            tkwi_tickables_run(loop, group, TKWI_INTERPOLATE, loop->info.fraction);
            tkwi_tickables_run(loop, group, TKWI_ADVANCE_TIME, loop->info.real_elapsed);
        }
        run_timers(loop, ticking, group);
    }
}

/* ---- Steps and frames ---- */

TKWI_INLINE void open_tick(tkwi_loop_clock *clock) {
    clock->open = true;
    clock->next_group = 0;
    atomic_store_explicit(&clock->origin, ++clock->now, memory_order_relaxed);
    tkwi_tick_begin(clock->wheel);
    TKWI_ASSERT(clock->wheel->schedule.now == clock->now);
}

/* Closes the open step, and opens the next. False if the frame has no more. */
TKWI_INLINE bool next_step(tkwi_loop *loop) {
    tkwi_loop_clock *const steps = &loop->clocks[TKW_STEPS];
    if (steps->open) {
        run_groups(loop, TKW_STEPS, loop->kernel->groups);
        tkwi_tick_end(steps->wheel);
        run_closing(loop, TKW_STEPS);
        steps->open = false;
    }
    if (steps->now == steps->frame_end) {
        return false;
    }
    const bool is_first = steps->frame_end - steps->now == loop->info.frame_steps;
    for (uint32_t group = 0; is_first && group < loop->kernel->groups; group++) {
        if (!tkwi_list_is_empty(&loop->tickables.rounds[group])) {
            tkwi_tickables_run(loop, group, TKWI_INTERPOLATE, 0);
        }
    }
    (void)tkwi_loop_intake(loop); /* calls made before the step are applied before it */
    if (steps->now == steps->frame_end) {
        return false; /* one of those callbacks has stopped the steps */
    }
    open_tick(steps);
    return true;
}

static void finish_steps(tkwi_loop *loop) {
    while (next_step(loop)) {
    }
}

static void open_frame(tkwi_loop *loop) {
    tkwi_loop_clock *const clocks = loop->clocks;
    clocks[TKW_GAME_TIME].now = clocks[TKW_GAME_TIME].frame_end;
    clocks[TKW_REAL_TIME].now = clocks[TKW_REAL_TIME].frame_end;
    clocks[TKW_STEPS].wheel->horizon =
        tkwi_min(clocks[TKW_STEPS].frame_end, clocks[TKW_STEPS].now + TKW_MAX_DELAY);
    open_tick(&clocks[TKW_FRAMES]);
}

TKWI_INLINE void leave_frame(tkwi_loop *loop) {
    loop->clocks[TKW_FRAMES].open = false;
    TKWI_UNROLL(4)
    for (int i = 0; i < TKWI_LOOP_CLOCKS; i++) {
        tkwi_loop_clock *const clock = &loop->clocks[i];
        atomic_store_explicit(&clock->frame_start, clock->now, memory_order_relaxed);
    }
    if (!tkwi_list_is_empty(&loop->skipping)) {
        tkwi_loop_end_skips(loop);
    }
    tkwi_counters_update(loop->kernel);
}

static void close_frame(tkwi_loop *loop) {
    finish_steps(loop);
    run_groups(loop, TKW_FRAMES, loop->kernel->groups);
    tkwi_tick_end(loop->clocks[TKW_FRAMES].wheel);
    (void)sync_wheels(loop); /* a clock that stood still must give its notices too */
    run_closing(loop, TKW_FRAMES);
    leave_frame(loop);
}

/* Passes over a frame that would run no callback, as most do in a server's quiet rooms. False, and
 * no change, for any other. */
TKWI_INLINE bool skip_idle_frame(tkwi_loop *loop) {
    bool idle = true;
    for (uint32_t group = 0; idle && group < loop->kernel->groups; group++) {
        idle = tkwi_list_is_empty(&loop->tickables.rounds[group]);
        TKWI_UNROLL(4)
        for (int i = 0; i < TKWI_LOOP_CLOCKS; i++) {
            idle = idle && loop->clocks[i].next_due[group] > loop->clocks[i].frame_end;
        }
    }
    TKWI_UNROLL(4)
    for (int i = 0; i < TKWI_LOOP_CLOCKS; i++) {
        idle =
            idle && tkwi_is_idle_through(loop->clocks[i].wheel, last_tick(loop, (tkw_loop_clock)i));
    }
    if (idle) {
        TKWI_UNROLL(4)
        for (int i = 0; i < TKWI_LOOP_CLOCKS; i++) {
            loop->clocks[i].now = loop->clocks[i].frame_end;
            tkwi_skip_through(loop->clocks[i].wheel, last_tick(loop, (tkw_loop_clock)i));
        }
        leave_frame(loop);
    }
    return idle;
}

/* ---- The public calls ---- */

/* Callbacks may run from a good answer until `leave`. */
TKWI_INLINE tkw_status enter(tkw_loop *front, bool frame_is_open, tkwi_loop **loop) {
    const tkw_status status = tkwi_loop_check_idle(front);
    if (status != TKW_OK) {
        return status;
    }
    *loop = tkwi_loop_of(front);
    if ((*loop)->clocks[TKW_FRAMES].open != frame_is_open) {
        return TKW_INVALID;
    }
    tkwi_catch_up((*loop)->kernel);
    (*loop)->kernel->busy = true;
    return TKW_OK;
}

static tkw_status leave(const tkwi_loop *loop, tkw_status status) {
    loop->kernel->busy = false;
    return status;
}

/* Tells whether the loop or a wheel had anything to apply or tell. */
TKWI_INLINE bool sync_all(tkwi_loop *loop) {
    const bool took_in = tkwi_loop_intake(loop);
    return sync_wheels(loop) || took_in;
}

TKWI_INLINE tkw_status begin(tkw_loop *front, double elapsed, bool and_end) {
    tkwi_loop *loop = NULL;
    const tkw_status status = enter(front, false, &loop);
    if (status != TKW_OK) {
        return status;
    }
    if (!(elapsed >= 0 && elapsed <= TKW_LOOP_MAX_ELAPSED) ||
        tkwi_max(loop->clocks[TKW_GAME_TIME].now, loop->clocks[TKW_REAL_TIME].now) > MAX_CLOCK_NS) {
        return leave(loop, TKW_RANGE);
    }
    /* Queued calls count from before the clocks move. */
    const bool took_in = sync_all(loop);
    tkwi_loop_measure_frame(loop, elapsed);
    if (!and_end) {
        open_frame(loop);
    } else if (took_in || !skip_idle_frame(loop)) {
        open_frame(loop);
        tkwi_catch_up(loop->kernel); /* as tkw_loop_end would */
        close_frame(loop);
    }
    return leave(loop, TKW_OK);
}

tkw_status tkw_loop_frame(tkw_loop *front, double elapsed) {
    return begin(front, elapsed, true);
}

tkw_status tkw_loop_begin(tkw_loop *front, double elapsed) {
    return begin(front, elapsed, false);
}

tkw_status tkw_loop_next_step(tkw_loop *front) {
    tkwi_loop *loop = NULL;
    const tkw_status status = enter(front, true, &loop);
    return status != TKW_OK ? status : leave(loop, next_step(loop) ? TKW_OK : TKW_GONE);
}

tkw_status tkw_loop_through(tkw_loop *front, uint32_t group) {
    tkwi_loop *loop = NULL;
    const tkw_status status = enter(front, true, &loop);
    if (status != TKW_OK) {
        return status;
    }
    if (group >= loop->kernel->groups) {
        return leave(loop, TKW_RANGE);
    }
    if (loop->clocks[TKW_STEPS].open) {
        run_groups(loop, TKW_STEPS, group + 1);
    } else {
        finish_steps(loop);
        run_groups(loop, TKW_FRAMES, group + 1);
    }
    return leave(loop, TKW_OK);
}

tkw_status tkw_loop_end(tkw_loop *front) {
    tkwi_loop *loop = NULL;
    const tkw_status status = enter(front, true, &loop);
    if (status != TKW_OK) {
        return status;
    }
    close_frame(loop);
    return leave(loop, TKW_OK);
}

tkw_status tkw_loop_sync(tkw_loop *front) {
    tkwi_loop *loop = NULL;
    const tkw_status status = enter(front, false, &loop);
    if (status != TKW_OK) {
        return status;
    }
    (void)sync_all(loop);
    tkwi_counters_show(loop->kernel);
    return leave(loop, TKW_OK);
}
