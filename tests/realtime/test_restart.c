/* Saves, snapshots and hashes of a real-time wheel, on a clock that the test moves. */
#include <math.h>
#include <string.h>

#include "realtime/fake_world.h"
#include "state/saved.h"

#define PINNED_FILE "tests/realtime/saved/server.tkw"
#define PINNED_HASH UINT64_C(0xfc4ae969d4691052)

#define HOUR (3600000 * MS)

static tkw_names *names;

/* A new process, whose system clock has nothing to do with the old one's. */
static void restart_with(saved data, tkw_realtime_config config) {
    create(config);
    world.clock_ns = EPOCH + 777;
    assert_ok(tkw_realtime_dispatch(world.realtime));
    world.clock_ns = EPOCH + 7 * MS;
    assert_ok(tkw_load(world.wheel, names, data.bytes, data.size, NULL));
}

static void restart(void) {
    saved data = saved_wheel(world.wheel, names);
    restart_with(data, (tkw_realtime_config){0});
    saved_free(&data);
}

static uint64_t wait_from_now(void) {
    const uint64_t from = world.clock_ns - EPOCH;
    return wait_for_a_call() - from;
}

static void a_timer_keeps_its_time_left_to_the_nanosecond(void **state) {
    (void)state;
    const tkw_timer timer = tkw_after(world.wheel, 100, record, NULL);
    world.clock_ns += 60 * MS + 250; /* while the owner sleeps */
    restart();
    assert_true(tkw_alive(world.wheel, timer));
    assert_int_equal(tkw_realtime_now(world.realtime), 61);
    assert_int_equal(wait_from_now(), 40 * MS - 250);
}

static void a_load_and_added_time_wake_an_event_loop(void **state) {
    (void)state;
    (void)tkw_after(world.wheel, 100, record, NULL);
    restart();
    assert_true(readable());
    assert_ok(tkw_realtime_dispatch(world.realtime));
    assert_false(readable());
    assert_ok(tkw_realtime_add_time(world.realtime, 0.1));
    assert_true(readable());
    assert_ok(tkw_realtime_dispatch(world.realtime));
    assert_int_equal(world.calls, 1);
}

static void what_was_overdue_comes_at_once(void **state) {
    (void)state;
    (void)tkw_every(world.wheel, 10, record, NULL);
    world.clock_ns += 35 * MS;
    restart();
    assert_ok(tkw_realtime_dispatch(world.realtime));
    assert_int_equal(world.calls, 3);
    assert_int_equal(wait_from_now(), 5 * MS);
}

/* A day is longer than the system clock has run. */
static void added_downtime_is_made_up_as_a_stall(void **state) {
    (void)state;
    const tkw_ticks hour = tkw_realtime_ticks(world.realtime, 3600);
    (void)tkw_every(world.wheel, hour, record, NULL);
    assert_ok(tkw_set(world.wheel,
                      &(tkw_spec){.fn = record, .period = hour, .flags = TKW_ONCE_PER_ADVANCE},
                      NULL));
    restart();
    assert_ok(tkw_realtime_add_time(world.realtime, 24.5 * 3600));
    int milliseconds = -1;
    assert_ok(tkw_realtime_timeout_ms(world.realtime, &milliseconds));
    assert_int_equal(milliseconds, 0);
    assert_int_equal(wait_from_now(), 0);
    assert_int_equal(world.calls, 24 + 1);
    assert_int_equal(wait_from_now(), HOUR / 2);
}

static void a_paused_scope_is_spared_the_downtime(void **state) {
    (void)state;
    const tkw_scope scope = tkw_scope_open(world.wheel, NULL);
    assert_ok(tkw_set(world.wheel, &(tkw_spec){.fn = record, .delay = 50, .scope = scope}, NULL));
    restart();
    assert_ok(tkw_scope_pause(world.wheel, scope));
    assert_ok(tkw_realtime_add_time(world.realtime, 3600));
    assert_ok(tkw_realtime_dispatch(world.realtime));
    assert_ok(tkw_scope_resume(world.wheel, scope));
    assert_int_equal(wait_from_now(), 50 * MS);
}

