/* A script's steps, and the call that each one stands for. */
#ifndef TICKWHEEL_TESTS_MODEL_SCRIPT_H
#define TICKWHEEL_TESTS_MODEL_SCRIPT_H

#include "model/driver.h"
#include "model/player.h"

enum {
    MAX_OPEN_BATCHES = 4,
    MAX_EVENTS = 12000,
    LANDMARKS = 4,
    /* Steps that make several calls. */
    STEP_CROWD = OP_KINDS,
    STEP_PARALLEL_TICK,
    STEP_ADVANCE_TO_WAKE,
    STEP_SIBLINGS,
    STEP_LONG_WAIT,
    STEP_DETOUR
};

typedef struct {
    uint8_t kind, route, target, scope, scale, amount, shape, period, count, group, flags, flaw;
} script_step;

typedef struct {
    uint8_t capacity, groups, passes, start, offset, hooks, uses, places, routes, tempo, omit[2];
} script_settings;

_Static_assert(sizeof(script_step) == DRIVER_STEP_BYTES, "a step is read from bytes");
_Static_assert(sizeof(script_settings) == DRIVER_STEP_BYTES, "so are the settings");

typedef struct {
    const uint8_t *script;
    size_t size;
    script_settings settings;
    player_state *player;
    uint32_t open_batches[MAX_OPEN_BATCHES]; /* 0: none */
    tkw_ticks landmarks[LANDMARKS];          /* far ticks that several timers aim at */
    uint32_t caller;                         /* the timer whose callback runs */
    uint32_t callers_batch;                  /* in a parallel call */
    bool destroying;
    bool in_false_future;
    bool in_crowd[TRACE_MAX_NAMES + 1]; /* its callback uses up no steps */
    uint32_t scope_of[TRACE_MAX_NAMES + 1];
    uint32_t depth_of[TRACE_MAX_NAMES + 1]; /* a scope's, from 1 */
} driver_state;

/* A trace_op_kind, or one of the steps above. */
uint32_t script_pick_kind(const driver_state *driver, const script_step *step);
trace_op script_pick_op(driver_state *driver, trace_op_kind kind, const script_step *step);
tkw_ticks script_pick_ticks(driver_state *driver, uint8_t scale, uint8_t amount);

static inline tkw_ticks driver_now(const driver_state *driver) {
    return tkw_now(driver->player->wheel);
}

#endif
