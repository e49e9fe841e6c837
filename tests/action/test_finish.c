/* tkw_action_finish: a tree's end values and its calls, with no time passing. */
#include <stdio.h>
#include <tickwheel/loop.h>

#include "action/fixture.h"

static const rig_route routes[] = {FROM_OWNER, FROM_CALLBACK, FROM_THREAD, FROM_BATCH};

typedef struct {
    tkw_actions *actions;
    tkw_action action;
    tkw_status status;
} finish_request;

static void request_finish(tkw_wheel *route, void *arg) {
    finish_request *request = arg;
    request->status = tkw_action_finish_in(request->actions, route, request->action);
}

static void finish_and_sync(const action_fixture *f, tkw_action action) {
    assert_ok(tkw_action_finish(f->actions, action));
    assert_ok(tkw_sync(f->wheel));
}

static void a_skipped_cutscene_gives_its_end_values_and_calls_by_every_route(void **state) {
    action_fixture *f = *state;
    for (size_t i = 0; i < COUNT_OF(routes); i++) {
        float door = 0;
        float light = 1;
        const tkw_ticks start = tkw_now(f->wheel);
        const tkw_action scene =
            START(SEQUENCE(EASE(&door, 90, 30), SAY("open"),
                           PARALLEL(SEQUENCE(WAIT(400), SAY("late"), EASE(&light, 0, 100)),
                                    SEQUENCE(EASE(&light, 5, 200), SAY("early")))));
        const tkw_action bystander = action_start_logged(f, "other", WAIT(11));
        rig_advance_to(f->rig, start + 10);
        finish_request request = {f->actions, scene, TKW_INVALID};
        rig_run(f->rig, routes[i], request_finish, &request);
        assert_ok(request.status);
        assert_ok(tkw_sync(f->wheel));

        char expected[96];
        const int tick = (int)start + 10;
        snprintf(expected, sizeof expected, "open@%d early@%d late@%d end:done@%d", tick, tick,
                 tick, tick);
        assert_log(f->rig, expected);
        assert_true(door == 90 && light == 0 && tkw_action_alive(f->actions, bystander));
        assert_int_equal(tkw_now(f->wheel), tick);
        assert_ok(tkw_tick(f->wheel));
        rig_take_log(f->rig);
    }
}

static void nothing_runs_inside_the_call_and_a_second_changes_nothing(void **state) {
    action_fixture *f = *state;
    const tkw_action first = action_start_logged(f, "first", SEQUENCE(WAIT(9), SAY("A")));
    const tkw_action second = action_start_logged(f, "second", SEQUENCE(WAIT(9), SAY("B")));
    assert_ok(tkw_action_finish(f->actions, second));
    assert_ok(tkw_action_finish(f->actions, first));
    assert_ok(tkw_action_finish(f->actions, second));
    assert_log(f->rig, "");
    EXPECT_AT(1, "B@0 second:done@0 A@0 first:done@0");
}

static void no_pause_holds_a_finish_up(void **state) {
    action_fixture *f = *state;
    const tkw_scope scope = tkw_scope_open(f->wheel, NULL);
    const tkw_action scene = action_start_logged_in(
        f, "end", scope, SEQUENCE(WAIT(5), SAY_AND("A", tkw_action_pause), WAIT(5), SAY("B")));
    assert_ok(tkw_action_pause(f->actions, scene));
    assert_ok(tkw_scope_pause(f->wheel, scope));
    finish_and_sync(f, scene);
    assert_log(f->rig, "A@0 B@0 end:done@0");
}

static void a_cancel_or_a_close_still_stops_a_finish(void **state) {
    action_fixture *f = *state;
    float value = 0;
    finish_and_sync(f, START(SEQUENCE(SAY_AND("A", tkw_action_cancel), EASE(&value, 1, 5))));
    assert_log(f->rig, "A@0 end:cancelled@0");

    const tkw_scope scope = tkw_scope_open(f->wheel, NULL);
    assert_ok(
        tkw_action_finish(f->actions, action_start_logged_in(f, "end", scope, EASE(&value, 1, 5))));
    assert_ok(tkw_scope_close(f->wheel, scope));
    EXPECT_AT(9, "end:closed@0");
    assert_true(value == 0);
}

