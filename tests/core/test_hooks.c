/* The clock hook and the sleep handshake, on a clock that the test moves by hand. */
#include "support/rig.h"

typedef struct {
    tkw_ticks clock;
    uint64_t wakes;
} hooks;

static tkw_ticks read_clock(void *arg) {
    return ((hooks *)arg)->clock;
}

static void count_wake(void *arg) {
    ((hooks *)arg)->wakes++;
}

/* Static, because the wheel outlives the test's frame. */
static hooks *install_hooks(rig *r) {
    static hooks h;
    CONFIGURE(r, .clock = read_clock, .wake = count_wake, .hook_arg = &h);
    h = (hooks){0};
    return &h;
}

static tkw_ticks fall_asleep(rig *r) {
    tkw_ticks until = 0;
    assert_ok(tkw_sleep_begin(r->wheel, &until));
    return until;
}

static void delays_count_from_the_clock(void **state) {
    rig *r = *state;
    hooks *h = install_hooks(r);
    const tkw_timer reset = SET(r, "reset", .delay = 500);
    const tkw_timer postponed = SET(r, "postponed", .delay = 120);
    h->clock = 100;
    SET(r, "A", .delay = 10);
    SET(r, "B", .delay = 0);
    SET(r, "C", .period = 7, .count = 2);
    SET(r, "at", .at = 50);
    assert_ok(DO(r, RESET, .timer = reset, .ticks = 5));
    assert_ok(DO(r, POSTPONE, .timer = postponed, .ticks = 5));
    assert_int_equal(tkw_now(r->wheel), 0);
    h->clock = 900;
    assert_log_at(r, 900, "at@50 B@100 reset@105 C@107 A@110 C@114 postponed@125");
}

static void a_clock_that_lags_is_ignored(void **state) {
    rig *r = *state;
    install_hooks(r)->clock = 3;
    rig_advance_to(r, 20);
    SET(r, "A", .delay = 10);
    assert_log_at(r, 99, "A@30");
}

static void callbacks_count_from_their_tick(void **state) {
    rig *r = *state;
    hooks *h = install_hooks(r);
    rig_actor a = {.name = "A", .returns = 3};
    rig_actor b = {.name = "B", .route = FROM_THREAD};
    a.steps[0] = STEP(SET_TIMER, .spec = LOGGED("inside", .delay = 10));
    b.steps[0] = STEP(SET_TIMER, .spec = LOGGED("outside", .delay = 10));
    SET_ACTOR(r, &a, .delay = 5);
    SET_ACTOR(r, &b, .delay = 5);
    h->clock = 100;
    assert_log_at(r, 200, "A@5 B@5 A@8 inside@15 outside@110");
}

static void an_on_end_counts_from_the_clock(void **state) {
    rig *r = *state;
    install_hooks(r)->clock = 100;
    assert_ok(DO_BY(r, FROM_CALLBACK, SET_TIMER, .spec = LOGGED("A", .delay = 10)));
    assert_log_at(r, 200, "A@110");
}

static void a_clock_too_far_ahead_is_out_of_range(void **state) {
    rig *r = *state;
    hooks *h = install_hooks(r);
    const tkw_timer a = SET(r, "A", .delay = 10);
    h->clock = TKW_MAX_DELAY + 1;
    assert_int_equal(DO(r, SET_TIMER, .spec = LOGGED("B", .delay = 1)), TKW_RANGE);
    assert_int_equal(DO(r, RESET, .timer = a, .ticks = 1), TKW_RANGE);
    assert_log_at(r, 99, "A@10");
}

