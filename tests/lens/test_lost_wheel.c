/* A callback that destroys the set's wheel leaves no freed pointer in later callbacks' events. */
#include <tickwheel/loop.h>

#include "support/testing.h"

typedef struct {
    tkw_loop *loop; /* or else only the wheel is destroyed */
    tkw_wheel *wheel;
    tkw_lens_change destroys_on;
    bool has_tried, is_destroyed;
    uint32_t finishes, wrong_wheels;
} teardown;

static tkw_status destroy(const teardown *own) {
    return own->loop != NULL ? tkw_loop_destroy(own->loop) : tkw_destroy(own->wheel);
}

static void destroy_once(void *arg, const tkw_lens_event *event) {
    teardown *own = arg;
    if (event->change == own->destroys_on && !own->has_tried) {
        own->has_tried = true;
        own->is_destroyed = destroy(own) == TKW_OK;
    }
}

static void check_wheel(void *arg, const tkw_lens_event *event) {
    teardown *own = arg;
    own->finishes++;
    own->wrong_wheels += event->wheel != (own->is_destroyed ? NULL : own->wheel) ? 1 : 0;
}

static void destroy_from_on_change(teardown own, tkw_ticks ticks) {
    const tkw_lens_set_config config = {.on_change = destroy_once, .arg = &own};
    tkw_lens_set *set = tkw_lens_set_create(own.wheel, &config);
    const tkw_lens_spec spec = {.ticks = ticks, .on_finish = check_wheel, .arg = &own};
    tkw_lens lens;
    assert_ok(tkw_lens_acquire(set, &spec, &lens));
    assert_ok(tkw_lens_on_finish(set, lens, check_wheel, &own));
    tkw_lens_finish(set, lens);
    assert_ok(tkw_lens_set_destroy(set));
    assert_ok(own.is_destroyed ? TKW_OK : destroy(&own));
    assert_true(own.has_tried);
    assert_int_equal(own.finishes, 2);
    assert_int_equal(own.wrong_wheels, 0);
}

static void on_change_may_try_to_destroy_the_loop(void **state) {
    (void)state;
    for (uint32_t i = 0; i < 4; i++) {
        teardown own = {.loop = tkw_loop_create(NULL), .destroys_on = (tkw_lens_change)(i % 2)};
        own.wheel = tkw_loop_wheel(own.loop, TKW_STEPS);
        destroy_from_on_change(own, i / 2);
    }
}

static void on_change_may_try_to_destroy_the_wheel(void **state) {
    (void)state;
    for (uint32_t i = 0; i < 4; i++) {
        const teardown own = {.wheel = tkw_create(NULL), .destroys_on = (tkw_lens_change)(i % 2)};
        destroy_from_on_change(own, i / 2);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(on_change_may_try_to_destroy_the_loop),
        cmocka_unit_test(on_change_may_try_to_destroy_the_wheel),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
