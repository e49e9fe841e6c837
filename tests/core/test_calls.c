/* What a callback may do, and what decides its next call. */
#include "support/rig.h"

/* Runs an actor that is first due at 10, and compares the log up to tick 45. */
static void check_outcome(rig *r, rig_actor *actor, tkw_spec spec, const char *expected) {
    CONFIGURE(r, 0);
    actor->name = "A";
    spec.fn = rig_act;
    spec.arg = actor;
    spec.delay = 10;
    spec.flags |= TKW_NOTIFY_END;
    rig_set(r, spec);
    assert_log_at(r, 45, expected);
    rig_destroy(r);
}

static void check_return(rig *r, tkw_ticks returns, tkw_spec spec, const char *expected) {
    check_outcome(r, &(rig_actor){.returns = returns}, spec, expected);
}

static const tkw_spec once = {0};
static const tkw_spec repeating = {.period = 15};

static void the_return_value_decides(void **state) {
    rig *r = *state;
    check_return(r, TKW_CONTINUE, once, "A@10 A:done@10");
    check_return(r, TKW_CONTINUE, repeating, "A@10 A@25 A@40");
    check_return(r, 1, once, "A@10 A@11 A:done@11");
    check_return(r, 3, repeating, "A@10 A@13 A@28 A@43");
    check_return(r, TKW_STOP, repeating, "A@10 A:done@10");
    check_return(r, TKW_MAX_DELAY + 1, repeating, "A@10 A:done@10");
    check_return(r, (tkw_ticks)-5, repeating, "A@10 A:done@10");
}

static void the_longest_delay_can_be_returned(void **state) {
    rig *r = *state;
    rig_actor a = {.name = "A", .returns = TKW_MAX_DELAY};
    SET_ACTOR(r, &a, .delay = 1);
    assert_log_at(r, 1, "A@1");
    assert_log_at(r, TKW_MAX_DELAY + 1, "A@1099511627776");
}

static void a_count_limits_the_calls(void **state) {
    rig *r = *state;
    check_return(r, 0, (tkw_spec){.period = 5, .count = 1}, "A@10 A:done@10");
    check_return(r, 0, (tkw_spec){.period = 5, .count = 3}, "A@10 A@15 A@20 A:done@20");
    check_return(r, 7, (tkw_spec){.count = 1}, "A@10 A:done@10");
    check_return(r, 7, (tkw_spec){.period = 5, .count = 2}, "A@10 A@17 A:done@17");
    check_return(r, 0, (tkw_spec){.count = 3}, "A@10 A:done@10");
    check_return(r, 0, (tkw_spec){.period = 15, .count = UINT32_MAX}, "A@10 A@25 A@40");
}

static void a_repeat_cancels_itself_in_an_advance(void **state) {
    rig *r = *state;
    rig_actor a = {.name = "A", .steps = {{.verb = CANCEL}}};
    SET_ACTOR(r, &a, .period = 1);
    assert_log_at(r, 5, "A@1");
    assert_int_equal(a.steps[0].status, TKW_RUNNING);
}

static void an_end_beats_a_reset_and_a_returned_delay(void **state) {
    rig *r = *state;
    rig_actor a = {.steps = {STEP(RESET, .ticks = 2), STEP(CANCEL), STEP(RESET)}, .returns = 3};
    check_outcome(r, &a, repeating, "A@10 A:cancelled@10");
    assert_int_equal(a.steps[2].status, TKW_GONE);
    a = (rig_actor){.steps = {STEP(RESET, .ticks = 2)}, .returns = TKW_STOP};
    check_outcome(r, &a, repeating, "A@10 A:done@10");
    a = (rig_actor){.steps = {STEP(PAUSE), STEP(POSTPONE, .ticks = 2)}};
    check_outcome(r, &a, once, "A@10 A:done@10");
}

static void a_reset_beats_a_returned_delay_and_the_period(void **state) {
    rig *r = *state;
    rig_actor a = {.steps = {STEP(RESET, .ticks = 30), STEP(RESET, .ticks = 7)}, .returns = 3};
    check_outcome(r, &a, repeating, "A@10 A@17 A@32");
    a = (rig_actor){.steps = {STEP(RESET, .ticks = 7)}};
    check_outcome(r, &a, once, "A@10 A@17 A:done@17");
    a = (rig_actor){.steps = {STEP(RESET, .ticks = 0)}};
    check_outcome(r, &a, repeating, "A@10 A@10 A@25 A@40");
}

static void a_reset_in_the_last_counted_call_is_gone(void **state) {
    rig *r = *state;
    rig_actor a = {.steps = {STEP(RESET, .ticks = 7)}};
    check_outcome(r, &a, (tkw_spec){.count = 1}, "A@10 A:done@10");
    assert_int_equal(a.steps[0].status, TKW_GONE);
    a.has_acted = false;
    a.steps[0] = STEP(RESET, .ticks = 7);
    check_outcome(r, &a, (tkw_spec){.count = 2, .period = 1}, "A@10 A@17 A:done@17");
    assert_ok(a.steps[0].status);
}

