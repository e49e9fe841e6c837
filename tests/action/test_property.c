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

static float in_out_sine(void *arg, float t) {
    (void)arg;
    return tkw_easing_at(TKW_EASE_IN_OUT_SINE, t);
}

/* A property with a curve of its own is walked on every tick. The others take short cuts, which
 * differ by their number, their components and their length. */
static void every_way_of_writing_an_ease_gives_the_same_bits(void **state) {
    action_fixture *f = *state;
    const tkw_ticks lengths[] = {7, 66000, (1 << 24) - 1, 1 << 24};
    for (size_t i = 0; i < COUNT_OF(lengths); i++) {
        float values[7] = {0};
        tkw_action eases[6];
        for (uint32_t k = 0; k < COUNT_OF(eases); k++) {
            const tkw_property_spec spec = {.values = &values[k],
                                            .components = k == 5 ? 2 : 1,
                                            .to = {1000, 1000},
                                            .ticks = lengths[i],
                                            .easing = k == 0 ? 0 : TKW_EASE_IN_OUT_SINE,
                                            .curve = k == 0 ? in_out_sine : NULL};
            eases[k] = tkw_action_property(f->actions, &spec);
        }
        const tkw_scope scope = tkw_scope_open(f->wheel, NULL);
        const tkw_action trees[] = {eases[0], eases[1], PARALLEL(eases[2], eases[3], eases[4]),
                                    eases[5]};
        for (size_t k = 0; k < COUNT_OF(trees); k++) {
            assert_ok(tkw_action_start(f->actions, trees[k], &(tkw_action_spec){.scope = scope}));
        }
        for (tkw_ticks tick = 0; tick < lengths[i] && tick < lengths[1]; tick++) {
            assert_ok(tkw_tick(f->wheel));
            assert_true(values[0] > 0);
            assert_memory_equal(values, values + 1, sizeof values - sizeof *values);
        }
        assert_ok(tkw_scope_close(f->wheel, scope));
    }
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
        ACTION_TEST(every_way_of_writing_an_ease_gives_the_same_bits),
        ACTION_TEST(a_malformed_property_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
