/* Bad input gets its status and changes nothing. */
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "support/rig.h"

static void check_refused(rig *r, tkw_status error, tkw_spec spec) {
    spec.flags |= TKW_NOTIFY_END;
    const rig_step step = rig_step_by(r, r->route, STEP(SET_TIMER, .spec = spec, .timer = {99}));
    assert_int_equal(step.status, error);
    assert_int_equal(step.timer.id, 0);
    assert_int_equal(rig_stats(r).pending, 0);
    assert_int_equal(rig_stats(r).refused, 0);
    assert_int_equal(rig_next_wake(r), TKW_NEVER);
}

static void a_set_past_a_limit_is_out_of_range(void **state) {
    rig *r = *state;
    CONFIGURE(r, .start = 10, .groups = 2);
    check_refused(r, TKW_RANGE, LOGGED("A", .delay = UINT64_MAX));
    check_refused(r, TKW_RANGE, LOGGED("A", .delay = (tkw_ticks)-5));
    check_refused(r, TKW_RANGE, LOGGED("A", .delay = TKW_MAX_DELAY + 1));
    check_refused(r, TKW_RANGE, LOGGED("A", .at = 10 + TKW_MAX_DELAY + 1));
    check_refused(r, TKW_RANGE, LOGGED("A", .at = UINT64_MAX));
    check_refused(r, TKW_RANGE, LOGGED("A", .period = TKW_MAX_PERIOD + 1));
    check_refused(r, TKW_RANGE, LOGGED("A", .delay = 1, .period = UINT64_MAX));
    check_refused(r, TKW_RANGE, LOGGED("A", .group = 2));
    check_refused(r, TKW_RANGE, LOGGED("A", .group = TKW_MAX_GROUPS));
    check_refused(r, TKW_RANGE, LOGGED("A", .group = UINT32_MAX));
    SET(r, "B", .at = 10 + TKW_MAX_DELAY, .group = 1);
    assert_log_at(r, 10 + TKW_MAX_DELAY, "B@1099511627785");
}

static void a_malformed_set_is_invalid(void **state) {
    rig *r = *state;
    check_refused(r, TKW_INVALID, (tkw_spec){.delay = 1});
    check_refused(r, TKW_INVALID, LOGGED("A", .delay = 1, .at = 1));
    check_refused(r, TKW_INVALID, LOGGED("A", .period = 1, .delay = 1, .flags = TKW_START_NOW));
    check_refused(r, TKW_INVALID, LOGGED("A", .period = 1, .at = 1, .flags = TKW_START_NOW));
    check_refused(r, TKW_INVALID, LOGGED("A", .reserved = {1, 0}));
    check_refused(r, TKW_INVALID, LOGGED("A", .reserved = {0, UINT64_C(1) << 63}));
    for (uint32_t flag = TKW_START_PAUSED << 1; flag != 0; flag <<= 1) {
        check_refused(r, TKW_INVALID, LOGGED("A", .flags = flag));
    }
    assert_log_at(r, 9, "");
}

static void null_pointers_are_invalid_except_out(void **state) {
    rig *r = *state;
    tkw_timer timer = {99};
    assert_int_equal(tkw_set(r->wheel, NULL, &timer), TKW_INVALID);
    assert_int_equal(timer.id, 0);
    assert_int_equal(tkw_set(r->wheel, NULL, NULL), TKW_INVALID);
    assert_ok(tkw_set(r->wheel, &LOGGED("A", .delay = 1), NULL));
    assert_int_equal(tkw_query(r->wheel, SET(r, "B", .delay = 1), NULL), TKW_INVALID);
    assert_int_equal(tkw_next_wake(r->wheel, NULL), TKW_INVALID);
    assert_int_equal(tkw_get_stats(r->wheel, NULL), TKW_INVALID);
    assert_int_equal(tkw_visit(r->wheel, (tkw_scope){0}, NULL, NULL), TKW_INVALID);
    assert_log_at(r, 9, "A@1 B@1");
}

