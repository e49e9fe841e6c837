/* Timers on the four clocks: when they run, in what order, and how they change. */
#include <stdlib.h>

#include "loop/scene.h"

static void delay_period_and_count_work_on_every_clock(void **state) {
    scene *s = *state;
    FOR_EACH_CLOCK(clock) {
        scene_restart(s);
        CUE(s, "A", .clock = clock, .delay = 2, .period = 3, .count = 2, .flags = TKW_NOTIFY_END);
        CUE(s, "B", .clock = clock, .period = 5);
        CUE(s, "C", .clock = clock, .delay = 2.01);
        CUE(s, "D", .clock = clock, .period = 100, .flags = TKW_START_NOW);
        assert_plays(s, 10, 1, "D@1 A@2 C@3 A@5 A:done@5 B@5 B@10");
        assert_int_equal(scene_info(s).pending, 2);
    }
}

static void note_step(void *steps, const tkw_loop_call *call) {
    uint64_t *last = steps;
    last[0]++;
    last[1] = scene_info(call->user).steps;
    assert_int_equal(last[1], (last[0] * 15 + 1) / 2);
}

static void a_period_of_7_5_steps_makes_its_80th_call_on_step_600(void **state) {
    scene *s = *state;
    NEW_SCENE(s, .step_rate = 60);
    uint64_t in_seconds[2] = {0};
    uint64_t in_steps[2] = {0};
    TIMER(s->loop, .fn = note_step, .arg = in_seconds, .clock = TKW_STEPS, .period = 0.125,
          .flags = TKW_IN_SECONDS, .count = 80);
    TIMER(s->loop, .fn = note_step, .arg = in_steps, .clock = TKW_STEPS, .period = 7.5,
          .count = 80);
    scene_play(s, 300, 0.047);
    assert_int_equal(in_seconds[0], 80);
    assert_int_equal(in_seconds[1], 600);
    assert_memory_equal(in_seconds, in_steps, sizeof in_steps);
}

static void seconds_round_up_but_not_for_binary_noise(void **state) {
    scene *s = *state;
    NEW_SCENE(s, .step_rate = 100);
    for (int steps = 1; steps <= 300; steps++) {
        const tkw_loop_timer timer =
            CUE(s, "A", .clock = TKW_STEPS, .flags = TKW_IN_SECONDS, .delay = steps / 100.0);
        assert_near(scene_remaining(s, timer), steps / 100.0);
        assert_ok(tkw_loop_reset(s->loop, timer, steps / 100.0 + 1e-9));
        assert_near(scene_remaining(s, timer), (steps + 1) / 100.0);
    }
}

static void time_is_kept_to_the_nanosecond(void **state) {
    scene *s = *state;
    CUE(s, "A", .delay = 0.3);
    CUE(s, "tiny", .delay = 1e-30);
    CUE(s, "far", .delay = 4e6, .clock = TKW_REAL_TIME);
    assert_plays(s, 1, 0, "");
    assert_plays(s, 1, 0.299999999, "tiny@2");
    assert_plays(s, 1, 0.000000001, "A@3");
    assert_plays(s, 4, TKW_LOOP_MAX_ELAPSED, "far@7");
}

static void made_up_calls_run_in_time_order(void **state) {
    scene *s = *state;
    CUE(s, "hit", .period = 0.3);
    CUE(s, "cure", .delay = 0.6);
    CUE(s, "early", .delay = 0.1);
    assert_plays(s, 1, 1, "early@1 hit@1 hit@1 cure@1 hit@1");
}

