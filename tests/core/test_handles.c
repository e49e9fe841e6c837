/* Handles go stale safely, and a cancel answers definitely. */
#include "support/rig.h"

static void check_timer_is_gone(rig *r, tkw_timer timer) {
    for (rig_verb verb = CANCEL; verb <= RESUME; verb++) {
        assert_int_equal(DO(r, verb, .timer = timer, .ticks = 1), TKW_GONE);
    }
    assert_int_equal(DO_BY(r, FROM_OWNER, QUERY, .timer = timer), TKW_GONE);
    assert_false(tkw_alive(r->wheel, timer));
}

static void check_scope_is_gone(rig *r, tkw_scope scope) {
    for (rig_verb verb = CLOSE_SCOPE; verb <= RESUME_SCOPE; verb++) {
        assert_int_equal(DO(r, verb, .scope = scope), TKW_GONE);
    }
    assert_false(tkw_scope_alive(r->wheel, scope));
    if (scope.id != 0) {
        const tkw_spec spec = LOGGED("orphan", .scope = scope, .flags = TKW_NOTIFY_END);
        assert_int_equal(DO(r, SET_TIMER, .spec = spec), TKW_GONE);
        assert_int_equal(DO_BY(r, FROM_OWNER, VISIT, .scope = scope), TKW_GONE);
    }
}

static void a_cancel_kills_the_handle(void **state) {
    rig *r = *state;
    const tkw_timer a = SET(r, "A", .period = 5);
    SET(r, "B", .delay = 5);
    assert_true(tkw_alive(r->wheel, a));
    assert_ok(DO(r, CANCEL, .timer = a));
    check_timer_is_gone(r, a);
    assert_log_at(r, 99, "B@5");
}

static void a_stale_handle_does_not_reach_the_next_timer(void **state) {
    rig *r = *state;
    CONFIGURE(r, .max_timers = 1, .max_scopes = 4);
    const tkw_timer a = SET(r, "A", .delay = 1);
    assert_log_at(r, 2, "A@1");
    SET(r, "B", .delay = 1);
    check_timer_is_gone(r, a);
    assert_log_at(r, 9, "B@3");
}

static void a_stale_handle_does_not_reach_the_next_scope(void **state) {
    rig *r = *state;
    const tkw_scope old = rig_open(r, "old");
    assert_ok(DO(r, CLOSE_SCOPE, .scope = old));
    check_scope_is_gone(r, old);
    assert_log_at(r, 1, "~old:closed@0");
    SET(r, "A", .delay = 1, .scope = rig_open(r, "new"));
    check_scope_is_gone(r, old);
    assert_log_at(r, 9, "A@2");
}

static void reused_storage_never_revives_a_handle(void **state) {
    rig *r = *state;
    CONFIGURE(r, .max_timers = 8);
    const tkw_timer first = SET(r, "first", .delay = 1);
    assert_ok(tkw_cancel(r->wheel, first));
    for (int i = 0; i < 70000; i++) {
        const tkw_timer timer = tkw_after(r->wheel, 1, rig_log_call, "A");
        assert_false(tkw_alive(r->wheel, first));
        assert_ok(tkw_cancel(r->wheel, timer));
    }
    assert_int_equal(rig_stats(r).refused, 0);
    assert_log_at(r, 9, "");
}

static void null_and_made_up_handles_are_gone(void **state) {
    rig *r = *state;
    const tkw_scope scope = rig_open(r, "S");
    SET(r, "A", .delay = 1, .scope = scope);
    const uint64_t ids[] = {0, 1, 2, UINT32_MAX, UINT64_C(1) << 32, UINT64_C(1) << 63, UINT64_MAX};
    for (size_t i = 0; i < COUNT_OF(ids); i++) {
        check_timer_is_gone(r, (tkw_timer){ids[i]});
        check_scope_is_gone(r, (tkw_scope){ids[i]});
    }
    assert_log_at(r, 9, "A@1");
}

static void a_handle_with_one_wrong_bit_is_gone(void **state) {
    rig *r = *state;
    const tkw_scope scope = rig_open(r, "S");
    const tkw_timer timer = SET(r, "A", .delay = 1, .scope = scope);
    assert_ok(tkw_cancel(r->wheel, SET(r, "B", .delay = 1)));
    for (int bit = 0; bit < 64; bit++) {
        check_timer_is_gone(r, (tkw_timer){timer.id ^ UINT64_C(1) << bit});
        check_scope_is_gone(r, (tkw_scope){scope.id ^ UINT64_C(1) << bit});
    }
    assert_log_at(r, 9, "A@1");
}

