/* The generation, place and tick counters, across their wraps. */
#include "support/insides.h"
#include "support/rig.h"

static void start_near_wraps(rig *r, uint32_t max_timers, uint32_t uses_left,
                             uint32_t places_left) {
    CONFIGURE(r, .max_timers = max_timers);
    rig_destroy(r);
    r->wheel = insides_create_near_wraps(&(tkw_config){.max_timers = max_timers, .user = r},
                                         uses_left, places_left);
}

static void every_size_of_wheel_has_spares_for_the_promised_uses(void **state) {
    rig *r = *state;
    for (uint32_t capacity = 1; capacity <= HARNESS_LARGEST_WHEEL; capacity += 1 + capacity / 2) {
        CONFIGURE(r, .max_timers = capacity);
        assert_true(insides_uses_before_shrinking(r->wheel) >= 0x1p51);
    }
}

static void no_handle_comes_back_when_generations_run_out(void **state) {
    rig *r = *state;
    enum {
        USES = 60
    };
    tkw_timer timers[USES];
    tkw_scope scopes[USES];
    uint64_t calls = 0;
    start_near_wraps(r, 0, 3, UINT32_MAX);
    for (size_t i = 0; i < USES; i++) {
        scopes[i] = rig_open(r, "S");
        timers[i] = rig_set(
            r, (tkw_spec){.fn = rig_count_call, .arg = &calls, .delay = 1, .scope = scopes[i]});
        for (size_t old = 0; old < i; old++) {
            assert_int_equal(tkw_cancel(r->wheel, timers[old]), TKW_GONE);
            assert_int_equal(tkw_scope_close(r->wheel, scopes[old]), TKW_GONE);
        }
        if (i % 3 == 0) {
            assert_ok(tkw_tick(r->wheel));
        } else if (i % 3 == 1) {
            assert_ok(DO(r, CANCEL, .timer = timers[i]));
        }
        assert_ok(DO(r, CLOSE_SCOPE, .scope = scopes[i]));
        assert_ok(tkw_sync(r->wheel));
        assert_no_fault(insides_check(r->wheel));
    }
    assert_int_equal(calls, USES / 3);
}

static void retired_storage_is_replaced(void **state) {
    rig *r = *state;
    uint64_t calls = 0;
    start_near_wraps(r, 8, 1, UINT32_MAX);
    r->route = FROM_BATCH;
    for (int i = 0; i < 3000; i++) {
        const tkw_scope scope = tkw_scope_open(r->wheel, NULL);
        rig_set(r, (tkw_spec){.fn = rig_count_call, .arg = &calls, .scope = scope});
        assert_ok(tkw_tick(r->wheel));
        assert_ok(tkw_scope_close(r->wheel, scope));
    }
    assert_int_equal(calls, 3000);
}

static void set_order_holds_wherever_the_place_counter_wraps(void **state) {
    rig *r = *state;
    for (uint32_t places_left = 1; places_left <= 9; places_left++) {
        start_near_wraps(r, 64, UINT32_MAX, places_left);
        const tkw_timer a = SET(r, "A", .delay = 300);
        SET(r, "old", .period = 150);
        const tkw_timer b = SET(r, "B", .delay = 300, .flags = TKW_START_PAUSED);
        const tkw_timer x = SET(r, "X", .delay = 9, .flags = TKW_NOTIFY_END);
        SET(r, "C", .delay = 300);
        assert_ok(DO(r, RESET, .timer = a, .ticks = 300));
        const tkw_timer y = SET(r, "Y", .delay = 9, .flags = TKW_NOTIFY_END);
        assert_ok(tkw_cancel(r->wheel, y));
        assert_ok(tkw_cancel(r->wheel, x));
        SET(r, "D", .delay = 300);
        assert_ok(DO(r, RESUME, .timer = b));
        assert_log_at(r, 300,
                      "X:cancelled@0 Y:cancelled@0 old@150 old@300 B@300 C@300 A@300 D@300");
    }
}

