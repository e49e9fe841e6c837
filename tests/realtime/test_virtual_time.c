/* The real-time layer on a clock that the test moves. */
#include <errno.h>
#include <limits.h>
#include <math.h>
#include <tickwheel/action.h>

#include "realtime/fake_world.h"

static void *set_in_10(void *arg) {
    (void)arg;
    world.timer = tkw_after(world.wheel, 10, record, NULL);
    return NULL;
}

static void *reset_to_1(void *arg) {
    (void)arg;
    harness_require(tkw_reset(world.wheel, world.timer, 1) == TKW_OK, "a reset");
    return NULL;
}

static void *cancel(void *arg) {
    (void)arg;
    harness_require(tkw_cancel(world.wheel, world.timer) == TKW_OK, "a cancel");
    return NULL;
}

static void *submit_in_10(void *arg) {
    (void)arg;
    tkw_wheel *batch = tkw_batch_begin(world.wheel, 0);
    (void)tkw_after(batch, 10, record, NULL);
    harness_require(tkw_batch_submit(batch) == TKW_OK, "a submit");
    return NULL;
}

static void *burst(void *arg) {
    (void)arg;
    for (tkw_ticks delay = 1000; delay > 0; delay--) {
        (void)tkw_after(world.wheel, delay, record, NULL);
    }
    return NULL;
}

static void a_far_timer_is_reached_in_a_few_sleeps(void **state) {
    (void)state;
    (void)tkw_after(world.wheel, tkw_realtime_ticks(world.realtime, 86400), record, NULL);
    assert_int_equal(wait_for_a_call(), 86400000 * MS);
    assert_true(world.sleeps <= 8);
}

static void a_workers_reset_wakes_the_owner(void **state) {
    (void)state;
    world.timer = tkw_after(world.wheel, 200, record, NULL);
    world.at_4_ms_asleep = reset_to_1;
    assert_int_equal(wait_for_a_call(), 5 * MS);
}

static void a_workers_set_or_batch_wakes_the_owner(void **state) {
    (void)state;
    harness_thread_fn *const ways[] = {set_in_10, submit_in_10};
    for (size_t i = 0; i < COUNT_OF(ways); i++) {
        create((tkw_realtime_config){0});
        world.at_4_ms_asleep = ways[i];
        assert_int_equal(wait_for_a_call(), 14 * MS);
    }
}

static tkw_ticks set_from_notice(void *arg, const tkw_call *call) {
    (void)set_in_10(arg);
    return record(arg, call);
}

static void a_notice_wakes_the_owner_and_counts_from_the_present(void **state) {
    (void)state;
    const tkw_spec spec = {.fn = set_from_notice, .delay = 200, .flags = TKW_NOTIFY_END};
    assert_ok(tkw_set(world.wheel, &spec, &world.timer));
    world.at_4_ms_asleep = cancel;
    assert_int_equal(wait_for_a_call(), 4 * MS);
    assert_int_equal(wait_for_a_call(), 14 * MS);
}

static void a_wake_up_just_before_the_alarm_is_set_is_kept(void **state) {
    (void)state;
    world.before_alarm_set = set_in_10;
    assert_int_equal(wait_for_a_call(), 10 * MS);
    world.before_alarm_set = set_in_10;
    assert_ok(tkw_realtime_dispatch(world.realtime));
    assert_true(readable());
}

static void a_delay_counts_from_the_real_present(void **state) {
    (void)state;
    world.clock_ns = EPOCH + 100 * MS;
    harness_elsewhere(set_in_10, NULL);
    assert_int_equal(tkw_now(world.wheel), 0);
    assert_int_equal(wait_for_a_call(), 110 * MS);
    world.clock_ns = EPOCH + 500 * MS + 1;
    assert_int_equal(tkw_realtime_now(world.realtime), 501);
    (void)set_in_10(NULL);
    assert_int_equal(wait_for_a_call(), 511 * MS);
}

static void a_burst_costs_one_system_call_and_none_while_awake(void **state) {
    (void)state;
    harness_elsewhere(burst, NULL);
    assert_int_equal(world.alarm_sets, 1);
    assert_true(readable());
    (void)wait_for_a_call();
    world.alarm_sets = 0;
    harness_elsewhere(burst, NULL);
    harness_elsewhere(submit_in_10, NULL);
    assert_int_equal(world.alarm_sets, 0);
}

