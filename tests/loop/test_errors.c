/* Bad input gets its status and changes nothing. */
#include <errno.h>
#include <math.h>

#include "loop/scene.h"

static const double bad_numbers[] = {-1, -1e-300, NAN, INFINITY, -INFINITY, 1e10, 1e300};

static void expect_refused_config(tkw_loop_config config) {
    errno = 0;
    assert_null(tkw_loop_create(&config));
    assert_int_equal(errno, EINVAL);
}

static void bad_configs_are_refused(void **state) {
    (void)state;
    for (size_t i = 0; i < COUNT_OF(bad_numbers); i++) {
        expect_refused_config((tkw_loop_config){.step_rate = bad_numbers[i]});
        expect_refused_config((tkw_loop_config){.step_length = bad_numbers[i]});
    }
    const uint32_t many = TKW_LOOP_MAX_CAPACITY + 1;
    const tkw_loop_config configs[] = {{.step_rate = 50, .step_length = 0.02},
                                       {.step_rate = 1e-300},
                                       {.step_length = 1e-7},
                                       {.groups = TKW_MAX_GROUPS + 1},
                                       {.max_timers = many},
                                       {.max_objects = many},
                                       {.max_commands = many},
                                       {.max_tickables = many},
                                       {.max_dependencies = many},
                                       {.max_lenses = many},
                                       {.reserved[3] = 1}};
    for (size_t i = 0; i < COUNT_OF(configs); i++) {
        expect_refused_config(configs[i]);
    }
}

static void expect_refused_set(scene *s, tkw_status status, tkw_loop_spec spec) {
    tkw_loop_timer timer = {1};
    spec.fn = scene_log_call;
    assert_int_equal(tkw_loop_set(s->loop, &spec, &timer), status);
    assert_int_equal(timer.id, 0);
}
#define REFUSED(s, status, ...) expect_refused_set(s, status, (tkw_loop_spec){__VA_ARGS__})

static void bad_times_change_nothing(void **state) {
    scene *s = *state;
    const tkw_loop_timer timer = CUE(s, "A", .delay = 2);
    for (size_t i = 0; i < COUNT_OF(bad_numbers); i++) {
        const double bad = bad_numbers[i];
        assert_int_equal(tkw_loop_frame(s->loop, bad), TKW_RANGE);
        assert_int_equal(tkw_loop_set_scale(s->loop, bad), TKW_RANGE);
        assert_int_equal(tkw_loop_hold_scale(s->loop, bad, NULL, NULL), TKW_RANGE);
        assert_int_equal(tkw_loop_reset(s->loop, timer, bad), TKW_RANGE);
        FOR_EACH_CLOCK(clock) {
            REFUSED(s, TKW_RANGE, .clock = clock, .delay = bad);
            REFUSED(s, TKW_RANGE, .clock = clock, .period = bad);
        }
    }
    assert_plays(s, 3, 1, "A@2");
}

static void the_longest_times_are_kept(void **state) {
    scene *s = *state;
    NEW_SCENE(s, .step_length = 1e-6);
    const tkw_loop_timer steps =
        CUE(s, "step", .clock = TKW_STEPS, .flags = TKW_IN_SECONDS, .delay = TKW_LOOP_MAX_DELAY);
    CUE(s, "real", .clock = TKW_REAL_TIME, .delay = TKW_LOOP_MAX_DELAY - 1);
    assert_ok(tkw_loop_set_scale(s->loop, TKW_LOOP_MAX_SCALE));
    assert_plays(s, 4612, TKW_LOOP_MAX_ELAPSED, "real@1000");
    assert_true(fabs(scene_remaining(s, steps) - (TKW_LOOP_MAX_DELAY - 4612 * 8e-6)) < 1e-5);
    assert_int_equal(tkw_loop_frame(s->loop, 1), TKW_RANGE);
}

