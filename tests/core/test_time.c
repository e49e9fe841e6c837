/* Ticks, delays and advances: every timer fires on its exact tick. */
#include "support/rig.h"

static void a_tick_adds_one_to_now(void **state) {
    rig *r = *state;
    assert_int_equal(tkw_now(r->wheel), 0);
    CONFIGURE(r, .start = 41);
    assert_int_equal(tkw_now(r->wheel), 41);
    assert_ok(tkw_tick(r->wheel));
    assert_int_equal(tkw_now(r->wheel), 42);
    assert_ok(tkw_tick_begin(r->wheel));
    assert_int_equal(tkw_now(r->wheel), 43);
    assert_ok(tkw_tick_end(r->wheel));
    assert_ok(tkw_sync(r->wheel));
    assert_ok(tkw_advance(r->wheel, 0));
    assert_int_equal(tkw_now(r->wheel), 43);
}

static void wheels_are_independent(void **state) {
    rig *r = *state;
    uint64_t calls = 0;
    tkw_wheel *other = tkw_create(NULL);
    tkw_after(other, 1, rig_count_call, &calls);
    SET(r, "A", .delay = 1);
    assert_log_at(r, 9, "A@1");
    assert_int_equal(calls, 0);
    assert_ok(tkw_tick(other));
    assert_int_equal(calls, 1);
    assert_ok(tkw_destroy(other));
}

static void a_delay_counts_from_now(void **state) {
    rig *r = *state;
    rig_advance_to(r, 7);
    SET(r, "A", .delay = 1);
    SET(r, "B", .delay = 3);
    SET(r, "C", .at = 9);
    assert_log(r, "");
    assert_log_at(r, 99, "A@8 C@9 B@10");
}

static void a_closed_tick_becomes_the_next_one(void **state) {
    rig *r = *state;
    rig_advance_to(r, 7);
    SET(r, "A", .delay = 0);
    SET(r, "B", .at = 7);
    SET(r, "C", .at = 1, .period = 5, .count = 2);
    assert_ok(tkw_reset(r->wheel, SET(r, "D", .delay = 50), 0));
    assert_ok(tkw_sync(r->wheel));
    assert_log(r, "");
    assert_log_at(r, 99, "A@8 B@8 C@8 D@8 C@13");
}

static void a_closed_tick_becomes_the_open_one(void **state) {
    rig *r = *state;
    rig_advance_to(r, 7);
    assert_ok(tkw_tick_begin(r->wheel));
    SET(r, "A", .delay = 0);
    SET(r, "B", .at = 2);
    SET(r, "C", .delay = 1);
    assert_ok(tkw_tick_end(r->wheel));
    assert_log(r, "A@8 B@8");
    assert_log_at(r, 99, "C@9");
}

static void a_callback_asks_for_this_tick_or_the_next(void **state) {
    rig *r = *state;
    rig_actor a = rig_actor_on_route(r, "A", STEP(SET_TIMER, .spec = LOGGED("next", .delay = 1)));
    a.steps[1] = STEP(SET_TIMER, .spec = LOGGED("this", .delay = 0));
    SET_ACTOR(r, &a, .delay = 5);
    assert_log_at(r, 99, "A@5 this@5 next@6");
}

static void a_repeat_starts_after_a_period_unless_told(void **state) {
    rig *r = *state;
    rig_advance_to(r, 10);
    SET(r, "A", .period = 4);
    SET(r, "B", .period = 4, .flags = TKW_START_NOW);
    SET(r, "C", .period = 4, .delay = 2);
    SET(r, "D", .period = 4, .at = 17);
    assert_log_at(r, 18, "B@11 C@12 A@14 B@15 C@16 D@17 A@18");
}

static void use_the_short_forms(tkw_wheel *wheel, void *timers) {
    tkw_timer *timer = timers;
    timer[0] = tkw_after(wheel, 3, rig_log_call, "after");
    timer[1] = tkw_every(wheel, 2, rig_log_call, "every");
    timer[2] = tkw_every(wheel, 0, rig_log_call, "no period");
    timer[3] = tkw_every(wheel, TKW_MAX_PERIOD + 1, rig_log_call, "long period");
    timer[4] = tkw_after(wheel, TKW_MAX_DELAY + 1, rig_log_call, "long delay");
    timer[5] = tkw_after(wheel, 1, NULL, NULL);
    timer[6] = tkw_every(wheel, 1, NULL, NULL);
}

static void after_and_every_are_short_sets(void **state) {
    rig *r = *state;
    tkw_timer timers[7];
    rig_run(r, r->route, use_the_short_forms, timers);
    for (size_t i = 0; i < COUNT_OF(timers); i++) {
        assert_int_equal(timers[i].id != 0, i < 2);
    }
    assert_log_at(r, 5, "every@2 after@3 every@4");
    assert_int_equal(rig_stats(r).pending, 1);
}

