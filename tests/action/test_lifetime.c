/* Errors, capacities, and the ways in which a store ends. */
#include "action/fixture.h"

#include <errno.h>

#define TRY(action, ...) tkw_action_start(f->actions, action, &(tkw_action_spec){__VA_ARGS__})

static void a_fault_deep_in_a_tree_reaches_the_start_and_frees_the_rest(void **state) {
    action_fixture *f = *state;
    const tkw_action bad =
        SEQUENCE(WAIT(1), PARALLEL(WAIT(1), FOREVER(WAIT(UINT64_MAX)), WAIT(1)), WAIT(1));
    assert_false(tkw_action_alive(f->actions, bad));
    assert_int_equal(TRY(bad, 0), TKW_RANGE);
    assert_int_equal(TRY(SEQUENCE(WAIT(1), tkw_action_call(f->actions, NULL, NULL)), 0),
                     TKW_INVALID);
    assert_int_equal(TRY(ROUTINE(NULL, NULL), 0), TKW_INVALID);
    assert_int_equal(TRY(tkw_action_property(f->actions, NULL), 0), TKW_INVALID);
    assert_int_equal(TRY(tkw_action_sequence(f->actions, NULL, 1), 0), TKW_INVALID);
    assert_int_equal(TRY(SEQUENCE(WAIT(1), (tkw_action){0}), 0), TKW_GONE);
    const tkw_action twice = WAIT(1);
    assert_int_equal(TRY(SEQUENCE(twice, twice), 0), TKW_INVALID);
}

static void a_refused_start_frees_the_action_and_never_finishes(void **state) {
    action_fixture *f = *state;
    const tkw_scope closed = tkw_scope_open(f->wheel, NULL);
    assert_ok(tkw_scope_close(f->wheel, closed));
    assert_int_equal(TRY(WAIT(1), .scope = closed, .on_finish = action_log,
                         .arg = action_add_label(f, "end", NULL)),
                     TKW_GONE);
    assert_int_equal(TRY(WAIT(1), .group = 2), TKW_RANGE);
    assert_int_equal(TRY(WAIT(1), .reserved = {1}), TKW_INVALID);
    assert_int_equal(tkw_action_start_in(f->actions, NULL, WAIT(1), NULL), TKW_INVALID);
    EXPECT_AT(5, "");
}

static void only_whole_started_trees_are_controlled(void **state) {
    action_fixture *f = *state;
    const tkw_action part = WAIT(5);
    const tkw_action whole = SEQUENCE(part, WAIT(5));
    assert_int_equal(tkw_action_pause(f->actions, whole), TKW_INVALID);
    START(whole);
    assert_int_equal(TRY(whole, 0), TKW_INVALID);
    assert_int_equal(TRY(part, 0), TKW_INVALID);
    assert_int_equal(tkw_action_cancel(f->actions, part), TKW_INVALID);
    assert_int_equal(tkw_action_pause_in(f->actions, NULL, whole), TKW_INVALID);
    assert_true(tkw_action_alive(f->actions, part));
    EXPECT_AT(5, "");
    assert_false(tkw_action_alive(f->actions, part));
    EXPECT_AT(10, "end:done@10");
}

static void a_stale_handle_never_reaches_the_action_that_has_its_room(void **state) {
    action_fixture *f = *state;
    const tkw_action old = START(WAIT(1));
    EXPECT_AT(1, "end:done@1");
    START(WAIT(1));
    assert_int_equal(tkw_action_pause(f->actions, old), TKW_GONE);
    assert_int_equal(tkw_action_cancel(f->actions, old), TKW_GONE);
    assert_int_equal(TRY(old, 0), TKW_GONE);
    EXPECT_AT(2, "end:done@2");
}