static void a_pause_counts_from_the_tick_before_the_clocks(void **state) {
    rig *r = *state;
    hooks *h = install_hooks(r);
    const tkw_scope scope = tkw_scope_open(r->wheel, NULL);
    const tkw_timer a = SET(r, "A", .delay = 110);
    const tkw_timer overdue = SET(r, "overdue", .delay = 10);
    SET(r, "scoped", .delay = 111, .scope = scope);
    h->clock = 105;
    assert_ok(DO(r, PAUSE, .timer = a));
    assert_ok(DO(r, PAUSE, .timer = overdue));
    assert_ok(DO(r, PAUSE_SCOPE, .scope = scope));
    h->clock = 200;
    assert_ok(DO(r, RESUME, .timer = a));
    assert_ok(DO(r, RESUME, .timer = overdue));
    assert_ok(DO(r, RESUME_SCOPE, .scope = scope));
    h->clock = 300;
    assert_log_at(r, 300, "overdue@200 A@206 scoped@207");
}

static void a_timer_set_frozen_keeps_its_whole_delay(void **state) {
    rig *r = *state;
    hooks *h = install_hooks(r);
    const tkw_scope scope = tkw_scope_open(r->wheel, NULL);
    assert_ok(DO(r, PAUSE_SCOPE, .scope = scope));
    h->clock = 100;
    const tkw_timer a = SET(r, "A", .delay = 10, .flags = TKW_START_PAUSED);
    const tkw_timer b = SET(r, "B", .delay = 10, .scope = scope);
    const tkw_timer c = SET(r, "C", .delay = 99, .flags = TKW_START_PAUSED);
    assert_ok(DO(r, RESET, .timer = c, .ticks = 10));
    h->clock = 200;
    assert_int_equal(rig_info(r, a).remaining, 10);
    assert_int_equal(rig_info(r, b).remaining, 10);
    assert_int_equal(rig_info(r, c).remaining, 10);
}

static void the_longest_delay_counts_from_the_clock(void **state) {
    rig *r = *state;
    install_hooks(r)->clock = 1000;
    SET(r, "A", .delay = TKW_MAX_DELAY);
    assert_log_at(r, 1000, "");
    assert_log_at(r, 1000 + TKW_MAX_DELAY, "A@1099511628775");
}

static void an_earlier_reset_wakes_the_owner(void **state) {
    rig *r = *state;
    hooks *h = install_hooks(r);
    const tkw_timer a = SET(r, "A", .delay = 200);
    const tkw_ticks until = fall_asleep(r);
    assert_true(until > 5 && until <= 200);
    assert_int_equal(h->wakes, 0);
    h->clock = 4;
    assert_ok(DO(r, RESET, .timer = a, .ticks = 1));
    assert_int_equal(h->wakes, 1);
    assert_ok(tkw_sleep_end(r->wheel));
    assert_int_equal(rig_next_wake(r), 5);
    assert_log_at(r, 5, "A@5");
}

static void each_call_that_needs_the_owner_wakes_it(void **state) {
    rig *r = *state;
    const rig_verb verbs[] = {SET_TIMER, CANCEL, RESUME, CLOSE_SCOPE, RESUME_SCOPE};
    for (size_t i = 0; i < COUNT_OF(verbs); i++) {
        hooks *h = install_hooks(r);
        const tkw_scope scope = rig_open(r, "S");
        const tkw_timer a = SET(r, "A", .delay = 5, .flags = TKW_START_PAUSED | TKW_NOTIFY_END);
        assert_ok(DO(r, PAUSE_SCOPE, .scope = scope));
        SET(r, "B", .delay = 5, .scope = scope);
        assert_int_equal(fall_asleep(r), TKW_NEVER);
        assert_int_equal(h->wakes, 0);
        assert_ok(DO(r, verbs[i], .timer = a, .scope = scope, .spec = LOGGED("C", .delay = 999)));
        assert_int_equal(h->wakes, 1);
    }
}

static void a_burst_costs_one_wake_each_sleep(void **state) {
    rig *r = *state;
    hooks *h = install_hooks(r);
    for (uint64_t sleeps = 1; sleeps <= 3; sleeps++) {
        assert_int_equal(fall_asleep(r), TKW_NEVER);
        for (tkw_ticks delay = 9; delay > 0; delay--) {
            SET(r, "A", .delay = delay);
        }
        assert_int_equal(h->wakes, sleeps);
        assert_ok(tkw_advance(r->wheel, 9));
    }
}