static void another_wheels_handles_are_gone(void **state) {
    rig *r = *state;
    tkw_wheel *other = tkw_create(NULL);
    const tkw_scope foreign_scope = tkw_scope_open(other, NULL);
    const tkw_timer foreign_timer = tkw_after(other, 1, rig_log_call, "foreign");
    SET(r, "A", .delay = 1, .scope = rig_open(r, "S"));
    check_timer_is_gone(r, foreign_timer);
    check_scope_is_gone(r, foreign_scope);
    assert_ok(tkw_destroy(other));
    check_timer_is_gone(r, foreign_timer);
    assert_log_at(r, 9, "A@1");
}

static void a_cancel_during_the_call_answers_running(void **state) {
    rig *r = *state;
    const rig_route routes[] = {FROM_OWNER, FROM_THREAD};
    for (size_t i = 0; i < COUNT_OF(routes); i++) {
        CONFIGURE(r, 0);
        rig_actor a = {
            .name = "A", .steps = {STEP(CANCEL), STEP(CANCEL), STEP(PAUSE)}, .route = routes[i]};
        const tkw_timer timer = SET_ACTOR(r, &a, .period = 1);
        assert_log_at(r, 9, "A@1");
        assert_int_equal(a.steps[0].status, TKW_RUNNING);
        assert_int_equal(a.steps[1].status, TKW_RUNNING);
        assert_int_equal(a.steps[2].status, TKW_GONE);
        check_timer_is_gone(r, timer);
    }
}

static tkw_ticks cancel_in_batch_before_and_after(void *answers, const tkw_call *call) {
    tkw_status *status = answers;
    tkw_wheel *batch = tkw_batch_begin(call->wheel, 0);
    status[0] = tkw_cancel(batch, call->timer);
    status[1] = tkw_cancel(call->wheel, call->timer);
    status[2] = tkw_cancel(batch, call->timer);
    status[3] = tkw_batch_submit(batch);
    return TKW_CONTINUE;
}

/* TKW_GONE would promise that no call is in progress. */
static void a_batchs_cancel_answers_running_once_the_timer_has_ended(void **state) {
    rig *r = *state;
    tkw_status answers[4] = {0};
    const tkw_status expected[4] = {TKW_OK, TKW_RUNNING, TKW_RUNNING, TKW_OK};
    tkw_after(r->wheel, 1, cancel_in_batch_before_and_after, answers);
    assert_ok(tkw_tick(r->wheel));
    assert_memory_equal(answers, expected, sizeof expected);
}

static void a_close_during_a_call_answers_running(void **state) {
    rig *r = *state;
    const rig_route routes[] = {FROM_OWNER, FROM_THREAD};
    for (size_t i = 0; i < COUNT_OF(routes); i++) {
        CONFIGURE(r, 0);
        const rig_step close = STEP(CLOSE_SCOPE, .scope = tkw_scope_open(r->wheel, NULL));
        const rig_step close_other = STEP(CLOSE_SCOPE, .scope = tkw_scope_open(r->wheel, NULL));
        rig_actor a = {
            .name = "A", .steps = {close, close, STEP(CANCEL), close_other}, .route = routes[i]};
        SET_ACTOR(r, &a, .period = 1, .scope = close.scope);
        assert_log_at(r, 9, "A@1");
        assert_int_equal(a.steps[0].status, TKW_RUNNING);
        assert_int_equal(a.steps[1].status, TKW_RUNNING);
        assert_int_equal(a.steps[2].status, TKW_RUNNING);
        assert_ok(a.steps[3].status);
        check_scope_is_gone(r, close.scope);
    }
}

static void a_notice_is_not_a_call_in_progress(void **state) {
    rig *r = *state;
    const tkw_scope scope = tkw_scope_open(r->wheel, NULL);
    rig_actor a = {.name = "A", .steps = {STEP(CLOSE_SCOPE, .scope = scope)}, .in_notice = true};
    SET_ACTOR(r, &a, .delay = 1, .scope = scope, .flags = TKW_NOTIFY_END);
    assert_log_at(r, 9, "A@1 A:done@1");
    assert_ok(a.steps[0].status);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_EVERY_ROUTE(a_cancel_kills_the_handle),
        ON_EVERY_ROUTE(a_stale_handle_does_not_reach_the_next_timer),
        ON_EVERY_ROUTE(a_stale_handle_does_not_reach_the_next_scope),
        ON_OWNER(reused_storage_never_revives_a_handle),
        ON_EVERY_ROUTE(null_and_made_up_handles_are_gone),
        ON_OWNER(a_handle_with_one_wrong_bit_is_gone),
        ON_EVERY_ROUTE(another_wheels_handles_are_gone),
        ON_OWNER(a_cancel_during_the_call_answers_running),
        ON_OWNER(a_batchs_cancel_answers_running_once_the_timer_has_ended),
        ON_OWNER(a_close_during_a_call_answers_running),
        ON_OWNER(a_notice_is_not_a_call_in_progress),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
