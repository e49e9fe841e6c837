/* The fixed step, the cap, the pause and the time scale. */
#include <math.h>

#include "loop/scene.h"

static void the_default_step_is_32_ms(void **state) {
    (void)state;
    scene s = {.loop = tkw_loop_create(NULL)};
    scene_play(&s, 1, 0.064);
    assert_int_equal(scene_info(&s).steps, 2);
    assert_near(scene_info(&s).step_length, 0.032);
    assert_near(scene_info(&s).step_rate, 31.25);
    scene_play(&s, 1, 0.031999999);
    assert_int_equal(scene_info(&s).steps, 2);
    scene_play(&s, 1, 0.008000001);
    assert_int_equal(scene_info(&s).steps, 3);
    assert_int_equal(scene_info(&s).frames, 3);
    assert_near(scene_info(&s).fraction, 0.25);
    assert_ok(tkw_loop_destroy(s.loop));
}

static void uneven_frames_for_300_seconds_make_18000_steps(void **state) {
    scene *s = *state;
    const tkw_loop_config configs[] = {{.step_rate = 60}, {.step_length = 1.0 / 60}};
    for (size_t i = 0; i < COUNT_OF(configs); i++) {
        scene_configure(s, configs[i]);
        uint64_t seed = i;
        for (uint32_t left = 300 * 7000; left > 0;) { /* no whole nanoseconds */
            uint32_t part = harness_random(&seed, 400);
            part = part < left ? part : left;
            scene_play(s, 1, part / 7000.0);
            left -= part;
        }
        assert_int_equal(scene_info(s).steps, 18000);
        assert_near(scene_info(s).fraction, 0);
        assert_near(scene_info(s).game_time, 300);
    }
}

static void frames_at_the_step_rate_have_one_step_each(void **state) {
    scene *s = *state;
    const double rates[] = {7, 30, 60, 144, 165, 59.94, 60000.0 / 1001, 1.0 / 3, 999983};
    for (size_t i = 0; i < COUNT_OF(rates); i++) {
        NEW_SCENE(s, .step_rate = rates[i]);
        assert_near(scene_info(s).step_rate, rates[i]);
        uint64_t calls = 0;
        TIMER(s->loop, .fn = scene_count_call, .arg = &calls, .period = 1 / rates[i]);
        for (uint64_t frame = 1; frame <= 2000; frame++) {
            scene_play(s, 1, 1 / rates[i]);
            assert_int_equal(scene_info(s).steps, frame);
            assert_int_equal(calls, frame);
        }
    }
}

static void any_rate_keeps_count_over_a_long_frame(void **state) {
    scene *s = *state;
    uint64_t seed = 1;
    for (int i = 0; i < 30; i++) {
        const double rate = exp(harness_random(&seed, 1000000) / 50000.0 - 8);
        NEW_SCENE(s, .step_rate = rate, .max_steps = 1, .max_timers = 1, .max_commands = 1);
        scene_play(s, 1, TKW_LOOP_MAX_ELAPSED);
        const tkw_loop_info info = scene_info(s);
        assert_true(fabs(info.step_rate / rate - 1) < 1e-10);
        assert_true(fabs(info.game_time * info.step_rate - 1 - info.fraction) < 1e-3);
        assert_true(fabs(info.game_time + info.dropped - TKW_LOOP_MAX_ELAPSED) < 1e-6);
    }
}

static void a_stall_is_capped_and_reported(void **state) {
    scene *s = *state;
    NEW_SCENE(s, .step_rate = 60, .max_steps = 5);
    CUE(s, "game", .delay = 7.0 / 60);
    CUE(s, "real", .delay = 7.0 / 60, .clock = TKW_REAL_TIME);
    scene_play(s, 1, 100.5 / 60);
    assert_int_equal(scene_info(s).frame_steps, 5);
    assert_near(scene_info(s).dropped, 95.0 / 60);
    assert_near(scene_info(s).game_elapsed, 5.5 / 60);
    assert_true(fabs(scene_info(s).fraction - 0.5) < 1e-6);
    for (int frame = 0; frame < 2; frame++) {
        scene_play(s, 1, 1.0 / 60);
        assert_int_equal(scene_info(s).frame_steps, 1);
        assert_near(scene_info(s).dropped, 0);
    }
    assert_near(scene_info(s).total_dropped, 95.0 / 60);
    assert_played(s, "real@1 game@3");
}

