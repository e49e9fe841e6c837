/* A frame from its beginning to its end: the steps, the groups and the closing. */
#include "loop/internal.h"

#define MAX_PASSES 8
#define MAX_CLOCK_NS (UINT64_C(1) << 62)

/* The clocks that a frame's groups serve, in order. */
static const tkw_loop_clock frame_clocks[] = {TKW_FRAMES, TKW_GAME_TIME, TKW_REAL_TIME};
#define FRAME_CLOCKS (sizeof frame_clocks / sizeof frame_clocks[0])

static bool pass_group(tkwi_loop *loop, uint32_t group) {
    if (loop->clocks[TKW_STEPS].open) {
        return tkwi_loop_pass(loop, TKW_STEPS, group);
    }
    bool any = false;
    for (size_t i = 0; i < FRAME_CLOCKS; i++) {
        any |= tkwi_loop_pass(loop, frame_clocks[i], group);
    }
    return any;
}

/* Calls the groups' timers until none is due: those of the open step, or else of the frame. */
static void settle(tkwi_loop *loop, uint32_t first_group, uint32_t last_group) {
    bool any = true;
    for (int pass = 0; any && pass < MAX_PASSES; pass++) {
        tkwi_loop_intake(loop);
        any = false;
        for (uint32_t group = first_group; group <= last_group; group++) {
            any |= pass_group(loop, group);
        }
    }
}

static void move_clock(tkwi_loop_clock *clock, uint64_t now) {
    const tkw_ticks tick = now >> (clock->is_time ? TKWI_LOOP_ALARM_SHIFT : 0);
    clock->now = now;
    (void)tkw_advance(clock->alarms, tick - tkw_now(clock->alarms));
}

static void open_tick(tkwi_loop_clock *clock) {
    clock->open = true;
    clock->next_group = 0;
    move_clock(clock, clock->now + 1);
    atomic_store_explicit(&clock->origin, clock->now, memory_order_relaxed);
    (void)tkw_tick_begin(clock->wheel);
}

static void advance_time_wheel(const tkwi_loop_clock *clock) {
    (void)tkw_advance(clock->wheel, clock->now / TKWI_LOOP_NS_PER_TICK - tkw_now(clock->wheel));
}

/* Runs the groups of the open step or frame that `clock` counts. */
static void run_through(tkwi_loop *loop, tkwi_loop_clock *clock, uint32_t last_group) {
    const bool in_step = clock == &loop->clocks[TKW_STEPS];
    while (clock->next_group <= last_group) {
        const uint32_t group = clock->next_group++;
        tkwi_loop_intake(loop); /* an object's pause must reach its scopes before they run */
        (void)tkw_tick_through(clock->wheel, group);
        if (!in_step && group == 0) {
            advance_time_wheel(&loop->clocks[TKW_GAME_TIME]);
            advance_time_wheel(&loop->clocks[TKW_REAL_TIME]);
        }
        settle(loop, group, group);
        if (loop->rounds[group].first == NULL) {
            continue;
        }
        if (in_step) {
            tkwi_tickables_run(loop, group, TKWI_PROCESS_TICK, loop->info.step_length);
        } else {
            tkwi_tickables_run(loop, group, TKWI_INTERPOLATE, loop->info.fraction);
            tkwi_tickables_run(loop, group, TKWI_ADVANCE_TIME, loop->info.real_elapsed);
        }
        settle(loop, group, group);
    }
}

static void close_step(tkwi_loop *loop) {
    tkwi_loop_clock *steps = &loop->clocks[TKW_STEPS];
    run_through(loop, steps, loop->groups - 1);
    (void)tkw_tick_end(steps->wheel);
    settle(loop, 0, loop->groups - 1);
    steps->open = false;
    atomic_store_explicit(&steps->origin, steps->frame_end, memory_order_relaxed);
}

static bool next_step(tkwi_loop *loop) {
    tkwi_loop_clock *steps = &loop->clocks[TKW_STEPS];
    if (steps->open) {
        close_step(loop);
    }
    if (steps->now == steps->frame_end) {
        return false;
    }
    if (steps->frame_end - steps->now == loop->info.frame_steps) {
        for (uint32_t group = 0; group < loop->groups; group++) {
            tkwi_tickables_run(loop, group, TKWI_INTERPOLATE, 0);
        }
    }
    tkwi_loop_intake(loop); /* calls made before the step are applied before it */
    open_tick(steps);
    return true;
}

