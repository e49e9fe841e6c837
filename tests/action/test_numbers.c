/* Doubles, integers and relative properties. */
#include <float.h>
#include <math.h>

#include "action/fixture.h"

#define RELATIVE_TO_NOW(step) tkw_action_relative(f->actions, step)
#define EASE_INT32(...) tkw_action_ease_int32(f->actions, __VA_ARGS__)
#define EASE_INT64(...) tkw_action_ease_int64(f->actions, __VA_ARGS__)
#define EASE_DOUBLE(...) tkw_action_ease_double(f->actions, __VA_ARGS__)
#define PLAY(step) assert_ok(tkw_action_start(f->actions, step, NULL))

static void two_relative_eases_add_up_on_one_value(void **state) {
    action_fixture *f = *state;
    float single = 0;
    double twice = 0;
    int32_t whole = 0;
    PLAY(PARALLEL(RELATIVE_TO_NOW(EASE(&single, 160, 16)),
                  RELATIVE_TO_NOW(EASE_DOUBLE(&twice, 160, 16, TKW_EASE_LINEAR)),
                  RELATIVE_TO_NOW(EASE_INT32(&whole, 160, 16, TKW_EASE_LINEAR))));
    rig_advance_to(f->rig, 4);
    PLAY(RELATIVE_TO_NOW(EASE(&single, -32, 4)));
    PLAY(RELATIVE_TO_NOW(EASE_DOUBLE(&twice, -32, 4, TKW_EASE_LINEAR)));
    PLAY(RELATIVE_TO_NOW(EASE_INT32(&whole, -32, 4, TKW_EASE_LINEAR)));
    const int32_t expected[][2] = {{8, 48}, {9, 58}, {16, 128}, {20, 128}};
    for (size_t i = 0; i < COUNT_OF(expected); i++) {
        rig_advance_to(f->rig, (tkw_ticks)expected[i][0]);
        assert_int_equal(whole, expected[i][1]);
        assert_true(single == (float)whole && twice == whole);
    }
}

static void a_lone_relative_ease_lands_on_the_sum_on_every_curve(void **state) {
    action_fixture *f = *state;
    for (uint32_t easing = 0; easing <= TKW_EASE_IN_OUT_BOUNCE; easing++) {
        static const float tenth = 0.1F;
        static const double fine_tenth = 0.1;
        float single = tenth;
        double twice = fine_tenth;
        int64_t whole = INT64_C(1) << 60;
        PLAY(RELATIVE_TO_NOW(tkw_action_ease(f->actions, &single, -tenth, 97, (tkw_easing)easing)));
        PLAY(RELATIVE_TO_NOW(EASE_DOUBLE(&twice, -fine_tenth, 97, (tkw_easing)easing)));
        PLAY(RELATIVE_TO_NOW(EASE_INT64(&whole, 3 - whole, 97, (tkw_easing)easing)));
        assert_ok(tkw_advance(f->wheel, 97));
        assert_true(single == 0 && twice == 0 && whole == 3);
    }
}

static void a_relative_ease_keeps_what_the_game_adds_and_goes_on_in_each_round(void **state) {
    action_fixture *f = *state;
    float position[2] = {0, 0};
    const tkw_property_spec hop = {.values = position, .components = 2, .to = {8, -4}, .ticks = 4};
    PLAY(REPEAT(3, RELATIVE_TO_NOW(tkw_action_property(f->actions, &hop))));
    rig_advance_to(f->rig, 2);
    position[0] = INFINITY;
    position[1] += 100;
    rig_advance_to(f->rig, 3);
    position[0] = 1000;
    rig_advance_to(f->rig, 12);
    assert_true(position[0] == 1018 && position[1] == 88);
}

static void integers_and_doubles_land_exactly(void **state) {
    action_fixture *f = *state;
    int32_t fixed = 0;
    int64_t wide = INT64_MIN;
    double far = -DBL_MAX;
    double fine = 1;
    PLAY(EASE_INT32(&fixed, 0x02000003, 10, TKW_EASE_LINEAR));
    PLAY(EASE_INT64(&wide, INT64_MAX - 1, 10, TKW_EASE_LINEAR));
    PLAY(EASE_DOUBLE(&far, DBL_MAX, 10, TKW_EASE_LINEAR));
    PLAY(EASE_DOUBLE(&fine, 1 + 0x1p-40, 10, TKW_EASE_LINEAR));
    rig_advance_to(f->rig, 5);
    assert_int_equal(fixed, 0x01000002);
    assert_true(wide == 0 && far == 0 && fine == 1 + 0x1p-41);
    rig_advance_to(f->rig, 10);
    assert_int_equal(fixed, 0x02000003);
    assert_true(wide == INT64_MAX - 1 && far == DBL_MAX && fine == 1 + 0x1p-40);
}

