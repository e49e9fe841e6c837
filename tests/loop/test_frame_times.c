/* What a frame's time counts for: smoothing, hitches, the cap, and steps that are stopped. */
#include <errno.h>
#include <math.h>

#include "loop/scene.h"

#define SMOOTHING 0.002

/* Plays a display's frames, each read up to 0.5 ms off, and checks that the clocks keep up with the
 * readings. Gives how many frames end a `group` of them that did not have exactly `steps` steps. */
static int count_uneven(scene *s, uint64_t seed, double hertz, int group, uint64_t steps) {
    double last = (harness_random(&seed, 1001) - 500.0) * 1e-6;
    const double first = last;
    uint64_t history[4] = {0};
    int uneven = 0;
    for (int frame = 1; frame <= 3600; frame++) {
        const double read = frame / hertz + (harness_random(&seed, 1001) - 500.0) * 1e-6;
        scene_play(s, 1, read - last);
        last = read;
        const tkw_loop_info info = scene_info(s);
        assert_true(fabs(info.real_time - (read - first)) <= SMOOTHING + 1e-8);
        assert_near(info.game_time, info.real_time);
        uneven += frame >= group && info.steps - history[frame % group] != steps;
        history[frame % group] = info.steps;
    }
    return uneven;
}

static void without_smoothing_noisy_frames_at_the_step_rate_are_uneven(void **state) {
    NEW_SCENE(*state, .step_rate = 60, .max_timers = 8);
    assert_in_range(count_uneven(*state, 1, 60, 1, 1), 500, 3600);
}

static void smoothed_frames_at_the_step_rate_have_one_step_each(void **state) {
    for (uint64_t seed = 1; seed <= 20; seed++) {
        NEW_SCENE(*state, .step_rate = 60, .smoothing = SMOOTHING, .max_timers = 8);
        assert_int_equal(count_uneven(*state, seed, 60, 1, 1), 0);
    }
}

static void smoothed_frames_at_59_94_hz_make_up_only_the_steps_that_they_lack(void **state) {
    for (uint64_t seed = 1; seed <= 20; seed++) {
        NEW_SCENE(*state, .step_rate = 60, .smoothing = SMOOTHING, .max_timers = 8);
        assert_in_range(count_uneven(*state, seed, 59.94, 1, 1), 3, 4);
        assert_int_equal(scene_info(*state).steps, 3603);
    }
}

static void smoothed_frames_at_half_and_twice_the_step_rate_keep_one_rhythm(void **state) {
    for (uint64_t seed = 1; seed <= 10; seed++) {
        NEW_SCENE(*state, .step_rate = 60, .smoothing = SMOOTHING, .max_timers = 8);
        assert_int_equal(count_uneven(*state, seed, 30, 1, 2), 0);
        NEW_SCENE(*state, .step_rate = 60, .smoothing = SMOOTHING, .max_timers = 8);
        assert_int_equal(count_uneven(*state, seed, 120, 2, 1), 0);
    }
}

static void smoothing_evens_out_frames_that_have_nothing_to_do_with_the_steps(void **state) {
    scene *s = *state;
    NEW_SCENE(s, .step_rate = 60, .smoothing = SMOOTHING, .max_timers = 8);
    for (int frame = 0; frame < 1000; frame++) {
        scene_play(s, 1, 1.0 / 144 + (frame % 2 == 0 ? 0.0009 : -0.0009));
        assert_true(frame < 100 || fabs(scene_info(s).real_elapsed - 1.0 / 144) < 0.0001);
    }
    assert_true(fabs(scene_info(s).real_time - 1000.0 / 144) <= SMOOTHING + 1e-8);
}

static void with_smoothing_a_frame_of_one_steps_length_still_runs_one_step(void **state) {
    scene *s = *state;
    NEW_SCENE(s, .step_rate = 60, .smoothing = SMOOTHING, .max_timers = 8);
    uint64_t seed = 1;
    for (int frame = 0; frame < 2000; frame++) {
        scene_play(s, 1, harness_random(&seed, 40000) * 1e-6);
        scene_play(s, 1, 1.0 / 60);
        assert_int_equal(scene_info(s).frame_steps, 1);
    }
}

static void a_discarded_hitch_is_not_taken_from_what_was_set_after_it(void **state) {
    scene *s = *state;
    NEW_SCENE(s, .step_length = 0.1, .max_timers = 8);
    CUE(s, "game", .delay = 1);
    CUE(s, "real", .clock = TKW_REAL_TIME, .delay = 1);
    CUE(s, "steps", .clock = TKW_STEPS, .delay = 10);
    (void)tkw_after(tkw_loop_wheel(s->loop, TKW_REAL_TIME), 1000, scene_log_plain_call, "wheel");
    assert_ok(tkw_loop_discard_hitch(s->loop));
    scene_play(s, 1, 0.6);
    assert_true(scene_info(s).real_elapsed == 0 && scene_info(s).discarded == 0.6);
    assert_plays(s, 10, 0.1, "steps@11 wheel@11 game@11 real@11");
    assert_true(scene_info(s).discarded == 0);
}

static tkw_ticks count_plain_call(void *calls, const tkw_call *call) {
    (void)call;
    ++*(uint64_t *)calls;
    return TKW_CONTINUE;
}

static void a_cap_on_elapsed_time_bounds_the_work_after_a_suspend(void **state) {
    scene *s = *state;
    NEW_SCENE(s, .max_elapsed = 0.25, .max_timers = 8);
    uint64_t calls = 0;
    (void)tkw_every(tkw_loop_wheel(s->loop, TKW_REAL_TIME), 1, count_plain_call, &calls);
    scene_play(s, 1, 8 * 3600);
    assert_int_equal(calls, 250);
    assert_near(scene_info(s).game_time, 0.25);
    assert_near(scene_info(s).discarded, 8 * 3600 - 0.25);
    scene_play(s, 1, 0.1);
    assert_int_equal(calls, 350);
}

