/* An action keeps the same time whoever starts it, and however stale the wheel's tick is. */
#include <tickwheel/loop.h>

#include "action/fixture.h"

static const rig_route routes[] = {FROM_OWNER, FROM_THREAD, FROM_BATCH};

static tkw_ticks read_clock(void *clock) {
    return *(const tkw_ticks *)clock;
}

/* Gives the fixture a new wheel at tick 0, with that clock if it is not NULL. */
static void use_clock(action_fixture *f, tkw_ticks *clock) {
    assert_ok(tkw_actions_destroy(f->actions));
    CONFIGURE(f->rig, .max_timers = 256, .clock = clock != NULL ? read_clock : NULL,
              .hook_arg = clock);
    f->wheel = f->rig->wheel;
    f->actions = tkw_actions_create(f->wheel, &(tkw_actions_config){.max_actions = FIXTURE_ACTIONS,
                                                                    .max_steps = FIXTURE_STEPS});
}

static void note_tick(void *tick, const tkw_action_event *event) {
    *(tkw_ticks *)tick = event->tick;
}

typedef struct {
    action_fixture *fixture;
    tkw_action tree;
    tkw_scope scope;
    bool pauses;
    tkw_ticks ended_on;
} start_request;

static void start_tree(tkw_wheel *route, void *arg) {
    start_request *request = arg;
    tkw_actions *actions = request->fixture->actions;
    const tkw_action_spec spec = {
        .on_finish = note_tick, .arg = &request->ended_on, .scope = request->scope};
    tkw_action_start_in(actions, route, request->tree, &spec);
    if (request->pauses) {
        tkw_action_pause_in(actions, route, request->tree);
    }
}

static void an_ease_counts_from_the_clock_by_every_route(void **state) {
    action_fixture *f = *state;
    for (size_t i = 0; i < 4 * COUNT_OF(routes); i++) {
        tkw_ticks clock = i % 4;
        float value = 0;
        use_clock(f, &clock);
        start_request request = {.fixture = f, .tree = EASE(&value, 1, 3)};
        rig_run(f->rig, routes[i / 4], start_tree, &request);
        assert_ok(tkw_advance(f->wheel, 20));
        use_clock(f, NULL);
        assert_int_equal(request.ended_on, clock + 3);
    }
}

static void an_ease_that_starts_paused_takes_its_ticks_after_the_resume(void **state) {
    action_fixture *f = *state;
    for (size_t i = 0; i < 2 * COUNT_OF(routes); i++) {
        const bool by_scope = i % 2 == 1;
        const tkw_scope scope = tkw_scope_open(f->wheel, NULL);
        float value = 0;
        start_request request = {f, EASE(&value, 1, 5), scope, !by_scope, 0};
        assert_ok(by_scope ? tkw_scope_pause(f->wheel, scope) : TKW_OK);
        rig_run(f->rig, routes[i / 2], start_tree, &request);
        assert_ok(tkw_advance(f->wheel, 10));
        assert_ok(by_scope ? tkw_scope_resume(f->wheel, scope)
                           : tkw_action_resume(f->actions, request.tree));
        const tkw_ticks resumed_on = tkw_now(f->wheel);
        assert_ok(tkw_advance(f->wheel, 10));
        assert_int_equal(request.ended_on, resumed_on + 5);
    }
}

static void a_step_appended_while_the_owner_lags_counts_from_the_clock(void **state) {
    action_fixture *f = *state;
    tkw_ticks clock = 0;
    tkw_ticks called_on = 0;
    float value = 0;
    use_clock(f, &clock);
    const tkw_action tree = START(PARALLEL(EASE(&value, 1, 1000)));
    assert_ok(tkw_advance(f->wheel, 5));
    clock = 305;
    assert_ok(tkw_action_append(
        f->actions, tree, SEQUENCE(WAIT(200), tkw_action_call(f->actions, note_tick, &called_on))));
    EXPECT_AT(2000, "end:done@1000");
    use_clock(f, NULL);
    assert_int_equal(called_on, 505);
}

typedef struct {
    tkw_actions *actions;
    tkw_action tree;
    tkw_ticks started_call, appended_call;
} start_and_append;

static tkw_action wait_and_note(tkw_actions *actions, tkw_ticks *tick) {
    return TKW_SEQUENCE(actions, tkw_action_delay(actions, 200),
                        tkw_action_call(actions, note_tick, tick));
}

static tkw_ticks do_both(void *arg, const tkw_call *call) {
    (void)call;
    start_and_append *both = arg;
    tkw_action_start(both->actions, wait_and_note(both->actions, &both->started_call), NULL);
    tkw_action_append(both->actions, both->tree,
                      wait_and_note(both->actions, &both->appended_call));
    return TKW_STOP;
}

static void an_append_from_a_timer_counts_from_its_tick_after_one_from_the_clock(void **state) {
    action_fixture *f = *state;
    tkw_ticks clock = 0;
    use_clock(f, &clock);
    start_and_append both = {.actions = f->actions, .tree = START(PARALLEL(WAIT(500)))};
    assert_true(tkw_after(f->wheel, 3, do_both, &both).id != 0);
    clock = 16;
    assert_ok(tkw_action_append(f->actions, both.tree, WAIT(50)));
    EXPECT_AT(900, "end:done@500");
    use_clock(f, NULL);
    assert_int_equal(both.started_call, 203);
    assert_int_equal(both.appended_call, 203);
}

static void a_step_appended_from_a_loops_step_onto_game_time_is_as_if_started(void **state) {
    (void)state;
    tkw_loop *loop = tkw_loop_create(&(tkw_loop_config){.max_steps = TKW_NO_STEP_CAP});
    start_and_append both = {.actions =
                                 tkw_actions_create(tkw_loop_wheel(loop, TKW_GAME_TIME), NULL)};
    float value = 0;
    both.tree =
        TKW_PARALLEL(both.actions, tkw_action_ease(both.actions, &value, 1, 900, TKW_EASE_LINEAR));
    assert_ok(tkw_action_start(both.actions, both.tree, NULL));
    assert_true(tkw_after(tkw_loop_wheel(loop, TKW_STEPS), 18, do_both, &both).id != 0);
    assert_ok(tkw_loop_frame(loop, 0.4));
    assert_ok(tkw_loop_frame(loop, 0.4));
    assert_ok(tkw_loop_frame(loop, 1));
    assert_ok(tkw_actions_destroy(both.actions));
    assert_ok(tkw_loop_destroy(loop));
    assert_true(both.started_call > 200);
    assert_int_equal(both.appended_call, both.started_call);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ACTION_TEST(an_ease_counts_from_the_clock_by_every_route),
        ACTION_TEST(an_ease_that_starts_paused_takes_its_ticks_after_the_resume),
        ACTION_TEST(a_step_appended_while_the_owner_lags_counts_from_the_clock),
        ACTION_TEST(an_append_from_a_timer_counts_from_its_tick_after_one_from_the_clock),
        cmocka_unit_test(a_step_appended_from_a_loops_step_onto_game_time_is_as_if_started),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
