/* A real-time wheel on a clock that the test moves. This file defines the platform's clock and
 * alarm, so the library's own are not linked, and only one file of a program may include it. */
#ifndef TICKWHEEL_TESTS_FAKE_WORLD_H
#define TICKWHEEL_TESTS_FAKE_WORLD_H

#include <tickwheel/realtime.h>

#include "platform/alarm.h"
#include "platform/clock.h"
#include "support/testing.h"

#define EPOCH UINT64_C(5000000123)
#define MS UINT64_C(1000000)

typedef struct {
    tkw_realtime *realtime;
    tkw_wheel *wheel;
    tkw_timer timer;
    uint64_t clock_ns;
    uint64_t suspended_ns; /* which only the boot clock counts */
    uint64_t alarm_ns;
    bool alarm_on_boot_clock;
    int alarms_open;
    int alarm_sets;
    int sleeps;
    harness_thread_fn *before_alarm_set; /* each of these two runs once, on a worker */
    harness_thread_fn *at_4_ms_asleep;
    int calls;
    uint64_t called_at; /* since the epoch */
} fake_world;

static fake_world world; /* the platform's calls take no context */

static inline void run_once(harness_thread_fn **work) {
    harness_thread_fn *const fn = *work;
    *work = NULL;
    if (fn != NULL) {
        harness_elsewhere(fn, NULL);
    }
}

uint64_t tkwi_clock_ns(void) {
    return world.clock_ns;
}

uint64_t tkwi_boot_clock_ns(void) {
    return world.clock_ns + world.suspended_ns;
}

static inline uint64_t alarms_clock_ns(void) {
    return world.alarm_on_boot_clock ? tkwi_boot_clock_ns() : tkwi_clock_ns();
}

bool tkwi_alarm_open(tkwi_alarm *alarm, bool on_boot_clock) {
    world.alarm_on_boot_clock = on_boot_clock;
    *alarm = (tkwi_alarm){.descriptor = ++world.alarms_open, .on_boot_clock = on_boot_clock};
    return true;
}

bool tkwi_alarm_reopen(tkwi_alarm *alarm) {
    world.alarm_on_boot_clock = alarm->on_boot_clock;
    world.alarm_ns = TKWI_ALARM_NEVER;
    return true;
}

void tkwi_alarm_close(const tkwi_alarm *alarm) {
    (void)alarm;
    world.alarms_open--;
}

bool tkwi_alarm_set(tkwi_alarm *alarm, uint64_t moment_ns) {
    (void)alarm;
    run_once(&world.before_alarm_set);
    world.alarm_ns = moment_ns;
    world.alarm_sets++;
    return true;
}

bool tkwi_alarm_wait(tkwi_alarm *alarm) {
    (void)alarm;
    world.sleeps++;
    if (world.at_4_ms_asleep != NULL) {
        world.clock_ns = EPOCH + 4 * MS;
        run_once(&world.at_4_ms_asleep);
    }
    assert_int_not_equal(world.alarm_ns, TKWI_ALARM_NEVER);
    world.clock_ns += world.alarm_ns > alarms_clock_ns() ? world.alarm_ns - alarms_clock_ns() : 0;
    return true;
}

static inline void create(tkw_realtime_config config) {
    if (world.realtime != NULL) {
        assert_ok(tkw_realtime_destroy(world.realtime));
        assert_int_equal(world.alarms_open, 0);
    }
    world = (fake_world){.clock_ns = EPOCH, .alarm_ns = TKWI_ALARM_NEVER};
    world.realtime = tkw_realtime_create(&config);
    world.wheel = tkw_realtime_wheel(world.realtime);
    assert_non_null(world.wheel);
}

static inline int set_up(void **state) {
    (void)state;
    create((tkw_realtime_config){0});
    return 0;
}

static inline int tear_down(void **state) {
    (void)state;
    const tkw_status status = tkw_realtime_destroy(world.realtime);
    world.realtime = NULL;
    return status == TKW_OK ? 0 : -1;
}

static inline tkw_ticks record(void *arg, const tkw_call *call) {
    (void)arg;
    (void)call;
    world.calls++;
    world.called_at = world.clock_ns - EPOCH;
    return TKW_CONTINUE;
}

static inline uint64_t wait_for_a_call(void) {
    for (const int before = world.calls; world.calls == before;) {
        assert_ok(tkw_realtime_wait(world.realtime, TKW_NO_TIMEOUT, NULL));
    }
    return world.called_at;
}

static inline bool readable(void) {
    return world.alarm_ns <= alarms_clock_ns();
}

#define IN_WORLD(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

#endif