static void a_cap_or_smoothing_that_is_no_time_is_refused(void **state) {
    (void)state;
    const tkw_loop_config configs[] = {
        {.max_elapsed = -1},  {.max_elapsed = NAN},
        {.max_elapsed = 2e6}, {.smoothing = -1},
        {.smoothing = NAN},   {.smoothing = 1.5},
        {.reserved_half = 1}, {.max_linked_objects = TKW_LOOP_MAX_CAPACITY + 1}};
    for (size_t i = 0; i < COUNT_OF(configs); i++) {
        errno = 0;
        assert_null(tkw_loop_create(&configs[i]));
        assert_int_equal(errno, EINVAL);
    }
}

static void pause_and_stop(void *left, const tkw_loop_call *call) {
    assert_ok(tkw_loop_set_paused(call->loop, true));
    assert_ok(tkw_loop_stop_steps(call->loop, *(const tkw_steps_left *)left));
}

static void step_25_is_the_last_at_every_frame_rate_and_the_rest_are_owed_or_dropped(void **state) {
    scene *s = *state;
    for (tkw_steps_left left = TKW_OWE_STEPS; left <= TKW_DROP_STEPS; left++) {
        for (uint64_t each = 1; each <= 7; each++) {
            scene_restart(s);
            TIMER(s->loop, .fn = pause_and_stop, .arg = &left, .clock = TKW_STEPS, .delay = 25);
            scene_play(s, 30, (double)each);
            const uint64_t rest = (each - 25 % each) % each;
            const uint64_t owed = left == TKW_OWE_STEPS ? rest : 0;
            assert_int_equal(scene_info(s).steps, 25);
            assert_int_equal(scene_info(s).owed_steps, owed);
            assert_near(scene_info(s).total_dropped, (double)(rest - owed));

            assert_ok(tkw_loop_set_paused(s->loop, false));
            scene_play(s, 10, 1);
            assert_int_equal(scene_info(s).steps, 35 + owed);
            assert_near(scene_info(s).game_time, (double)(35 + owed));
        }
    }
}

static void play_a_frame_with_no_steps(const scene *s, double elapsed) {
    assert_ok(tkw_loop_begin(s->loop, elapsed));
    assert_ok(tkw_loop_stop_steps(s->loop, TKW_OWE_STEPS));
    assert_int_equal(tkw_loop_next_step(s->loop), TKW_GONE);
    assert_ok(tkw_loop_end(s->loop));
}

static void a_long_wait_for_a_peer_holds_game_time_and_loses_no_step(void **state) {
    scene *s = *state;
    NEW_SCENE(s, .step_rate = 60, .max_steps = 4, .max_timers = 8);
    for (int frame = 0; frame < 600; frame++) {
        play_a_frame_with_no_steps(s, 1.0 / 60);
        assert_true(scene_info(s).game_time < 4.001 / 60 && scene_info(s).fraction == 1);
    }
    assert_int_equal(scene_info(s).owed_steps, 600);
    for (int frame = 0; frame < 200; frame++) {
        scene_play(s, 1, 1.0 / 60);
        assert_int_equal(scene_info(s).frame_steps, 4);
    }
    const tkw_loop_info info = scene_info(s);
    assert_true(info.owed_steps == 0 && info.total_dropped == 0 && info.fraction < 1);
    assert_true(info.game_time == info.real_time);
}

static void owed_steps_can_be_dropped_between_frames_and_have_a_limit(void **state) {
    scene *s = *state;
    assert_ok(tkw_loop_set_max_steps(s->loop, TKW_NO_STEP_CAP));
    for (int frame = 0; frame < 3; frame++) {
        play_a_frame_with_no_steps(s, TKW_LOOP_MAX_ELAPSED);
    }
    assert_int_equal(scene_info(s).owed_steps, 1000000);
    assert_int_equal(tkw_loop_stop_steps(s->loop, (tkw_steps_left)2), TKW_INVALID);
    assert_ok(tkw_loop_stop_steps(s->loop, TKW_DROP_STEPS));
    scene_play(s, 1, 1);
    assert_int_equal(scene_info(s).steps, 1);
    assert_near(scene_info(s).total_dropped, 3e6);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        IN_SCENE(without_smoothing_noisy_frames_at_the_step_rate_are_uneven),
        IN_SCENE(smoothed_frames_at_the_step_rate_have_one_step_each),
        IN_SCENE(smoothed_frames_at_59_94_hz_make_up_only_the_steps_that_they_lack),
        IN_SCENE(smoothed_frames_at_half_and_twice_the_step_rate_keep_one_rhythm),
        IN_SCENE(smoothing_evens_out_frames_that_have_nothing_to_do_with_the_steps),
        IN_SCENE(with_smoothing_a_frame_of_one_steps_length_still_runs_one_step),
        IN_SCENE(a_discarded_hitch_is_not_taken_from_what_was_set_after_it),
        IN_SCENE(a_cap_on_elapsed_time_bounds_the_work_after_a_suspend),
        IN_SCENE(a_cap_or_smoothing_that_is_no_time_is_refused),
        IN_SCENE(step_25_is_the_last_at_every_frame_rate_and_the_rest_are_owed_or_dropped),
        IN_SCENE(a_long_wait_for_a_peer_holds_game_time_and_loses_no_step),
        IN_SCENE(owed_steps_can_be_dropped_between_frames_and_have_a_limit),
    };
    return cmocka_run_group_tests_name("loop frame times", tests, NULL, NULL);
}