static void a_short_period_makes_up_its_calls_or_runs_once_a_frame(void **state) {
    scene *s = *state;
    FOR_EACH_CLOCK(clock) {
        scene_restart(s);
        uint64_t calls = 0;
        TIMER(s->loop, .fn = scene_count_call, .arg = &calls, .clock = clock, .period = 0.01);
        CUE(s, "A", .clock = clock, .period = 0.01, .count = 3, .flags = TKW_ONCE_PER_FRAME);
        assert_plays(s, 4, 1, "A@1+99 A@2+99 A@3+99");
        assert_int_equal(calls, 400);
    }
    scene_restart(s);
    CUE(s, "B", .clock = TKW_STEPS, .period = 1, .flags = TKW_ONCE_PER_FRAME);
    assert_plays(s, 2, 5, "B@1+4 B@2+4");
}

static void own_work_runs_between_groups(void **state) {
    scene *s = *state;
    CUE(s, "real0", .clock = TKW_REAL_TIME, .delay = 2);
    CUE(s, "game2", .delay = 0.1, .group = 2);
    CUE(s, "game0", .delay = 0.9);
    CUE(s, "frame1", .clock = TKW_FRAMES, .delay = 1, .group = 1);
    CUE(s, "step1", .clock = TKW_STEPS, .period = 1, .group = 1);
    CUE(s, "step0", .clock = TKW_STEPS, .period = 1);
    assert_ok(tkw_loop_begin(s->loop, 2));
    while (tkw_loop_next_step(s->loop) == TKW_OK) {
        assert_ok(tkw_loop_through(s->loop, 0));
        scene_note(s, "physics");
    }
    assert_ok(tkw_loop_through(s->loop, 1));
    assert_ok(tkw_loop_through(s->loop, 0));
    scene_note(s, "render");
    assert_int_equal(tkw_loop_next_step(s->loop), TKW_GONE);
    assert_ok(tkw_loop_end(s->loop));
    assert_played(s, "step0@1 physics step1@1 step0@1 physics step1@1 "
                     "game0@1 real0@1 frame1@1 render game2@1");
}

static void ask_for_both_frames(void *arg, const tkw_loop_call *call) {
    (void)arg;
    scene *s = call->user;
    CUE(s, "next", .clock = TKW_FRAMES, .delay = 1);
    CUE(s, "this", .clock = TKW_FRAMES);
}

static void this_frame_and_next_frame_mean_that_anywhere(void **state) {
    scene *s = *state;
    FOR_EACH_CLOCK(clock) {
        for (uint32_t group = 0; group < 3; group++) {
            scene_restart(s);
            TIMER(s->loop, .fn = ask_for_both_frames, .clock = clock, .group = group, .delay = 1);
            assert_plays(s, 3, 1, "this@1 next@2");
        }
    }
    assert_ok(tkw_loop_set_paused(s->loop, true));
    assert_ok(tkw_loop_begin(s->loop, 1));
    assert_ok(tkw_loop_through(s->loop, 2));
    ask_for_both_frames(NULL, &(tkw_loop_call){.user = s});
    CUE(s, "game", .delay = 0);
    assert_ok(tkw_loop_end(s->loop));
    assert_plays(s, 1, 1, "this@4 game@4 next@5");
}

static void the_caller_chooses_whether_this_frame_counts(void **state) {
    scene *s = *state;
    FOR_EACH_CLOCK(clock) {
        scene_restart(s);
        CUE(s, "between", .clock = clock, .delay = 4, .flags = TKW_COUNT_THIS_FRAME);
        assert_ok(tkw_loop_begin(s->loop, 1));
        CUE(s, "without", .clock = clock, .delay = 2);
        CUE(s, "with", .clock = clock, .delay = 2, .flags = TKW_COUNT_THIS_FRAME);
        CUE(s, "now", .clock = clock, .delay = 1, .flags = TKW_COUNT_THIS_FRAME);
        assert_ok(tkw_loop_end(s->loop));
        assert_plays(s, 3, 1, "now@1 with@2 without@3 between@4");
    }
}

static void again_in_two(void *steps, const tkw_loop_call *call) {
    *(uint64_t *)steps = *(uint64_t *)steps * 10 + scene_info(call->user).steps;
    assert_ok(tkw_loop_reset(call->loop, call->timer, 2));
}

