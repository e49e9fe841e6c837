/* When steps run, and in what order. */
#include "action/fixture.h"

static void a_counted_repeat_makes_no_extra_round(void **state) {
    action_fixture *f = *state;
    START(REPEAT(10, SEQUENCE(WAIT(1), SAY("A"), WAIT(1))));
    EXPECT_AT(100, "A@1 A@3 A@5 A@7 A@9 A@11 A@13 A@15 A@17 A@19 end:done@20");
}

static void instant_steps_chain_within_a_tick(void **state) {
    action_fixture *f = *state;
    START(SEQUENCE(WAIT(3), SAY("A"), WAIT(0), REPEAT(0, SAY("never")), REPEAT(2, SAY("B")),
                   tkw_action_parallel(f->actions, NULL, 0), SAY("C")));
    EXPECT_AT(3, "A@3 B@3 B@3 C@3 end:done@3");
}

static void a_head_call_waits_for_a_tick_and_a_head_delay_counts_from_the_start(void **state) {
    action_fixture *f = *state;
    START(PARALLEL(SEQUENCE(SAY("A"), WAIT(5), SAY("B")), SEQUENCE(WAIT(5), SAY("C"))));
    assert_ok(tkw_sync(f->wheel));
    assert_log(f->rig, "");
    EXPECT_AT(9, "A@1 C@5 B@6 end:done@6");
}

static void a_start_in_an_open_tick_begins_in_it(void **state) {
    action_fixture *f = *state;
    assert_ok(tkw_tick_begin(f->wheel));
    START(PARALLEL(SEQUENCE(SAY("A"), WAIT(5), SAY("B")), SEQUENCE(WAIT(5), SAY("C"))));
    assert_ok(tkw_tick_end(f->wheel));
    EXPECT_AT(9, "A@1 B@6 C@6 end:done@6");
}

static void actions_go_in_start_order_and_branches_in_written_order(void **state) {
    action_fixture *f = *state;
    action_start_logged(
        f, "x",
        PARALLEL(SEQUENCE(WAIT(2), WAIT(2), SAY("A")), SEQUENCE(WAIT(4), SAY("B")), WAIT(5)));
    action_start_logged(f, "y", SEQUENCE(WAIT(4), SAY("C"), WAIT(2)));
    EXPECT_AT(9, "A@4 B@4 C@4 x:done@5 y:done@6");
}

static void an_endless_repeat_of_instant_steps_makes_one_round_a_tick(void **state) {
    action_fixture *f = *state;
    const tkw_action loop = START(FOREVER(SEQUENCE(SAY("A"), WAIT(0))));
    const tkw_action silent = START(FOREVER(FOREVER(WAIT(0))));
    EXPECT_AT(3, "A@1 A@2 A@3");
    assert_ok(tkw_action_cancel(f->actions, loop));
    assert_ok(tkw_action_cancel(f->actions, silent));
}

static void an_endless_repeat_does_not_drift(void **state) {
    action_fixture *f = *state;
    const tkw_action loop = START(FOREVER(SEQUENCE(WAIT(1000), SAY("A"))));
    EXPECT_AT(3000, "A@1000 A@2000 A@3000");
    assert_ok(tkw_action_cancel(f->actions, loop));
}

static void a_waiting_action_is_never_called(void **state) {
    action_fixture *f = *state;
    START(SEQUENCE(WAIT(TKW_MAX_DELAY), PARALLEL(WAIT(5), WAIT(TKW_MAX_DELAY)), SAY("A")));
    rig_advance_to(f->rig, TKW_MAX_DELAY - 1);
    assert_int_equal(rig_stats(f->rig).calls, 0);
    rig_advance_to(f->rig, TKW_MAX_DELAY + 1);
    EXPECT_AT(2 * TKW_MAX_DELAY, "A@2199023255550 end:done@2199023255550");
    assert_int_equal(rig_stats(f->rig).calls, 3);
}

static void steps_run_in_their_tick_group(void **state) {
    action_fixture *f = *state;
    assert_ok(tkw_action_start(f->actions, SAY("late"), &(tkw_action_spec){.group = 1}));
    assert_ok(tkw_action_start(f->actions, SAY("early"), NULL));
    assert_ok(tkw_tick_begin(f->wheel));
    assert_ok(tkw_tick_through(f->wheel, 0));
    assert_log(f->rig, "early@1");
    assert_ok(tkw_tick_end(f->wheel));
    assert_log(f->rig, "late@1");
}