static void each_capacity_refuses_and_recovers(void **state) {
    action_fixture *f = *state;
    for (int i = 0; i < FIXTURE_ACTIONS; i++) {
        assert_ok(TRY(WAIT(1), 0));
    }
    assert_int_equal(TRY(WAIT(1), 0), TKW_FULL);
    assert_ok(tkw_tick(f->wheel));
    tkw_action tree = WAIT(1);
    for (int i = 1; i < FIXTURE_STEPS; i++) {
        tree = REPEAT(1, tree);
    }
    assert_true(tkw_action_alive(f->actions, tree));
    assert_int_equal(TRY(REPEAT(1, tree), 0), TKW_FULL);
}

static void a_full_wheel_refuses_the_start(void **state) {
    action_fixture *f = *state;
    tkw_wheel *small = tkw_create(&(tkw_config){.max_timers = 4});
    tkw_actions *actions = tkw_actions_create(small, &(tkw_actions_config){.max_steps = 8});
    uint64_t calls = 0;
    while (tkw_after(small, 1, rig_count_call, &calls).id != 0) {
    }
    assert_int_equal(tkw_action_start(actions, tkw_action_delay(actions, 1), NULL), TKW_FULL);
    assert_int_equal(action_free_steps(actions), 8);
    assert_int_equal(tkw_action_start_in(f->actions, small, WAIT(1), NULL), TKW_INVALID);
    assert_ok(tkw_actions_destroy(actions));
    while (tkw_scope_open(small, NULL).id != 0) {
    }
    assert_ok(tkw_actions_destroy(tkw_actions_create(small, NULL))); /* it needs no scope */
    assert_ok(tkw_destroy(small));
}

static void null_and_malformed_arguments_are_refused(void **state) {
    action_fixture *f = *state;
    const tkw_action none = {0};
    assert_null(tkw_actions_create(NULL, NULL));
    assert_null(tkw_actions_create(f->wheel, &(tkw_actions_config){.max_steps = UINT32_MAX}));
    assert_null(tkw_actions_create(f->wheel, &(tkw_actions_config){.max_actions = UINT32_MAX}));
    assert_null(tkw_actions_create(f->wheel, &(tkw_actions_config){.reserved = {1}}));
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
    action_fixture *f = *state;
    action_start_logged(f, "A", SEQUENCE(SAY_AND("destroy", destroy_store), WAIT(9)));
    assert_ok(
        TRY(WAIT(5), .on_finish = action_log, .arg = action_add_label(f, "B", start_another)));
    const tkw_action cancelled = action_start_logged(f, "C", WAIT(5));
    EXPECT_AT(1, "destroy@1 !refused");
    assert_ok(tkw_action_cancel(f->actions, cancelled));
    tkw_wheel *batch = tkw_batch_begin(f->wheel, 0);
    assert_ok(tkw_action_start_in(f->actions, batch, WAIT(1), NULL));
    assert_int_equal(tkw_actions_destroy(f->actions), TKW_BUSY);
    assert_ok(tkw_batch_submit(batch));
    assert_ok(tkw_actions_destroy(f->actions));
    f->actions = NULL;
    EXPECT_AT(20, "C:cancelled@1 A:destroyed@1 B:destroyed@1 !refused");
}

static void a_start_that_ended_in_its_batch_still_holds_the_store(void **state) {
    action_fixture *f = *state;
    action_start_logged(f, "other", WAIT(5));
    tkw_wheel *batch = tkw_batch_begin(f->wheel, 0);
    const tkw_action tree = WAIT(1);
    const tkw_action_spec spec = {.on_finish = action_log, .arg = action_add_label(f, "A", NULL)};
    assert_ok(tkw_action_start_in(f->actions, batch, tree, &spec));
    assert_ok(tkw_action_cancel(f->actions, tree));
    assert_int_equal(tkw_actions_destroy(f->actions), TKW_BUSY);
    assert_ok(tkw_batch_submit(batch));
    EXPECT_AT(9, "A:cancelled@0 other:done@5");
}