static void a_set_that_is_due_later_lets_the_owner_sleep(void **state) {
    rig *r = *state;
    const rig_route routes[] = {FROM_OWNER, FROM_THREAD};
    for (size_t i = 0; i < COUNT_OF(routes); i++) {
        hooks *h = install_hooks(r);
        r->route = routes[i];
        SET(r, "A", .delay = 50);
        const tkw_ticks until = fall_asleep(r);
        SET(r, "B", .at = until);
        SET(r, "C", .at = until + 70000);
        assert_int_equal(h->wakes, 0);
        SET(r, "D", .at = until - 1);
        assert_int_equal(h->wakes, 1);
    }
}

static void nothing_wakes_an_owner_that_is_awake(void **state) {
    rig *r = *state;
    const rig_verb endings[] = {SLEEP_END, TICK, ADVANCE, SYNC, TICK_BEGIN};
    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        hooks *h = install_hooks(r);
        SET(r, "A", .delay = 99);
        fall_asleep(r);
        assert_ok(DO_BY(r, FROM_OWNER, endings[i], .ticks = 1));
        SET(r, "B", .delay = 1);
        assert_int_equal(h->wakes, 0);
    }
}

static void a_sleep_sees_what_was_queued_before_it(void **state) {
    rig *r = *state;
    install_hooks(r);
    assert_ok(DO_BY(r, FROM_THREAD, SET_TIMER, .spec = LOGGED("A", .delay = 3)));
    assert_int_equal(fall_asleep(r), 3);
    assert_ok(tkw_sleep_end(r->wheel));
    assert_ok(tkw_batch_submit(tkw_batch_begin(r->wheel, 0)));
    assert_int_equal(fall_asleep(r), 1);
}

static void a_sleep_needs_a_hook_and_a_closed_tick(void **state) {
    rig *r = *state;
    assert_int_equal(DO(r, SLEEP_BEGIN), TKW_INVALID);
    install_hooks(r);
    assert_ok(tkw_sleep_end(r->wheel));
    assert_int_equal(tkw_sleep_begin(r->wheel, NULL), TKW_INVALID);
    assert_int_equal(DO_BY(r, FROM_CALLBACK, SLEEP_BEGIN), TKW_BUSY);
    assert_ok(tkw_tick_begin(r->wheel));
    assert_int_equal(DO(r, SLEEP_BEGIN), TKW_INVALID);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        OUTSIDE_CALLBACKS(delays_count_from_the_clock),
        OUTSIDE_CALLBACKS(a_clock_that_lags_is_ignored),
        ON_OWNER(callbacks_count_from_their_tick),
        ON_OWNER(an_on_end_counts_from_the_clock),
        OUTSIDE_CALLBACKS(a_clock_too_far_ahead_is_out_of_range),
        OUTSIDE_CALLBACKS(a_pause_counts_from_the_tick_before_the_clocks),
        OUTSIDE_CALLBACKS(a_timer_set_frozen_keeps_its_whole_delay),
        OUTSIDE_CALLBACKS(the_longest_delay_counts_from_the_clock),
        OUTSIDE_CALLBACKS(an_earlier_reset_wakes_the_owner),
        OUTSIDE_CALLBACKS(each_call_that_needs_the_owner_wakes_it),
        OUTSIDE_CALLBACKS(a_burst_costs_one_wake_each_sleep),
        ON_OWNER(a_set_that_is_due_later_lets_the_owner_sleep),
        OUTSIDE_CALLBACKS(nothing_wakes_an_owner_that_is_awake),
        ON_OWNER(a_sleep_sees_what_was_queued_before_it),
        ON_OWNER(a_sleep_needs_a_hook_and_a_closed_tick),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
