/* A save may use all of a capacity's slack, so no later release may hold less than 1.1.0 did. */
#include "support/testing.h"

#include <tickwheel/loop.h>

typedef struct {
    uint32_t capacity, timers, scopes;
} held;

static tkw_ticks never_called(void *arg, const tkw_call *call) {
    (void)arg;
    (void)call;
    fail();
    return TKW_STOP;
}

static void assert_holds(tkw_wheel *wheel, held least) {
    uint32_t timers = 0;
    uint32_t scopes = 0;
    while (tkw_after(wheel, 1, never_called, NULL).id != 0) {
        timers++;
    }
    while (tkw_scope_open(wheel, NULL).id != 0) {
        scopes++;
    }
    assert_in_range(timers, least.timers, least.capacity + 1024);
    assert_in_range(scopes, least.scopes, 2 * least.capacity + 1024);
}

static void a_wheel_holds_what_it_did(void **state) {
    (void)state;
    const held sizes[] = {{1, 12, 4}, {64, 75, 67}, {1000, 1282, 1061}, {40000, 41022, 40255}};
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        tkw_wheel *const wheel = tkw_create(&(tkw_config){.max_timers = sizes[i].capacity});
        assert_holds(wheel, sizes[i]);
        assert_ok(tkw_destroy(wheel));
    }
}

static void a_loops_wheel_holds_what_it_did(void **state) {
    (void)state;
    const held sizes[] = {{1, 2, 3}, {64, 65, 131}, {1000, 1126, 2061}, {40000, 40766, 80255}};
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        tkw_loop *const loop = tkw_loop_create(&(tkw_loop_config){.max_timers = sizes[i].capacity});
        assert_holds(tkw_loop_wheel(loop, TKW_STEPS), sizes[i]);
        assert_ok(tkw_loop_destroy(loop));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_wheel_holds_what_it_did),
        cmocka_unit_test(a_loops_wheel_holds_what_it_did),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