static void finish_steps(tkwi_loop *loop) {
    bool more = true;
    while (more) {
        more = next_step(loop);
    }
}

static void open_frame(tkwi_loop *loop, double elapsed) {
    tkwi_loop_clock *clocks = loop->clocks;
    tkwi_loop_intake(loop);
    for (int i = 0; i < TKWI_LOOP_CLOCKS; i++) {
        (void)tkw_sync(clocks[i].wheel); /* queued calls count from before the clocks move */
    }
    tkwi_loop_measure_frame(loop, elapsed);
    move_clock(&clocks[TKW_GAME_TIME], clocks[TKW_GAME_TIME].frame_end);
    move_clock(&clocks[TKW_REAL_TIME], clocks[TKW_REAL_TIME].frame_end);
    (void)tkw_set_horizon(clocks[TKW_STEPS].wheel, clocks[TKW_STEPS].frame_end);
    open_tick(&clocks[TKW_FRAMES]);
}

static void close_frame(tkwi_loop *loop) {
    tkwi_loop_clock *clocks = loop->clocks;
    finish_steps(loop);
    run_through(loop, &clocks[TKW_FRAMES], loop->groups - 1);
    (void)tkw_tick_end(clocks[TKW_FRAMES].wheel);
    for (int i = 0; i < TKWI_LOOP_CLOCKS; i++) {
        (void)tkw_sync(clocks[i].wheel); /* a clock that stood still must end its scopes too */
    }
    settle(loop, 0, loop->groups - 1);
    clocks[TKW_FRAMES].open = false;
    for (int i = 0; i < TKWI_LOOP_CLOCKS; i++) {
        atomic_store_explicit(&clocks[i].frame_start, clocks[i].now, memory_order_relaxed);
    }
    while (loop->skipping.first != NULL) {
        tkwi_loop_release(loop, TKWI_HOLDER(tkwi_loop_timer, farewell.link, loop->skipping.first),
                          TKWI_HOLD_FRAME);
    }
}

/* ---- The public calls ---- */

static tkw_status check(tkw_loop *front, bool frame_is_open) {
    const tkw_status status = tkwi_loop_enter_idle(front);
    if (status != TKW_OK) {
        return status;
    }
    return front->loop->clocks[TKW_FRAMES].open == frame_is_open ? TKW_OK : TKW_INVALID;
}

tkw_status tkw_loop_begin(tkw_loop *front, double elapsed) {
    const tkw_status status = check(front, false);
    if (status != TKW_OK) {
        return status;
    }
    tkwi_loop *loop = front->loop;
    if (!(elapsed >= 0 && elapsed <= TKW_LOOP_MAX_ELAPSED) ||
        loop->clocks[TKW_GAME_TIME].now > MAX_CLOCK_NS ||
        loop->clocks[TKW_REAL_TIME].now > MAX_CLOCK_NS) {
        return TKW_RANGE;
    }
    loop->busy = true;
    open_frame(loop, elapsed);
    loop->busy = false;
    return TKW_OK;
}

tkw_status tkw_loop_next_step(tkw_loop *front) {
    tkw_status status = check(front, true);
    if (status == TKW_OK) {
        front->loop->busy = true;
        status = next_step(front->loop) ? TKW_OK : TKW_GONE;
        front->loop->busy = false;
    }
    return status;
}

tkw_status tkw_loop_through(tkw_loop *front, uint32_t group) {
    const tkw_status status = check(front, true);
    if (status != TKW_OK) {
        return status;
    }
    tkwi_loop *loop = front->loop;
    if (group >= loop->groups) {
        return TKW_RANGE;
    }
    loop->busy = true;
    if (loop->clocks[TKW_STEPS].open) {
        run_through(loop, &loop->clocks[TKW_STEPS], group);
    } else {
        finish_steps(loop);
        run_through(loop, &loop->clocks[TKW_FRAMES], group);
    }
    loop->busy = false;
    return TKW_OK;
}

tkw_status tkw_loop_end(tkw_loop *front) {
    const tkw_status status = check(front, true);
    if (status == TKW_OK) {
        front->loop->busy = true;
        close_frame(front->loop);
        front->loop->busy = false;
    }
    return status;
}

tkw_status tkw_loop_frame(tkw_loop *front, double elapsed) {
    const tkw_status status = tkw_loop_begin(front, elapsed);
    return status == TKW_OK ? tkw_loop_end(front) : status;
}
