/* Properties and easing curves. */
#include "action/stage.h"

#include <float.h>
#include <math.h>

static void set_to_100(void *value, const tkw_action_event *event) {
    (void)event;
    *(float *)value = 100;
}

static void it_reads_its_start_value_when_it_starts(void **state) {
    stage *s = *state;
    float x = 0;
    START(SEQUENCE(WAIT(2), tkw_action_call(s->actions, set_to_100, &x), EASE(&x, 200, 4)));
    const float expected[] = {0, 100, 125, 150, 175, 200, 200};
    for (size_t i = 0; i < COUNT_OF(expected); i++) {
        assert_ok(tkw_tick(s->wheel));
        assert_true(x == expected[i]);
    }
    assert_log(s->rig, "end:done@6");
}

static void every_easing_ends_exactly_on_the_target(void **state) {
    stage *s = *state;
    for (int easing = 0; easing <= TKW_EASE_IN_OUT_BOUNCE; easing++) {
        float v[5] = {1e8F, -0.3F, -FLT_MAX / 2, 7, 9};
        const tkw_property_spec property = {.values = v,
                                            .components = 4,
                                            .to = {0.1F, 1e-20F, FLT_MAX / 2, 7},
                                            .ticks = 7,
                                            .easing = (tkw_easing)easing};
        assert_ok(tkw_action_start(s->actions, tkw_action_property(s->actions, &property), NULL));
        assert_ok(tkw_advance(s->wheel, 6));
        assert_true(v[0] != 0.1F && isfinite(v[2]) && v[3] == 7);
        assert_ok(tkw_tick(s->wheel));
        assert_memory_equal(v, property.to, sizeof property.to);
        assert_true(v[4] == 9);
    }
}

static void the_curves_have_their_usual_values(void **state) {
    stage *s = *state;
    /* Easing in, at 1/4 and 1/2. */
    const float known[][2] = {{0.0625F, 0.25F},         {0.015625F, 0.125F},
                              {0.003906F, 0.0625F},     {0.000977F, 0.03125F},
                              {0.076120F, 0.292893F},   {0.005524F, 0.03125F},
                              {0.031754F, 0.133975F},   {-0.064137F, -0.087698F},
                              {-0.005524F, -0.015625F}, {0.027344F, 0.234375F}};
    for (size_t family = 0; family < COUNT_OF(known); family++) {
        const size_t in = TKW_EASE_IN_QUAD + 3 * family;
        const float *y = known[family];
        assert_float_equal(tkw_easing_at((tkw_easing)in, 0.25F), y[0], 1e-6F);
        assert_float_equal(tkw_easing_at((tkw_easing)in, 0.5F), y[1], 1e-6F);
        assert_float_equal(tkw_easing_at((tkw_easing)(in + 1), 0.75F), (1 - y[0]), 1e-6F);
        assert_float_equal(tkw_easing_at((tkw_easing)(in + 2), 0.25F), (y[1] / 2), 1e-6F);
        assert_float_equal(tkw_easing_at((tkw_easing)(in + 2), 0.75F), (1 - y[1] / 2), 1e-6F);
    }
    assert_true(tkw_easing_at(TKW_EASE_OUT_ELASTIC, -1) == 0);
    assert_true(tkw_easing_at(TKW_EASE_OUT_ELASTIC, INFINITY) == 1);
    assert_true(isnan(tkw_easing_at(TKW_EASE_LINEAR, NAN)));
    assert_true(isnan(tkw_easing_at((tkw_easing)(TKW_EASE_IN_OUT_BOUNCE + 1), 0.5F)));
    assert_log(s->rig, "");
}

typedef struct {
    tkw_actions *actions;
    tkw_action tree;
    stage_verb_fn *verb_in_curve;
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

static void start_sprite(stage *s, sprite *own, tkw_ticks ticks) {
    const tkw_property_spec move = {.get = get_position,
                                    .set = set_position,
                                    .components = 2,
                                    .to = {8, 24},
                                    .ticks = ticks,
                                    .curve = half_speed,
                                    .arg = own};
    own->actions = s->actions;
    own->tree = START(tkw_action_property(s->actions, &move));
}

static void it_takes_a_setter_and_a_curve_of_the_users(void **state) {
    stage *s = *state;
    sprite own = {.position = {0, 8}};
    start_sprite(s, &own, 4);
    EXPECT_AT(2, "");
    assert_true(own.position[0] == 2 && own.position[1] == 12);
    EXPECT_AT(9, "end:done@4");
    assert_true(own.position[0] == 8 && own.position[1] == 24);
    assert_int_equal(own.writes, 4);
}

static void with_no_ticks_it_jumps(void **state) {
    stage *s = *state;
    sprite own = {0};
    start_sprite(s, &own, 0);
    EXPECT_AT(9, "end:done@1");
    assert_true(own.position[1] == 24 && own.writes == 1);
}

static void a_curve_that_halts_its_tree_stops_the_write(void **state) {
    stage *s = *state;
    sprite cancelled = {.verb_in_curve = tkw_action_cancel};
    sprite paused = {.verb_in_curve = tkw_action_pause};
    start_sprite(s, &cancelled, 2);
    start_sprite(s, &paused, 2);
    EXPECT_AT(5, "end:cancelled@1");
    assert_int_equal(cancelled.writes + paused.writes, 0);
    assert_ok(tkw_action_resume(s->actions, paused.tree));
    EXPECT_AT(9, "end:done@7");
    assert_int_equal(paused.writes, 2);
}

static void a_malformed_property_is_refused(void **state) {
    stage *s = *state;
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
        const tkw_action step = tkw_action_property(s->actions, &cases[i].property);
        assert_int_equal(tkw_action_start(s->actions, step, NULL), cases[i].status);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_STAGE(it_reads_its_start_value_when_it_starts),
        ON_STAGE(every_easing_ends_exactly_on_the_target),
        ON_STAGE(the_curves_have_their_usual_values),
        ON_STAGE(it_takes_a_setter_and_a_curve_of_the_users),
        ON_STAGE(with_no_ticks_it_jumps),
        ON_STAGE(a_curve_that_halts_its_tree_stops_the_write),
        ON_STAGE(a_malformed_property_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
