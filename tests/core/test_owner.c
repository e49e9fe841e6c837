/* Ownership, and the order of plain calls across threads. */
#include "support/rig.h"

static void ask_if_owner(tkw_wheel *wheel, void *answer) {
    *(bool *)answer = tkw_is_owner(wheel);
}

static void only_the_creator_owns_the_wheel(void **state) {
    rig *r = *state;
    bool owner = false;
    rig_run(r, r->route, ask_if_owner, &owner);
    assert_int_equal(owner, r->route == FROM_OWNER || r->route == FROM_CALLBACK);
}

static void owner_calls_are_refused_elsewhere(void **state) {
    rig *r = *state;
    const tkw_timer a = SET(r, "A", .delay = 1);
    const bool batch = r->route == FROM_BATCH;
    for (rig_verb verb = TICK; verb < VERB_COUNT; verb++) {
        assert_int_equal(DO(r, verb, .timer = a, .ticks = 1), batch ? TKW_INVALID : TKW_NOT_OWNER);
    }
    assert_int_equal(DO(r, OWN), batch ? TKW_INVALID : TKW_BUSY);
    assert_int_equal(tkw_now(r->wheel), 0);
    assert_log_at(r, 9, "A@1");
}

static void borrow_and_tick(tkw_wheel *wheel, void *done) {
    *(bool *)done =
        tkw_own(wheel) == TKW_OK && tkw_tick(wheel) == TKW_OK && tkw_disown(wheel) == TKW_OK;
}

static void a_wheel_is_handed_over_and_back(void **state) {
    rig *r = *state;
    bool done = false;
    SET(r, "A", .period = 1);
    assert_ok(tkw_own(r->wheel));
    assert_ok(tkw_disown(r->wheel));
    assert_false(tkw_is_owner(r->wheel));
    for (rig_verb verb = TICK; verb < VERB_COUNT; verb++) {
        assert_int_equal(DO(r, verb, .ticks = 1), TKW_NOT_OWNER);
    }
    SET(r, "B", .delay = 1);
    rig_run(r, FROM_THREAD, borrow_and_tick, &done);
    assert_true(done);
    assert_ok(tkw_own(r->wheel));
    assert_log_at(r, 2, "A@1 B@1 A@2");
}

static void finish_the_tick(tkw_wheel *wheel, void *done) {
    *(bool *)done =
        tkw_own(wheel) == TKW_OK && tkw_tick_end(wheel) == TKW_OK && tkw_disown(wheel) == TKW_OK;
}

static void an_open_tick_can_be_handed_over(void **state) {
    rig *r = *state;
    bool done = false;
    SET(r, "A", .delay = 1);
    assert_ok(tkw_tick_begin(r->wheel));
    assert_ok(tkw_disown(r->wheel));
    rig_run(r, FROM_THREAD, finish_the_tick, &done);
    assert_ok(tkw_own(r->wheel));
    assert_true(done);
    assert_log(r, "A@1");
}

static void plain_calls_take_effect_in_the_order_made(void **state) {
    rig *r = *state;
    char *const names[] = {"A", "B", "C", "D", "E", "F"};
    const rig_route routes[] = {FROM_THREAD, FROM_OWNER,    FROM_THREAD,
                                FROM_THREAD, FROM_CALLBACK, FROM_THREAD};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        assert_ok(DO_BY(r, routes[i], SET_TIMER, .spec = LOGGED(names[i], .delay = 1)));
    }
    assert_log_at(r, 9, "A@1 B@1 C@1 D@1 E@1 F@1");
}

static void the_owners_call_comes_after_a_queued_one(void **state) {
    rig *r = *state;
    const tkw_scope scope = rig_open(r, "S");
    const tkw_timer a = SET(r, "A", .delay = 1);
    const tkw_timer b = SET(r, "B", .delay = 2);
    SET(r, "C", .delay = 3, .scope = scope);
    assert_ok(DO_BY(r, FROM_THREAD, RESET, .timer = a, .ticks = 50));
    assert_ok(tkw_reset(r->wheel, a, 5));
    assert_ok(DO_BY(r, FROM_THREAD, RESET, .timer = a, .ticks = 7));
    assert_ok(tkw_postpone(r->wheel, a, 1));
    assert_ok(DO_BY(r, FROM_THREAD, PAUSE, .timer = b));
    assert_ok(tkw_resume(r->wheel, b));
    assert_ok(DO_BY(r, FROM_THREAD, PAUSE_SCOPE, .scope = scope));
    assert_ok(tkw_scope_resume(r->wheel, scope));
    assert_log_at(r, 99, "B@2 C@3 A@8");
}

