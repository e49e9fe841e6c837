/* The model's frames: their times, steps, groups and closings, and the rounds of tickables. */
#include "loop_model/model.h"

#define MAX_PASSES 8

/* ---- What a group runs ---- */

static bool waits_for_another(model *m, const model_thing *tickable, const bool *listed) {
    FOR_EACH_THING(m, leader, THING_TICKABLE) {
        if (tickable->follows[leader - m->things] && !listed[leader - m->things]) {
            return true;
        }
    }
    return false;
}

/* Next is always the earliest added of those that wait for no other. */
static uint32_t list_tickables(model *m, uint32_t group, model_thing **list) {
    bool listed[NAME_COUNT] = {false};
    uint32_t count = 0;
    for (uint32_t name = 0; name < m->names; name++) {
        model_thing *tickable = &m->things[name];
        if (tickable->kind == THING_TICKABLE && tickable->spec.group == group && !listed[name] &&
            !waits_for_another(m, tickable, listed)) {
            listed[name] = true;
            list[count++] = tickable;
            name = 0;
        }
    }
    return count;
}

/* Tells whether the group has any tickables. */
static bool run_round(model *m, uint32_t group, loop_event_kind round, double value) {
    model_thing *list[NAME_COUNT];
    const uint32_t count = list_tickables(m, group, list);
    for (uint32_t i = 0; i < count; i++) {
        const model_thing *tickable = list[i];
        if (tickable->kind == THING_TICKABLE && (tickable->spec.flags >> round & 1) != 0 &&
            !loop_model_object_is_held(m, tickable->spec.other) &&
            (tickable->ticking || round == EVENT_ADVANCE_TIME)) {
            const double rate = (double)loop_model_rate(m, tickable->spec.other) /
                                (double)loop_model_parts_in_one(m);
            loop_model_call_back(m, tickable, round,
                                 round == EVENT_INTERPOLATE ? value : value * rate);
        }
    }
    return count > 0;
}

static void run_wheel(model *m, uint32_t clock, uint32_t group) {
    const uint64_t tick = m->clocks[clock].now / (model_is_time(clock) ? NS_PER_MS : 1);
    for (;;) {
        model_thing *next = NULL;
        FOR_EACH_THING(m, timer, THING_WHEEL_TIMER) {
            if (timer->spec.clock == clock && timer->spec.group == group &&
                timer->due_tick <= tick && (next == NULL || timer->due_tick < next->due_tick)) {
                next = timer;
            }
        }
        if (next == NULL) {
            return;
        }
        next->kind = THING_NONE;
        loop_model_call_back(m, next, EVENT_WHEEL_TIMER, 0);
    }
}

/* One pass over some groups: those of the open step, or else of the frame. */
static bool pass(model *m, uint32_t first_group, uint32_t last_group) {
    bool any = false;
    for (uint32_t group = first_group; group <= last_group; group++) {
        if (m->clocks[TKW_STEPS].open) {
            any |= loop_model_pass(m, TKW_STEPS, group);
        } else {
            any |= loop_model_pass(m, TKW_FRAMES, group);
            any |= loop_model_pass(m, TKW_GAME_TIME, group);
            any |= loop_model_pass(m, TKW_REAL_TIME, group);
        }
    }
    return any;
}

static void run_passes(model *m, uint32_t first_group, uint32_t last_group) {
    bool any = true;
    for (int i = 0; any && i < MAX_PASSES; i++) {
        (void)loop_model_intake(m);
        any = pass(m, first_group, last_group);
    }
}

static void run_through(model *m, uint32_t clock, uint32_t last_group) {
    while (m->clocks[clock].next_group <= last_group) {
        const uint32_t group = m->clocks[clock].next_group++;
        (void)loop_model_intake(m);
        run_wheel(m, clock, group);
        if (clock == TKW_FRAMES) {
            run_wheel(m, TKW_GAME_TIME, group);
            run_wheel(m, TKW_REAL_TIME, group);
        }
        run_passes(m, group, group);
        bool any = false;
        if (clock == TKW_STEPS) {
            any = run_round(m, group, EVENT_PROCESS_TICK, m->info.step_length);
        } else {
            any = run_round(m, group, EVENT_INTERPOLATE, m->info.fraction);
            (void)run_round(m, group, EVENT_ADVANCE_TIME, m->info.real_elapsed);
        }
        if (any) {
            run_passes(m, group, group);
        }
    }
}