static tkw_ticks add_time_in_call(void *status, const tkw_call *call) {
    *(tkw_status *)status = tkw_realtime_add_time(world.realtime, 1);
    return record(NULL, call);
}

static void a_refused_addition_leaves_the_clock_alone(void **state) {
    (void)state;
    const double century = 100 * 365.25 * 86400;
    const double refused[] = {-1e-9, NAN, INFINITY, 2 * century};
    for (size_t i = 0; i < COUNT_OF(refused); i++) {
        assert_int_equal(tkw_realtime_add_time(world.realtime, refused[i]), TKW_RANGE);
    }
    assert_int_equal(tkw_realtime_add_time(NULL, 1), TKW_INVALID);
    tkw_status in_call = TKW_OK;
    (void)tkw_after(world.wheel, 1, add_time_in_call, &in_call);
    assert_int_equal(wait_for_a_call(), MS);
    assert_int_equal(in_call, TKW_BUSY);
    assert_ok(tkw_disown(world.wheel));
    assert_int_equal(tkw_realtime_add_time(world.realtime, 1), TKW_NOT_OWNER);
    assert_ok(tkw_own(world.wheel));
    assert_int_equal(tkw_realtime_now(world.realtime), 1);
    assert_ok(tkw_realtime_add_time(world.realtime, century));
    assert_int_equal(tkw_realtime_add_time(world.realtime, century), TKW_RANGE);
    assert_ok(tkw_realtime_dispatch(world.realtime));
    (void)tkw_after(world.wheel, 5, record, NULL);
    assert_in_range(wait_from_now(), 5 * MS, 6 * MS);
}

static void another_tick_length_or_a_forged_clock_is_refused(void **state) {
    (void)state;
    saved data = saved_wheel(world.wheel, names);
    create((tkw_realtime_config){.tick_length = 0.01});
    world.clock_ns += 50 * MS;
    tkw_problem problem;
    assert_int_equal(tkw_load(world.wheel, names, data.bytes, data.size, &problem), TKW_RANGE);
    assert_non_null(strstr(problem.text, "tick_length of 1000000 ns"));
    saved_forge(data, "clock", 1, "tick_length", 0);
    assert_int_equal(tkw_load(world.wheel, names, data.bytes, data.size, NULL), TKW_BAD_DATA);
    assert_int_equal(tkw_realtime_now(world.realtime), 5);
    saved_free(&data);
}

static void a_restore_puts_the_clock_back(void **state) {
    (void)state;
    (void)tkw_after(world.wheel, 100, record, NULL);
    world.clock_ns += 30 * MS + 1;
    tkw_snapshot *const snapshot = tkw_snapshot_create(world.wheel);
    assert_ok(tkw_snapshot_take(snapshot));
    for (int replay = 0; replay < 3; replay++) {
        assert_int_equal(tkw_realtime_now(world.realtime), 31);
        assert_int_equal(wait_from_now(), 70 * MS - 1);
        world.clock_ns += HOUR;
        assert_ok(tkw_snapshot_restore(snapshot));
    }
    tkw_snapshot_destroy(snapshot);
}

static void plain_and_real_time_wheels_share_hashes_and_saves(void **state) {
    (void)state;
    tkw_wheel *const plain = tkw_create(&(tkw_config){.max_timers = 8});
    (void)tkw_after(plain, 100, record, NULL);
    (void)tkw_after(world.wheel, 100, record, NULL);
    const uint64_t hash = saved_hash(plain, names);
    world.clock_ns += 30 * MS;
    assert_int_equal(saved_hash(world.wheel, names), hash);
    saved data = saved_wheel(world.wheel, names);
    assert_ok(tkw_load(plain, names, data.bytes, data.size, NULL));
    assert_int_equal(saved_hash(plain, names), hash);
    saved_free(&data);

    assert_ok(tkw_advance(plain, 90));
    data = saved_wheel(plain, names);
    restart_with(data, (tkw_realtime_config){.wheel.start = 5000});
    assert_int_equal(tkw_realtime_now(world.realtime), 90);
    assert_int_equal(wait_from_now(), 10 * MS);
    saved_free(&data);
    assert_ok(tkw_destroy(plain));
}

