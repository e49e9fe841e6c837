/* Real time on each system's own clock and alarm, through nothing that one of them lacks. */
#include <sched.h>
#include <stdatomic.h>
#include <tickwheel/realtime.h>

#include "platform/clock.h"
#include "platform/system.h"
#include "support/testing.h"

#ifdef TKWI_WINDOWS
#include <windows.h>
#endif

#define MS UINT64_C(1000000)

typedef struct {
    tkw_realtime *realtime;
    tkw_wheel *wheel;
    _Atomic(uint32_t) calls;
    uint64_t called_at;
} fixture;

static tkw_ticks note_call(void *arg, const tkw_call *call) {
    (void)call;
    fixture *const f = arg;
    f->called_at = tkwi_clock_ns();
    f->calls++;
    return TKW_STOP;
}

static void open_on(fixture *f, tkw_realtime_clock clock) {
    f->realtime = tkw_realtime_create(&(tkw_realtime_config){
        .tick_length = 1e-4, .clock = clock, .wheel = {.max_timers = 64, .max_commands = 64}});
    assert_non_null(f->realtime);
    f->wheel = tkw_realtime_wheel(f->realtime);
}

static tkw_timer set_in(fixture *f, double seconds) {
    const tkw_timer timer =
        tkw_after(f->wheel, tkw_realtime_ticks(f->realtime, seconds), note_call, f);
    harness_require(timer.id != 0, "a timer");
    return timer;
}

static void a_timer_is_never_early_on_either_clock(void **state) {
    (void)state;
    const tkw_realtime_clock clocks[] = {TKW_REALTIME_MONOTONIC, TKW_REALTIME_BOOTTIME};
    for (size_t i = 0; i < COUNT_OF(clocks); i++) {
        fixture f = {0};
        open_on(&f, clocks[i]);
        for (uint32_t delay_ms = 1; delay_ms <= 8; delay_ms++) {
            const uint64_t set_at = tkwi_clock_ns();
            set_in(&f, delay_ms / 1e3);
            while (f.calls < delay_ms) {
                assert_ok(tkw_realtime_wait(f.realtime, TKW_NO_TIMEOUT, NULL));
            }
            assert_true(f.called_at - set_at >= delay_ms * MS);
        }
        assert_ok(tkw_realtime_destroy(f.realtime));
    }
}

/* An alarm that stayed signalled, or that counted in too small a unit, would end every wait. */
static void a_wait_sleeps_out_its_time_out(void **state) {
    (void)state;
    fixture f = {0};
    open_on(&f, TKW_REALTIME_MONOTONIC);
    set_in(&f, 3600);
    bool timed_out = false;
    uint64_t started = 0;
    for (int waits = 0; !timed_out; waits++) {
        assert_in_range(waits, 0, 20);
        started = tkwi_clock_ns();
        assert_ok(tkw_realtime_wait(f.realtime, 0.02, &timed_out));
    }
    assert_true(tkwi_clock_ns() - started >= 20 * MS);
    assert_int_equal(f.calls, 0);
    assert_ok(tkw_realtime_destroy(f.realtime));
}

/* Later than a 32-bit time_t can say, and than the systems' timers take. */
static void a_timer_centuries_away_can_be_armed(void **state) {
    (void)state;
    for (uint32_t years = 64; years < 600; years += 32) {
        fixture f = {.realtime = tkw_realtime_create(&(tkw_realtime_config){
                         .tick_length = 3600, .wheel = {.max_timers = 64, .max_commands = 64}})};
        f.wheel = tkw_realtime_wheel(f.realtime);
        set_in(&f, years * 365.0 * 24 * 3600);
        assert_ok(tkw_realtime_dispatch(f.realtime));
        assert_int_equal(f.calls, 0);
        assert_ok(tkw_realtime_destroy(f.realtime));
    }
}

enum {
    WAKE_UPS = 200
};

static void *set_after_each_call(void *arg) {
    fixture *const f = arg;
    for (uint32_t i = 0; i < WAKE_UPS; i++) {
        set_in(f, 0);
        while (f->calls == i) {
            sched_yield();
        }
    }
    return NULL;
}

/* A lost wake-up makes this hang. */
static void another_threads_set_wakes_the_owner_every_time(void **state) {
    (void)state;
    if (!HARNESS_HAS_THREADS) {
        skip();
    }
    fixture f = {0};
    open_on(&f, TKW_REALTIME_MONOTONIC);
    const pthread_t setter = harness_start(set_after_each_call, &f);
    while (f.calls < WAKE_UPS) {
        assert_ok(tkw_realtime_wait(f.realtime, TKW_NO_TIMEOUT, NULL));
    }
    harness_join(setter);
    assert_ok(tkw_realtime_destroy(f.realtime));
}