static void a_delay_in_a_step_does_not_depend_on_the_frames(void **state) {
    scene *s = *state;
    for (int frames = 1; frames <= 8; frames *= 2) {
        scene_restart(s);
        uint64_t steps = 0;
        TIMER(s->loop, .fn = again_in_two, .arg = &steps, .clock = TKW_STEPS, .delay = 1);
        scene_play(s, frames, 8.0 / frames);
        assert_int_equal(steps, 1357);
    }
}

static void a_timer_can_be_paused_for_one_frame(void **state) {
    scene *s = *state;
    FOR_EACH_CLOCK(clock) {
        scene_restart(s);
        const tkw_loop_timer a = CUE(s, "A", .clock = clock, .period = 1, .count = 3, .group = 1);
        const tkw_loop_timer b = CUE(s, "B", .clock = clock, .delay = 5);
        const tkw_loop_timer c = CUE(s, "C", .clock = clock, .delay = 1);
        assert_ok(tkw_loop_skip_frame(s->loop, b));
        assert_ok(tkw_loop_skip_frame(s->loop, b));
        assert_ok(tkw_loop_skip_frame(s->loop, c));
        assert_ok(tkw_loop_pause(s->loop, c));
        assert_plays(s, 1, 1, "A@1");
        assert_ok(tkw_loop_begin(s->loop, 1));
        assert_ok(tkw_loop_skip_frame(s->loop, a));
        assert_ok(tkw_loop_end(s->loop));
        assert_plays(s, 5, 1, "A@3 A@4 B@6");
        assert_ok(tkw_loop_skip_frame(s->loop, c));
        assert_ok(tkw_loop_cancel(s->loop, c));
        assert_plays(s, 1, 1, "");
    }
}

static void a_skip_takes_back_only_the_time_that_counted(void **state) {
    scene *s = *state;
    FOR_EACH_CLOCK(clock) {
        scene_restart(s);
        const tkw_loop_timer resumed =
            CUE(s, "resumed", .clock = clock, .delay = 2, .flags = TKW_START_PAUSED);
        const tkw_loop_timer blinked = CUE(s, "blinked", .clock = clock, .delay = 3);
        assert_ok(tkw_loop_begin(s->loop, 1));
        assert_ok(tkw_loop_through(s->loop, 0));
        assert_ok(tkw_loop_resume(s->loop, resumed));
        assert_ok(tkw_loop_pause(s->loop, blinked));
        assert_ok(tkw_loop_resume(s->loop, blinked));
        const tkw_loop_timer all[] = {
            resumed, blinked, CUE(s, "new", .clock = clock, .delay = 1),
            CUE(s, "counting", .clock = clock, .delay = 4, .flags = TKW_COUNT_THIS_FRAME)};
        for (size_t i = 0; i < COUNT_OF(all); i++) {
            assert_ok(tkw_loop_skip_frame(s->loop, all[i]));
        }
        assert_ok(tkw_loop_end(s->loop));
        assert_plays(s, 5, 1, "new@2 resumed@3 blinked@4 counting@5");
    }
}

static void a_pause_does_not_keep_the_steps_that_a_frame_has_left(void **state) {
    scene *s = *state;
    assert_ok(tkw_loop_begin(s->loop, 3));
    const tkw_loop_timer a = CUE(s, "A", .clock = TKW_STEPS, .delay = 1, .flags = TKW_START_PAUSED);
    const tkw_loop_timer b = CUE(s, "B", .clock = TKW_STEPS, .delay = 1);
    const tkw_loop_timer c = CUE(s, "C", .clock = TKW_STEPS, .delay = 1);
    assert_ok(tkw_loop_pause(s->loop, b));
    assert_ok(tkw_loop_pause(s->loop, c));
    assert_ok(tkw_loop_resume(s->loop, c));
    assert_ok(tkw_loop_end(s->loop));
    assert_plays(s, 2, 1, "C@2");
    assert_ok(tkw_loop_resume(s->loop, a));
    assert_ok(tkw_loop_resume(s->loop, b));
    assert_plays(s, 5, 1, "A@4 B@4");
}

