/* tkw_set_next_arg: a callback keeps a little state in its own argument. */
#include "support/testing.h"

typedef struct {
    uintptr_t last_arg;
    uintptr_t arg_in_notice;
    tkw_status answer_in_notice;
    bool cancels_itself;
} observed;

static tkw_ticks count_up(void *arg, const tkw_call *call) {
    observed *const seen = call->user;
    if (call->ended != TKW_END_NONE) {
        seen->arg_in_notice = (uintptr_t)arg;
        seen->answer_in_notice = tkw_set_next_arg(call, NULL);
        return TKW_STOP;
    }
    seen->last_arg = (uintptr_t)arg;
    if (seen->cancels_itself) {
        assert_int_equal(tkw_cancel(call->wheel, call->timer), TKW_RUNNING);
    }
    assert_ok(tkw_set_next_arg(call, (void *)((uintptr_t)arg + 1)));
    return TKW_CONTINUE;
}

static void later_calls_and_the_notice_get_the_next_arg(void **state) {
    (void)state;
    observed seen = {0};
    tkw_wheel *const wheel = tkw_create(&(tkw_config){.max_timers = 4, .user = &seen});
    const tkw_spec spec = {.fn = count_up, .period = 1, .flags = TKW_NOTIFY_END};
    assert_ok(tkw_set(wheel, &spec, NULL));
    assert_ok(tkw_advance(wheel, 5));
    assert_int_equal(seen.last_arg, 4);
    seen.cancels_itself = true;
    assert_ok(tkw_advance(wheel, 5));
    assert_int_equal(seen.last_arg, 5);
    assert_int_equal(seen.arg_in_notice, 6);
    assert_int_equal(seen.answer_in_notice, TKW_INVALID);
    assert_ok(tkw_destroy(wheel));
}

static void a_next_arg_needs_the_call_of_a_timer(void **state) {
    (void)state;
    tkw_wheel *const wheel = tkw_create(&(tkw_config){.max_timers = 4});
    assert_int_equal(tkw_set_next_arg(NULL, NULL), TKW_INVALID);
    assert_int_equal(tkw_set_next_arg(&(tkw_call){0}, NULL), TKW_INVALID);
    assert_int_equal(tkw_set_next_arg(&(tkw_call){.wheel = wheel}, NULL), TKW_INVALID);
    assert_ok(tkw_destroy(wheel));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(later_calls_and_the_notice_get_the_next_arg),
        cmocka_unit_test(a_next_arg_needs_the_call_of_a_timer),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