static void malformed_specs_are_refused(void **state) {
    scene *s = *state;
    REFUSED(s, TKW_RANGE, .period = 1e-7);
    REFUSED(s, TKW_RANGE, .period = 1e-4, .clock = TKW_FRAMES);
    REFUSED(s, TKW_RANGE, .group = 3);
    REFUSED(s, TKW_INVALID, .clock = (tkw_loop_clock)4);
    REFUSED(s, TKW_INVALID, .flags = 0x100);
    REFUSED(s, TKW_INVALID, .flags = TKW_IN_SECONDS, .clock = TKW_FRAMES);
    REFUSED(s, TKW_INVALID, .flags = TKW_START_NOW, .delay = 1);
    REFUSED(s, TKW_INVALID, .reserved[3] = 1);
    REFUSED(s, TKW_GONE, .object = {12345});
    assert_int_equal(tkw_loop_set(s->loop, NULL, NULL), TKW_INVALID);
    assert_int_equal(tkw_loop_set(s->loop, &(tkw_loop_spec){0}, NULL), TKW_INVALID);
    assert_int_equal(tkw_object_open(s->loop, &(tkw_object_spec){.reserved[0] = 1}).id, 0);
    assert_int_equal(tkw_tickable_add(s->loop, NULL, NULL), TKW_INVALID);
    assert_int_equal(tkw_tickable_add(s->loop, &(tkw_tickable_spec){.group = 3}, NULL), TKW_RANGE);
    assert_int_equal(tkw_loop_hold_pause(s->loop, &(tkw_lens_spec){.payload = s}, NULL),
                     TKW_INVALID);
    assert_int_equal(tkw_loop_get_info(s->loop, NULL), TKW_INVALID);
    assert_int_equal(tkw_loop_batch_submit(s->loop), TKW_INVALID);
    assert_null(tkw_loop_wheel(s->loop, (tkw_loop_clock)4));
    assert_int_equal(scene_info(s).pending, 0);
}

/* Tells whether every call that runs or ends the loop answers `status`. */
static bool driving_answers(tkw_loop *loop, tkw_status status) {
    return tkw_loop_frame(loop, 1) == status && tkw_loop_begin(loop, 1) == status &&
           tkw_loop_next_step(loop) == status && tkw_loop_through(loop, 0) == status &&
           tkw_loop_end(loop) == status && tkw_loop_disown(loop) == status &&
           tkw_loop_destroy(loop) == status;
}

static bool owner_calls_answer(tkw_loop *loop, tkw_status status) {
    const tkw_tickable none = {0};
    tkw_loop_info info;
    double remaining = 0;
    return driving_answers(loop, status) && tkw_loop_get_info(loop, &info) == status &&
           tkw_loop_set_max_steps(loop, 1) == status &&
           tkw_loop_remaining(loop, (tkw_loop_timer){0}, &remaining) == status &&
           tkw_tickable_add(loop, &(tkw_tickable_spec){0}, NULL) == status &&
           tkw_tickable_remove(loop, none) == status &&
           tkw_tickable_set_ticking(loop, none, true) == status &&
           tkw_tickable_order(loop, none, none) == status;
}

static bool handle_calls_answer(tkw_loop *loop, uint64_t id, tkw_status status) {
    const tkw_loop_timer timer = {id};
    const tkw_object object = {id};
    return tkw_loop_cancel(loop, timer) == status && tkw_loop_reset(loop, timer, 1) == status &&
           tkw_loop_pause(loop, timer) == status && tkw_loop_resume(loop, timer) == status &&
           tkw_loop_skip_frame(loop, timer) == status && !tkw_loop_alive(loop, timer) &&
           tkw_object_close(loop, object) == status && tkw_object_pause(loop, object) == status &&
           tkw_object_resume(loop, object) == status && !tkw_object_alive(loop, object);
}

static void *try_as_a_stranger(void *arg) {
    scene *s = arg;
    if (owner_calls_answer(s->loop, TKW_NOT_OWNER) && tkw_loop_own(s->loop) == TKW_BUSY) {
        scene_note(s, "stranger");
    }
    return NULL;
}

static void try_from_a_callback(void *arg, const tkw_loop_call *call) {
    (void)arg;
    assert_true(driving_answers(call->loop, TKW_BUSY));
    scene_note(call->user, "callback");
}