static void a_very_deep_tree_needs_no_stack(void **state) {
    action_fixture *f = *state;
    tkw_actions *deep = tkw_actions_create(f->wheel, NULL);
    tkw_action tree =
        TKW_SEQUENCE(deep, tkw_action_delay(deep, 2),
                     tkw_action_call(deep, action_log, action_add_label(f, "A", NULL)));
    for (int i = 0; i < 100000; i++) {
        tree = TKW_PARALLEL(deep, tkw_action_repeat(deep, 1, tree));
    }
    assert_ok(tkw_action_start(deep, tree, NULL));
    EXPECT_AT(2, "A@2");
    assert_false(tkw_action_alive(deep, tree));
    assert_ok(tkw_actions_destroy(deep));
}

static void a_pause_freezes_delays_and_properties(void **state) {
    action_fixture *f = *state;
    float x = 0;
    const tkw_action tree = START(PARALLEL(EASE(&x, 8, 8), SEQUENCE(WAIT(6), SAY("A"))));
    EXPECT_AT(4, "");
    assert_ok(tkw_action_pause(f->actions, tree));
    assert_ok(tkw_action_pause(f->actions, tree));
    EXPECT_AT(24, "");
    assert_true(x == 4);
    assert_ok(tkw_action_resume(f->actions, tree));
    EXPECT_AT(40, "A@26 end:done@28");
}

static void a_pause_right_after_the_start_loses_no_tick(void **state) {
    action_fixture *f = *state;
    float x = 0;
    const tkw_action tree = START(EASE(&x, 1, 10));
    assert_ok(tkw_action_pause(f->actions, tree));
    EXPECT_AT(10, "");
    assert_ok(tkw_action_resume(f->actions, tree));
    EXPECT_AT(30, "end:done@20");
}

static void a_step_that_pauses_its_tree_holds_the_next_step_and_the_end(void **state) {
    action_fixture *f = *state;
    const tkw_action tree =
        START(SEQUENCE(WAIT(2), SAY_AND("A", tkw_action_pause), SAY_AND("B", tkw_action_pause)));
    EXPECT_AT(10, "A@2");
    assert_ok(tkw_action_resume(f->actions, tree));
    EXPECT_AT(20, "B@11");
    assert_ok(tkw_action_resume(f->actions, tree));
    EXPECT_AT(30, "end:done@21");
}

static void a_step_that_cancels_its_tree_is_its_last(void **state) {
    action_fixture *f = *state;
    const tkw_action tree =
        START(PARALLEL(SEQUENCE(SAY_AND("A", tkw_action_cancel), SAY("B")), SAY("C")));
    EXPECT_AT(5, "A@1 end:cancelled@1");
    assert_int_equal(tkw_action_cancel(f->actions, tree), TKW_GONE);
}

static void an_action_pauses_and_dies_with_its_scope(void **state) {
    action_fixture *f = *state;
    const tkw_scope entity = rig_open(f->rig, "S");
    const tkw_action tree =
        action_start_logged_in(f, "end", entity, FOREVER(SEQUENCE(WAIT(5), SAY("A"))));
    EXPECT_AT(7, "A@5");
    assert_ok(tkw_scope_pause(f->wheel, entity));
    assert_ok(tkw_action_resume(f->actions, tree));
    EXPECT_AT(17, "");
    assert_ok(tkw_scope_resume(f->wheel, entity));
    EXPECT_AT(21, "A@20");
    assert_ok(tkw_scope_close(f->wheel, entity));
    assert_false(tkw_action_alive(f->actions, tree));
    EXPECT_AT(40, "end:closed@21 ~S:closed@21");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ACTION_TEST(a_counted_repeat_makes_no_extra_round),
        ACTION_TEST(instant_steps_chain_within_a_tick),
        ACTION_TEST(a_head_call_waits_for_a_tick_and_a_head_delay_counts_from_the_start),
        ACTION_TEST(a_start_in_an_open_tick_begins_in_it),
        ACTION_TEST(actions_go_in_start_order_and_branches_in_written_order),
        ACTION_TEST(an_endless_repeat_of_instant_steps_makes_one_round_a_tick),
        ACTION_TEST(an_endless_repeat_does_not_drift),
        ACTION_TEST(a_waiting_action_is_never_called),
        ACTION_TEST(steps_run_in_their_tick_group),
        ACTION_TEST(a_very_deep_tree_needs_no_stack),
        ACTION_TEST(a_pause_freezes_delays_and_properties),
        ACTION_TEST(a_pause_right_after_the_start_loses_no_tick),
        ACTION_TEST(a_step_that_pauses_its_tree_holds_the_next_step_and_the_end),
        ACTION_TEST(a_step_that_cancels_its_tree_is_its_last),
        ACTION_TEST(an_action_pauses_and_dies_with_its_scope),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