static void an_endless_repeat_ends_with_its_round_and_a_counted_one_runs_out(void **state) {
    action_fixture *f = *state;
    const tkw_action scene = START(SEQUENCE(FOREVER(SEQUENCE(SAY("A"), WAIT(4), SAY("B"))),
                                            REPEAT(2, SAY("C")), FOREVER(SAY("D"))));
    EXPECT_AT(6, "A@1 B@5 A@5");
    finish_and_sync(f, scene);
    assert_log(f->rig, "B@6 C@6 C@6 D@6 end:done@6");
}

static void billions_of_rounds_of_an_ease_finish_at_once(void **state) {
    action_fixture *f = *state;
    int64_t total = 0;
    const tkw_action add = tkw_action_ease_int64(f->actions, &total, 3, 7, TKW_EASE_LINEAR);
    finish_and_sync(f, START(REPEAT(UINT32_MAX, REPEAT(5, tkw_action_relative(f->actions, add)))));
    assert_log(f->rig, "end:done@0");
    assert_int_equal(total, UINT64_C(15) * UINT32_MAX);
}

static void a_tree_that_is_longer_than_any_clock_is_cancelled(void **state) {
    action_fixture *f = *state;
    finish_and_sync(f, START(SEQUENCE(REPEAT(UINT32_MAX, WAIT(TKW_MAX_DELAY)), SAY("never"))));
    assert_log(f->rig, "end:cancelled@0");
}

typedef struct {
    uint32_t calls;
    uint32_t last_calls;
    tkw_action other;
    tkw_status statuses[3];
} routine_notes;

static bool count_routine_call(routine_notes *notes, const tkw_routine *routine) {
    const bool is_last = routine->event.ended == TKW_END_CANCELLED;
    (*(is_last ? &notes->last_calls : &notes->calls))++;
    return !is_last;
}

static tkw_yield patrol(void *notes, tkw_routine *routine) {
    count_routine_call(notes, routine);
    return tkw_yield_ticks(10);
}

static tkw_yield breed(void *notes, tkw_routine *routine) {
    tkw_actions *a = routine->event.actions;
    return count_routine_call(notes, routine)
               ? tkw_yield_action(TKW_PARALLEL(a, tkw_action_routine(a, breed, notes),
                                               tkw_action_routine(a, breed, notes)))
               : tkw_yield_done();
}

static void an_endless_routine_is_cut_short_and_the_tree_goes_on(void **state) {
    action_fixture *f = *state;
    routine_notes walker = {0};
    routine_notes breeder = {0};
    finish_and_sync(
        f, START(SEQUENCE(PARALLEL(ROUTINE(patrol, &walker), ROUTINE(breed, &breeder)), SAY("A"))));
    assert_log(f->rig, "A@0 end:done@0");
    assert_int_equal(walker.calls, TKW_ACTION_MAX_CHAIN);
    assert_int_equal(walker.last_calls, 1);
    assert_int_equal(breeder.calls, TKW_ACTION_MAX_CHAIN);
    assert_int_equal(breeder.last_calls, TKW_ACTION_MAX_CHAIN);
}

static tkw_yield watch_twice(void *arg, tkw_routine *routine) {
    routine_notes *notes = arg;
    notes->statuses[notes->calls] = routine->status;
    return ++notes->calls < 3 ? tkw_yield_action(notes->other) : tkw_yield_done();
}

static void a_wait_for_another_action_is_given_up(void **state) {
    action_fixture *f = *state;
    routine_notes notes = {.other = action_start_logged(f, "other", WAIT(20))};
    const tkw_action scene = START(ROUTINE(watch_twice, &notes));
    EXPECT_AT(3, "");
    finish_and_sync(f, scene);
    assert_int_equal(notes.statuses[1], TKW_BUSY);
    assert_int_equal(notes.statuses[2], TKW_BUSY);
    EXPECT_AT(20, "end:done@3 other:done@20");
}

static void append_self(void *calls, const tkw_action_event *event) {
    ++*(uint32_t *)calls;
    tkw_action_append(event->actions, event->action,
                      tkw_action_call(event->actions, append_self, calls));
}

static void a_tree_that_feeds_itself_runs_out(void **state) {
    action_fixture *f = *state;
    uint32_t calls = 0;
    finish_and_sync(f, START(SEQUENCE(tkw_action_call(f->actions, append_self, &calls))));
    assert_log(f->rig, "end:done@0");
    assert_int_equal(calls, TKW_ACTION_MAX_CHAIN + 1);
}

static void keep_flags(void *flags, const tkw_action_event *event) {
    *(uint64_t *)flags = event->flags;
}

