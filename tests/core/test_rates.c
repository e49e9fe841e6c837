/* Scopes that run slower or faster than their wheel. */
#include "support/rig.h"

typedef struct {
    tkw_scope scope;
    tkw_rate rate;
    tkw_status status;
} rate_change;

static void change_rate(tkw_wheel *wheel, void *arg) {
    rate_change *change = arg;
    change->status = tkw_scope_set_rate(wheel, change->scope, change->rate);
}

static tkw_status try_rate(rig *r, tkw_scope scope, uint32_t numerator, uint32_t denominator) {
    rate_change change = {scope, {numerator, denominator}, TKW_OK};
    rig_run(r, r->route, change_rate, &change);
    return change.status;
}

static tkw_scope open_at(rig *r, tkw_scope parent, uint32_t numerator, uint32_t denominator) {
    const tkw_scope scope = tkw_scope_open(
        r->wheel, &(tkw_scope_spec){.parent = parent, .rate = {numerator, denominator}});
    assert_int_not_equal(scope.id, 0);
    return scope;
}

static const tkw_scope no_parent = {0};

static void a_repeat_that_is_slowed_keeps_what_it_has_waited(void **state) {
    rig *r = *state;
    const tkw_scope unit = tkw_scope_open(r->wheel, NULL);
    SET(r, "slowed", .period = 1000, .scope = unit);
    SET(r, "other", .period = 2000);
    rig_advance_to(r, 400);
    assert_ok(try_rate(r, unit, 1, 2));
    assert_log_at(r, 3700, "slowed@1600 other@2000 slowed@3600");
}

static void every_kind_of_delay_is_in_the_scopes_ticks(void **state) {
    rig *r = *state;
    const tkw_scope unit = open_at(r, no_parent, 1, 10);
    SET(r, "delay", .delay = 2, .scope = unit);
    SET(r, "none", .scope = unit);
    SET(r, "at", .at = 7, .scope = unit);
    const tkw_timer reset = SET(r, "reset", .delay = 1, .scope = unit);
    const tkw_timer postponed = SET(r, "postponed", .delay = 1, .scope = unit);
    const tkw_timer paused = SET(r, "paused", .delay = 5, .scope = unit, .flags = TKW_START_PAUSED);
    rig_advance_to(r, 3);
    assert_ok(DO(r, RESET, .timer = reset, .ticks = 3));
    assert_ok(DO(r, POSTPONE, .timer = postponed, .ticks = 3));
    assert_ok(DO(r, RESUME, .timer = paused));
    assert_int_equal(rig_info(r, postponed).remaining, 4);
    assert_log_at(r, 99, "none@1 at@7 delay@20 reset@33 postponed@40 paused@53");
}

static void a_pause_keeps_the_fraction_of_a_tick(void **state) {
    rig *r = *state;
    const tkw_scope unit = open_at(r, no_parent, 1, 3);
    const tkw_timer timer = SET(r, "A", .delay = 2, .scope = unit);
    rig_advance_to(r, 1);
    assert_ok(DO(r, PAUSE, .timer = timer));
    rig_advance_to(r, 11);
    assert_ok(DO(r, RESUME, .timer = timer));
    rig_advance_to(r, 12);
    assert_ok(DO(r, PAUSE_SCOPE, .scope = unit));
    assert_ok(try_rate(r, unit, 2, 3));
    rig_advance_to(r, 20);
    assert_ok(DO(r, RESUME_SCOPE, .scope = unit));
    assert_log_at(r, 99, "A@22");
}

static void a_rate_of_zero_stands_still(void **state) {
    rig *r = *state;
    const tkw_scope unit = tkw_scope_open(r->wheel, NULL);
    const tkw_timer timer = SET(r, "A", .delay = 10, .scope = unit);
    rig_advance_to(r, 4);
    assert_ok(try_rate(r, unit, 0, 1));
    SET(r, "B", .delay = 3, .scope = unit);
    assert_log_at(r, 100, "");
    assert_true(rig_info(r, timer).paused);
    assert_ok(try_rate(r, unit, 1, 1));
    assert_log_at(r, 200, "B@103 A@106");
}