static void a_later_timer_wakes_nobody(void **state) {
    (void)state;
    (void)tkw_after(world.wheel, 5, record, NULL);
    assert_ok(tkw_realtime_dispatch(world.realtime));
    harness_elsewhere(set_in_10, NULL);
    assert_int_equal(world.alarm_ns, EPOCH + 5 * MS);
}

/* The loop dispatches whenever the descriptor is readable, and at no other time. */
static void assert_an_event_loop_gets_the_next_timer(void) {
    const int before = world.calls;
    if (readable()) {
        assert_ok(tkw_realtime_dispatch(world.realtime));
    }
    harness_elsewhere(set_in_10, NULL);
    world.clock_ns += 10 * MS;
    assert_true(readable());
    assert_ok(tkw_realtime_dispatch(world.realtime));
    assert_int_equal(world.calls, before + 1);
    assert_false(readable());
}

static void a_sync_between_dispatches_loses_no_wake_up(void **state) {
    (void)state;
    assert_ok(tkw_sync(world.wheel));
    assert_an_event_loop_gets_the_next_timer();
    assert_ok(tkw_actions_destroy(
        tkw_actions_create(world.wheel, &(tkw_actions_config){.max_actions = 1})));
    assert_an_event_loop_gets_the_next_timer();
    world.alarm_sets = 0;
    assert_ok(tkw_realtime_dispatch(world.realtime)); /* which only syncs */
    assert_int_equal(world.alarm_sets, 1);
    assert_false(readable());
}

static int timeout_ms(void) {
    int milliseconds = -2;
    assert_ok(tkw_realtime_timeout_ms(world.realtime, &milliseconds));
    return milliseconds;
}

static void a_wait_in_whole_milliseconds_rounds_up(void **state) {
    (void)state;
    assert_int_equal(timeout_ms(), -1);
    (void)set_in_10(NULL);
    world.clock_ns = EPOCH + 10 * MS - 470000;
    assert_ok(tkw_realtime_dispatch(world.realtime));
    assert_false(readable());
    assert_int_equal(timeout_ms(), 1);
    world.clock_ns += MS;
    assert_int_equal(timeout_ms(), 0);
    assert_ok(tkw_realtime_dispatch(world.realtime));
    assert_int_equal(world.calls, 1);
    assert_int_equal(world.alarm_ns, TKWI_ALARM_NEVER);
}

static void a_wait_times_out(void **state) {
    (void)state;
    bool timed_out = false;
    (void)set_in_10(NULL);
    assert_ok(tkw_realtime_wait(world.realtime, 0, &timed_out));
    assert_true(timed_out);
    assert_int_equal(world.sleeps, 0);
    assert_ok(tkw_realtime_wait(world.realtime, 0.00047, &timed_out));
    assert_true(timed_out);
    assert_int_equal(world.clock_ns, EPOCH + 470000);
    assert_ok(tkw_realtime_wait(world.realtime, 1, &timed_out));
    assert_false(timed_out);
    assert_int_equal(world.called_at, 10 * MS);
}

static void any_tick_length_and_start_work(void **state) {
    (void)state;
    create((tkw_realtime_config){.tick_length = 1e-6, .wheel.start = 777});
    (void)tkw_after(world.wheel, TKW_MAX_DELAY, record, NULL);
    world.clock_ns += 3 * TKW_MAX_DELAY * 1000;
    assert_ok(tkw_realtime_dispatch(world.realtime));
    assert_int_equal(world.calls, 1);
    assert_int_equal(tkw_now(world.wheel), 777 + 3 * TKW_MAX_DELAY);

    create((tkw_realtime_config){.tick_length = 3600});
    (void)tkw_after(world.wheel, TKW_MAX_DELAY, record, NULL);
    assert_ok(tkw_realtime_dispatch(world.realtime));
    assert_false(readable());
    assert_int_equal(timeout_ms(), INT_MAX);
}

static void only_the_boot_clock_counts_a_suspend(void **state) {
    (void)state;
    for (int counts = 0; counts <= 1; counts++) {
        create((tkw_realtime_config){.clock = (tkw_realtime_clock)counts});
        (void)set_in_10(NULL);
        (void)tkw_after(world.wheel, 5000, record, NULL);
        assert_ok(tkw_realtime_after_fork(world.realtime)); /* which keeps the choice */
        assert_ok(tkw_realtime_dispatch(world.realtime));
        world.suspended_ns = 3000 * MS;
        assert_int_equal(readable(), counts);
        assert_int_equal(timeout_ms(), counts ? 0 : 10);
        assert_int_equal(tkw_realtime_now(world.realtime), counts ? 3000 : 0);
        assert_int_equal(wait_for_a_call(), counts ? 0 : 10 * MS);
        assert_int_equal(wait_for_a_call(), counts ? 2000 * MS : 5000 * MS);
    }
}

