/* Errors, capacities, and the ways in which a store ends. */
#include "action/stage.h"

#include <errno.h>

#define TRY(action, ...) tkw_action_start(s->actions, action, &(tkw_action_spec){__VA_ARGS__})

static void a_fault_deep_in_a_tree_reaches_the_start_and_frees_the_rest(void **state) {
    stage *s = *state;
    const tkw_action bad =
        SEQUENCE(WAIT(1), PARALLEL(WAIT(1), FOREVER(WAIT(UINT64_MAX)), WAIT(1)), WAIT(1));
    assert_false(tkw_action_alive(s->actions, bad));
    assert_int_equal(TRY(bad, 0), TKW_RANGE);
    assert_int_equal(TRY(SEQUENCE(WAIT(1), tkw_action_call(s->actions, NULL, NULL)), 0),
                     TKW_INVALID);
    assert_int_equal(TRY(ROUTINE(NULL, NULL), 0), TKW_INVALID);
    assert_int_equal(TRY(tkw_action_property(s->actions, NULL), 0), TKW_INVALID);
    assert_int_equal(TRY(tkw_action_sequence(s->actions, NULL, 1), 0), TKW_INVALID);
    assert_int_equal(TRY(SEQUENCE(WAIT(1), (tkw_action){0}), 0), TKW_GONE);
    const tkw_action twice = WAIT(1);
    assert_int_equal(TRY(SEQUENCE(twice, twice), 0), TKW_INVALID);
}

static void a_refused_start_frees_the_action_and_never_finishes(void **state) {
    stage *s = *state;
    const tkw_scope closed = tkw_scope_open(s->wheel, NULL);
    assert_ok(tkw_scope_close(s->wheel, closed));
    assert_int_equal(
        TRY(WAIT(1), .scope = closed, .on_finish = stage_log, .arg = stage_add_cue(s, "end", NULL)),
        TKW_GONE);
    assert_int_equal(TRY(WAIT(1), .group = 2), TKW_RANGE);
    assert_int_equal(TRY(WAIT(1), .reserved = {1}), TKW_INVALID);
    assert_int_equal(tkw_action_start_in(s->actions, NULL, WAIT(1), NULL), TKW_INVALID);
    EXPECT_AT(5, "");
}

static void only_whole_started_trees_are_controlled(void **state) {
    stage *s = *state;
    const tkw_action part = WAIT(5);
    const tkw_action whole = SEQUENCE(part, WAIT(5));
    assert_int_equal(tkw_action_pause(s->actions, whole), TKW_INVALID);
    START(whole);
    assert_int_equal(TRY(whole, 0), TKW_INVALID);
    assert_int_equal(TRY(part, 0), TKW_INVALID);
    assert_int_equal(tkw_action_cancel(s->actions, part), TKW_INVALID);
    assert_int_equal(tkw_action_pause_in(s->actions, NULL, whole), TKW_INVALID);
    assert_true(tkw_action_alive(s->actions, part));
    EXPECT_AT(5, "");
    assert_false(tkw_action_alive(s->actions, part));
    EXPECT_AT(10, "end:done@10");
}

static void a_stale_handle_never_reaches_the_action_that_has_its_room(void **state) {
    stage *s = *state;
    const tkw_action old = START(WAIT(1));
    EXPECT_AT(1, "end:done@1");
    START(WAIT(1));
    assert_int_equal(tkw_action_pause(s->actions, old), TKW_GONE);
    assert_int_equal(tkw_action_cancel(s->actions, old), TKW_GONE);
    assert_int_equal(TRY(old, 0), TKW_GONE);
    EXPECT_AT(2, "end:done@2");
}

static void each_capacity_refuses_and_recovers(void **state) {
    stage *s = *state;
    for (int i = 0; i < STAGE_ACTIONS; i++) {
        assert_ok(TRY(WAIT(1), 0));
    }
    assert_int_equal(TRY(WAIT(1), 0), TKW_FULL);
    assert_ok(tkw_tick(s->wheel));
    tkw_action tree = WAIT(1);
    for (int i = 1; i < STAGE_STEPS; i++) {
        tree = REPEAT(1, tree);
    }
    assert_true(tkw_action_alive(s->actions, tree));
    assert_int_equal(TRY(REPEAT(1, tree), 0), TKW_FULL);
}

static void a_full_wheel_refuses_the_start(void **state) {
    stage *s = *state;
    tkw_wheel *small = tkw_create(&(tkw_config){.max_timers = 4});
    tkw_actions *actions = tkw_actions_create(small, &(tkw_actions_config){.max_steps = 8});
    uint64_t calls = 0;
    while (tkw_after(small, 1, rig_count_call, &calls).id != 0) {
    }
    assert_int_equal(tkw_action_start(actions, tkw_action_delay(actions, 1), NULL), TKW_FULL);
    assert_int_equal(stage_free_steps(actions), 8);
    assert_int_equal(tkw_action_start_in(s->actions, small, WAIT(1), NULL), TKW_INVALID);
    assert_ok(tkw_actions_destroy(actions));
    while (tkw_scope_open(small, NULL).id != 0) {
    }
    assert_null(tkw_actions_create(small, NULL));
    assert_int_equal(errno, ENOSPC);
    assert_ok(tkw_destroy(small));
}