static void the_cap_can_be_lifted_and_put_back(void **state) {
    scene *s = *state;
    assert_ok(tkw_loop_set_max_steps(s->loop, TKW_NO_STEP_CAP));
    scene_play(s, 1, 1000);
    assert_int_equal(scene_info(s).steps, 1000);
    assert_near(scene_info(s).total_dropped, 0);
    assert_ok(tkw_loop_set_max_steps(s->loop, 0));
    scene_play(s, 1, 1000);
    assert_int_equal(scene_info(s).steps, 1008);
}

static void cue_every_clock_at_10(scene *s) {
    CUE(s, "game", .delay = 10);
    CUE(s, "real", .delay = 10, .clock = TKW_REAL_TIME);
    CUE(s, "step", .delay = 10, .clock = TKW_STEPS);
    CUE(s, "frame", .delay = 10, .clock = TKW_FRAMES);
}

static void a_pause_stops_game_time_and_steps_alone(void **state) {
    scene *s = *state;
    cue_every_clock_at_10(s);
    scene_play(s, 4, 1);
    assert_ok(tkw_loop_set_paused(s->loop, true));
    assert_plays(s, 20, 1, "frame@10 real@10");
    assert_true(scene_info(s).paused);
    assert_ok(tkw_loop_set_paused(s->loop, false));
    assert_plays(s, 20, 1, "step@30 game@30");
}

static void the_scale_acts_on_game_time_and_steps_alone(void **state) {
    scene *s = *state;
    cue_every_clock_at_10(s);
    assert_ok(tkw_loop_set_scale(s->loop, 0.25));
    assert_plays(s, 50, 1, "frame@10 real@10 step@40 game@40");
    assert_near(scene_info(s).game_time, 12.5);
    assert_near(scene_info(s).real_time, 50);
}

static void the_game_is_paused_while_any_lens_lives(void **state) {
    scene *s = *state;
    const tkw_object dialog = tkw_object_open(s->loop, NULL);
    const tkw_scope scope = tkw_object_scope(s->loop, dialog, TKW_REAL_TIME);
    tkw_lens menu;
    assert_ok(tkw_loop_hold_pause(s->loop, NULL, &menu));
    assert_ok(tkw_loop_hold_pause(s->loop, &(tkw_lens_spec){.scope = scope}, NULL));
    CUE(s, "A", .delay = 1);
    scene_play(s, 2, 1);
    assert_ok(tkw_lens_finish(tkw_loop_pause_lenses(s->loop), menu));
    assert_plays(s, 2, 1, "");
    assert_ok(tkw_object_close(s->loop, dialog));
    assert_plays(s, 1, 1, "A@5");

    assert_ok(tkw_loop_hold_pause(s->loop, &(tkw_lens_spec){.ticks = 3000}, NULL));
    CUE(s, "B", .delay = 1);
    assert_plays(s, 5, 1, "B@9");
}

static double next_scale(scene *s) {
    scene_play(s, 1, 1);
    assert_near(scene_info(s).game_elapsed + scene_info(s).dropped, scene_info(s).scale);
    return scene_info(s).scale;
}

static void scale_lenses_multiply(void **state) {
    scene *s = *state;
    tkw_lens_set *scales = tkw_loop_scale_lenses(s->loop);
    tkw_lens half;
    assert_ok(tkw_loop_set_scale(s->loop, 4));
    assert_ok(tkw_loop_hold_scale(s->loop, 0.5, NULL, &half));
    tkw_loop *batch = tkw_loop_batch_begin(s->loop, 1);
    assert_ok(tkw_loop_hold_scale(batch, 0.25, NULL, NULL));
    assert_near(next_scale(s), 2);
    assert_ok(tkw_loop_batch_submit(batch));
    assert_near(next_scale(s), 0.5);
    *(double *)tkw_lens_payload(scales, half) = 3;
    assert_near(next_scale(s), 3);
    *(double *)tkw_lens_payload(scales, half) = NAN;
    assert_near(next_scale(s), 1);
    for (int i = 0; i < 200; i++) {
        assert_ok(tkw_loop_hold_scale(s->loop, TKW_LOOP_MAX_SCALE, NULL, NULL));
    }
    assert_near(next_scale(s), TKW_LOOP_MAX_SCALE);
    assert_ok(tkw_loop_hold_scale(s->loop, 0, NULL, NULL));
    assert_near(next_scale(s), 0);
}

