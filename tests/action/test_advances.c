/* Actions with TKW_ONCE_PER_ADVANCE, and in scopes that have a rate. */
#include <tickwheel/loop.h>

#include "action/fixture.h"

static const tkw_action_spec once = {.flags = TKW_ONCE_PER_ADVANCE};

typedef struct {
    float value;
    uint32_t writes;
} counted_value;

static void get_counted(void *counted, float *values) {
    values[0] = ((const counted_value *)counted)->value;
}

static void set_counted(void *arg, const float *values) {
    counted_value *counted = arg;
    counted->value = values[0];
    counted->writes++;
}

static tkw_action ease_counted(tkw_actions *a, counted_value *counted, float to, tkw_ticks ticks) {
    const tkw_property_spec spec = {
        .get = get_counted, .set = set_counted, .to = {to}, .ticks = ticks, .arg = counted};
    return tkw_action_property(a, &spec);
}

static tkw_actions *store_on(tkw_loop *loop, tkw_loop_clock clock) {
    return tkw_actions_create(tkw_loop_wheel(loop, clock), &(tkw_actions_config){.max_actions = 4});
}

static void a_second_of_game_time_is_written_once_a_frame_with_the_same_values(void **state) {
    (void)state;
    tkw_loop *loop = tkw_loop_create(&(tkw_loop_config){.max_timers = 8});
    tkw_actions *a = store_on(loop, TKW_GAME_TIME);
    counted_value seldom = {0};
    counted_value often = {0};
    float direct = 0;
    assert_ok(tkw_action_start(a, ease_counted(a, &seldom, 7, 1000), &once));
    assert_ok(tkw_action_start(a, ease_counted(a, &often, 7, 1000), NULL));
    assert_ok(tkw_action_start(a, tkw_action_ease(a, &direct, 7, 1000, TKW_EASE_LINEAR), &once));
    for (int frame = 0; frame < 62; frame++) {
        assert_ok(tkw_loop_frame(loop, 1.0 / 60));
        assert_true(seldom.value == often.value && direct == often.value);
    }
    assert_true(seldom.value == 7);
    assert_int_equal(seldom.writes, 60);
    assert_int_equal(often.writes, 1000);
    assert_ok(tkw_actions_destroy(a));
    assert_ok(tkw_loop_destroy(loop));
}

static void a_looping_ease_crosses_a_frame_of_eight_hours_in_a_few_writes(void **state) {
    (void)state;
    tkw_loop *loop = tkw_loop_create(&(tkw_loop_config){.max_timers = 8});
    tkw_actions *a = store_on(loop, TKW_REAL_TIME);
    counted_value glow = {0};
    int64_t angle = 0;
    const tkw_action turn = tkw_action_ease_int64(a, &angle, 360, 1000, TKW_EASE_LINEAR);
    const tkw_action pulse =
        TKW_SEQUENCE(a, ease_counted(a, &glow, 1, 500), ease_counted(a, &glow, 0, 500));
    assert_ok(tkw_action_start(a, tkw_action_forever(a, pulse), &once));
    assert_ok(tkw_action_start(a, tkw_action_forever(a, tkw_action_relative(a, turn)), &once));
    assert_ok(tkw_loop_frame(loop, 8 * 3600 + 0.25));
    assert_true(glow.value == 0.5F);
    assert_int_equal(glow.writes, 7);
    assert_int_equal(angle, 8 * 3600 * 360 + 90);
    tkw_stats stats = {0};
    assert_ok(tkw_get_stats(tkw_loop_wheel(loop, TKW_REAL_TIME), &stats));
    assert_in_range(stats.calls, 1, 30);
    assert_ok(tkw_actions_destroy(a));
    assert_ok(tkw_loop_destroy(loop));
}

static void calls_keep_their_ticks_and_their_rounds_all_run(void **state) {
    action_fixture *f = *state;
    counted_value counted = {0};
    const tkw_action round = SEQUENCE(ease_counted(f->actions, &counted, 1, 10), SAY("A"));
    assert_ok(tkw_action_start(f->actions, REPEAT(5, round), &once));
    EXPECT_AT(100, "A@10 A@20 A@30 A@40 A@50");
    assert_int_equal(counted.writes, 5);
}

