/* Repeats in an advance: every call, or one with TKW_ONCE_PER_ADVANCE. */
#include "support/rig.h"

typedef struct {
    uint64_t calls, missed;
} tally;

static tkw_ticks add_to_tally(void *arg, const tkw_call *call) {
    tally *t = arg;
    t->calls++;
    t->missed += call->missed;
    return TKW_CONTINUE;
}

static void advances_make_every_call_or_one_each(void **state) {
    rig *r = *state;
    tally every = {0};
    tally once = {0};
    rig_set(r, (tkw_spec){.fn = add_to_tally, .arg = &every, .period = 1});
    rig_set(r, (tkw_spec){
                   .fn = add_to_tally, .arg = &once, .period = 1, .flags = TKW_ONCE_PER_ADVANCE});
    for (uint64_t advances = 1; advances <= 25; advances++) {
        assert_ok(tkw_advance(r->wheel, 20));
        assert_int_equal(every.calls, 20 * advances);
        assert_int_equal(once.calls, advances);
        assert_int_equal(once.missed, 19 * advances);
    }
    assert_int_equal(every.missed, 0);
}

static void a_period_skips_to_its_first_multiple_past_the_horizon(void **state) {
    rig *r = *state;
    SET(r, "A", .delay = 3, .period = 10, .flags = TKW_ONCE_PER_ADVANCE);
    assert_log_at(r, 32, "A@3+2");
    assert_log_at(r, 53, "A@33+2");
    assert_log_at(r, 72, "A@63");
    assert_log_at(r, 73, "A@73");
}

static void single_ticks_miss_nothing(void **state) {
    rig *r = *state;
    SET(r, "A", .period = 1, .flags = TKW_ONCE_PER_ADVANCE);
    assert_ok(tkw_tick(r->wheel));
    assert_ok(tkw_tick(r->wheel));
    assert_log(r, "A@1 A@2");
}

static void missed_calls_do_not_use_up_the_count(void **state) {
    rig *r = *state;
    SET(r, "A", .period = 1, .count = 2, .flags = TKW_ONCE_PER_ADVANCE);
    assert_log_at(r, 10, "A@1+9");
    assert_log_at(r, 20, "A@11+9");
    assert_log_at(r, 30, "");
}

static void a_returned_delay_is_lengthened_past_the_horizon(void **state) {
    rig *r = *state;
    rig_actor a = {.name = "A", .returns = 2};
    rig_actor b = {.name = "B", .returns = 19};
    rig_actor c = {.name = "C", .returns = 25};
    SET_ACTOR(r, &a, .delay = 1, .flags = TKW_ONCE_PER_ADVANCE);
    SET_ACTOR(r, &b, .delay = 1, .flags = TKW_ONCE_PER_ADVANCE);
    SET_ACTOR(r, &c, .delay = 1, .flags = TKW_ONCE_PER_ADVANCE);
    assert_log_at(r, 20, "A@1 B@1 C@1");
    assert_log_at(r, 40, "A@21 B@21 C@26");
}

static void a_reset_is_obeyed_as_it_is(void **state) {
    rig *r = *state;
    rig_actor a = {.name = "A", .steps = {STEP(RESET, .ticks = 2)}};
    SET_ACTOR(r, &a, .period = 5, .flags = TKW_ONCE_PER_ADVANCE);
    assert_log_at(r, 20, "A@5+3 A@7+2");
    assert_log_at(r, 22, "A@22");
}

static void a_postponement_is_added_after_the_skip(void **state) {
    rig *r = *state;
    rig_actor a = {.name = "A", .steps = {STEP(POSTPONE, .ticks = 2)}};
    SET_ACTOR(r, &a, .period = 5, .flags = TKW_ONCE_PER_ADVANCE);
    assert_log_at(r, 20, "A@5+3");
    assert_log_at(r, 27, "A@27");
}

static void a_horizon_joins_single_ticks(void **state) {
    rig *r = *state;
    SET(r, "A", .period = 1, .flags = TKW_ONCE_PER_ADVANCE);
    SET(r, "B", .period = 2);
    assert_ok(tkw_set_horizon(r->wheel, 4));
    for (int i = 0; i < 6; i++) {
        assert_ok(tkw_tick(r->wheel));
    }
    assert_log(r, "A@1+3 B@2 B@4 A@5 A@6 B@6");
}

static void the_later_of_horizon_and_advance_counts(void **state) {
    rig *r = *state;
    SET(r, "A", .period = 1, .flags = TKW_ONCE_PER_ADVANCE);
    assert_ok(tkw_set_horizon(r->wheel, 3));
    assert_log_at(r, 10, "A@1+9");
    assert_ok(tkw_set_horizon(r->wheel, 30));
    assert_log_at(r, 20, "A@11+19");
    assert_log_at(r, 31, "A@31");
    assert_ok(tkw_set_horizon(r->wheel, 5));
    assert_log_at(r, 32, "A@32");
}

static void a_callback_can_set_the_horizon(void **state) {
    rig *r = *state;
    rig_actor a = {.name = "A", .steps = {STEP(SET_HORIZON, .ticks = 50)}};
    SET_ACTOR(r, &a, .delay = 1);
    SET(r, "B", .period = 10, .flags = TKW_ONCE_PER_ADVANCE);
    assert_log_at(r, 20, "A@1 B@10+4");
    assert_log_at(r, 60, "B@60");
}

static void the_longest_advance_is_one_call(void **state) {
    rig *r = *state;
    SET(r, "A", .period = 1, .flags = TKW_ONCE_PER_ADVANCE);
    assert_log_at(r, TKW_MAX_DELAY, "A@1+1099511627774");
    assert_log_at(r, TKW_MAX_DELAY + 1, "A@1099511627776");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_EVERY_ROUTE(advances_make_every_call_or_one_each),
        ON_EVERY_ROUTE(a_period_skips_to_its_first_multiple_past_the_horizon),
        ON_OWNER(single_ticks_miss_nothing),
        ON_EVERY_ROUTE(missed_calls_do_not_use_up_the_count),
        ON_OWNER(a_returned_delay_is_lengthened_past_the_horizon),
        ON_OWNER(a_reset_is_obeyed_as_it_is),
        ON_OWNER(a_postponement_is_added_after_the_skip),
        ON_OWNER(a_horizon_joins_single_ticks),
        ON_OWNER(the_later_of_horizon_and_advance_counts),
        ON_OWNER(a_callback_can_set_the_horizon),
        ON_OWNER(the_longest_advance_is_one_call),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