static void no_part_of_a_product_of_scales_overflows_or_vanishes(void **state) {
    scene *s = *state;
    const struct {
        double setting, first, second;
        int count; /* of each */
        double product;
    } cases[] = {{1, 1000, 0.001, 110, 1},     {1, 0.001, 1000, 110, 1},
                 {0.5, 512, 0x1p-9, 500, 0.5}, {3, 0x1p-9, 512, 500, 3},
                 {0, 1000, 1000, 110, 0},      {1, 1000, 0, 110, 0},
                 {1, 1e-300, 1e-300, 500, 0},  {0x1p-1070, 2, 16, 214, 1}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        scene_restart(s);
        assert_ok(tkw_loop_set_scale(s->loop, cases[i].setting));
        for (int held = 0; held < 2 * cases[i].count; held++) {
            const double scale = held < cases[i].count ? cases[i].first : cases[i].second;
            assert_ok(tkw_loop_hold_scale(s->loop, scale, NULL, NULL));
        }
        assert_near(next_scale(s), cases[i].product);
    }
}

/* These are no simple fractions of a nanosecond, so their rounding adds up soonest. */
static void a_frame_of_one_steps_length_runs_one_step_for_any_length(void **state) {
    scene *s = *state;
    const double lengths[] = {3000.0000000000005, 3000.0000000001,   3000.0000009999,
                              999.9999999999995,  3599.123456789123, 1.2345678901234e-6};
    for (size_t i = 0; i < 2 * COUNT_OF(lengths); i++) {
        NEW_SCENE(s, .step_length = lengths[i / 2]);
        const double length = i % 2 == 0 ? lengths[i / 2] : scene_info(s).step_length;
        for (int frame = 0; frame < 3000; frame++) {
            scene_play(s, 1, length);
            assert_int_equal(scene_info(s).frame_steps, 1);
        }
    }
}

static void a_frame_of_one_steps_length_runs_one_step_after_any_other_frame(void **state) {
    scene *s = *state;
    const double rates[] = {30, 60, 144, 59.94};
    for (size_t i = 0; i < COUNT_OF(rates); i++) {
        for (int tenths_of_ns = -20; tenths_of_ns <= 20; tenths_of_ns++) {
            NEW_SCENE(s, .step_rate = rates[i], .max_timers = 1, .max_commands = 1);
            scene_play(s, 1, 1 / rates[i] + tenths_of_ns * 1e-10);
            for (int frame = 0; frame < 20; frame++) {
                const double scale = frame < 10 ? 1 : 0.5;
                assert_ok(tkw_loop_set_scale(s->loop, scale));
                scene_play(s, 1, 1 / rates[i] / scale);
                assert_int_equal(scene_info(s).frame_steps, 1);
            }
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_default_step_is_32_ms),
        IN_SCENE(uneven_frames_for_300_seconds_make_18000_steps),
        IN_SCENE(frames_at_the_step_rate_have_one_step_each),
        IN_SCENE(any_rate_keeps_count_over_a_long_frame),
        IN_SCENE(a_stall_is_capped_and_reported),
        IN_SCENE(the_cap_can_be_lifted_and_put_back),
        IN_SCENE(a_pause_stops_game_time_and_steps_alone),
        IN_SCENE(the_scale_acts_on_game_time_and_steps_alone),
        IN_SCENE(the_game_is_paused_while_any_lens_lives),
        IN_SCENE(scale_lenses_multiply),
        IN_SCENE(no_part_of_a_product_of_scales_overflows_or_vanishes),
        IN_SCENE(a_frame_of_one_steps_length_runs_one_step_for_any_length),
        IN_SCENE(a_frame_of_one_steps_length_runs_one_step_after_any_other_frame),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
