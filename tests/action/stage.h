/* The action tests' fixture: a wheel, a store, and a log that reads "A@5 end:done@6". */
#ifndef TICKWHEEL_TESTS_STAGE_H
#define TICKWHEEL_TESTS_STAGE_H

#include <tickwheel/action.h>

#include "support/rig.h"

#define STAGE_STEPS 4096
#define STAGE_ACTIONS 64

typedef tkw_status stage_verb_fn(tkw_actions *actions, tkw_action action);

typedef struct {
    rig *rig;
    const char *name;
    stage_verb_fn *verb; /* done to its own tree, after logging */
} stage_cue;

typedef struct {
    rig *rig;
    tkw_wheel *wheel;
    tkw_actions *actions;
    size_t cue_count;
    stage_cue cues[64];
} stage;

int stage_setup(void **state);
int stage_teardown(void **state); /* checks that no step, run or timer has leaked */
#define ON_STAGE(test) cmocka_unit_test_setup_teardown(test, stage_setup, stage_teardown)

stage_cue *stage_add_cue(stage *s, const char *name, stage_verb_fn *verb);
void stage_log(void *cue, const tkw_action_event *event);

/* Starts an action, which must succeed, and logs its end under `name`. */
tkw_action stage_start(stage *s, const char *name, tkw_action action);
tkw_action stage_start_in(stage *s, const char *name, tkw_scope scope, tkw_action action);

uint32_t stage_free_steps(tkw_actions *actions);

/* These need a `stage *s` in scope. */
#define WAIT(ticks) tkw_action_delay(s->actions, ticks)
#define SAY(name) SAY_AND(name, NULL)
#define SAY_AND(name, verb) tkw_action_call(s->actions, stage_log, stage_add_cue(s, name, verb))
#define EASE(value, to, ticks) tkw_action_ease(s->actions, value, to, ticks, TKW_EASE_LINEAR)
#define SEQUENCE(...) TKW_SEQUENCE(s->actions, __VA_ARGS__)
#define PARALLEL(...) TKW_PARALLEL(s->actions, __VA_ARGS__)
#define REPEAT(rounds, step) tkw_action_repeat(s->actions, rounds, step)
#define FOREVER(step) tkw_action_forever(s->actions, step)
#define ROUTINE(fn, arg) tkw_action_routine(s->actions, fn, arg)
#define START(action) stage_start(s, "end", action)
#define EXPECT_AT(tick, log) assert_log_at(s->rig, tick, log)

#endif