static void a_counted_repeat_that_skips_rounds_ends_on_its_tick(void **state) {
    action_fixture *f = *state;
    counted_value counted = {0};
    const tkw_action round =
        PARALLEL(WAIT(7), REPEAT(2, ease_counted(f->actions, &counted, 1, 2)), WAIT(3));
    assert_ok(tkw_action_start(f->actions, SEQUENCE(REPEAT(1000000, round), SAY("A")), &once));
    EXPECT_AT(9000000, "A@7000000");
    assert_int_equal(counted.writes, 6);
}

static void an_unknown_flag_is_refused(void **state) {
    action_fixture *f = *state;
    for (uint32_t bit = 1; bit < 64; bit++) {
        const tkw_action_spec spec = {.flags = UINT64_C(1) << bit};
        assert_int_equal(tkw_action_start(f->actions, WAIT(1), &spec), TKW_INVALID);
    }
}

static tkw_scope open_at(const action_fixture *f, uint32_t numerator, uint32_t denominator) {
    return tkw_scope_open(f->wheel, &(tkw_scope_spec){.rate = {numerator, denominator}});
}

static void an_action_slows_with_its_scopes_parent_and_no_other_does(void **state) {
    action_fixture *f = *state;
    const tkw_scope unit = open_at(f, 1, 1);
    const tkw_scope casts = tkw_scope_open(f->wheel, &(tkw_scope_spec){.parent = unit});
    float value = 0;
    action_start_logged_in(f, "slow", casts, REPEAT(2, SEQUENCE(EASE(&value, 10, 10), SAY("A"))));
    action_start_logged(f, "other", WAIT(20));
    EXPECT_AT(4, "");
    assert_ok(tkw_scope_set_rate(f->wheel, unit, (tkw_rate){1, 2}));
    EXPECT_AT(7, "");
    assert_true(value == 5);
    EXPECT_AT(40, "A@16 other:done@20 A@36 slow:done@36");
}

static void a_hastened_action_makes_every_call_and_can_write_once_a_tick(void **state) {
    action_fixture *f = *state;
    counted_value counted = {0};
    const tkw_action_spec spec = {.scope = open_at(f, 100, 1), .flags = TKW_ONCE_PER_ADVANCE};
    const tkw_action tree = PARALLEL(ease_counted(f->actions, &counted, 300, 300),
                                     REPEAT(4, SEQUENCE(WAIT(40), SAY("A"))));
    assert_ok(tkw_action_start(f->actions, tree, &spec));
    EXPECT_AT(1, "A@1 A@1");
    assert_true(counted.value == 100);
    EXPECT_AT(2, "A@2 A@2");
    EXPECT_AT(3, "");
    assert_true(counted.value == 300 && counted.writes == 3);
}

static void a_step_that_is_appended_in_a_slow_scope_is_not_early(void **state) {
    action_fixture *f = *state;
    const tkw_action all = action_start_logged_in(f, "end", open_at(f, 1, 10), PARALLEL(WAIT(5)));
    EXPECT_AT(9, "");
    assert_ok(tkw_action_append(f->actions, all, SEQUENCE(WAIT(1), SAY("A"))));
    EXPECT_AT(50, "A@20 end:done@50");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_second_of_game_time_is_written_once_a_frame_with_the_same_values),
        cmocka_unit_test(a_looping_ease_crosses_a_frame_of_eight_hours_in_a_few_writes),
        ACTION_TEST(calls_keep_their_ticks_and_their_rounds_all_run),
        ACTION_TEST(a_counted_repeat_that_skips_rounds_ends_on_its_tick),
        ACTION_TEST(an_unknown_flag_is_refused),
        ACTION_TEST(an_action_slows_with_its_scopes_parent_and_no_other_does),
        ACTION_TEST(a_hastened_action_makes_every_call_and_can_write_once_a_tick),
        ACTION_TEST(a_step_that_is_appended_in_a_slow_scope_is_not_early),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