static void an_integer_stays_within_its_type_where_a_curve_overshoots(void **state) {
    action_fixture *f = *state;
    int32_t narrow = 0;
    int64_t wide = 0;
    int64_t added = INT64_MAX - 5;
    PLAY(EASE_INT32(&narrow, INT32_MAX - 9, 10, TKW_EASE_OUT_BACK));
    PLAY(EASE_INT64(&wide, INT64_MIN + 9, 10, TKW_EASE_OUT_BACK));
    PLAY(RELATIVE_TO_NOW(EASE_INT64(&added, INT64_MAX, 10, TKW_EASE_LINEAR)));
    rig_advance_to(f->rig, 6);
    assert_true(narrow == INT32_MAX && wide == INT64_MIN && added == INT64_MAX);
    rig_advance_to(f->rig, 10);
    assert_true(narrow == INT32_MAX - 9 && wide == INT64_MIN + 9 && added == INT64_MAX);
}

static tkw_number get_score(void *score) {
    return (tkw_number){.integer = *(const int64_t *)score};
}

static void set_score(void *score, tkw_number value) {
    *(int64_t *)score = value.integer;
}

static float lost_in_the_middle(void *arg, float t) {
    (void)arg;
    return t == 0.5F ? NAN : t * t;
}

static void a_number_may_lie_behind_functions_and_follow_a_curve_of_your_own(void **state) {
    action_fixture *f = *state;
    int64_t score = 1000;
    const tkw_number_spec spec = {.type = TKW_NUMBER_INT64,
                                  .get = get_score,
                                  .set = set_score,
                                  .to = {.integer = 160},
                                  .ticks = 4,
                                  .curve = lost_in_the_middle,
                                  .arg = &score};
    PLAY(SEQUENCE(RELATIVE_TO_NOW(tkw_action_number(f->actions, &spec)),
                  tkw_action_number(f->actions, &spec)));
    const int64_t expected[] = {1010, 1000, 1090, 1160, 1097, 1160, 597, 160};
    for (size_t i = 0; i < COUNT_OF(expected); i++) {
        assert_ok(tkw_tick(f->wheel));
        assert_int_equal(score, expected[i]);
    }
}

static tkw_status start_number(const action_fixture *f, tkw_number_spec spec) {
    return tkw_action_start(f->actions, tkw_action_number(f->actions, &spec), NULL);
}

#define EXPECT_NUMBER(status, ...)                                                                 \
    assert_int_equal(start_number(f, (tkw_number_spec){__VA_ARGS__}), status)
#define EXPECT_START(status, step)                                                                 \
    assert_int_equal(tkw_action_start(f->actions, step, NULL), status)

static void a_malformed_number_or_relative_step_is_refused(void **state) {
    action_fixture *f = *state;
    int64_t value = 0;
    EXPECT_NUMBER(TKW_INVALID, .ticks = 1);
    EXPECT_NUMBER(TKW_INVALID, .get = get_score);
    EXPECT_NUMBER(TKW_INVALID, .value = &value, .set = set_score);
    EXPECT_NUMBER(TKW_INVALID, .value = &value, .type = (tkw_number_type)3);
    EXPECT_NUMBER(TKW_INVALID, .value = &value, .easing = (tkw_easing)31);
    EXPECT_NUMBER(TKW_INVALID, .value = &value, .reserved = {[3] = 1});
    EXPECT_NUMBER(TKW_RANGE, .value = &value, .to = {.real = NAN});
    EXPECT_NUMBER(TKW_RANGE, .value = &value, .ticks = TKW_MAX_DELAY + 1);
    EXPECT_NUMBER(TKW_RANGE, .value = &value, .type = TKW_NUMBER_INT32,
                  .to = {.integer = INT32_MAX + INT64_C(1)});
    EXPECT_START(TKW_INVALID, tkw_action_number(f->actions, NULL));
    EXPECT_START(TKW_INVALID, RELATIVE_TO_NOW(SEQUENCE(WAIT(1))));
    EXPECT_START(TKW_INVALID, tkw_action_relative(NULL, (tkw_action){0}));
    EXPECT_START(TKW_GONE, RELATIVE_TO_NOW((tkw_action){0}));
    EXPECT_START(TKW_FULL, RELATIVE_TO_NOW(tkw_action_failed(TKW_FULL)));
    EXPECT_START(TKW_GONE, tkw_action_failed(TKW_OK));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ACTION_TEST(two_relative_eases_add_up_on_one_value),
        ACTION_TEST(a_lone_relative_ease_lands_on_the_sum_on_every_curve),
        ACTION_TEST(a_relative_ease_keeps_what_the_game_adds_and_goes_on_in_each_round),
        ACTION_TEST(integers_and_doubles_land_exactly),
        ACTION_TEST(an_integer_stays_within_its_type_where_a_curve_overshoots),
        ACTION_TEST(a_number_may_lie_behind_functions_and_follow_a_curve_of_your_own),
        ACTION_TEST(a_malformed_number_or_relative_step_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
