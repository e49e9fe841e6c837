/* The action tests' fixture: a wheel, a store, and a log that reads "A@5 end:done@6". */
#ifndef TICKWHEEL_TESTS_ACTION_FIXTURE_H
#define TICKWHEEL_TESTS_ACTION_FIXTURE_H

#include <tickwheel/action.h>

#include "support/rig.h"

#define FIXTURE_STEPS 4096
#define FIXTURE_ACTIONS 64

typedef tkw_status action_verb_fn(tkw_actions *actions, tkw_action action);

typedef struct {
    rig *rig;
    const char *name;
    action_verb_fn *verb; /* done to its own tree, after logging */
} action_label;

typedef struct {
    rig *rig;
    tkw_wheel *wheel;
    tkw_actions *actions;
    size_t label_count;
    action_label labels[64];
} action_fixture;

int action_fixture_setup(void **state);
int action_fixture_teardown(void **state); /* checks that no step, run or timer has leaked */
#define ACTION_TEST(test)                                                                          \
    cmocka_unit_test_setup_teardown(test, action_fixture_setup, action_fixture_teardown)

action_label *action_add_label(action_fixture *f, const char *name, action_verb_fn *verb);
void action_log(void *label, const tkw_action_event *event);

/* Starts an action, which must succeed, and logs its end under `name`. */
tkw_action action_start_logged(action_fixture *f, const char *name, tkw_action action);
tkw_action action_start_logged_in(action_fixture *f, const char *name, tkw_scope scope,
                                  tkw_action action);

uint32_t action_free_steps(tkw_actions *actions);

/* These need an `action_fixture *f` in scope. */
#define WAIT(ticks) tkw_action_delay(f->actions, ticks)
#define SAY(name) SAY_AND(name, NULL)
#define SAY_AND(name, verb) tkw_action_call(f->actions, action_log, action_add_label(f, name, verb))
#define EASE(value, to, ticks) tkw_action_ease(f->actions, value, to, ticks, TKW_EASE_LINEAR)
#define SEQUENCE(...) TKW_SEQUENCE(f->actions, __VA_ARGS__)
#define PARALLEL(...) TKW_PARALLEL(f->actions, __VA_ARGS__)
#define REPEAT(rounds, step) tkw_action_repeat(f->actions, rounds, step)
#define FOREVER(step) tkw_action_forever(f->actions, step)
#define ROUTINE(fn, arg) tkw_action_routine(f->actions, fn, arg)
#define START(action) action_start_logged(f, "end", action)
#define EXPECT_AT(tick, log) assert_log_at(f->rig, tick, log)

#endif
