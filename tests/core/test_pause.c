/* Pause, resume, reset and postpone of one timer. */
#include "support/rig.h"

static void a_pause_freezes_the_ticks_remaining(void **state) {
    rig *r = *state;
    const tkw_timer a = SET(r, "A", .period = 10);
    rig_advance_to(r, 4);
    assert_ok(DO(r, PAUSE, .timer = a));
    assert_log_at(r, 24, "");
    assert_true(rig_info(r, a).paused);
    assert_int_equal(rig_info(r, a).remaining, 6);
    assert_ok(DO(r, RESUME, .timer = a));
    assert_log_at(r, 40, "A@30 A@40");
}

static void pause_and_resume_are_idempotent(void **state) {
    rig *r = *state;
    const tkw_timer a = SET(r, "A", .delay = 10);
    rig_advance_to(r, 1);
    assert_ok(DO(r, RESUME, .timer = a));
    assert_ok(DO(r, PAUSE, .timer = a));
    rig_advance_to(r, 5);
    assert_ok(DO(r, PAUSE, .timer = a));
    rig_advance_to(r, 20);
    assert_ok(DO(r, RESUME, .timer = a));
    rig_advance_to(r, 22);
    assert_ok(DO(r, RESUME, .timer = a));
    assert_log_at(r, 99, "A@29");
    assert_int_equal(rig_stats(r).refused, 0);
}

static void a_timer_can_start_paused(void **state) {
    rig *r = *state;
    rig_advance_to(r, 10);
    const tkw_timer timers[] = {SET(r, "A", .delay = 5, .flags = TKW_START_PAUSED),
                                SET(r, "B", .at = 13, .flags = TKW_START_PAUSED)};
    assert_log_at(r, 100, "");
    assert_ok(DO(r, RESUME, .timer = timers[0]));
    assert_ok(DO(r, RESUME, .timer = timers[1]));
    assert_log_at(r, 200, "B@103 A@105");
}

static void a_closed_tick_moves_before_a_pause_freezes_it(void **state) {
    rig *r = *state;
    rig_advance_to(r, 10);
    const tkw_timer a = SET(r, "A", .delay = 0, .flags = TKW_START_PAUSED);
    const tkw_timer b = SET(r, "B", .at = 3);
    const tkw_timer c = SET(r, "C", .delay = 9, .flags = TKW_START_PAUSED);
    assert_ok(DO(r, PAUSE, .timer = b));
    assert_ok(DO(r, RESET, .timer = c, .ticks = 0));
    assert_ok(tkw_tick_begin(r->wheel));
    assert_ok(DO(r, RESUME, .timer = a));
    assert_ok(DO(r, RESUME, .timer = b));
    assert_ok(DO(r, RESUME, .timer = c));
    assert_ok(tkw_tick_end(r->wheel));
    assert_log_at(r, 99, "A@12 B@12 C@12");
}

static void a_timer_paused_on_its_tick_has_nothing_left(void **state) {
    rig *r = *state;
    const tkw_timer a = SET(r, "A", .delay = 1);
    const tkw_timer b = SET(r, "B", .delay = 1);
    assert_ok(tkw_tick_begin(r->wheel));
    assert_ok(DO(r, PAUSE, .timer = a));
    assert_ok(DO(r, PAUSE, .timer = b));
    assert_ok(tkw_tick_end(r->wheel));
    assert_int_equal(rig_info(r, a).remaining, 0);
    assert_ok(tkw_tick_begin(r->wheel));
    assert_ok(DO(r, RESUME, .timer = a));
    assert_ok(tkw_tick_end(r->wheel));
    assert_ok(DO(r, RESUME, .timer = b));
    assert_log_at(r, 9, "A@2 B@3");
}

static void the_longest_delay_survives_a_long_pause(void **state) {
    rig *r = *state;
    const tkw_timer a = SET(r, "A", .delay = TKW_MAX_DELAY);
    assert_ok(DO(r, PAUSE, .timer = a));
    for (int i = 0; i < 9; i++) {
        assert_ok(tkw_advance(r->wheel, TKW_MAX_DELAY));
    }
    assert_ok(DO(r, RESUME, .timer = a));
    assert_log_at(r, 10 * TKW_MAX_DELAY, "A@10995116277750");
}

static void a_reset_keeps_the_period_and_the_calls_left(void **state) {
    rig *r = *state;
    const tkw_timer a = SET(r, "A", .period = 10, .count = 3);
    assert_log_at(r, 12, "A@10");
    assert_ok(DO(r, RESET, .timer = a, .ticks = 3));
    assert_log_at(r, 99, "A@15 A@25");
}

static void reset_and_postpone_keep_the_pause(void **state) {
    rig *r = *state;
    const tkw_timer a = SET(r, "A", .delay = 10, .flags = TKW_START_PAUSED);
    assert_ok(DO(r, RESET, .timer = a, .ticks = 3));
    assert_log_at(r, 20, "");
    assert_ok(DO(r, POSTPONE, .timer = a, .ticks = 4));
    assert_log_at(r, 50, "");
    assert_ok(DO(r, RESUME, .timer = a));
    assert_log_at(r, 99, "A@57");
}

static void a_postponement_adds_to_the_ticks_remaining(void **state) {
    rig *r = *state;
    rig_advance_to(r, 100);
    const tkw_timer a = SET(r, "A", .at = 110, .period = 70000, .count = 2);
    const tkw_timer b = SET(r, "B", .delay = 0);
    assert_ok(DO(r, POSTPONE, .timer = a, .ticks = 30));
    assert_ok(DO(r, POSTPONE, .timer = a, .ticks = 0));
    assert_ok(DO(r, POSTPONE, .timer = b, .ticks = 5));
    assert_log_at(r, 140, "B@106 A@140");
    assert_ok(DO(r, POSTPONE, .timer = a, .ticks = 1));
    assert_ok(DO(r, POSTPONE, .timer = a, .ticks = 100000));
    assert_log_at(r, 999999, "A@170141");
}

static void an_idle_timeout_is_refreshed_for_ever(void **state) {
    rig *r = *state;
    const tkw_timer idle = SET(r, "idle", .delay = 300);
    for (tkw_ticks tick = 299; tick < 9000; tick += 299) {
        assert_log_at(r, tick, "");
        assert_ok(DO(r, RESET, .timer = idle, .ticks = 300));
    }
    assert_log_at(r, 99999, "idle@9270");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_EVERY_ROUTE(a_pause_freezes_the_ticks_remaining),
        ON_EVERY_ROUTE(pause_and_resume_are_idempotent),
        ON_EVERY_ROUTE(a_timer_can_start_paused),
        ON_EVERY_ROUTE(a_closed_tick_moves_before_a_pause_freezes_it),
        ON_EVERY_ROUTE(a_timer_paused_on_its_tick_has_nothing_left),
        ON_EVERY_ROUTE(the_longest_delay_survives_a_long_pause),
        ON_EVERY_ROUTE(a_reset_keeps_the_period_and_the_calls_left),
        ON_EVERY_ROUTE(reset_and_postpone_keep_the_pause),
        ON_EVERY_ROUTE(a_postponement_adds_to_the_ticks_remaining),
        ON_EVERY_ROUTE(an_idle_timeout_is_refreshed_for_ever),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