static void a_repeat_that_outruns_the_wheel_makes_every_call(void **state) {
    rig *r = *state;
    uint64_t calls = 0;
    uint64_t skipping = 0;
    const tkw_scope unit = open_at(r, no_parent, 1000, 3);
    rig_set(r, (tkw_spec){.fn = rig_count_call, .arg = &calls, .period = 1, .scope = unit});
    rig_set(r, (tkw_spec){.fn = rig_count_call,
                          .arg = &skipping,
                          .period = 1,
                          .scope = unit,
                          .flags = TKW_ONCE_PER_ADVANCE});
    for (uint64_t tick = 1; tick <= 9; tick++) {
        assert_ok(tkw_tick(r->wheel));
        assert_int_equal(calls, tick * 1000 / 3);
        assert_int_equal(skipping, tick);
    }
    assert_int_equal(rig_stats(r).carried_over, 0);
}

/* The rates' denominators all divide 720,720, so the scope's time is a whole number of those. */
static void a_rate_that_changes_on_every_tick_never_drifts(void **state) {
    rig *r = *state;
    enum {
        WHOLE = 720720
    };
    uint64_t seed = 1;
    uint64_t calls = 0;
    uint64_t time = 0;
    const tkw_scope unit = tkw_scope_open(r->wheel, NULL);
    rig_set(r, (tkw_spec){.fn = rig_count_call, .arg = &calls, .period = 7, .scope = unit});
    for (uint32_t tick = 0; tick < (r->route == FROM_THREAD ? 500 : 20000); tick++) {
        const uint32_t numerator = (uint32_t)harness_random(&seed, 30);
        const uint32_t denominator = 1 + (uint32_t)harness_random(&seed, 16);
        assert_ok(try_rate(r, unit, numerator, denominator));
        assert_ok(tkw_tick(r->wheel));
        time += (uint64_t)numerator * (WHOLE / denominator);
        assert_int_equal(calls, time / WHOLE / 7);
    }
}

static void an_odd_rate_is_exact_while_it_holds(void **state) {
    rig *r = *state;
    SET(r, "A", .period = 100, .count = 2, .scope = open_at(r, no_parent, 100, 137));
    SET(r, "B", .delay = UINT64_C(65520) << 20, .scope = open_at(r, no_parent, 65520, 65521));
    assert_log_at(r, TKW_MAX_DELAY, "A@137 A@274 B@68703748096");
}

static void rates_multiply_down_a_family(void **state) {
    rig *r = *state;
    const tkw_scope world = open_at(r, no_parent, 1, 17);
    const tkw_scope unit = open_at(r, world, 17, 19);
    const tkw_scope casts = open_at(r, unit, 0, 0);
    SET(r, "world", .delay = 2, .scope = world);
    SET(r, "cast", .period = 1, .count = 3, .scope = casts);
    assert_log_at(r, 38, "cast@19 world@34 cast@38");
    assert_ok(try_rate(r, world, 19, 34));
    assert_log_at(r, 99, "cast@40");
}

static void a_product_past_the_limit_is_the_limit(void **state) {
    rig *r = *state;
    const tkw_scope inner = open_at(r, open_at(r, no_parent, 1000, 1), 1000, 1);
    SET(r, "A", .delay = 5000, .scope = inner);
    assert_log_at(r, 99, "A@5");
}

