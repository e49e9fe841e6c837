/* Changing a live timer's period and count. */
#include "support/rig.h"

typedef struct {
    tkw_timer timer;
    bool is_count;
    uint64_t value;
    tkw_status status;
} repeat_change;

static void change_repeats(tkw_wheel *wheel, void *arg) {
    repeat_change *change = arg;
    change->status = change->is_count ? tkw_set_count(wheel, change->timer, (uint32_t)change->value)
                                      : tkw_set_period(wheel, change->timer, change->value);
}

static tkw_status try_change(rig *r, repeat_change change) {
    rig_run(r, r->route, change_repeats, &change);
    return change.status;
}

#define SET_PERIOD(r, which, ticks)                                                                \
    try_change(r, (repeat_change){.timer = (which), .value = (ticks)})
#define SET_COUNT(r, which, calls)                                                                 \
    try_change(r, (repeat_change){.timer = (which), .is_count = true, .value = (calls)})

static void a_new_period_keeps_the_next_call_the_place_and_the_handle(void **state) {
    rig *r = *state;
    const tkw_timer timer = SET(r, "A", .period = 10);
    SET(r, "B", .delay = 13);
    rig_advance_to(r, 4);
    assert_ok(SET_PERIOD(r, timer, 3));
    assert_log_at(r, 16, "A@10 A@13 B@13 A@16");
    assert_int_equal(rig_info(r, timer).period, 3);
}

static void a_period_can_be_given_and_taken_away(void **state) {
    rig *r = *state;
    const tkw_timer timer = SET(r, "A", .delay = 2);
    assert_ok(SET_PERIOD(r, timer, 5));
    assert_log_at(r, 8, "A@2 A@7");
    assert_ok(SET_PERIOD(r, timer, 0));
    assert_log_at(r, 99, "A@12");
    assert_int_equal(SET_PERIOD(r, timer, 1), TKW_GONE);
    assert_int_equal(SET_COUNT(r, timer, 1), TKW_GONE);
}

static void periods_and_counts_of_every_size_replace_each_other(void **state) {
    rig *r = *state;
    const tkw_timer timer = SET(r, "A", .period = 70000, .count = 1000);
    const uint32_t values[] = {1, UINT32_MAX, 63, 64, 0, 8190, 8191, 5};
    for (size_t i = 0; i < COUNT_OF(values); i++) {
        assert_ok(SET_PERIOD(r, timer, values[i]));
        assert_ok(SET_COUNT(r, timer, values[COUNT_OF(values) - 1 - i]));
        assert_int_equal(rig_info(r, timer).period, values[i]);
        assert_int_equal(rig_info(r, timer).calls_left, values[COUNT_OF(values) - 1 - i]);
    }
    assert_int_equal(SET_PERIOD(r, timer, TKW_MAX_PERIOD + 1), TKW_RANGE);
    assert_int_equal(rig_info(r, timer).period, 5);
    assert_log_at(r, 99999, "A@70000");
}

static void a_count_can_be_refilled_cut_and_lifted(void **state) {
    rig *r = *state;
    const tkw_timer timer = SET(r, "A", .period = 1, .count = 3, .flags = TKW_NOTIFY_END);
    assert_log_at(r, 2, "A@1 A@2");
    assert_ok(SET_COUNT(r, timer, 3));
    assert_log_at(r, 4, "A@3 A@4");
    assert_ok(SET_COUNT(r, timer, 0));
    assert_log_at(r, 7, "A@5 A@6 A@7");
    assert_ok(SET_COUNT(r, timer, 1));
    assert_log_at(r, 99, "A@8 A:done@8");
}

static tkw_ticks ask_for_two_more(void *has_asked, const tkw_call *call) {
    if (!*(bool *)has_asked) {
        *(bool *)has_asked = true;
        assert_int_equal(tkw_set_count(call->wheel, call->timer, UINT32_MAX), TKW_RANGE);
        assert_ok(tkw_set_count(call->wheel, call->timer, 2));
        assert_ok(tkw_set_period(call->wheel, call->timer, 10));
    }
    return rig_log_call("A", call);
}

static void a_last_call_can_ask_for_more(void **state) {
    rig *r = *state;
    bool has_asked = false;
    rig_set(r, (tkw_spec){.fn = ask_for_two_more, .arg = &has_asked, .period = 3, .count = 1});
    assert_log_at(r, 99, "A@3 A@13 A@23");
}

static void a_new_period_is_in_the_scopes_ticks_and_keeps_the_pause(void **state) {
    rig *r = *state;
    const tkw_scope unit = tkw_scope_open(r->wheel, &(tkw_scope_spec){.rate = {2, 3}});
    const tkw_timer timer = SET(r, "A", .period = 1, .scope = unit, .flags = TKW_START_PAUSED);
    assert_ok(SET_PERIOD(r, timer, 3));
    assert_log_at(r, 10, "");
    assert_ok(DO(r, RESUME, .timer = timer));
    assert_log_at(r, 21, "A@12 A@16 A@21");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_EVERY_ROUTE(a_new_period_keeps_the_next_call_the_place_and_the_handle),
        ON_EVERY_ROUTE(a_period_can_be_given_and_taken_away),
        ON_EVERY_ROUTE(periods_and_counts_of_every_size_replace_each_other),
        ON_EVERY_ROUTE(a_count_can_be_refilled_cut_and_lifted),
        ON_OWNER(a_last_call_can_ask_for_more),
        ON_EVERY_ROUTE(a_new_period_is_in_the_scopes_ticks_and_keeps_the_pause),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
