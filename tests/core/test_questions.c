/* tkw_query, tkw_get_stats, tkw_next_wake and tkw_visit. */
#include "support/rig.h"

static void a_query_describes_the_timer(void **state) {
    rig *r = *state;
    char name[] = "A";
    const tkw_timer a = SET(r, name, .delay = 70000, .period = 9, .count = 3);
    rig_advance_to(r, 5);
    const tkw_info info = rig_info(r, a);
    assert_int_equal(info.remaining, 69995);
    assert_int_equal(info.period, 9);
    assert_int_equal(info.calls_left, 3);
    assert_false(info.paused);
    assert_ptr_equal(info.arg, name);
    assert_log_at(r, 70001, "A@70000");
    assert_int_equal(rig_info(r, a).remaining, 8);
    assert_int_equal(rig_info(r, a).calls_left, 2);
    assert_int_equal(rig_info(r, SET(r, "B", .delay = 0)).remaining, 1);
    assert_int_equal(rig_info(r, SET(r, "C", .period = 1)).calls_left, 0);
}

static void a_query_in_the_call_looks_ahead(void **state) {
    rig *r = *state;
    rig_actor a = {.name = "A",
                   .steps = {STEP(QUERY), STEP(POSTPONE, .ticks = 2), STEP(PAUSE), STEP(QUERY)}};
    rig_actor b = {.name = "B", .steps = {STEP(QUERY), STEP(RESET, .ticks = 40), STEP(QUERY)}};
    SET_ACTOR(r, &a, .period = 9, .count = 3);
    SET_ACTOR(r, &b, .delay = 9);
    assert_log_at(r, 30, "A@9 B@9");
    assert_int_equal(a.steps[0].info.remaining, 9);
    assert_int_equal(a.steps[0].info.calls_left, 3);
    assert_int_equal(a.steps[3].info.remaining, 11);
    assert_true(a.steps[3].info.paused);
    assert_ok(b.steps[0].status);
    assert_int_equal(b.steps[0].info.remaining, 0);
    assert_int_equal(b.steps[2].info.remaining, 40);
}

static void stats_count_live_timers_and_calls(void **state) {
    rig *r = *state;
    const tkw_scope scope = rig_open(r, "S");
    SET(r, "A", .period = 1, .count = 3, .flags = TKW_NOTIFY_END);
    SET(r, "B", .scope = scope, .flags = TKW_START_PAUSED | TKW_NOTIFY_END);
    const tkw_timer c = SET(r, "C", .delay = 99, .flags = TKW_NOTIFY_END);
    assert_int_equal(rig_stats(r).pending, 3);
    rig_advance_to(r, 9);
    assert_int_equal(rig_stats(r).pending, 2);
    assert_ok(DO(r, CANCEL, .timer = c));
    assert_int_equal(rig_stats(r).pending, 1);
    assert_ok(DO(r, CLOSE_SCOPE, .scope = scope));
    assert_int_equal(rig_stats(r).pending, 0);
    rig_advance_to(r, 10);
    const tkw_stats stats = rig_stats(r);
    assert_memory_equal(&stats, &(tkw_stats){.calls = 3}, sizeof stats);
}

static void next_wake_is_never_with_nothing_to_do(void **state) {
    rig *r = *state;
    assert_int_equal(rig_next_wake(r), TKW_NEVER);
    const tkw_timer a = SET(r, "A", .delay = 5);
    const tkw_timer b = SET(r, "B", .delay = 70000);
    assert_true(rig_next_wake(r) <= 5);
    assert_ok(DO(r, PAUSE, .timer = a));
    assert_ok(DO(r, CANCEL, .timer = b));
    assert_ok(tkw_sync(r->wheel));
    assert_int_equal(rig_next_wake(r), TKW_NEVER);
}

static void next_wake_reaches_a_lone_timer_in_a_few_steps(void **state) {
    rig *r = *state;
    for (tkw_ticks delay = 1; delay <= TKW_MAX_DELAY; delay = delay * 3 + 1) {
        const tkw_ticks due = tkw_now(r->wheel) + delay;
        const tkw_timer timer = SET(r, "A", .delay = delay);
        for (int steps = 0; tkw_alive(r->wheel, timer); steps++) {
            const tkw_ticks wake = rig_next_wake(r);
            assert_true(wake > tkw_now(r->wheel) && wake <= due && steps < 12);
            rig_advance_to(r, wake);
        }
    }
}

static void next_wake_is_the_next_tick_while_something_waits(void **state) {
    rig *r = *state;
    const rig_route routes[] = {FROM_OWNER, FROM_THREAD};
    for (tkw_ticks i = 0; i < COUNT_OF(routes); i++) {
        CONFIGURE(r, .start = 10);
        r->route = routes[i];
        assert_ok(DO(r, CANCEL, .timer = SET(r, "A", .delay = 999, .flags = TKW_NOTIFY_END)));
        assert_int_equal(rig_next_wake(r), 11);
        assert_log_at(r, 11, "A:cancelled@10");
        assert_ok(DO(r, CLOSE_SCOPE, .scope = rig_open(r, "S")));
        assert_int_equal(rig_next_wake(r), 12);
        assert_log_at(r, 12, "~S:closed@11");
    }
    assert_ok(tkw_batch_submit(tkw_batch_begin(r->wheel, 0)));
    assert_int_equal(rig_next_wake(r), 13);
    assert_ok(tkw_sync(r->wheel));
    assert_int_equal(rig_next_wake(r), TKW_NEVER);
}

