/* What a dashboard reads, on any thread. */
#include <stdatomic.h>

#include "support/rig.h"

static void read_counters(tkw_wheel *wheel, void *counters) {
    harness_require(tkw_get_counters(wheel, counters) == TKW_OK, "counters");
}

static tkw_counters counters_of(rig *r) {
    tkw_counters counters = {0};
    rig_run(r, r->route, read_counters, &counters);
    return counters;
}

static void timers_and_scopes_rise_and_fall_and_their_peaks_stay(void **state) {
    rig *r = *state;
    const tkw_scope unit = tkw_scope_open(r->wheel, NULL);
    (void)tkw_scope_open(r->wheel, &(tkw_scope_spec){.parent = unit});
    (void)tkw_scope_open(r->wheel, NULL);
    SET(r, "A", .delay = 2);
    SET(r, "B", .delay = 900);
    SET(r, "C", .delay = 900, .scope = unit);
    assert_ok(tkw_tick(r->wheel));
    assert_int_equal(counters_of(r).timers, 3);
    assert_int_equal(counters_of(r).scopes, 3);
    assert_ok(tkw_scope_close(r->wheel, unit));
    assert_ok(tkw_advance(r->wheel, 5));
    const tkw_counters counters = counters_of(r);
    assert_int_equal(counters.timers, 1);
    assert_int_equal(counters.most_timers, 3);
    assert_int_equal(counters.scopes, 1);
    assert_int_equal(counters.most_scopes, 3);
    assert_int_equal(counters.calls, 1);
}

static void an_idle_tick_shows_another_threads_new_scope(void **state) {
    rig *r = *state;
    assert_ok(tkw_tick(r->wheel));
    assert_ok(DO(r, OPEN_SCOPE));
    assert_ok(tkw_tick(r->wheel));
    assert_int_equal(counters_of(r).scopes, 1);
    assert_int_equal(counters_of(r).most_scopes, 1);
}

static void the_queues_depth_shows_before_the_owner_looks(void **state) {
    rig *r = *state;
    const tkw_timer timer = SET(r, "A", .delay = 9);
    for (int i = 0; i < 5; i++) {
        assert_ok(DO(r, RESET, .timer = timer, .ticks = 9));
    }
    assert_int_equal(counters_of(r).commands, 5);
    assert_int_equal(counters_of(r).most_commands, 5);
    assert_ok(tkw_tick(r->wheel));
    assert_int_equal(counters_of(r).commands, 0);
    assert_int_equal(counters_of(r).most_commands, 5);
}

static void a_full_wheel_counts_apart_from_a_bad_call(void **state) {
    rig *r = *state;
    CONFIGURE(r, .max_timers = 4, .max_scopes = 8);
    while (tkw_after(r->wheel, 9, rig_log_call, "A").id != 0) {
    }
    const tkw_scope unit = tkw_scope_open(r->wheel, NULL);
    assert_ok(DO(r, RESUME_SCOPE, .scope = unit));
    assert_ok(DO(r, RESUME_SCOPE, .scope = unit));
    assert_ok(tkw_sync(r->wheel));
    assert_int_equal(counters_of(r).full, 1);
    assert_int_equal(counters_of(r).errors, 2);
    assert_int_equal(rig_stats(r).refused, 3);
}

static void note_wake(void *r) {
    rig_note(r, "wake");
}

static void each_call_of_the_wake_hook_counts(void **state) {
    rig *r = *state;
    CONFIGURE(r, .wake = note_wake, .hook_arg = r);
    for (tkw_ticks delay = 30, until; delay != 0; delay -= 10) {
        assert_ok(tkw_sleep_begin(r->wheel, &until));
        assert_ok(DO(r, SET_TIMER, .spec = LOGGED("A", .delay = delay)));
        assert_ok(DO(r, SET_TIMER, .spec = LOGGED("A", .delay = delay)));
    }
    assert_log(r, "wake wake wake");
    assert_int_equal(counters_of(r).wake_ups, 3);
}

static tkw_ticks read_clock(void *clock) {
    return *(tkw_ticks *)clock;
}

static void lag_is_how_late_the_last_due_tick_ran(void **state) {
    rig *r = *state;
    static tkw_ticks clock;
    clock = 0;
    CONFIGURE(r, .clock = read_clock, .hook_arg = &clock);
    SET(r, "A", .period = 100);
    const tkw_ticks lags[] = {0, 40, 3};
    for (size_t i = 0; i < COUNT_OF(lags); i++) {
        clock = 100 * (i + 1) + lags[i] + 1;
        rig_advance_to(r, clock - 1);
        assert_int_equal(counters_of(r).lag, lags[i]);
    }
    assert_int_equal(counters_of(r).most_lag, 40);
}

typedef struct {
    const tkw_wheel *wheel;
    atomic_bool is_done;
    bool went_back;
} dashboard;

static void *watch(void *arg) {
    dashboard *board = arg;
    for (tkw_counters last = {0}, next; !atomic_load(&board->is_done); last = next) {
        board->went_back |= tkw_get_counters(board->wheel, &next) != TKW_OK ||
                            next.calls < last.calls || next.most_timers < last.most_timers;
    }
    return NULL;
}

static void totals_never_go_back_for_a_reader_that_races_the_tick(void **state) {
    rig *r = *state;
    uint64_t calls = 0;
    dashboard board = {.wheel = r->wheel};
    const pthread_t reader = harness_start(watch, &board);
    for (uint32_t i = 0; i < 20000; i++) {
        (void)tkw_after(r->wheel, i % 50, rig_count_call, &calls);
        (void)tkw_tick(r->wheel);
    }
    atomic_store(&board.is_done, true);
    harness_join(reader);
    assert_false(board.went_back);
    assert_int_equal(counters_of(r).calls, calls);
    assert_int_equal(tkw_get_counters(r->wheel, NULL), TKW_INVALID);
    assert_int_equal(tkw_get_counters(NULL, &(tkw_counters){0}), TKW_INVALID);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        OUTSIDE_CALLBACKS(timers_and_scopes_rise_and_fall_and_their_peaks_stay),
        ON_ROUTE(an_idle_tick_shows_another_threads_new_scope, thread),
        ON_ROUTE(the_queues_depth_shows_before_the_owner_looks, thread),
        ON_QUEUED_ROUTES(a_full_wheel_counts_apart_from_a_bad_call),
        ON_ROUTE(each_call_of_the_wake_hook_counts, thread),
        OUTSIDE_CALLBACKS(lag_is_how_late_the_last_due_tick_ran),
        ON_OWNER(totals_never_go_back_for_a_reader_that_races_the_tick),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