static void calls_from_the_wrong_place_are_refused(void **state) {
    scene *s = *state;
    assert_true(owner_calls_answer(NULL, TKW_INVALID));
    assert_true(handle_calls_answer(NULL, 1, TKW_INVALID));
    assert_int_equal(tkw_loop_set_paused(NULL, true), TKW_INVALID);
    assert_int_equal(tkw_loop_set_scale(NULL, 1), TKW_INVALID);
    assert_int_equal(tkw_loop_hold_pause(NULL, NULL, NULL), TKW_INVALID);
    assert_null(tkw_loop_batch_begin(NULL, 0));
    assert_null(tkw_loop_of(NULL));
    assert_false(tkw_tickable_alive(NULL, (tkw_tickable){1}));
    tkw_loop *batch = tkw_loop_batch_begin(s->loop, 0);
    assert_true(owner_calls_answer(batch, TKW_INVALID));
    assert_int_equal(tkw_loop_own(batch), TKW_INVALID);
    assert_ok(tkw_loop_batch_submit(batch));
    harness_elsewhere(try_as_a_stranger, s);
    TIMER(s->loop, .fn = try_from_a_callback, .flags = TKW_NOTIFY_END);
    assert_plays(s, 1, 1, "stranger callback callback");
}

static bool try_from_a_visitor(void *arg, tkw_timer timer, const tkw_info *info) {
    (void)timer;
    (void)info;
    scene *s = arg;
    assert_true(driving_answers(s->loop, TKW_BUSY));
    scene_note(s, "visitor");
    return true;
}

static void a_visitor_of_a_clocks_wheel_cannot_run_a_frame(void **state) {
    scene *s = *state;
    FOR_EACH_CLOCK(clock) {
        scene_restart(s);
        tkw_wheel *wheel = tkw_loop_wheel(s->loop, clock);
        (void)tkw_after(wheel, 1, scene_log_plain_call, "A");
        assert_ok(tkw_visit(wheel, (tkw_scope){0}, try_from_a_visitor, s));
        assert_plays(s, 1, 1, "visitor A@1");
    }
}

static void try_from_a_lens(void *arg, const tkw_lens_event *event) {
    (void)event;
    scene *s = arg;
    assert_true(driving_answers(s->loop, TKW_BUSY));
    scene_note(s, "lens");
}

static void a_callback_of_the_loops_lenses_cannot_run_or_destroy_it(void **state) {
    scene *s = *state;
    const tkw_lens_spec spec = {.on_finish = try_from_a_lens, .arg = s};
    tkw_lens menu;
    tkw_lens aiming;
    assert_ok(tkw_loop_hold_pause(s->loop, &spec, &menu));
    assert_ok(tkw_loop_hold_scale(s->loop, 0.5, &spec, &aiming));
    assert_ok(tkw_lens_finish(tkw_loop_pause_lenses(s->loop), menu));
    assert_ok(tkw_lens_finish(tkw_loop_scale_lenses(s->loop), aiming));
    CUE(s, "A", .delay = 1);
    assert_plays(s, 1, 1, "lens lens A@1");
}

static void parts_out_of_sequence_are_refused(void **state) {
    scene *s = *state;
    assert_int_equal(tkw_loop_next_step(s->loop), TKW_INVALID);
    assert_int_equal(tkw_loop_through(s->loop, 0), TKW_INVALID);
    assert_int_equal(tkw_loop_end(s->loop), TKW_INVALID);
    assert_ok(tkw_loop_begin(s->loop, 1));
    assert_int_equal(tkw_loop_frame(s->loop, 1), TKW_INVALID);
    assert_int_equal(tkw_loop_through(s->loop, 3), TKW_RANGE);
    assert_ok(tkw_loop_end(s->loop));
    assert_int_equal(scene_info(s).steps, 1);
}

