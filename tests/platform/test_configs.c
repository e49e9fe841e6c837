/* Configs whose fate could differ between processors: limits that x87 holds in more bits than a
 * double has, and sizes against a small address space. */
#include <errno.h>
#include <math.h>
#include <tickwheel/action.h>
#include <tickwheel/lens.h>
#include <tickwheel/loop.h>
#include <tickwheel/realtime.h>

#include "support/testing.h"

static bool loop_takes(double step_length, double step_rate) {
    return tkw_loop_size(&(tkw_loop_config){.step_length = step_length, .step_rate = step_rate}) !=
           0;
}

static bool real_time_takes(double tick_length) {
    return tkw_realtime_size(&(tkw_realtime_config){.tick_length = tick_length}) != 0;
}

static void a_step_of_exactly_a_microsecond_or_an_hour_is_accepted(void **state) {
    (void)state;
    tkw_loop *const loop = tkw_loop_create(&(tkw_loop_config){.step_length = 1e-6});
    assert_non_null(loop);
    assert_ok(tkw_loop_destroy(loop));
    assert_true(loop_takes(3600, 0));
    assert_true(loop_takes(0, 1e6));
    assert_true(loop_takes(0, 1.0 / 3600));
    assert_false(loop_takes(nextafter(1e-6, 0), 0));
    assert_false(loop_takes(nextafter(3600, 4000), 0));
}

static void a_tick_of_exactly_a_microsecond_or_an_hour_is_accepted(void **state) {
    (void)state;
    assert_true(real_time_takes(1e-6));
    assert_true(real_time_takes(3600));
    assert_false(real_time_takes(nextafter(1e-6, 0)));
    assert_false(real_time_takes(nextafter(3600, 4000)));
}

/* On WebAssembly this runs in the 16 MiB that a program has by default. */
static void one_of_each_object_fits_with_its_defaults(void **state) {
    (void)state;
    tkw_wheel *const wheel = tkw_create(NULL);
    assert_non_null(wheel);
    tkw_actions *const actions = tkw_actions_create(wheel, NULL);
    tkw_lens_set *const lenses = tkw_lens_set_create(wheel, NULL);
    tkw_loop *const loop = tkw_loop_create(NULL);
    tkw_realtime *const realtime = tkw_realtime_create(NULL);
    assert_ok(tkw_realtime_destroy(realtime));
    assert_ok(tkw_loop_destroy(loop));
    assert_ok(tkw_lens_set_destroy(lenses));
    assert_ok(tkw_actions_destroy(actions));
    assert_ok(tkw_destroy(wheel));
}

/* Past 4 GiB, a size that wrapped round would give a block that is too small. */
static void a_wheel_too_large_for_32_bits_is_refused(void **state) {
    (void)state;
    if (sizeof(size_t) > 4) {
        skip();
    }
    uint32_t refused = 0;
    for (uint32_t timers = 1 << 20; timers <= TKW_MAX_CAPACITY; timers *= 2) {
        const tkw_config config = {.max_timers = timers};
        const size_t size = tkw_size(&config);
        assert_true(size == 0 || size / timers > 100);
        errno = 0;
        tkw_wheel *const wheel = tkw_create(&config);
        if (wheel == NULL) {
            assert_int_equal(errno, ENOMEM);
            refused++;
        } else {
            assert_ok(tkw_destroy(wheel));
        }
    }
    assert_in_range(refused, 4, 9);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_step_of_exactly_a_microsecond_or_an_hour_is_accepted),
        cmocka_unit_test(a_tick_of_exactly_a_microsecond_or_an_hour_is_accepted),
        cmocka_unit_test(one_of_each_object_fits_with_its_defaults),
        cmocka_unit_test(a_wheel_too_large_for_32_bits_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