static void pause_itself(void *name, const tkw_loop_call *call) {
    scene_log_call(name, call);
    assert_ok(tkw_loop_pause(call->loop, call->timer));
}

static void pause_freezes_and_reset_keeps_the_rest(void **state) {
    scene *s = *state;
    FOR_EACH_CLOCK(clock) {
        scene_restart(s);
        const tkw_loop_timer a =
            TIMER(s->loop, .fn = pause_itself, .arg = "A", .clock = clock, .period = 10);
        const tkw_loop_timer b =
            CUE(s, "B", .clock = clock, .period = 2, .count = 2, .flags = TKW_START_PAUSED);
        assert_plays(s, 50, 1, "A@10");
        assert_near(scene_remaining(s, a), 10);
        assert_ok(tkw_loop_reset(s->loop, b, 7));
        assert_ok(tkw_loop_resume(s->loop, a));
        scene_play(s, 3, 1);
        assert_ok(tkw_loop_resume(s->loop, a));
        assert_ok(tkw_loop_resume(s->loop, b));
        assert_near(scene_remaining(s, a), 7);
        assert_plays(s, 20, 1, "A@60 B@60 B@62");
        assert_false(tkw_loop_alive(s->loop, b));
        assert_int_equal(tkw_loop_reset(s->loop, b, 1), TKW_GONE);
    }
}

static void cancel_both(void *other, const tkw_loop_call *call) {
    scene_log_call("A", call);
    if (call->ended == TKW_END_NONE) {
        assert_ok(tkw_loop_cancel(call->loop, *(const tkw_loop_timer *)other));
        assert_int_equal(tkw_loop_cancel(call->loop, call->timer), TKW_RUNNING);
        assert_int_equal(tkw_loop_cancel(call->loop, call->timer), TKW_RUNNING);
    }
    assert_false(tkw_loop_alive(call->loop, call->timer));
}

static void a_cancel_in_a_call_stops_what_is_due(void **state) {
    scene *s = *state;
    FOR_EACH_CLOCK(clock) {
        scene_restart(s);
        tkw_loop_timer b;
        TIMER(s->loop, .fn = cancel_both, .arg = &b, .clock = clock, .period = 0.5,
              .flags = TKW_NOTIFY_END);
        b = CUE(s, "B", .clock = clock, .delay = 1, .flags = TKW_NOTIFY_END);
        assert_plays(s, 3, 1, "A@1 A:cancelled@1 B:cancelled@1");
        assert_int_equal(tkw_loop_cancel(s->loop, b), TKW_GONE);
    }
}

static void again_at_once(void *calls, const tkw_loop_call *call) {
    const tkw_status expected = ++*(uint64_t *)calls == 100 ? TKW_GONE : TKW_OK;
    assert_int_equal(tkw_loop_reset(call->loop, call->timer, 0), expected);
}

static void no_callback_makes_a_frame_endless(void **state) {
    scene *s = *state;
    FOR_EACH_CLOCK(clock) {
        scene_restart(s);
        uint64_t calls = 0;
        TIMER(s->loop, .fn = again_at_once, .arg = &calls, .clock = clock, .count = 100);
        scene_play(s, 2, 1);
        assert_int_equal(calls, 2 * (8 + 8)); /* in its group and in the closing */
        scene_play(s, 10, 1);
        assert_int_equal(calls, 100);
    }
}

static void set_one_on_each_frame_clock(void *arg, const tkw_loop_call *call) {
    (void)arg;
    scene *s = call->user;
    CUE(s, "frames", .clock = TKW_FRAMES);
    CUE(s, "game", .clock = TKW_GAME_TIME);
    CUE(s, "real", .clock = TKW_REAL_TIME);
}