/* ---- Steps ---- */

static void open_tick(model_clock *clock) {
    clock->now++;
    clock->open = true;
    clock->next_group = 0;
}

/* The closing also goes on after a notice or an on_end, so that what those start belongs to this
 * step, whatever follows it in the frame. */
static void close_step(model *m) {
    const uint32_t last_group = m->setup.settings.groups - 1;
    run_through(m, TKW_STEPS, last_group);
    bool any = true;
    for (int i = 0; any && i < MAX_PASSES; i++) {
        any = loop_model_intake(m);
        any |= pass(m, 0, last_group);
    }
    m->clocks[TKW_STEPS].open = false;
}

static bool next_step(model *m) {
    model_clock *steps = &m->clocks[TKW_STEPS];
    if (steps->open) {
        close_step(m);
    }
    if (steps->now == steps->frame_end) {
        return false;
    }
    if (steps->now == steps->frame_start) {
        for (uint32_t group = 0; group < m->setup.settings.groups; group++) {
            (void)run_round(m, group, EVENT_INTERPOLATE, 0);
        }
    }
    (void)loop_model_intake(m);
    if (steps->now == steps->frame_end) {
        return false;
    }
    open_tick(steps);
    return true;
}

static void finish_steps(model *m) {
    while (next_step(m)) {
    }
}

/* ---- Frames ---- */

static void begin_frame(model *m, int64_t elapsed) {
    (void)loop_model_intake(m);
    loop_model_measure_frame(m, elapsed);
    m->clocks[TKW_GAME_TIME].now = m->clocks[TKW_GAME_TIME].frame_end;
    m->clocks[TKW_REAL_TIME].now = m->clocks[TKW_REAL_TIME].frame_end;
    open_tick(&m->clocks[TKW_FRAMES]);
}

static void end_frame(model *m) {
    const uint32_t last_group = m->setup.settings.groups - 1;
    finish_steps(m);
    run_through(m, TKW_FRAMES, last_group);
    run_passes(m, 0, last_group);
    m->clocks[TKW_FRAMES].open = false;
    for (uint32_t clock = 0; clock < MODEL_CLOCKS; clock++) {
        m->clocks[clock].frame_start = m->clocks[clock].now;
    }
    FOR_EACH_THING(m, timer, THING_TIMER) {
        timer->skipping = false;
        loop_model_follow_pauses(m, timer);
    }
}

static void destroy(model *m) {
    m->destroying = true;
    (void)loop_model_intake(m);
    for (model_thing *thing = m->things; thing < m->things + m->names; thing++) {
        thing->ended = thing->ended == TKW_END_NONE ? TKW_END_DESTROYED : thing->ended;
    }
    (void)loop_model_intake(m);
}

tkw_status loop_model_run(model *m, const loop_op *op) {
    const bool begins = op->kind == OP_FRAME || op->kind == OP_BEGIN;
    if (m->in_callback) {
        return TKW_BUSY;
    }
    if (op->kind == OP_DESTROY) {
        destroy(m);
    }
    if (op->kind == OP_DESTROY || op->kind == OP_HAND_OVER) {
        return TKW_OK;
    }
    if ((begins || op->kind == OP_SYNC) == m->clocks[TKW_FRAMES].open) {
        return TKW_INVALID;
    }
    if (op->kind == OP_SYNC) {
        (void)loop_model_intake(m);
        return TKW_OK;
    }
    if (op->time < 0 || op->time > 1000000 * UNIT || op->group >= m->setup.settings.groups) {
        return TKW_RANGE;
    }
    if (begins) {
        begin_frame(m, op->time);
    }
    if (op->kind == OP_NEXT_STEP) {
        return next_step(m) ? TKW_OK : TKW_GONE;
    }
    if (op->kind == OP_THROUGH && m->clocks[TKW_STEPS].open) {
        run_through(m, TKW_STEPS, op->group);
    } else if (op->kind == OP_THROUGH) {
        finish_steps(m);
        run_through(m, TKW_FRAMES, op->group);
    } else if (op->kind != OP_BEGIN) {
        end_frame(m);
    }
    return TKW_OK;
}
