/* tickwheel's actions, through the public API. */
#include <stdlib.h>
#include <tickwheel/action.h>

#include "contest.h"

struct runner {
    tkw_wheel *wheel;
    tkw_actions *actions;
};

static void call(void *caller, const tkw_action_event *event) {
    contest_call(caller, event->tick);
}

static tkw_action build_round(tkw_actions *a, script_kind script, entity *own) {
    if (script == WAIT_AND_CALL) {
        return TKW_SEQUENCE(a, tkw_action_delay(a, own->ticks), tkw_action_call(a, call, own));
    }
    return TKW_SEQUENCE(a, tkw_action_ease(a, &own->value, 1, own->ticks, TKW_EASE_IN_QUAD),
                        tkw_action_ease(a, &own->value, 0, own->ticks, TKW_EASE_IN_QUAD));
}

static void stop(runner *self) {
    tkw_destroy(self->wheel);
    tkw_actions_destroy(self->actions);
    free(self);
}

static runner *start(script_kind script, entity *entities, uint32_t count) {
    runner *self = calloc(1, sizeof *self);
    if (self == NULL) {
        return NULL;
    }
    self->wheel = tkw_create(&(tkw_config){.max_timers = count});
    const tkw_actions_config config = {.max_actions = count, .max_steps = 5 * count};
    tkw_actions *a = self->actions = tkw_actions_create(self->wheel, &config);
    for (uint32_t i = 0; i < count; i++) {
        tkw_action loop = tkw_action_forever(a, build_round(a, script, &entities[i]));
        if (script == EASE_IN_PAIRS && i + 1 < count) {
            i++;
            loop =
                TKW_PARALLEL(a, loop, tkw_action_forever(a, build_round(a, script, &entities[i])));
        }
        if (tkw_action_start(a, loop, NULL) != TKW_OK) {
            stop(self);
            return NULL;
        }
    }
    return self;
}

static void tick(runner *self) {
    tkw_tick(self->wheel);
}

const contestant contestant_wheel = {start, tick, stop};