static void null_and_malformed_arguments_are_refused(void **state) {
    stage *s = *state;
    const tkw_action none = {0};
    assert_null(tkw_actions_create(NULL, NULL));
    assert_null(tkw_actions_create(s->wheel, &(tkw_actions_config){.max_steps = UINT32_MAX}));
    assert_null(tkw_actions_create(s->wheel, &(tkw_actions_config){.max_actions = UINT32_MAX}));
    assert_null(tkw_actions_create(s->wheel, &(tkw_actions_config){.reserved = {1}}));
    assert_int_equal(errno, EINVAL);
    assert_int_equal(tkw_actions_destroy(NULL), TKW_INVALID);
    assert_int_equal(TRY(tkw_action_delay(NULL, 1), 0), TKW_INVALID);
    assert_int_equal(tkw_action_start(NULL, none, NULL), TKW_INVALID);
    assert_int_equal(tkw_action_append(NULL, none, none), TKW_INVALID);
    assert_int_equal(tkw_action_cancel(NULL, none), TKW_INVALID);
    assert_int_equal(tkw_action_resume(NULL, none), TKW_INVALID);
    assert_false(tkw_action_alive(NULL, none));
}

static tkw_status start_another(tkw_actions *actions, tkw_action own) {
    (void)own;
    return tkw_action_start(actions, tkw_action_delay(actions, 1), NULL);
}

static tkw_status destroy_store(tkw_actions *actions, tkw_action own) {
    (void)own;
    return tkw_actions_destroy(actions);
}

static void destroying_the_store_ends_its_actions_in_start_order(void **state) {
    stage *s = *state;
    stage_start(s, "A", SEQUENCE(SAY_AND("destroy", destroy_store), WAIT(9)));
    assert_ok(TRY(WAIT(5), .on_finish = stage_log, .arg = stage_add_cue(s, "B", start_another)));
    const tkw_action cancelled = stage_start(s, "C", WAIT(5));
    EXPECT_AT(1, "destroy@1 !refused");
    assert_ok(tkw_action_cancel(s->actions, cancelled));
    tkw_wheel *batch = tkw_batch_begin(s->wheel, 0);
    assert_ok(tkw_action_start_in(s->actions, batch, WAIT(1), NULL));
    assert_int_equal(tkw_actions_destroy(s->actions), TKW_BUSY);
    assert_ok(tkw_batch_submit(batch));
    assert_ok(tkw_actions_destroy(s->actions));
    s->actions = NULL;
    EXPECT_AT(20, "C:cancelled@1 A:destroyed@1 B:destroyed@1 !refused");
}

static void a_start_that_ended_in_its_batch_still_holds_the_store(void **state) {
    stage *s = *state;
    stage_start(s, "other", WAIT(5));
    tkw_wheel *batch = tkw_batch_begin(s->wheel, 0);
    const tkw_action tree = WAIT(1);
    const tkw_action_spec spec = {.on_finish = stage_log, .arg = stage_add_cue(s, "A", NULL)};
    assert_ok(tkw_action_start_in(s->actions, batch, tree, &spec));
    assert_ok(tkw_action_cancel(s->actions, tree));
    assert_int_equal(tkw_actions_destroy(s->actions), TKW_BUSY);
    assert_ok(tkw_batch_submit(batch));
    EXPECT_AT(9, "A:cancelled@0 other:done@5");
}

static void cancel_another(void *other, const tkw_action_event *event) {
    tkw_action_cancel(event->actions, *(const tkw_action *)other);
}

static void actions_that_end_each_other_do_not_hold_the_store(void **state) {
    stage *s = *state;
    tkw_action chain[] = {WAIT(5), WAIT(5), WAIT(5), WAIT(5), START(WAIT(5))};
    for (size_t i = 0; i + 1 < COUNT_OF(chain); i++) {
        assert_ok(TRY(chain[i], .on_finish = cancel_another, .arg = &chain[i + 1]));
    }
    assert_ok(tkw_action_cancel(s->actions, chain[0]));
    assert_ok(tkw_actions_destroy(s->actions));
    s->actions = NULL;
    EXPECT_AT(9, "end:destroyed@0");
}

static void the_wheel_may_be_destroyed_first(void **state) {
    stage *s = *state;
    const tkw_action tree = START(WAIT(5));
    rig_configure(s->rig, (tkw_config){0});
    assert_false(tkw_action_alive(s->actions, tree));
    assert_int_equal(TRY(WAIT(1), 0), TKW_GONE);
    assert_int_equal(stage_free_steps(s->actions), STAGE_STEPS);
    assert_ok(tkw_actions_destroy(s->actions));
    s->actions = NULL;
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_STAGE(a_fault_deep_in_a_tree_reaches_the_start_and_frees_the_rest),
        ON_STAGE(a_refused_start_frees_the_action_and_never_finishes),
        ON_STAGE(only_whole_started_trees_are_controlled),
        ON_STAGE(a_stale_handle_never_reaches_the_action_that_has_its_room),
        ON_STAGE(each_capacity_refuses_and_recovers),
        ON_STAGE(a_full_wheel_refuses_the_start),
        ON_STAGE(null_and_malformed_arguments_are_refused),
        ON_STAGE(destroying_the_store_ends_its_actions_in_start_order),
        ON_STAGE(a_start_that_ended_in_its_batch_still_holds_the_store),
        ON_STAGE(actions_that_end_each_other_do_not_hold_the_store),
        ON_STAGE(the_wheel_may_be_destroyed_first),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