static void start_in_a_batch(void *fixture, const tkw_action_event *event) {
    action_fixture *f = fixture;
    tkw_wheel *batch = tkw_batch_begin(event->wheel, 0);
    const tkw_action_spec spec = {.on_finish = start_in_a_batch, .arg = f};
    const tkw_status status = tkw_action_start_in(f->actions, batch, WAIT(5), &spec);
    rig_note(f->rig, status == TKW_OK ? "started" : "refused");
    tkw_batch_submit(batch);
}

static void a_batch_that_is_submitted_during_the_destroy_does_not_hold_the_store(void **state) {
    action_fixture *f = *state;
    const tkw_action tree = WAIT(5);
    assert_ok(TRY(tree, .on_finish = start_in_a_batch, .arg = f));
    assert_ok(tkw_action_cancel(f->actions, tree));
    assert_ok(tkw_actions_destroy(f->actions));
    f->actions = NULL;
    EXPECT_AT(20, "started refused");
}

static void cancel_another(void *other, const tkw_action_event *event) {
    tkw_action_cancel(event->actions, *(const tkw_action *)other);
}

static void actions_that_end_each_other_do_not_hold_the_store(void **state) {
    action_fixture *f = *state;
    tkw_action chain[] = {WAIT(5), WAIT(5), WAIT(5), WAIT(5), START(WAIT(5))};
    for (size_t i = 0; i + 1 < COUNT_OF(chain); i++) {
        assert_ok(TRY(chain[i], .on_finish = cancel_another, .arg = &chain[i + 1]));
    }
    assert_ok(tkw_action_cancel(f->actions, chain[0]));
    assert_ok(tkw_actions_destroy(f->actions));
    f->actions = NULL;
    EXPECT_AT(9, "end:destroyed@0");
}

static void the_wheel_may_be_destroyed_first(void **state) {
    action_fixture *f = *state;
    const tkw_action tree = START(WAIT(5));
    rig_configure(f->rig, (tkw_config){0});
    assert_false(tkw_action_alive(f->actions, tree));
    assert_int_equal(TRY(WAIT(1), 0), TKW_GONE);
    assert_int_equal(action_free_steps(f->actions), FIXTURE_STEPS);
    assert_ok(tkw_actions_destroy(f->actions));
    f->actions = NULL;
}

static tkw_ticks create_a_store(void *error, const tkw_call *call) {
    *(int *)error = tkw_actions_create(call->wheel, NULL) == NULL ? errno : 0;
    return TKW_STOP;
}

static void a_wheel_that_is_being_destroyed_takes_no_store(void **state) {
    (void)state;
    int error = 0;
    tkw_wheel *wheel = tkw_create(&(tkw_config){.max_timers = 4});
    tkw_scope_open(wheel, &(tkw_scope_spec){.on_end = create_a_store, .arg = &error});
    assert_ok(tkw_destroy(wheel));
    assert_int_equal(error, ENOSPC);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ACTION_TEST(a_fault_deep_in_a_tree_reaches_the_start_and_frees_the_rest),
        ACTION_TEST(a_refused_start_frees_the_action_and_never_finishes),
        ACTION_TEST(only_whole_started_trees_are_controlled),
        ACTION_TEST(a_stale_handle_never_reaches_the_action_that_has_its_room),
        ACTION_TEST(each_capacity_refuses_and_recovers),
        ACTION_TEST(a_full_wheel_refuses_the_start),
        ACTION_TEST(null_and_malformed_arguments_are_refused),
        ACTION_TEST(destroying_the_store_ends_its_actions_in_start_order),
        ACTION_TEST(a_start_that_ended_in_its_batch_still_holds_the_store),
        ACTION_TEST(a_batch_that_is_submitted_during_the_destroy_does_not_hold_the_store),
        ACTION_TEST(actions_that_end_each_other_do_not_hold_the_store),
        ACTION_TEST(the_wheel_may_be_destroyed_first),
        cmocka_unit_test(a_wheel_that_is_being_destroyed_takes_no_store),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