static void callbacks_are_told_that_they_are_being_skipped(void **state) {
    action_fixture *f = *state;
    uint64_t flags[3] = {9, 9, 9};
    const tkw_action scene = SEQUENCE(tkw_action_call(f->actions, keep_flags, &flags[0]), WAIT(5),
                                      tkw_action_call(f->actions, keep_flags, &flags[1]));
    assert_ok(tkw_action_start(f->actions, scene,
                               &(tkw_action_spec){.on_finish = keep_flags, .arg = &flags[2]}));
    assert_ok(tkw_tick(f->wheel));
    finish_and_sync(f, scene);
    assert_true(flags[0] == 0 && flags[1] == TKW_ACTION_SKIPPING &&
                flags[2] == TKW_ACTION_SKIPPING);
}

static void only_a_started_tree_can_be_finished(void **state) {
    action_fixture *f = *state;
    const tkw_action part = WAIT(5);
    const tkw_action tree = SEQUENCE(part);
    assert_int_equal(tkw_action_finish(f->actions, tree), TKW_INVALID);
    tkw_wheel *batch = tkw_batch_begin(f->wheel, 0);
    assert_ok(tkw_action_start_in(f->actions, batch, tree, NULL));
    assert_int_equal(tkw_action_finish(f->actions, part), TKW_INVALID);
    assert_int_equal(tkw_action_finish(f->actions, tree), TKW_BUSY);
    assert_int_equal(tkw_action_finish(NULL, tree), TKW_INVALID);
    assert_int_equal(tkw_action_finish_in(f->actions, NULL, tree), TKW_INVALID);
    assert_ok(tkw_action_finish_in(f->actions, batch, tree));
    assert_ok(tkw_batch_submit(batch));
    assert_ok(tkw_sync(f->wheel));
    assert_int_equal(tkw_action_finish(f->actions, tree), TKW_GONE);
}

static void a_wheel_that_is_destroyed_first_ends_the_tree_as_destroyed(void **state) {
    action_fixture *f = *state;
    assert_ok(tkw_action_finish(f->actions, START(SEQUENCE(WAIT(5), SAY("A")))));
    rig_destroy(f->rig);
    assert_ok(tkw_actions_destroy(f->actions));
    f->actions = NULL;
    assert_log(f->rig, "end:destroyed@0");
}

static void a_scene_is_skipped_while_its_loop_is_paused(void **state) {
    (void)state;
    tkw_loop *loop = tkw_loop_create(&(tkw_loop_config){.max_timers = 8});
    tkw_actions *a = tkw_actions_create(tkw_loop_wheel(loop, TKW_GAME_TIME),
                                        &(tkw_actions_config){.max_actions = 1});
    float door = 0;
    const tkw_action scene = tkw_action_ease(a, &door, 90, 5000, TKW_EASE_LINEAR);
    assert_ok(tkw_action_start(a, scene, NULL));
    assert_ok(tkw_loop_set_paused(loop, true));
    assert_ok(tkw_loop_frame(loop, 0.016));
    assert_ok(tkw_action_finish(a, scene));
    assert_ok(tkw_loop_frame(loop, 0.016));
    assert_true(door == 90 && !tkw_action_alive(a, scene));
    assert_ok(tkw_actions_destroy(a));
    assert_ok(tkw_loop_destroy(loop));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ACTION_TEST(a_skipped_cutscene_gives_its_end_values_and_calls_by_every_route),
        ACTION_TEST(nothing_runs_inside_the_call_and_a_second_changes_nothing),
        ACTION_TEST(no_pause_holds_a_finish_up),
        ACTION_TEST(a_cancel_or_a_close_still_stops_a_finish),
        ACTION_TEST(an_endless_repeat_ends_with_its_round_and_a_counted_one_runs_out),
        ACTION_TEST(billions_of_rounds_of_an_ease_finish_at_once),
        ACTION_TEST(a_tree_that_is_longer_than_any_clock_is_cancelled),
        ACTION_TEST(an_endless_routine_is_cut_short_and_the_tree_goes_on),
        ACTION_TEST(a_wait_for_another_action_is_given_up),
        ACTION_TEST(a_tree_that_feeds_itself_runs_out),
        ACTION_TEST(callbacks_are_told_that_they_are_being_skipped),
        ACTION_TEST(only_a_started_tree_can_be_finished),
        ACTION_TEST(a_wheel_that_is_destroyed_first_ends_the_tree_as_destroyed),
        cmocka_unit_test(a_scene_is_skipped_while_its_loop_is_paused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
