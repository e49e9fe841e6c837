/* Properties. */
#include "action/fixture.h"

#include <float.h>
#include <math.h>

static void set_to_100(void *value, const tkw_action_event *event) {
    (void)event;
    *(float *)value = 100;
}

static void it_reads_its_start_value_when_it_starts(void **state) {
    action_fixture *f = *state;
    float x = 0;
    START(SEQUENCE(WAIT(2), tkw_action_call(f->actions, set_to_100, &x), EASE(&x, 200, 4)));
    const float expected[] = {0, 100, 125, 150, 175, 200, 200};
    for (size_t i = 0; i < COUNT_OF(expected); i++) {
        assert_ok(tkw_tick(f->wheel));
        assert_true(x == expected[i]);
    }
    assert_log(f->rig, "end:done@6");
}

static void every_easing_ends_exactly_on_the_target(void **state) {
    action_fixture *f = *state;
    for (int easing = 0; easing <= TKW_EASE_IN_OUT_BOUNCE; easing++) {
        float v[5] = {1e8F, -0.3F, -FLT_MAX / 2, 7, 9};
        const tkw_property_spec property = {.values = v,
                                            .components = 4,
                                            .to = {0.1F, 1e-20F, FLT_MAX / 2, 7},
                                            .ticks = 7,
                                            .easing = (tkw_easing)easing};
        assert_ok(tkw_action_start(f->actions, tkw_action_property(f->actions, &property), NULL));
        assert_ok(tkw_advance(f->wheel, 6));
        assert_true(v[0] != 0.1F && isfinite(v[2]) && v[3] == 7);
        assert_ok(tkw_tick(f->wheel));
        assert_memory_equal(v, property.to, sizeof property.to);
        assert_true(v[4] == 9);
    }
}

typedef struct {
    tkw_actions *actions;
    tkw_action tree;
    action_verb_fn *verb_in_curve;
    float position[2];
    uint32_t writes;
} sprite;

static void get_position(void *arg, float *values) {
    values[0] = ((sprite *)arg)->position[0];
    values[1] = ((sprite *)arg)->position[1];
}

static void set_position(void *arg, const float *values) {
    sprite *own = arg;
    own->position[0] = values[0];
    own->position[1] = values[1];
    own->writes++;
}

static float half_speed(void *arg, float t) {
    sprite *own = arg;
    if (own->verb_in_curve != NULL) {
        own->verb_in_curve(own->actions, own->tree);
    }
    return t / 2;
}

static void start_sprite(action_fixture *f, sprite *own, tkw_ticks ticks) {
    const tkw_property_spec move = {.get = get_position,
                                    .set = set_position,
                                    .components = 2,
                                    .to = {8, 24},
                                    .ticks = ticks,
                                    .curve = half_speed,
                                    .arg = own};
    own->actions = f->actions;
    own->tree = START(tkw_action_property(f->actions, &move));
}

static void it_takes_a_setter_and_a_curve_of_the_users(void **state) {
    action_fixture *f = *state;
    sprite own = {.position = {0, 8}};
    start_sprite(f, &own, 4);
    EXPECT_AT(2, "");
    assert_true(own.position[0] == 2 && own.position[1] == 12);
    EXPECT_AT(9, "end:done@4");
    assert_true(own.position[0] == 8 && own.position[1] == 24);
    assert_int_equal(own.writes, 4);
}

static void with_no_ticks_it_jumps(void **state) {
    action_fixture *f = *state;
    sprite own = {0};
    start_sprite(f, &own, 0);
    EXPECT_AT(9, "end:done@1");
    assert_true(own.position[1] == 24 && own.writes == 1);
}

static void a_curve_that_halts_its_tree_stops_the_write(void **state) {
    action_fixture *f = *state;
    sprite cancelled = {.verb_in_curve = tkw_action_cancel};
    sprite paused = {.verb_in_curve = tkw_action_pause};
    start_sprite(f, &cancelled, 2);
    start_sprite(f, &paused, 2);
    EXPECT_AT(5, "end:cancelled@1");
    assert_int_equal(cancelled.writes + paused.writes, 0);
    assert_ok(tkw_action_resume(f->actions, paused.tree));
    EXPECT_AT(9, "end:done@7");
    assert_int_equal(paused.writes, 2);
}

static void a_malformed_property_is_refused(void **state) {
    action_fixture *f = *state;
    float x = 0;
    const struct {
        tkw_property_spec property;
        tkw_status status;
    } cases[] = {{{.ticks = 1}, TKW_INVALID},
                 {{.set = set_position}, TKW_INVALID},
                 {{.get = get_position}, TKW_INVALID},
                 {{.values = &x, .get = get_position, .set = set_position}, TKW_INVALID},
                 {{.values = &x, .easing = (tkw_easing)(TKW_EASE_IN_OUT_BOUNCE + 1)}, TKW_INVALID},
                 {{.values = &x, .easing = TKW_EASE_IN_QUAD, .curve = half_speed}, TKW_INVALID},
                 {{.values = &x, .reserved = {[3] = 1}}, TKW_INVALID},
                 {{.values = &x, .components = TKW_ACTION_MAX_COMPONENTS + 1}, TKW_RANGE},
                 {{.values = &x, .ticks = TKW_MAX_DELAY + 1}, TKW_RANGE},
                 {{.values = &x, .to = {NAN}}, TKW_RANGE},
                 {{.values = &x, .to = {INFINITY}}, TKW_RANGE}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const tkw_action step = tkw_action_property(f->actions, &cases[i].property);
        assert_int_equal(tkw_action_start(f->actions, step, NULL), cases[i].status);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ACTION_TEST(it_reads_its_start_value_when_it_starts),
        ACTION_TEST(every_easing_ends_exactly_on_the_target),
        ACTION_TEST(it_takes_a_setter_and_a_curve_of_the_users),
        ACTION_TEST(with_no_ticks_it_jumps),
        ACTION_TEST(a_curve_that_halts_its_tree_stops_the_write),
        ACTION_TEST(a_malformed_property_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