static void a_null_wheel_is_invalid(void **state) {
    rig *r = *state;
    const tkw_scope scope = rig_open(r, "S");
    const tkw_timer timer = SET(r, "A", .delay = 1);
    for (rig_verb verb = SET_TIMER; verb < VERB_COUNT; verb++) {
        const rig_step step =
            STEP(verb, .timer = timer, .scope = scope, .spec = LOGGED("B", .delay = 1));
        assert_int_equal(rig_step_on(NULL, step).status, TKW_INVALID);
    }
    assert_int_equal(tkw_after(NULL, 1, rig_log_call, "B").id, 0);
    assert_int_equal(tkw_every(NULL, 1, rig_log_call, "B").id, 0);
    assert_false(tkw_alive(NULL, timer));
    assert_false(tkw_scope_alive(NULL, scope));
    assert_false(tkw_is_owner(NULL));
    assert_int_equal(tkw_now(NULL), 0);
    assert_null(tkw_batch_begin(NULL, 0));
    assert_null(tkw_wheel_of(NULL));
    assert_int_equal(tkw_batch_submit(NULL), TKW_INVALID);
}

static void a_scope_spec_keeps_its_reserved_room_zero(void **state) {
    rig *r = *state;
    for (size_t i = 0; i < COUNT_OF((tkw_scope_spec){0}.reserved); i++) {
        tkw_scope_spec spec = {.on_end = rig_log_call, .arg = "S"};
        spec.reserved[i] = 1;
        assert_int_equal(tkw_scope_open(r->wheel, &spec).id, 0);
    }
    rig_destroy(r);
    assert_log(r, "");
}

static void a_bad_reset_or_postponement_changes_nothing(void **state) {
    rig *r = *state;
    const tkw_timer a = SET(r, "A", .delay = 5);
    const tkw_timer paused = SET(r, "paused", .delay = 5, .flags = TKW_START_PAUSED);
    SET(r, "B", .delay = 5);
    for (rig_verb verb = RESET; verb <= POSTPONE; verb++) {
        assert_int_equal(DO(r, verb, .timer = a, .ticks = TKW_MAX_DELAY + 1), TKW_RANGE);
        assert_int_equal(DO(r, verb, .timer = a, .ticks = UINT64_MAX), TKW_RANGE);
    }
    rig_expect_late_error(r, TKW_RANGE, STEP(POSTPONE, .timer = a, .ticks = TKW_MAX_DELAY - 4));
    rig_expect_late_error(r, TKW_RANGE,
                          STEP(POSTPONE, .timer = paused, .ticks = TKW_MAX_DELAY - 4));
    assert_ok(DO(r, POSTPONE, .timer = paused, .ticks = TKW_MAX_DELAY - 5));
    assert_int_equal(rig_info(r, paused).remaining, TKW_MAX_DELAY);
    assert_log_at(r, 9, "A@5 B@5");
}

static void a_postponement_in_the_call_has_the_same_limit(void **state) {
    rig *r = *state;
    rig_actor a = {.name = "A",
                   .steps = {STEP(RESET, .ticks = 5), STEP(POSTPONE, .ticks = TKW_MAX_DELAY - 4)}};
    SET_ACTOR(r, &a, .delay = 1);
    assert_log_at(r, 9, "A@1 A@6");
    assert_int_equal(a.steps[1].status, TKW_RANGE);
}

static void ticking_past_a_limit_is_out_of_range(void **state) {
    rig *r = *state;
    SET(r, "A", .delay = 1);
    assert_int_equal(tkw_advance(r->wheel, TKW_MAX_DELAY + 1), TKW_RANGE);
    assert_int_equal(tkw_advance(r->wheel, UINT64_MAX), TKW_RANGE);
    assert_int_equal(tkw_set_horizon(r->wheel, TKW_MAX_DELAY + 1), TKW_RANGE);
    assert_ok(tkw_set_horizon(r->wheel, TKW_MAX_DELAY));
    assert_ok(tkw_tick_begin(r->wheel));
    assert_int_equal(tkw_tick_through(r->wheel, 1), TKW_RANGE);
    assert_log(r, "");
    assert_ok(tkw_tick_end(r->wheel));
    assert_log(r, "A@1");
}

