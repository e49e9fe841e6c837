/* The loop beside its clocks' wheels and lens sets, and timers in numbers and at distances that
 * the model does not reach. */
#include <stdlib.h>

#include "loop/scene.h"

static tkw_timer set_plain(tkw_wheel *wheel, void *name, tkw_ticks delay, tkw_scope scope) {
    const tkw_spec spec = {.fn = scene_log_plain_call,
                           .arg = name,
                           .delay = delay,
                           .flags = TKW_NOTIFY_END,
                           .scope = scope};
    tkw_timer timer;
    assert_ok(tkw_set(wheel, &spec, &timer));
    return timer;
}

static void a_batch_has_one_batch_of_each_wheel_with_its_key(void **state) {
    scene *s = *state;
    char *const names[2][4] = {{"g1", "r1", "s1", "f1"}, {"g2", "r2", "s2", "f2"}};
    tkw_loop *const batches[] = {tkw_loop_batch_begin(s->loop, 7),
                                 tkw_loop_batch_begin(s->loop, UINT64_MAX)};
    for (int i = 1; i >= 0; i--) {
        tkw_wheel *parts[4];
        FOR_EACH_CLOCK(clock) {
            parts[clock] = tkw_loop_wheel(batches[i], clock);
            (void)tkw_after(parts[clock], 1, scene_log_plain_call, names[i][clock]);
        }
        FOR_EACH_CLOCK(clock) {
            assert_ptr_equal(tkw_loop_wheel(batches[i], clock), parts[clock]);
            assert_ptr_equal(tkw_wheel_of(parts[clock]), tkw_loop_wheel(s->loop, clock));
        }
        assert_ok(tkw_loop_batch_submit(batches[i]));
    }
    assert_plays(s, 1, 1, "s1@1 s2@1 f1@1 f2@1 g1@1 g2@1 r1@1 r2@1");
}

static void an_on_end_waits_for_a_wheels_set_in_the_batch_that_closes(void **state) {
    scene *s = *state;
    FOR_EACH_CLOCK(clock) {
        scene_restart(s);
        const tkw_object hero = scene_open(s, "hero");
        tkw_loop *const batch = tkw_loop_batch_begin(s->loop, 0);
        (void)set_plain(tkw_loop_wheel(batch, clock), "plain", 1,
                        tkw_object_scope(batch, hero, clock));
        assert_ok(tkw_object_close(batch, hero));
        assert_ok(tkw_loop_batch_submit(batch));
        assert_plays(s, 1, 1, "plain:closed@0 hero:closed@0");
    }
}

typedef struct {
    tkw_timer plain;
    uint64_t told_in_step;
} late_cancel;

static tkw_ticks note_step(void *arg, const tkw_call *call) {
    ((late_cancel *)arg)->told_in_step = scene_info(call->user).steps;
    return TKW_STOP;
}

static void cancel_plain(void *arg, const tkw_loop_call *call) {
    assert_ok(tkw_cancel(tkw_loop_wheel(call->loop, TKW_STEPS), ((late_cancel *)arg)->plain));
}

static void cancel_in_the_closing(void *arg, const tkw_loop_call *call) {
    TIMER(call->loop, .fn = cancel_plain, .arg = arg, .clock = TKW_STEPS, .group = 0);
}

static void a_plain_timer_that_is_cancelled_in_a_steps_closing_is_told_in_that_step(void **state) {
    scene *s = *state;
    for (int rate = 1; rate <= 8; rate *= 2) {
        scene_restart(s);
        late_cancel cancel = {0};
        const tkw_spec spec = {
            .fn = note_step, .arg = &cancel, .delay = 99, .flags = TKW_NOTIFY_END};
        assert_ok(tkw_set(tkw_loop_wheel(s->loop, TKW_STEPS), &spec, &cancel.plain));
        TIMER(s->loop, .fn = cancel_in_the_closing, .arg = &cancel, .clock = TKW_STEPS, .delay = 2,
              .group = 2);
        scene_play(s, 8 / rate, rate);
        assert_int_equal(cancel.told_in_step, 2);
    }
}

static void a_lens_ends_with_its_ticks_or_its_object(void **state) {
    scene *s = *state;
    const tkw_object menu = tkw_object_open(s->loop, NULL);
    const tkw_lens_spec bound = {.scope = tkw_object_scope(s->loop, menu, TKW_REAL_TIME)};
    assert_ok(tkw_loop_hold_pause(s->loop, &bound, NULL));
    assert_ok(tkw_loop_hold_scale(s->loop, 0.5, &(tkw_lens_spec){.ticks = 4000}, NULL));
    scene_play(s, 2, 1);
    assert_ok(tkw_object_close(s->loop, menu));
    scene_play(s, 4, 1);
    assert_near(scene_info(s).game_time, 0.5 + 0.5 + 1 + 1);
}