static void a_wait_longer_than_any_delay_is_exact(void **state) {
    rig *r = *state;
    const tkw_scope unit = open_at(r, no_parent, 3, 137);
    const tkw_timer timer = SET(r, "A", .delay = TKW_MAX_DELAY, .scope = unit);
    assert_false(rig_info(r, timer).paused);
    for (tkw_ticks now = 0; tkw_alive(r->wheel, timer); now = tkw_now(r->wheel)) {
        assert_int_equal(rig_info(r, timer).remaining, TKW_MAX_DELAY - now * 3 / 137);
        assert_ok(tkw_advance(r->wheel, TKW_MAX_DELAY));
    }
    assert_log(r, "A@50211031001725");
}

static void a_distant_tick_under_haste_survives_a_pause(void **state) {
    rig *r = *state;
    const tkw_scope unit = open_at(r, no_parent, 1000, 1);
    const tkw_timer timer = SET(r, "A", .at = 1000000000000, .scope = unit);
    assert_ok(DO(r, PAUSE_SCOPE, .scope = unit));
    rig_advance_to(r, 7);
    assert_int_equal(rig_info(r, timer).remaining, 1000000000000000);
    assert_ok(DO(r, RESUME_SCOPE, .scope = unit));
    assert_log_at(r, TKW_MAX_DELAY, "A@1000000000007");
}

static void a_late_set_in_a_paused_scope_has_counted_at_the_scopes_rate(void **state) {
    rig *r = *state;
    const tkw_scope unit = open_at(r, no_parent, 1, 10);
    tkw_wheel *batch = tkw_batch_begin(r->wheel, 0);
    const tkw_timer timer = SET_ON(batch, "A", .delay = 20, .scope = unit);
    rig_advance_to(r, 10);
    assert_ok(tkw_scope_pause(r->wheel, unit));
    assert_ok(tkw_batch_submit(batch));
    assert_ok(tkw_sync(r->wheel));
    assert_int_equal(rig_info(r, timer).remaining, 19);
}

static void a_pause_among_owed_calls_loses_none(void **state) {
    rig *r = *state;
    const tkw_scope unit = open_at(r, no_parent, 3, 1);
    rig_actor a = {.name = "A", .steps = {STEP(PAUSE_SCOPE, .scope = unit)}};
    SET_ACTOR(r, &a, .period = 1, .scope = unit);
    assert_log_at(r, 5, "A@1");
    assert_ok(DO(r, RESUME_SCOPE, .scope = unit));
    assert_log_at(r, 6, "A@6 A@6 A@6 A@6 A@6");
}

static void a_very_slow_timer_keeps_what_it_has_waited(void **state) {
    rig *r = *state;
    const tkw_scope unit = open_at(r, no_parent, 1, 1000);
    SET(r, "A", .delay = TKW_MAX_DELAY, .scope = unit);
    assert_log_at(r, 5000, "");
    assert_ok(try_rate(r, unit, 1, 1));
    assert_log_at(r, 5000 + TKW_MAX_DELAY, "A@1099511632770");
}

static tkw_ticks halve_the_rate(void *scope, const tkw_call *call) {
    rig_note(call->user, "halve");
    (void)tkw_scope_set_rate(call->wheel, *(tkw_scope *)scope, (tkw_rate){1, 2});
    return TKW_CONTINUE;
}

static void a_change_during_a_pass_skips_no_call(void **state) {
    rig *r = *state;
    tkw_scope unit = tkw_scope_open(r->wheel, NULL);
    rig_set(r,
            (tkw_spec){.fn = halve_the_rate, .arg = &unit, .period = 3, .count = 2, .scope = unit});
    SET(r, "B", .period = 3, .count = 2, .scope = unit);
    SET(r, "C", .period = 3, .count = 1);
    assert_log_at(r, 99, "halve B@3 C@3 halve B@9");
}

static tkw_ticks read_clock(void *clock) {
    return *(tkw_ticks *)clock;
}