static void what_becomes_due_on_a_later_clock_runs_in_the_same_pass(void **state) {
    scene *s = *state;
    TIMER(s->loop, .fn = set_one_on_each_frame_clock, .clock = TKW_FRAMES);
    assert_plays(s, 1, 1, "game@1 real@1 frames@1");
    TIMER(s->loop, .fn = set_one_on_each_frame_clock, .clock = TKW_GAME_TIME);
    assert_plays(s, 1, 1, "real@2 frames@2 game@2");
    TIMER(s->loop, .fn = set_one_on_each_frame_clock, .clock = TKW_REAL_TIME);
    assert_plays(s, 1, 1, "frames@3 game@3 real@3");
}

typedef struct {
    tkw_loop_timer handle;
    uint32_t *calls;
    uint32_t position; /* from 1 */
} crowd_member;

static void note_position(void *arg, const tkw_loop_call *call) {
    (void)call;
    crowd_member *member = arg;
    member->position = ++*member->calls;
}

static void timers_can_be_taken_out_of_a_crowd_that_is_due(void **state) {
    scene *s = *state;
    const uint32_t size = harness_size(20000, 200000);
    FOR_EACH_CLOCK(clock) {
        NEW_SCENE(s, .step_length = 1, .max_timers = size);
        crowd_member *crowd = harness_calloc(size, sizeof *crowd);
        uint32_t calls = 0;
        for (crowd_member *member = crowd; member < crowd + size; member++) {
            member->calls = &calls;
            member->handle =
                TIMER(s->loop, .fn = note_position, .arg = member, .clock = clock, .delay = 1);
        }
        assert_ok(tkw_loop_begin(s->loop, 1));
        assert_ok(tkw_loop_next_step(s->loop));
        for (uint32_t i = 0; i + 2 < size; i += 100) {
            assert_ok(tkw_loop_cancel(s->loop, crowd[i].handle));
            assert_ok(tkw_loop_pause(s->loop, crowd[i + 1].handle));
            assert_ok(tkw_loop_reset(s->loop, crowd[i + 2].handle, 1));
        }
        assert_ok(tkw_loop_end(s->loop));
        for (uint32_t i = 0, position = 0; i < size; i++) {
            assert_int_equal(crowd[i].position, i % 100 < 3 ? 0 : ++position);
        }
        free(crowd);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        IN_SCENE(delay_period_and_count_work_on_every_clock),
        IN_SCENE(a_period_of_7_5_steps_makes_its_80th_call_on_step_600),
        IN_SCENE(seconds_round_up_but_not_for_binary_noise),
        IN_SCENE(time_is_kept_to_the_nanosecond),
        IN_SCENE(made_up_calls_run_in_time_order),
        IN_SCENE(a_short_period_makes_up_its_calls_or_runs_once_a_frame),
        IN_SCENE(own_work_runs_between_groups),
        IN_SCENE(this_frame_and_next_frame_mean_that_anywhere),
        IN_SCENE(the_caller_chooses_whether_this_frame_counts),
        IN_SCENE(a_delay_in_a_step_does_not_depend_on_the_frames),
        IN_SCENE(a_timer_can_be_paused_for_one_frame),
        IN_SCENE(a_skip_takes_back_only_the_time_that_counted),
        IN_SCENE(a_pause_does_not_keep_the_steps_that_a_frame_has_left),
        IN_SCENE(pause_freezes_and_reset_keeps_the_rest),
        IN_SCENE(a_cancel_in_a_call_stops_what_is_due),
        IN_SCENE(no_callback_makes_a_frame_endless),
        IN_SCENE(what_becomes_due_on_a_later_clock_runs_in_the_same_pass),
        IN_SCENE(timers_can_be_taken_out_of_a_crowd_that_is_due),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