static void an_advance_keeps_each_call_on_its_tick(void **state) {
    rig *r = *state;
    SET(r, "A", .delay = 100);
    SET(r, "B", .delay = 70);
    SET(r, "C", .delay = 200);
    SET(r, "D", .delay = 201);
    assert_log_at(r, 200, "B@70 A@100 C@200");
}

static void far_ticks_are_exact_and_cheap(void **state) {
    rig *r = *state;
    CONFIGURE(r, .start = 100);
    SET(r, "A", .delay = (UINT64_C(1) << 32) - 11);
    assert_log_at(r, UINT64_C(1) << 36, "A@4294967385");
    SET(r, "B", .delay = 10);
    SET(r, "C", .delay = TKW_MAX_DELAY);
    assert_log_at(r, (UINT64_C(1) << 36) + TKW_MAX_DELAY, "B@68719476746 C@1168231104511");
}

static void long_periods_do_not_drift(void **state) {
    rig *r = *state;
    const tkw_ticks periods[] = {255,   256,   8190,  8191,    8192,          65534,
                                 65535, 65536, 65537, 1 << 24, TKW_MAX_PERIOD};
    for (size_t i = 0; i < COUNT_OF(periods); i++) {
        uint64_t calls = 0;
        const tkw_spec spec = {.fn = rig_count_call, .arg = &calls, .period = periods[i]};
        const tkw_timer timer = rig_set(r, spec);
        assert_ok(tkw_advance(r->wheel, 50 * periods[i] - 1));
        assert_int_equal(calls, 49);
        assert_ok(tkw_tick(r->wheel));
        assert_int_equal(calls, 50);
        assert_int_equal(rig_info(r, timer).period, periods[i]);
        assert_ok(tkw_cancel(r->wheel, timer));
    }
}

/* Delays of 2^n - 1, 2^n and 2^n + 1, which straddle the levels of any wheel. */
enum {
    EDGES = 3 * 39
};

typedef struct {
    tkw_ticks fired[EDGES];
} edge_calls;

static tkw_ticks edge_delay(size_t i) {
    return (UINT64_C(2) << i / 3) + i % 3 - 1;
}

static tkw_ticks add_tick(void *sum, const tkw_call *call) {
    *(tkw_ticks *)sum += call->tick;
    return TKW_CONTINUE;
}

static void set_edges(tkw_wheel *wheel, void *calls) {
    for (size_t i = 0; i < EDGES; i++) {
        tkw_after(wheel, edge_delay(i), add_tick, &((edge_calls *)calls)->fired[i]);
    }
}

/* Covers the first 70,000 ticks `stride` at a time, and the rest at once. */
static void check_edges(rig *r, tkw_ticks start, tkw_ticks stride) {
    edge_calls calls = {0};
    CONFIGURE(r, .start = start);
    rig_run(r, r->route, set_edges, &calls);
    while (tkw_now(r->wheel) < start + 70000) {
        assert_ok(stride == 1 ? tkw_tick(r->wheel) : tkw_advance(r->wheel, stride));
    }
    rig_advance_to(r, start + TKW_MAX_DELAY);
    for (size_t i = 0; i < EDGES; i++) {
        assert_int_equal(calls.fired[i], start + edge_delay(i));
    }
}

static const tkw_ticks starts[] = {0, 63, 255, 256, 65535, UINT32_MAX, TKW_MAX_DELAY - 1};

static void delays_at_level_edges_are_exact_in_one_advance(void **state) {
    rig *r = *state;
    for (size_t i = 0; i < COUNT_OF(starts); i++) {
        check_edges(r, starts[i], 70000);
    }
}

static void delays_at_level_edges_are_exact_in_small_steps(void **state) {
    rig *r = *state;
    for (size_t i = 0; i < COUNT_OF(starts); i++) {
        check_edges(r, starts[i], 1);
        check_edges(r, starts[i], 37);
        check_edges(r, starts[i], 256);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_OWNER(a_tick_adds_one_to_now),
        ON_OWNER(wheels_are_independent),
        ON_EVERY_ROUTE(a_delay_counts_from_now),
        ON_EVERY_ROUTE(a_closed_tick_becomes_the_next_one),
        ON_EVERY_ROUTE(a_closed_tick_becomes_the_open_one),
        ON_EVERY_ROUTE(a_callback_asks_for_this_tick_or_the_next),
        ON_EVERY_ROUTE(a_repeat_starts_after_a_period_unless_told),
        ON_EVERY_ROUTE(after_and_every_are_short_sets),
        ON_EVERY_ROUTE(an_advance_keeps_each_call_on_its_tick),
        ON_EVERY_ROUTE(far_ticks_are_exact_and_cheap),
        ON_EVERY_ROUTE(long_periods_do_not_drift),
        ON_EVERY_ROUTE(delays_at_level_edges_are_exact_in_one_advance),
        ON_OWNER(delays_at_level_edges_are_exact_in_small_steps),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
