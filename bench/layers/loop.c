/* The frame loop's timers, with one step to a frame. Their runner is a loop. */
#include "layers/runner.h"

#include <tickwheel/loop.h>

/* Exact in binary and in nanoseconds, so that seconds and steps fall on the same frames. */
static const double step_length = 1.0 / 64;

static void on_due(void *tally, const tkw_loop_call *call) {
    (void)call;
    script_call(tally);
}

static runner *create(uint32_t most_entities) {
    const tkw_loop_config config = {.step_length = step_length, .max_timers = most_entities};
    return (runner *)tkw_loop_create(&config);
}

static void destroy(runner *loop) {
    (void)tkw_loop_destroy((tkw_loop *)loop);
}

static bool start_on(runner *loop, tkw_loop_clock clock, entity *entities, uint32_t count) {
    const double unit = clock == TKW_STEPS ? 1 : step_length;
    for (uint32_t i = 0; i < count; i++) {
        const tkw_loop_spec spec = {.fn = on_due,
                                    .arg = entities[i].tally,
                                    .clock = clock,
                                    .period = entities[i].ticks * unit};
        if (tkw_loop_set((tkw_loop *)loop, &spec, NULL) != TKW_OK) {
            return false;
        }
    }
    return true;
}

static bool start_on_steps(runner *loop, script_kind script, entity *entities, uint32_t count) {
    return script == WAIT_AND_CALL && start_on(loop, TKW_STEPS, entities, count);
}

static bool start_in_seconds(runner *loop, script_kind script, entity *entities, uint32_t count) {
    return script == WAIT_AND_CALL && start_on(loop, TKW_GAME_TIME, entities, count);
}

static void tick(runner *loop) {
    (void)tkw_loop_frame((tkw_loop *)loop, step_length);
}

const runner_kind runner_of_steps = {create, destroy, start_on_steps, tick};
const runner_kind runner_of_seconds = {create, destroy, start_in_seconds, tick};