static void an_import_leaves_the_clock_alone_and_is_not_early(void **state) {
    (void)state;
    const tkw_scope scope = tkw_scope_open(world.wheel, NULL);
    assert_ok(tkw_set(world.wheel, &(tkw_spec){.fn = record, .delay = 50, .scope = scope}, NULL));
    world.clock_ns += 20 * MS + 1;
    saved data = saved_scope(world.wheel, scope, names);
    create((tkw_realtime_config){0});
    world.clock_ns += 7 * MS;
    assert_ok(tkw_scope_import(world.wheel, names, data.bytes, data.size, NULL, NULL));
    assert_int_equal(tkw_realtime_now(world.realtime), 7);
    assert_int_equal(wait_from_now(), 30 * MS);
    saved_free(&data);
}

static void a_dispatch_that_stopped_at_its_budget_is_busy(void **state) {
    (void)state;
    (void)tkw_after(world.wheel, 1, record, NULL);
    (void)tkw_after(world.wheel, 1, record, NULL);
    world.clock_ns += MS;
    assert_int_equal(tkw_realtime_dispatch_some(world.realtime, 1), TKW_MORE);
    assert_int_equal(tkw_hash(world.wheel, names, &(uint64_t){0}, NULL), TKW_BUSY);
    assert_ok(tkw_realtime_dispatch(world.realtime));
    assert_ok(tkw_hash(world.wheel, names, &(uint64_t){0}, NULL));
}

static void play_pinned_scene(void) {
    create((tkw_realtime_config){.tick_length = 0.01, .wheel.start = 1000});
    (void)tkw_every(world.wheel, 6000, record, (void *)7);
    world.clock_ns += 20000 * MS;
    assert_ok(tkw_realtime_dispatch(world.realtime));
    world.clock_ns += 5000 * MS + 123;
}

static void a_file_from_the_first_format_loads_with_its_hash_and_clock(void **state) {
    (void)state;
    play_pinned_scene();
    assert_int_equal(saved_hash(world.wheel, names), PINNED_HASH);
    saved data = saved_file(PINNED_FILE);
    restart_with(data, (tkw_realtime_config){.tick_length = 0.01});
    assert_int_equal(saved_hash(world.wheel, names), PINNED_HASH);
    saved again = saved_wheel(world.wheel, names);
    assert_true(saved_equal(again, data));
    assert_int_equal(wait_from_now(), 35000 * MS - 123);
    saved_free(&data);
    saved_free(&again);
}

int main(void) {
    names = tkw_names_create();
    (void)tkw_names_add(names,
                        &(tkw_name_spec){.name = "record", .fn = record, .arg_is_number = true});
    const struct CMUnitTest tests[] = {
        IN_WORLD(a_timer_keeps_its_time_left_to_the_nanosecond),
        IN_WORLD(a_load_and_added_time_wake_an_event_loop),
        IN_WORLD(what_was_overdue_comes_at_once),
        IN_WORLD(added_downtime_is_made_up_as_a_stall),
        IN_WORLD(a_paused_scope_is_spared_the_downtime),
        IN_WORLD(a_refused_addition_leaves_the_clock_alone),
        IN_WORLD(another_tick_length_or_a_forged_clock_is_refused),
        IN_WORLD(a_restore_puts_the_clock_back),
        IN_WORLD(plain_and_real_time_wheels_share_hashes_and_saves),
        IN_WORLD(an_import_leaves_the_clock_alone_and_is_not_early),
        IN_WORLD(a_dispatch_that_stopped_at_its_budget_is_busy),
        IN_WORLD(a_file_from_the_first_format_loads_with_its_hash_and_clock),
    };
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    tkw_names_destroy(names);
    return failures;
}
