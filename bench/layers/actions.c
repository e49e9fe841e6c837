/* tickwheel's actions, through the public API. */
#include "layers/runner.h"

#include <tickwheel/action.h>

enum {
    MOST_STEPS = 5 /* for each entity */
};

struct runner {
    tkw_wheel *wheel;
    tkw_actions *actions;
};

static void call(void *tally, const tkw_action_event *event) {
    (void)event;
    script_call(tally);
}

static tkw_action build(tkw_actions *a, script_kind script, entity *own) {
    if (script == WAIT_AND_CALL) {
        return tkw_action_forever(a, TKW_SEQUENCE(a, tkw_action_delay(a, own->ticks),
                                                  tkw_action_call(a, call, own->tally)));
    }
    return tkw_action_forever(
        a, TKW_SEQUENCE(a, tkw_action_ease(a, &own->value, 1, own->ticks, TKW_EASE_IN_QUAD),
                        tkw_action_ease(a, &own->value, 0, own->ticks, TKW_EASE_IN_QUAD)));
}

static void destroy(runner *self) {
    (void)tkw_destroy(self->wheel);
    (void)tkw_actions_destroy(self->actions);
    bench_release(self);
}

static runner *create(uint32_t most_entities) {
    runner *const self = bench_commit(1, sizeof *self);
    self->wheel = tkw_create(&(tkw_config){.max_timers = most_entities});
    const tkw_actions_config config = {.max_actions = most_entities,
                                       .max_steps = MOST_STEPS * most_entities};
    self->actions = tkw_actions_create(self->wheel, &config);
    if (self->actions == NULL) {
        destroy(self);
        return NULL;
    }
    return self;
}

static bool start(runner *self, script_kind script, entity *entities, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        const tkw_action action = build(self->actions, script, &entities[i]);
        if (tkw_action_start(self->actions, action, NULL) != TKW_OK) {
            return false;
        }
    }
    return true;
}

static bool start_pairs(runner *self, script_kind script, entity *entities, uint32_t count) {
    tkw_actions *const a = self->actions;
    for (; count >= 2; count -= 2, entities += 2) {
        const tkw_action pair =
            TKW_PARALLEL(a, build(a, script, &entities[0]), build(a, script, &entities[1]));
        if (tkw_action_start(a, pair, NULL) != TKW_OK) {
            return false;
        }
    }
    return start(self, script, entities, count);
}

static void tick(runner *self) {
    (void)tkw_tick(self->wheel);
}

const runner_kind runner_of_actions = {create, destroy, start, tick};
const runner_kind runner_of_pairs = {create, destroy, start_pairs, tick};