static void a_reset_in_its_own_call_takes_its_place_then(void **state) {
    rig *r = *state;
    rig_actor a = {.name = "A"};
    a.steps[0] = STEP(SET_TIMER, .spec = LOGGED("B", .delay = 4));
    a.steps[1] = STEP(RESET, .ticks = 4);
    a.steps[2] = STEP(SET_TIMER, .spec = LOGGED("C", .delay = 4));
    SET_ACTOR(r, &a, .delay = 1);
    assert_log_at(r, 9, "A@1 B@5 A@5 C@5");
}

static void a_postponement_in_the_call_is_added(void **state) {
    rig *r = *state;
    rig_actor a = {.steps = {STEP(POSTPONE, .ticks = 1), STEP(POSTPONE, .ticks = 2)}};
    check_outcome(r, &a, repeating, "A@10 A@28 A@43");
    a = (rig_actor){.steps = {STEP(POSTPONE, .ticks = 2)}, .returns = 5};
    check_outcome(r, &a, once, "A@10 A@17 A:done@17");
    a = (rig_actor){.steps = {STEP(POSTPONE, .ticks = 20), STEP(RESET, .ticks = 5),
                              STEP(POSTPONE, .ticks = 1)}};
    check_outcome(r, &a, once, "A@10 A@16 A:done@16");
}

static void a_pause_in_the_call_freezes_the_result(void **state) {
    rig *r = *state;
    rig_actor a = {.name = "A", .steps = {STEP(PAUSE)}};
    rig_actor b = {.name = "B", .steps = {STEP(PAUSE), STEP(POSTPONE, .ticks = 1)}, .returns = 3};
    rig_actor c = {.name = "C", .steps = {STEP(PAUSE), STEP(RESET, .ticks = 7)}};
    rig_actor d = {.name = "D", .steps = {STEP(PAUSE), STEP(RESUME)}, .returns = 2};
    const tkw_timer paused[] = {SET_ACTOR(r, &a, .period = 10), SET_ACTOR(r, &b, .delay = 10),
                                SET_ACTOR(r, &c, .delay = 10)};
    SET_ACTOR(r, &d, .delay = 10);
    assert_log_at(r, 50, "A@10 B@10 C@10 D@10 D@12");
    for (size_t i = 0; i < COUNT_OF(paused); i++) {
        assert_ok(tkw_resume(r->wheel, paused[i]));
    }
    assert_log_at(r, 60, "B@54 C@57 A@60");
}

static void a_callback_cannot_drive_the_wheel(void **state) {
    rig *r = *state;
    for (rig_verb verb = TICK; verb <= DESTROY; verb++) {
        rig_actor a = {.steps = {STEP(verb, .ticks = 1)}};
        rig_actor notice = {.steps = {STEP(verb, .ticks = 1)}, .in_notice = true};
        if (verb != SLEEP_BEGIN) { /* it needs a wake hook, and has its own test */
            check_outcome(r, &a, once, "A@10 A:done@10");
            check_outcome(r, &notice, once, "A@10 A:done@10");
            assert_int_equal(a.steps[0].status, TKW_BUSY);
            assert_int_equal(notice.steps[0].status, TKW_BUSY);
            CONFIGURE(r, 0);
            assert_int_equal(DO_BY(r, FROM_CALLBACK, verb, .ticks = 1), TKW_BUSY);
        }
    }
}

static void a_callback_can_ask_anything(void **state) {
    rig *r = *state;
    const tkw_timer timer = SET(r, "A", .delay = 1);
    assert_ok(DO_BY(r, FROM_CALLBACK, OWN));
    for (rig_verb verb = SET_HORIZON; verb < VERB_COUNT; verb++) {
        if (verb != SLEEP_END) {
            assert_ok(DO_BY(r, FROM_CALLBACK, verb, .timer = timer));
        }
    }
}

static tkw_ticks tick_the_other_wheel(void *other, const tkw_call *call) {
    assert_ok(tkw_tick(other));
    assert_int_equal(tkw_tick(call->wheel), TKW_BUSY);
    return TKW_CONTINUE;
}

static void a_callback_can_tick_another_wheel(void **state) {
    rig *r = *state;
    tkw_wheel *outer = tkw_create(NULL);
    tkw_every(outer, 10, tick_the_other_wheel, r->wheel);
    SET(r, "A", .period = 2);
    assert_ok(tkw_advance(outer, 45));
    assert_log(r, "A@2 A@4");
    assert_ok(tkw_destroy(outer));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_EVERY_ROUTE(the_return_value_decides),
        ON_OWNER(the_longest_delay_can_be_returned),
        ON_EVERY_ROUTE(a_count_limits_the_calls),
        ON_OWNER(a_repeat_cancels_itself_in_an_advance),
        ON_OWNER(an_end_beats_a_reset_and_a_returned_delay),
        ON_OWNER(a_reset_beats_a_returned_delay_and_the_period),
        ON_OWNER(a_reset_in_the_last_counted_call_is_gone),
        ON_OWNER(a_reset_in_its_own_call_takes_its_place_then),
        ON_OWNER(a_postponement_in_the_call_is_added),
        ON_OWNER(a_pause_in_the_call_freezes_the_result),
        ON_OWNER(a_callback_cannot_drive_the_wheel),
        ON_OWNER(a_callback_can_ask_anything),
        ON_OWNER(a_callback_can_tick_another_wheel),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
