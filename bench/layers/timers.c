/* Plain repeating timers, which the layers are compared with. Their runner is a wheel. */
#include "layers/runner.h"

#include <tickwheel/tickwheel.h>

static tkw_ticks on_due(void *tally, const tkw_call *call) {
    (void)call;
    script_call(tally);
    return TKW_CONTINUE;
}

static runner *create(uint32_t most_entities) {
    return (runner *)tkw_create(&(tkw_config){.max_timers = most_entities});
}

static void destroy(runner *wheel) {
    (void)tkw_destroy((tkw_wheel *)wheel);
}

static bool start(runner *wheel, script_kind script, entity *entities, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        if (tkw_every((tkw_wheel *)wheel, entities[i].ticks, on_due, entities[i].tally).id == 0) {
            return false;
        }
    }
    return script == WAIT_AND_CALL;
}

static void tick(runner *wheel) {
    (void)tkw_tick((tkw_wheel *)wheel);
}

const runner_kind runner_of_timers = {create, destroy, start, tick};