static void with_a_clock_no_change_of_rate_makes_a_timer_early(void **state) {
    rig *r = *state;
    static tkw_ticks clock;
    clock = 0;
    CONFIGURE(r, .clock = read_clock, .hook_arg = &clock);
    const tkw_scope slowed = tkw_scope_open(r->wheel, NULL);
    const tkw_scope hastened = tkw_scope_open(r->wheel, NULL);
    SET(r, "slowed", .delay = 100, .scope = slowed);
    SET(r, "hastened", .delay = 100, .scope = hastened);
    SET(r, "overdue", .period = 30, .count = 2, .scope = hastened);
    clock = 40;
    assert_ok(try_rate(r, slowed, 1, 2));
    assert_ok(try_rate(r, hastened, 2, 1));
    assert_log_at(r, 999, "overdue@35 overdue@50 hastened@70 slowed@161");
}

static void note_wake(void *r) {
    rig_note(r, "wake");
}

static void a_set_that_haste_brings_forward_wakes_the_owner(void **state) {
    rig *r = *state;
    CONFIGURE(r, .wake = note_wake, .hook_arg = r);
    const tkw_scope unit = open_at(r, no_parent, 10, 1);
    SET(r, "A", .delay = 50);
    tkw_ticks until = 0;
    assert_ok(tkw_sleep_begin(r->wheel, &until));
    assert_int_equal(until, 50);
    SET(r, "B", .delay = 490, .scope = unit);
    assert_log_at(r, 99, "wake B@49 A@50");
}

static void a_bad_rate_changes_nothing(void **state) {
    rig *r = *state;
    const tkw_scope unit = tkw_scope_open(r->wheel, NULL);
    SET(r, "A", .delay = 4, .scope = unit);
    const tkw_rate bad[] = {{1, 0}, {1001, 1}, {UINT32_MAX, 65536}, {1, 65537}};
    for (size_t i = 0; i < COUNT_OF(bad); i++) {
        assert_int_equal(try_rate(r, unit, bad[i].numerator, bad[i].denominator),
                         i == 0 ? TKW_INVALID : TKW_RANGE);
        assert_int_equal(tkw_scope_open(r->wheel, &(tkw_scope_spec){.rate = bad[i]}).id, 0);
    }
    assert_int_equal(try_rate(r, unit, 0, 0), TKW_INVALID);
    assert_int_equal(try_rate(r, no_parent, 1, 2), TKW_GONE);
    assert_int_equal(tkw_scope_set_rate(NULL, unit, (tkw_rate){1, 2}), TKW_INVALID);
    assert_log_at(r, 99, "A@4");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_EVERY_ROUTE(a_repeat_that_is_slowed_keeps_what_it_has_waited),
        ON_EVERY_ROUTE(every_kind_of_delay_is_in_the_scopes_ticks),
        ON_EVERY_ROUTE(a_pause_keeps_the_fraction_of_a_tick),
        ON_EVERY_ROUTE(a_rate_of_zero_stands_still),
        ON_EVERY_ROUTE(a_repeat_that_outruns_the_wheel_makes_every_call),
        ON_EVERY_ROUTE(a_rate_that_changes_on_every_tick_never_drifts),
        ON_OWNER(an_odd_rate_is_exact_while_it_holds),
        ON_EVERY_ROUTE(rates_multiply_down_a_family),
        ON_OWNER(a_product_past_the_limit_is_the_limit),
        ON_OWNER(a_wait_longer_than_any_delay_is_exact),
        ON_OWNER(a_distant_tick_under_haste_survives_a_pause),
        ON_OWNER(a_late_set_in_a_paused_scope_has_counted_at_the_scopes_rate),
        ON_EVERY_ROUTE(a_pause_among_owed_calls_loses_none),
        ON_OWNER(a_very_slow_timer_keeps_what_it_has_waited),
        ON_OWNER(a_change_during_a_pass_skips_no_call),
        OUTSIDE_CALLBACKS(with_a_clock_no_change_of_rate_makes_a_timer_early),
        OUTSIDE_CALLBACKS(a_set_that_haste_brings_forward_wakes_the_owner),
        ON_EVERY_ROUTE(a_bad_rate_changes_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