static void the_place_counter_can_wrap_inside_a_pass(void **state) {
    rig *r = *state;
    for (uint32_t places_left = 1; places_left <= 8; places_left++) {
        start_near_wraps(r, 64, UINT32_MAX, places_left);
        rig_actor a = {.name = "A"};
        SET_ACTOR(r, &a, .period = 1);
        a.steps[0] = STEP(SET_TIMER, .spec = LOGGED("new", .delay = 1));
        a.steps[1] = STEP(RESET, .timer = SET(r, "B", .period = 1), .ticks = 0);
        a.steps[2] = STEP(RESET, .ticks = 1);
        SET(r, "C", .period = 1);
        SET(r, "D", .period = 1);
        assert_log_at(r, 2, "A@1 C@1 D@1 B@1 C@2 D@2 new@2 B@2 A@2");
    }
}

static tkw_ticks note_tick(void *tick, const tkw_call *call) {
    *(tkw_ticks *)tick = call->tick;
    return TKW_CONTINUE;
}

static tkw_timer set_noted(rig *r, tkw_ticks *fired, tkw_spec spec) {
    spec.fn = note_tick;
    spec.arg = fired;
    return rig_set(r, spec);
}

static void timers_are_exact_across_every_power_of_two_ticks(void **state) {
    rig *r = *state;
    for (int bits = 8; bits < 62; bits++) {
        const tkw_ticks edge = UINT64_C(1) << bits;
        tkw_ticks fired[6] = {0};
        CONFIGURE(r, .max_timers = 64, .start = edge - 10);
        set_noted(r, &fired[0], (tkw_spec){.at = edge});
        set_noted(r, &fired[1], (tkw_spec){.period = 3, .count = 7});
        set_noted(r, &fired[2], (tkw_spec){.delay = TKW_MAX_DELAY});
        const tkw_timer reset = set_noted(r, &fired[3], (tkw_spec){.delay = 1});
        const tkw_timer postponed = set_noted(r, &fired[4], (tkw_spec){.delay = 1});
        const tkw_timer paused = set_noted(r, &fired[5], (tkw_spec){.delay = 15});
        assert_ok(DO(r, RESET, .timer = reset, .ticks = 300));
        assert_ok(DO(r, POSTPONE, .timer = postponed, .ticks = 70000));
        assert_ok(DO(r, PAUSE, .timer = paused));
        rig_advance_to(r, edge + 5);
        assert_ok(DO(r, RESUME, .timer = paused));
        assert_ok(tkw_advance(r->wheel, TKW_MAX_DELAY));
        const tkw_ticks due[] = {edge,       edge + 11,    edge - 10 + TKW_MAX_DELAY,
                                 edge + 290, edge + 69991, edge + 20};
        assert_memory_equal(fired, due, sizeof due);
    }
}

static void time_stops_at_the_last_tick(void **state) {
    rig *r = *state;
    CONFIGURE(r, .start = TKW_MAX_TICK - 2);
    SET(r, "A", .period = 1);
    SET(r, "B", .at = TKW_MAX_TICK);
    assert_int_equal(DO(r, SET_TIMER, .spec = LOGGED("C", .at = TKW_MAX_TICK + 1)), TKW_RANGE);
    assert_int_equal(tkw_advance(r->wheel, 3), TKW_RANGE);
    assert_log_at(r, TKW_MAX_TICK,
                  "A@4611686018427387903 A@4611686018427387904 B@4611686018427387904");
    for (rig_verb verb = TICK; verb <= TICK_BEGIN; verb++) {
        assert_int_equal(DO_BY(r, FROM_OWNER, verb, .ticks = 1), TKW_RANGE);
    }
    assert_int_equal(tkw_now(r->wheel), TKW_MAX_TICK);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_EVERY_ROUTE(no_handle_comes_back_when_generations_run_out),
        ON_OWNER(every_size_of_wheel_has_spares_for_the_promised_uses),
        ON_OWNER(retired_storage_is_replaced),
        ON_EVERY_ROUTE(set_order_holds_wherever_the_place_counter_wraps),
        ON_OWNER(the_place_counter_can_wrap_inside_a_pass),
        ON_EVERY_ROUTE(timers_are_exact_across_every_power_of_two_ticks),
        ON_EVERY_ROUTE(time_stops_at_the_last_tick),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