/* Logs each timer's name, takes its steps at the first one, and stops at the `limit`th. */
typedef struct {
    rig *r;
    rig_step steps[4];
    size_t visited, limit;
} visitor;

static bool log_visit(void *arg, tkw_timer timer, const tkw_info *info) {
    visitor *v = arg;
    const tkw_info queried = rig_info(v->r, timer);
    assert_int_equal(info->remaining, queried.remaining);
    assert_int_equal(info->paused, queried.paused);
    rig_note(v->r, info->arg);
    for (size_t i = 0; v->visited == 0 && i < COUNT_OF(v->steps); i++) {
        v->steps[i] = rig_step_on(v->r->wheel, v->steps[i]);
    }
    return ++v->visited != v->limit;
}

static const char *visit(visitor *v, tkw_scope scope) {
    assert_ok(tkw_visit(v->r->wheel, scope, log_visit, v));
    return rig_take_log(v->r);
}

static const tkw_scope whole_wheel = {0};

static void a_visit_goes_by_place(void **state) {
    rig *r = *state;
    const tkw_scope scope = rig_open(r, "S");
    assert_string_equal(visit(&(visitor){.r = r}, scope), "");
    const tkw_timer a = SET(r, "A", .delay = 1, .scope = scope);
    SET(r, "B", .delay = 70000);
    SET(r, "C", .scope = scope, .flags = TKW_START_PAUSED);
    const tkw_timer d = SET(r, "D", .delay = 2, .scope = scope);
    SET(r, "E", .delay = 2);
    assert_ok(DO(r, RESET, .timer = a, .ticks = 1));
    assert_ok(DO(r, CANCEL, .timer = d));
    tkw_wheel *batch = tkw_batch_begin(r->wheel, 0);
    SET_ON(batch, "waiting", .delay = 1, .scope = scope);
    assert_ok(tkw_batch_submit(batch));
    assert_string_equal(visit(&(visitor){.r = r}, whole_wheel), "B C E A");
    assert_string_equal(visit(&(visitor){.r = r}, scope), "C A");
    assert_string_equal(visit(&(visitor){.r = r, .limit = 2}, whole_wheel), "B C");
}

static void a_visit_skips_what_ends_or_is_set_meanwhile(void **state) {
    rig *r = *state;
    const tkw_scope scope = rig_open(r, "S");
    const tkw_timer a = SET(r, "A", .delay = 1);
    const tkw_timer b = SET(r, "B", .delay = 1);
    SET(r, "C", .delay = 1, .scope = scope);
    SET(r, "D", .delay = 1);
    visitor v = {.r = r,
                 .steps = {STEP(CANCEL, .timer = a), STEP(CANCEL, .timer = b),
                           STEP(CLOSE_SCOPE, .scope = scope),
                           STEP(SET_TIMER, .spec = LOGGED("new", .delay = 1))}};
    assert_string_equal(visit(&v, whole_wheel), "A D");
    assert_ok(v.steps[0].status);
    assert_log_at(r, 9, "~S:closed@0 D@1 new@1");
}

static void a_visitor_cannot_drive_the_wheel_or_visit(void **state) {
    rig *r = *state;
    SET(r, "A", .delay = 1);
    visitor v = {.r = r, .steps = {STEP(TICK), STEP(SYNC), STEP(DESTROY), STEP(VISIT)}};
    assert_string_equal(visit(&v, whole_wheel), "A");
    for (size_t i = 0; i < COUNT_OF(v.steps); i++) {
        assert_int_equal(v.steps[i].status, TKW_BUSY);
    }
}

static tkw_ticks visit_from_callback(void *name, const tkw_call *call) {
    visitor v = {.r = call->user};
    rig_log_call(name, call);
    assert_ok(tkw_visit(call->wheel, whole_wheel, log_visit, &v));
    assert_int_equal(tkw_tick(call->wheel), TKW_BUSY);
    return TKW_CONTINUE;
}

static void a_visit_from_a_callback_does_not_disturb_the_pass(void **state) {
    rig *r = *state;
    SET(r, "far", .delay = 999);
    SET(r, "A", .delay = 1);
    tkw_after(r->wheel, 1, visit_from_callback, "B");
    SET(r, "C", .delay = 1);
    assert_log_at(r, 9, "A@1 B@1 far B C C@1");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_EVERY_ROUTE(a_query_describes_the_timer),
        ON_OWNER(a_query_in_the_call_looks_ahead),
        ON_EVERY_ROUTE(stats_count_live_timers_and_calls),
        ON_EVERY_ROUTE(next_wake_is_never_with_nothing_to_do),
        ON_EVERY_ROUTE(next_wake_reaches_a_lone_timer_in_a_few_steps),
        ON_OWNER(next_wake_is_the_next_tick_while_something_waits),
        ON_EVERY_ROUTE(a_visit_goes_by_place),
        ON_OWNER(a_visit_skips_what_ends_or_is_set_meanwhile),
        ON_OWNER(a_visitor_cannot_drive_the_wheel_or_visit),
        ON_OWNER(a_visit_from_a_callback_does_not_disturb_the_pass),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