static void a_full_loop_refuses_and_stale_handles_stay_stale(void **state) {
    scene *s = *state;
    NEW_SCENE(s, .max_timers = 2, .max_commands = 1);
    const tkw_loop_timer stale = CUE(s, "stale", .delay = 1);
    assert_ok(tkw_loop_cancel(s->loop, stale));
    for (int i = 0; i < 1000; i++) {
        assert_ok(tkw_loop_cancel(s->loop, CUE(s, "never", .delay = 1)));
    }
    const tkw_loop_timer a = CUE(s, "A", .delay = 0.1);
    CUE(s, "B", .delay = 0.1);
    REFUSED(s, TKW_FULL, .delay = 1);
    assert_true(handle_calls_answer(s->loop, 0, TKW_GONE));
    assert_true(handle_calls_answer(s->loop, stale.id, TKW_GONE));
    assert_true(handle_calls_answer(s->loop, UINT64_MAX, TKW_GONE));
    tkw_loop *batch = tkw_loop_batch_begin(s->loop, 0);
    assert_null(tkw_loop_batch_begin(s->loop, 1));
    assert_ok(tkw_loop_reset(batch, a, 0.1));
    assert_int_equal(tkw_loop_cancel(batch, a), TKW_FULL);
    assert_ptr_equal(tkw_loop_of(batch), s->loop);
    assert_ptr_equal(tkw_loop_of(s->loop), s->loop);
    assert_ok(tkw_loop_batch_submit(batch));
    assert_plays(s, 1, 0.1, "B@1 A@1");
    assert_int_equal(scene_info(s).refused, 3);
}

typedef struct {
    tkw_loop *loop;
    tkw_status destroyed;
    uint32_t finishes;
    const tkw_wheel *wheel; /* as the on_finish was told */
} loop_destroyer;

static void destroy_the_loop_on_a_finish(void *arg, const tkw_lens_event *event) {
    loop_destroyer *destroyer = arg;
    if (event->change == TKW_LENS_FINISHED) {
        destroyer->destroyed = tkw_loop_destroy(destroyer->loop);
    }
}

static void note_the_wheel(void *arg, const tkw_lens_event *event) {
    loop_destroyer *destroyer = arg;
    destroyer->finishes++;
    destroyer->wheel = event->wheel;
}

static void a_lens_is_never_told_of_a_destroyed_loops_wheel(void **state) {
    scene *s = *state;
    FOR_EACH_CLOCK(clock) {
        scene_restart(s);
        loop_destroyer destroyer = {.loop = s->loop};
        tkw_wheel *wheel = tkw_loop_wheel(s->loop, clock);
        tkw_lens_set *set = tkw_lens_set_create(
            wheel,
            &(tkw_lens_set_config){.on_change = destroy_the_loop_on_a_finish, .arg = &destroyer});
        tkw_lens lens;
        assert_ok(tkw_lens_acquire(set, NULL, &lens));
        assert_ok(tkw_lens_on_finish(set, lens, note_the_wheel, &destroyer));
        assert_ok(tkw_lens_finish(set, lens));
        const bool gone = destroyer.destroyed == TKW_OK;
        s->loop = gone ? NULL : s->loop;
        assert_true(gone || destroyer.destroyed == TKW_BUSY);
        assert_int_equal(destroyer.finishes, 1);
        assert_ptr_equal(destroyer.wheel, gone ? NULL : wheel);
        assert_ok(tkw_lens_set_destroy(set));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bad_configs_are_refused),
        IN_SCENE(bad_times_change_nothing),
        IN_SCENE(the_longest_times_are_kept),
        IN_SCENE(malformed_specs_are_refused),
        IN_SCENE(calls_from_the_wrong_place_are_refused),
        IN_SCENE(a_visitor_of_a_clocks_wheel_cannot_run_a_frame),
        IN_SCENE(a_callback_of_the_loops_lenses_cannot_run_or_destroy_it),
        IN_SCENE(parts_out_of_sequence_are_refused),
        IN_SCENE(a_full_loop_refuses_and_stale_handles_stay_stale),
        IN_SCENE(a_lens_is_never_told_of_a_destroyed_loops_wheel),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