typedef struct {
    tkw_loop *loop;
    tkw_loop_timer timer;
    tkw_object object;
    uint32_t accepted;
    tkw_status cancelled;
    tkw_status closed;
} flood;

static void *fill_the_commands(void *arg) {
    flood *f = arg;
    while (f->accepted < 1000 && tkw_loop_reset(f->loop, f->timer, 5) == TKW_OK) {
        f->accepted++;
    }
    f->cancelled = tkw_loop_cancel(f->loop, f->timer);
    f->closed = tkw_object_close(f->loop, f->object);
    return NULL;
}

static void with_no_room_for_commands_a_worker_can_still_cancel_and_close(void **state) {
    scene *s = *state;
    NEW_SCENE(s, .max_timers = 4, .max_commands = 8);
    for (uint64_t round = 1; round <= 3; round++) {
        flood f = {s->loop, CUE(s, "A", .delay = 1), tkw_object_open(s->loop, NULL), .accepted = 0};
        harness_elsewhere(fill_the_commands, &f);
        assert_in_range(f.accepted, 8, 16);
        assert_ok(f.cancelled);
        assert_ok(f.closed);
        assert_plays(s, 6, 1, "");
        assert_int_equal(scene_info(s).refused, round);
    }
}

typedef struct {
    tkw_object object;
    tkw_loop_timer timer;
    tkw_tickable tickable;
    uint32_t probes;
} remains;

static void probe(remains *left, tkw_loop *loop) {
    double seconds = 0;
    assert_int_equal(tkw_loop_cancel(loop, left->timer), TKW_GONE);
    assert_int_equal(tkw_loop_reset(loop, left->timer, 1), TKW_GONE);
    assert_int_equal(tkw_loop_remaining(loop, left->timer, &seconds), TKW_GONE);
    assert_int_equal(tkw_object_pause(loop, left->object), TKW_GONE);
    assert_int_equal(tkw_tickable_remove(loop, left->tickable), TKW_GONE);
    assert_int_equal(tkw_object_close(loop, left->object), TKW_GONE);
    assert_int_equal(tkw_loop_frame(loop, 1), TKW_BUSY);
    assert_int_equal(tkw_loop_destroy(loop), TKW_BUSY);
    FOR_EACH_CLOCK(clock) {
        assert_false(tkw_scope_alive(tkw_loop_wheel(loop, clock),
                                     tkw_object_scope(loop, left->object, clock)));
    }
    assert_false(tkw_lens_any(tkw_loop_pause_lenses(loop)));
    left->probes++;
}

static void probe_in_call(void *left, const tkw_loop_call *call) {
    assert_int_equal(call->ended, TKW_END_DESTROYED);
    probe(left, call->loop);
}

static tkw_ticks probe_in_plain_call(void *left, const tkw_call *call) {
    assert_int_equal(call->ended, TKW_END_DESTROYED);
    probe(left, ((scene *)call->user)->loop);
    return TKW_STOP;
}

static void during_a_destroy_every_handle_is_gone(void **state) {
    scene *s = *state;
    remains left = {0};
    left.object =
        tkw_object_open(s->loop, &(tkw_object_spec){.on_end = probe_in_call, .arg = &left});
    left.timer =
        TIMER(s->loop, .fn = probe_in_call, .arg = &left, .delay = 9, .flags = TKW_NOTIFY_END);
    assert_ok(tkw_loop_skip_frame(s->loop, left.timer));
    assert_ok(
        tkw_tickable_add(s->loop, &(tkw_tickable_spec){.object = left.object}, &left.tickable));
    FOR_EACH_CLOCK(clock) {
        const tkw_spec spec = {
            .fn = probe_in_plain_call, .arg = &left, .delay = 9, .flags = TKW_NOTIFY_END};
        assert_ok(tkw_set(tkw_loop_wheel(s->loop, clock), &spec, NULL));
    }
    assert_ok(tkw_loop_destroy(s->loop));
    s->loop = NULL;
    assert_int_equal(left.probes, 6);
}

static void distant_timers_come_on_time_after_idle_frames(void **state) {
    scene *s = *state;
    FOR_EACH_CLOCK(clock) {
        NEW_SCENE(s, .step_length = 1, .groups = TKW_MAX_GROUPS, .max_timers = 8);
        const tkw_ticks second = clock == TKW_GAME_TIME || clock == TKW_REAL_TIME ? 1000 : 1;
        scene_play(s, 100, 1);
        CUE(s, "far", .clock = clock, .delay = 70000, .group = 5);
        CUE(s, "near", .clock = clock, .delay = 300);
        (void)tkw_after(tkw_loop_wheel(s->loop, clock), 5000 * second, scene_log_plain_call,
                        "plain");
        assert_plays(s, 70001, 1, "near@400 plain@5100 far@70100");
        assert_int_equal(tkw_now(tkw_loop_wheel(s->loop, clock)), 70101 * second);
    }
}