static void a_wait_that_nothing_could_end_is_refused_without_threads(void **state) {
    (void)state;
    if (HARNESS_HAS_THREADS) {
        skip();
    }
    fixture f = {0};
    open_on(&f, TKW_REALTIME_MONOTONIC);
    assert_int_equal(tkw_realtime_wait(f.realtime, TKW_NO_TIMEOUT, NULL), TKW_INVALID);
    assert_ok(tkw_realtime_destroy(f.realtime));
}

static void each_system_offers_its_own_kind_of_thing_to_wait_on(void **state) {
    (void)state;
    fixture f = {0};
    open_on(&f, TKW_REALTIME_MONOTONIC);
#if defined(TKWI_WINDOWS)
    assert_int_equal(tkw_realtime_fd(f.realtime), -1);
    assert_non_null(tkw_realtime_handle(f.realtime));
#elif defined(TKWI_WASM)
    assert_int_equal(tkw_realtime_fd(f.realtime), -1);
    assert_null(tkw_realtime_handle(f.realtime));
#else
    assert_true(tkw_realtime_fd(f.realtime) >= 0);
    assert_null(tkw_realtime_handle(f.realtime));
#endif
    assert_null(tkw_realtime_handle(NULL));
    assert_ok(tkw_realtime_destroy(f.realtime));
}

#ifdef TKWI_WINDOWS

static bool is_signalled(const fixture *f, DWORD milliseconds) {
    return WaitForSingleObject(tkw_realtime_handle(f->realtime), milliseconds) == WAIT_OBJECT_0;
}

static void the_handle_is_signalled_from_when_there_is_work_until_the_dispatch(void **state) {
    (void)state;
    fixture f = {0};
    open_on(&f, TKW_REALTIME_MONOTONIC);
    assert_false(is_signalled(&f, 5));
    set_in(&f, 0.002);
    while (f.calls == 0) {
        assert_true(is_signalled(&f, INFINITE));
        assert_true(is_signalled(&f, 0));
        assert_ok(tkw_realtime_dispatch(f.realtime));
    }
    assert_false(is_signalled(&f, 5));
    assert_ok(tkw_realtime_destroy(f.realtime));
}

static void another_threads_set_signals_the_handle_every_time(void **state) {
    (void)state;
    fixture f = {0};
    open_on(&f, TKW_REALTIME_MONOTONIC);
    const HANDLE watched[] = {CreateEventW(NULL, FALSE, FALSE, NULL),
                              tkw_realtime_handle(f.realtime)};
    const pthread_t setter = harness_start(set_after_each_call, &f);
    while (f.calls < WAKE_UPS) {
        assert_int_equal(WaitForMultipleObjects(2, watched, FALSE, INFINITE), WAIT_OBJECT_0 + 1);
        assert_ok(tkw_realtime_dispatch(f.realtime));
    }
    harness_join(setter);
    CloseHandle(watched[0]);
    assert_ok(tkw_realtime_destroy(f.realtime));
}

static void a_destroy_closes_the_handle(void **state) {
    (void)state;
    fixture f = {0};
    open_on(&f, TKW_REALTIME_MONOTONIC);
    HANDLE handle = tkw_realtime_handle(f.realtime);
    DWORD flags = 0;
    assert_true(GetHandleInformation(handle, &flags));
    assert_int_equal(flags & HANDLE_FLAG_INHERIT, 0);
    assert_ok(tkw_realtime_destroy(f.realtime));
    assert_false(GetHandleInformation(handle, &flags));
}

static void a_handle_that_the_user_closed_is_reported(void **state) {
    (void)state;
    fixture f = {0};
    open_on(&f, TKW_REALTIME_MONOTONIC);
    CloseHandle(tkw_realtime_handle(f.realtime));
    assert_int_equal(tkw_realtime_dispatch(f.realtime), TKW_INVALID);
    assert_int_equal(tkw_realtime_wait(f.realtime, 1, NULL), TKW_INVALID);
    assert_ok(tkw_realtime_destroy(f.realtime));
}

#endif

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_timer_is_never_early_on_either_clock),
        cmocka_unit_test(a_wait_sleeps_out_its_time_out),
        cmocka_unit_test(a_timer_centuries_away_can_be_armed),
        cmocka_unit_test(another_threads_set_wakes_the_owner_every_time),
        cmocka_unit_test(a_wait_that_nothing_could_end_is_refused_without_threads),
        cmocka_unit_test(each_system_offers_its_own_kind_of_thing_to_wait_on),
#ifdef TKWI_WINDOWS
        cmocka_unit_test(the_handle_is_signalled_from_when_there_is_work_until_the_dispatch),
        cmocka_unit_test(another_threads_set_signals_the_handle_every_time),
        cmocka_unit_test(a_destroy_closes_the_handle),
        cmocka_unit_test(a_handle_that_the_user_closed_is_reported),
#endif
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