static void tick_calls_out_of_sequence_are_invalid(void **state) {
    rig *r = *state;
    SET(r, "A", .period = 1);
    assert_int_equal(tkw_tick_through(r->wheel, 0), TKW_INVALID);
    assert_int_equal(tkw_tick_end(r->wheel), TKW_INVALID);
    assert_ok(tkw_tick_begin(r->wheel));
    for (rig_verb verb = TICK; verb <= TICK_BEGIN; verb++) {
        assert_int_equal(DO(r, verb, .ticks = 1), TKW_INVALID);
    }
    assert_log(r, "");
    assert_ok(tkw_tick_end(r->wheel));
    assert_int_equal(tkw_tick_end(r->wheel), TKW_INVALID);
    assert_log_at(r, 2, "A@1 A@2");
}

static void check_bad_config(tkw_config config) {
    errno = 0;
    assert_null(tkw_create(&config));
    assert_int_equal(errno, EINVAL);
}

static void a_bad_config_makes_no_wheel(void **state) {
    (void)state;
    check_bad_config((tkw_config){.max_timers = TKW_MAX_CAPACITY + 1});
    check_bad_config((tkw_config){.max_scopes = TKW_MAX_CAPACITY + 1});
    check_bad_config((tkw_config){.max_commands = UINT32_MAX});
    check_bad_config((tkw_config){.groups = TKW_MAX_GROUPS + 1});
    check_bad_config((tkw_config){.start = TKW_MAX_TICK + 1});
    tkw_config config = {0};
    for (size_t i = 0; i < COUNT_OF(config.reserved); i++) {
        config.reserved[i] = 1;
        check_bad_config(config);
        config.reserved[i] = 0;
    }
}

static void every_status_has_its_own_text(void **state) {
    (void)state;
    for (tkw_status a = TKW_OK; a <= TKW_UNNAMED + 1; a++) {
        assert_true(strlen(tkw_status_text(a)) > 0);
        for (tkw_status b = TKW_OK; b < a; b++) {
            assert_string_not_equal(tkw_status_text(a), tkw_status_text(b));
        }
    }
    assert_non_null(tkw_status_text((tkw_status)-1));
}

static void the_library_and_the_header_agree_on_the_version(void **state) {
    (void)state;
    char text[32];
    (void)snprintf(text, sizeof text, "%d.%d.%d", TKW_VERSION_MAJOR, TKW_VERSION_MINOR,
                   TKW_VERSION_PATCH);
    assert_string_equal(tkw_version(), text);
    assert_int_equal(tkw_version_number(), TKW_VERSION_NUMBER);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_EVERY_ROUTE(a_set_past_a_limit_is_out_of_range),
        ON_EVERY_ROUTE(a_malformed_set_is_invalid),
        ON_OWNER(null_pointers_are_invalid_except_out),
        ON_OWNER(a_null_wheel_is_invalid),
        ON_OWNER(a_scope_spec_keeps_its_reserved_room_zero),
        ON_EVERY_ROUTE(a_bad_reset_or_postponement_changes_nothing),
        ON_OWNER(a_postponement_in_the_call_has_the_same_limit),
        ON_OWNER(ticking_past_a_limit_is_out_of_range),
        ON_OWNER(tick_calls_out_of_sequence_are_invalid),
        cmocka_unit_test(a_bad_config_makes_no_wheel),
        cmocka_unit_test(every_status_has_its_own_text),
        cmocka_unit_test(the_library_and_the_header_agree_on_the_version),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