enum {
    CROWD = 3000
};

typedef struct {
    uint64_t period; /* in 1/64 s */
    uint64_t calls;
} member;

typedef struct {
    uint64_t due;
    const member *last;
} crowd_order;

static void check_order(void *arg, const tkw_loop_call *call) {
    member *const own = arg;
    crowd_order *const order = call->user;
    const uint64_t due = ++own->calls * own->period;
    assert_true(due > order->due || (due == order->due && own > order->last));
    *order = (crowd_order){due, own};
}

static void a_crowd_runs_by_due_time_and_set_order_in_frames_of_any_length(void **state) {
    (void)state;
    const double lengths[] = {1.0 / 128, 0.25, 32};
    for (size_t i = 0; i < COUNT_OF(lengths); i++) {
        uint64_t seed = i;
        crowd_order order = {0};
        tkw_loop *const loop =
            tkw_loop_create(&(tkw_loop_config){.max_timers = CROWD, .user = &order});
        member *const members = harness_calloc(CROWD, sizeof *members);
        for (member *own = members; own != members + CROWD; own++) {
            own->period = 64 + harness_random(&seed, 1000);
            TIMER(loop, .fn = check_order, .arg = own, .clock = TKW_REAL_TIME,
                  .period = (double)own->period / 64);
        }
        for (int frame = 0; frame < 64 / lengths[i]; frame++) {
            assert_ok(tkw_loop_frame(loop, lengths[i]));
        }
        for (const member *own = members; own != members + CROWD; own++) {
            assert_int_equal(own->calls, 4096 / own->period);
        }
        assert_ok(tkw_loop_destroy(loop));
        free(members);
    }
}

static void timers_keep_their_times_while_the_clock_crawls_through_a_millisecond(void **state) {
    scene *s = *state;
    CUE(s, "D", .delay = 900e-6);
    const tkw_loop_timer reset = CUE(s, "C", .delay = 400e-6);
    CUE(s, "A", .delay = 500e-6, .period = 450e-6, .count = 2);
    const tkw_loop_timer cancelled = CUE(s, "never", .delay = 300e-6);
    const tkw_loop_timer paused = CUE(s, "B", .delay = 600e-6);
    uint64_t calls = 0;
    TIMER(s->loop, .fn = scene_count_call, .arg = &calls, .period = 10e-6);
    assert_plays(s, 25, 10e-6, "");
    assert_ok(tkw_loop_cancel(s->loop, cancelled));
    assert_ok(tkw_loop_reset(s->loop, reset, 650e-6));
    assert_ok(tkw_loop_pause(s->loop, paused));
    assert_plays(s, 10, 10e-6, "");
    assert_ok(tkw_loop_resume(s->loop, paused));
    assert_plays(s, 65, 10e-6, "A@50 B@70 D@90 C@90 A@95");
    assert_int_equal(calls, 100);
}

/* A tiny loop's schedules have few levels, so these wait at the end of the last, again and again.
 */
static void a_tiny_loops_distant_timers_are_on_time(void **state) {
    scene *s = *state;
    NEW_SCENE(s, .step_length = 1, .groups = 8, .max_steps = TKW_NO_STEP_CAP, .max_timers = 4);
    (void)set_plain(tkw_loop_wheel(s->loop, TKW_STEPS), "steps", 3000001, (tkw_scope){0});
    (void)set_plain(tkw_loop_wheel(s->loop, TKW_REAL_TIME), "real", 3000002000, (tkw_scope){0});
    CUE(s, "loop", .delay = 3000002.5);
    assert_plays(s, 3, 1e6, "");
    assert_plays(s, 3, 1, "steps@4 steps:done@4 real@5 real:done@5 loop@6");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        IN_SCENE(a_tiny_loops_distant_timers_are_on_time),
        IN_SCENE(a_batch_has_one_batch_of_each_wheel_with_its_key),
        IN_SCENE(an_on_end_waits_for_a_wheels_set_in_the_batch_that_closes),
        IN_SCENE(a_plain_timer_that_is_cancelled_in_a_steps_closing_is_told_in_that_step),
        IN_SCENE(a_lens_ends_with_its_ticks_or_its_object),
        IN_SCENE(with_no_room_for_commands_a_worker_can_still_cancel_and_close),
        IN_SCENE(during_a_destroy_every_handle_is_gone),
        IN_SCENE(distant_timers_come_on_time_after_idle_frames),
        IN_SCENE(timers_keep_their_times_while_the_clock_crawls_through_a_millisecond),
        cmocka_unit_test(a_crowd_runs_by_due_time_and_set_order_in_frames_of_any_length),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