static void seconds_round_up_to_ticks(void **state) {
    (void)state;
    for (tkw_ticks ms = 0; ms < 5000; ms++) {
        assert_int_equal(tkw_realtime_ticks(world.realtime, (double)ms / 1000), ms);
        assert_int_equal(tkw_realtime_ticks(world.realtime, (double)ms / 1000 + 1e-9), ms + 1);
    }
}

static void expect_refused(tkw_realtime_config config) {
    errno = 0;
    assert_null(tkw_realtime_create(&config));
    assert_int_equal(errno, EINVAL);
    assert_int_equal(world.alarms_open, 1);
    assert_int_equal(tkw_realtime_size(&config), 0);
}

static void bad_numbers_are_refused(void **state) {
    (void)state;
    const double bad[] = {-1, NAN, -INFINITY, INFINITY, 1e30};
    for (size_t i = 0; i < COUNT_OF(bad); i++) {
        expect_refused((tkw_realtime_config){.tick_length = bad[i]});
        const tkw_spec spec = {.fn = record, .delay = tkw_realtime_ticks(world.realtime, bad[i])};
        assert_int_equal(tkw_set(world.wheel, &spec, NULL), TKW_RANGE);
    }
    assert_int_equal(tkw_realtime_wait(world.realtime, -1, NULL), TKW_RANGE);
    assert_int_equal(tkw_realtime_wait(world.realtime, NAN, NULL), TKW_RANGE);
    expect_refused((tkw_realtime_config){.tick_length = 1e-7});
    expect_refused((tkw_realtime_config){.wheel.hook_arg = &world});
    expect_refused((tkw_realtime_config){.wheel.groups = TKW_MAX_GROUPS + 1});
    expect_refused((tkw_realtime_config){.clock = (tkw_realtime_clock)2});
    expect_refused((tkw_realtime_config){.reserved[0] = 1});
}

static bool running_answers(tkw_realtime *realtime, tkw_status status) {
    return tkw_realtime_wait(realtime, 0, NULL) == status &&
           tkw_realtime_wait(realtime, 1, NULL) == status &&
           tkw_realtime_dispatch(realtime) == status && tkw_realtime_destroy(realtime) == status;
}

static void *try_as_a_stranger(void *refused) {
    *(bool *)refused = running_answers(world.realtime, TKW_NOT_OWNER);
    return NULL;
}

static tkw_ticks try_from_a_callback(void *arg, const tkw_call *call) {
    assert_true(running_answers(world.realtime, TKW_BUSY));
    assert_int_equal(timeout_ms(), 0);
    return record(arg, call);
}

static void calls_from_the_wrong_place_are_refused(void **state) {
    (void)state;
    assert_true(running_answers(NULL, TKW_INVALID));
    assert_int_equal(tkw_realtime_timeout_ms(world.realtime, NULL), TKW_INVALID);
    assert_int_equal(tkw_realtime_fd(NULL), -1);
    assert_int_equal(tkw_realtime_now(NULL), 0);
    bool refused = false;
    harness_elsewhere(try_as_a_stranger, &refused);
    assert_true(refused);
    (void)tkw_after(world.wheel, 1, try_from_a_callback, NULL);
    assert_int_equal(wait_for_a_call(), MS);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        IN_WORLD(a_far_timer_is_reached_in_a_few_sleeps),
        IN_WORLD(a_workers_reset_wakes_the_owner),
        IN_WORLD(a_workers_set_or_batch_wakes_the_owner),
        IN_WORLD(a_notice_wakes_the_owner_and_counts_from_the_present),
        IN_WORLD(a_wake_up_just_before_the_alarm_is_set_is_kept),
        IN_WORLD(a_delay_counts_from_the_real_present),
        IN_WORLD(a_burst_costs_one_system_call_and_none_while_awake),
        IN_WORLD(a_later_timer_wakes_nobody),
        IN_WORLD(a_sync_between_dispatches_loses_no_wake_up),
        IN_WORLD(a_wait_in_whole_milliseconds_rounds_up),
        IN_WORLD(a_wait_times_out),
        IN_WORLD(any_tick_length_and_start_work),
        IN_WORLD(only_the_boot_clock_counts_a_suspend),
        IN_WORLD(seconds_round_up_to_ticks),
        IN_WORLD(bad_numbers_are_refused),
        IN_WORLD(calls_from_the_wrong_place_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