static void a_queued_timers_handle_works_at_once(void **state) {
    rig *r = *state;
    r->route = FROM_THREAD;
    const tkw_timer a = SET(r, "A", .delay = 5);
    assert_true(tkw_alive(r->wheel, a));
    assert_int_equal(rig_info(r, a).remaining, 5);
    assert_ok(tkw_postpone(r->wheel, SET(r, "B", .delay = 5), 1));
    assert_ok(tkw_cancel(r->wheel, SET(r, "C", .delay = 5, .flags = TKW_NOTIFY_END)));
    assert_ok(DO(r, CANCEL, .timer = SET(r, "D", .delay = 5, .flags = TKW_NOTIFY_END)));
    assert_ok(DO(r, CANCEL, .timer = SET(r, "E", .delay = 5)));
    assert_log_at(r, 99, "C:cancelled@0 D:cancelled@0 A@5 B@6");
}

static void a_callbacks_call_comes_after_a_queued_one(void **state) {
    rig *r = *state;
    rig_actor a = {.name = "A", .route = FROM_THREAD};
    rig_actor b = {.name = "B"};
    a.steps[0] = STEP(SET_TIMER, .spec = LOGGED("queued", .delay = 1));
    b.steps[0] = STEP(SET_TIMER, .spec = LOGGED("direct", .delay = 1));
    SET_ACTOR(r, &a, .delay = 1);
    SET_ACTOR(r, &b, .delay = 1);
    assert_log_at(r, 9, "A@1 B@1 queued@2 direct@2");
}

static void a_queued_call_is_dropped_if_its_timer_ends_first(void **state) {
    rig *r = *state;
    rig_actor a = rig_actor_on_route(r, "A", STEP(RESET, .ticks = 5));
    a.steps[1] = STEP(POSTPONE, .ticks = 5);
    a.steps[2] = STEP(PAUSE);
    a.returns = TKW_STOP;
    SET_ACTOR(r, &a, .period = 1);
    SET(r, "B", .delay = 2);
    assert_log_at(r, 99, "A@1 B@2");
    assert_ok(a.steps[0].status);
    assert_int_equal(rig_stats(r).refused, 0);
}

static void a_later_cancel_or_close_drops_a_queued_call_without_a_trace(void **state) {
    rig *r = *state;
    const tkw_scope scope = tkw_scope_open(r->wheel, NULL);
    const tkw_timer a = SET(r, "A", .delay = 5, .flags = TKW_NOTIFY_END);
    const tkw_timer b = SET(r, "B", .delay = 5, .flags = TKW_NOTIFY_END);
    r->route = FROM_THREAD;
    assert_ok(DO(r, RESET, .timer = a, .ticks = 9));
    assert_ok(DO(r, POSTPONE, .timer = a, .ticks = TKW_MAX_DELAY));
    assert_ok(DO(r, RESUME_SCOPE, .scope = scope));
    assert_ok(DO(r, CANCEL, .timer = b));
    assert_ok(DO(r, CANCEL, .timer = a));
    assert_ok(DO(r, CLOSE_SCOPE, .scope = scope));
    assert_log_at(r, 99, "A:cancelled@0 B:cancelled@0");
    assert_int_equal(rig_stats(r).refused, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_EVERY_ROUTE(only_the_creator_owns_the_wheel),
        ON_QUEUED_ROUTES(owner_calls_are_refused_elsewhere),
        ON_OWNER(a_wheel_is_handed_over_and_back),
        ON_OWNER(an_open_tick_can_be_handed_over),
        ON_OWNER(plain_calls_take_effect_in_the_order_made),
        ON_OWNER(the_owners_call_comes_after_a_queued_one),
        ON_OWNER(a_queued_timers_handle_works_at_once),
        ON_OWNER(a_callbacks_call_comes_after_a_queued_one),
        ON_QUEUED_ROUTES(a_queued_call_is_dropped_if_its_timer_ends_first),
        ON_OWNER(a_later_cancel_or_close_drops_a_queued_call_without_a_trace),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
