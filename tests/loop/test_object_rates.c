/* Objects with a rate or a parent, and timers whose period or count changes. */
#include <math.h>
#include <stdlib.h>
#include <tickwheel/action.h>

#include "loop/scene.h"

static tkw_object open_child(tkw_loop *loop, void *name, tkw_object parent, tkw_rate rate) {
    const tkw_object_spec spec = {
        .on_end = scene_log_call, .arg = name, .parent = parent, .rate = rate};
    const tkw_object object = tkw_object_open(loop, &spec);
    harness_require(object.id != 0, "a child");
    return object;
}

static void set_plain(scene *s, void *name, tkw_object object, tkw_loop_clock clock,
                      tkw_ticks period) {
    const tkw_spec spec = {.fn = scene_log_plain_call,
                           .arg = name,
                           .period = period * (clock <= TKW_REAL_TIME ? 1000 : 1),
                           .scope = tkw_object_scope(s->loop, object, clock)};
    assert_ok(tkw_set(tkw_loop_wheel(s->loop, clock), &spec, NULL));
}

static void a_repeat_that_is_slowed_to_half_keeps_what_it_has_waited(void **state) {
    scene *s = *state;
    const tkw_object unit = scene_open(s, "unit");
    CUE(s, "slowed", .period = 1, .object = unit);
    CUE(s, "other", .period = 1);
    scene_play(s, 4, 0.1);
    assert_ok(tkw_object_set_rate(s->loop, unit, (tkw_rate){1, 2}));
    assert_plays(s, 33, 0.1, "other@10 slowed@16 other@20 other@30 slowed@36");
}

static void a_rate_reaches_loop_timers_and_wheel_timers_on_every_clock(void **state) {
    scene *s = *state;
    FOR_EACH_CLOCK(clock) {
        scene_restart(s);
        const tkw_object unit = scene_open(s, "unit");
        CUE(s, "loop", .clock = clock, .period = 10, .object = unit);
        set_plain(s, "wheel", unit, clock, 10);
        scene_play(s, 4, 1);
        assert_ok(tkw_object_set_rate(s->loop, unit, (tkw_rate){1, 2}));
        assert_plays(s, 32, 1, "wheel@16 loop@16 wheel@36 loop@36");
        assert_ok(tkw_object_set_rate(s->loop, unit, (tkw_rate){5, 1}));
        assert_plays(s, 4, 1, "wheel@38 loop@38 wheel@40 loop@40");
    }
}

static void a_rate_slows_an_objects_actions_and_lenses(void **state) {
    scene *s = *state;
    const tkw_object unit = open_child(s->loop, "unit", (tkw_object){0}, (tkw_rate){1, 4});
    tkw_actions *const actions = tkw_actions_create(tkw_loop_wheel(s->loop, TKW_STEPS), NULL);
    float door = 0;
    assert_ok(
        tkw_action_start(actions, tkw_action_ease(actions, &door, 8, 8, TKW_EASE_LINEAR),
                         &(tkw_action_spec){.scope = tkw_object_scope(s->loop, unit, TKW_STEPS)}));
    scene_play(s, 16, 1);
    assert_true(door == 4);
    const tkw_lens_spec second = {.ticks = 1000,
                                  .scope = tkw_object_scope(s->loop, unit, TKW_REAL_TIME)};
    assert_ok(tkw_loop_hold_pause(s->loop, &second, NULL));
    scene_play(s, 3, 1);
    assert_true(tkw_lens_any(tkw_loop_pause_lenses(s->loop)));
    scene_play(s, 1, 1);
    assert_false(tkw_lens_any(tkw_loop_pause_lenses(s->loop)));
    assert_ok(tkw_actions_destroy(actions));
}

static void changing_the_rate_in_every_frame_neither_drifts_nor_loses_a_call(void **state) {
    scene *s = *state;
    const tkw_rate rates[] = {{1, 3}, {5, 7}, {41, 21}}; /* three frames bring 3 */
    FOR_EACH_CLOCK(clock) {
        scene_restart(s);
        const tkw_object unit = scene_open(s, "unit");
        uint64_t calls = 0;
        TIMER(s->loop, .fn = scene_count_call, .arg = &calls, .clock = clock, .period = 0.3,
              .object = unit);
        for (uint64_t frame = 0; frame < 3000; frame++) {
            assert_ok(tkw_object_set_rate(s->loop, unit, rates[frame % 3]));
            scene_play(s, 1, 1);
            const uint64_t in_21sts = frame / 3 * 63 + (frame % 3 == 0   ? 7
                                                        : frame % 3 == 1 ? 22
                                                                         : 63);
            assert_int_equal(calls, in_21sts * 10 / 63);
        }
    }
}

static void the_time_remaining_is_the_objects_own(void **state) {
    scene *s = *state;
    FOR_EACH_CLOCK(clock) {
        scene_restart(s);
        const tkw_object unit = open_child(s->loop, "unit", (tkw_object){0}, (tkw_rate){1, 2});
        const tkw_loop_timer timer = CUE(s, "A", .clock = clock, .delay = 10, .object = unit);
        scene_play(s, 4, 1);
        assert_near(scene_remaining(s, timer), 8);
        assert_ok(tkw_object_set_rate(s->loop, unit, (tkw_rate){0, 1}));
        assert_plays(s, 30, 1, "");
        assert_near(scene_remaining(s, timer), 8);
        assert_ok(tkw_loop_reset(s->loop, timer, 6));
        assert_ok(tkw_object_set_rate(s->loop, unit, (tkw_rate){2, 1}));
        assert_plays(s, 3, 1, "A@37");
    }
}

static void the_longest_delay_at_the_slowest_rate_does_not_wrap(void **state) {
    scene *s = *state;
    const tkw_rate slowest = {1, TKW_MAX_RATE_DENOMINATOR};
    const tkw_object outer = open_child(s->loop, "outer", (tkw_object){0}, slowest);
    const tkw_object inner = open_child(s->loop, "inner", outer, slowest);
    const tkw_loop_timer timer = CUE(s, "A", .delay = TKW_LOOP_MAX_DELAY, .object = inner);
    assert_plays(s, 3, 1, "");
    assert_ok(tkw_object_set_rate(s->loop, outer, (tkw_rate){1, 1}));
    assert_true(fabs(scene_remaining(s, timer) - TKW_LOOP_MAX_DELAY) < 1e-3);
}

static void add_seconds(void *total, double seconds) {
    *(double *)total += seconds;
}

static void tickables_are_given_their_objects_seconds_and_the_plain_fraction(void **state) {
    scene *s = *state;
    const tkw_object unit = open_child(s->loop, "unit", (tkw_object){0}, (tkw_rate){3, 2});
    const tkw_object part = open_child(s->loop, "part", unit, (tkw_rate){1, 3});
    double totals[3] = {0};
    const tkw_tickable_spec specs[] = {
        {.process_tick = add_seconds, .arg = &totals[0], .object = part},
        {.interpolate = add_seconds, .arg = &totals[1], .object = part},
        {.advance_time = add_seconds, .arg = &totals[2], .object = part}};
    for (size_t i = 0; i < COUNT_OF(specs); i++) {
        assert_ok(tkw_tickable_add(s->loop, &specs[i], NULL));
    }
    scene_play(s, 1, 2.25);
    assert_ok(tkw_object_set_rate(s->loop, unit, (tkw_rate){0, 1}));
    scene_play(s, 1, 2.25);
    assert_true(totals[0] == 1 && totals[1] == 0.25 && totals[2] == 1.125);
}

static void a_stun_freezes_casts_but_not_poison_and_death_ends_both(void **state) {
    scene *s = *state;
    FOR_EACH_CLOCK(clock) {
        scene_restart(s);
        const tkw_object unit = scene_open(s, "unit");
        const tkw_object casts = open_child(s->loop, "casts", unit, (tkw_rate){0});
        CUE(s, "poison", .clock = clock, .period = 2, .object = unit);
        CUE(s, "cast", .clock = clock, .period = 3, .object = casts);
        set_plain(s, "glow", casts, clock, 3);
        assert_ok(tkw_object_pause(s->loop, casts));
        assert_plays(s, 4, 1, "poison@2 poison@4");
        assert_ok(tkw_object_pause(s->loop, unit));
        assert_ok(tkw_object_resume(s->loop, casts));
        assert_plays(s, 4, 1, "");
        assert_ok(tkw_object_resume(s->loop, unit));
        assert_plays(s, 3, 1, "poison@10 glow@11 cast@11");
        assert_ok(tkw_object_close(s->loop, unit));
        assert_false(tkw_object_alive(s->loop, casts));
        assert_plays(s, 4, 1, "casts:closed@11 unit:closed@11");
        assert_int_equal(tkw_object_open(s->loop, &(tkw_object_spec){.parent = unit}).id, 0);
    }
}

typedef struct {
    tkw_loop *loop;
    tkw_object object;
    tkw_scope childs_scope;
} closing;

static void *close_and_check_the_child(void *arg) {
    const closing *job = arg;
    harness_require(tkw_object_close(job->loop, job->object) == TKW_OK, "the close");
    harness_require(!tkw_scope_alive(tkw_loop_wheel(job->loop, TKW_STEPS), job->childs_scope),
                    "a descendant's scope to end at once");
    return NULL;
}

static void a_workers_close_ends_a_deep_family_at_once_and_children_first(void **state) {
    scene *s = *state;
    const tkw_object root = scene_open(s, "root");
    tkw_object deepest = root;
    for (int depth = 0; depth < 3000; depth++) {
        deepest = tkw_object_open(s->loop, &(tkw_object_spec){.parent = deepest});
    }
    const tkw_object leaf = open_child(s->loop, "leaf", deepest, (tkw_rate){0});
    (void)open_child(s->loop, "younger", root, (tkw_rate){0});
    const tkw_object other = scene_open(s, "other");
    harness_elsewhere(close_and_check_the_child,
                      &(closing){s->loop, root, tkw_object_scope(s->loop, leaf, TKW_STEPS)});
    assert_ok(tkw_object_close(s->loop, other));
    assert_plays(s, 1, 1, "leaf:closed@0 younger:closed@0 root:closed@0 other:closed@0");
}

static void count_end(void *count, const tkw_loop_call *call) {
    (void)call;
    ++*(uint32_t *)count;
}

/* At a size where quadratic work would meet the time-out. */
static void a_deep_family_that_is_closed_from_its_leaf_upward_takes_linear_time(void **state) {
    scene *s = *state;
    const uint32_t depth = harness_size(50000, 200000);
    NEW_SCENE(s, .max_timers = 8, .max_objects = depth, .max_linked_objects = depth);
    tkw_object *const chain = harness_calloc((size_t)depth + 1, sizeof *chain);
    uint32_t ends = 0;
    for (uint32_t i = 1; i <= depth; i++) {
        chain[i] = tkw_object_open(
            s->loop, &(tkw_object_spec){.on_end = count_end, .arg = &ends, .parent = chain[i - 1]});
    }
    for (uint32_t i = depth; i != 0; i--) {
        assert_ok(tkw_object_close(s->loop, chain[i]));
    }
    free(chain);
    assert_ok(tkw_loop_sync(s->loop));
    assert_int_equal(ends, depth);
}

static void a_rate_that_one_wheel_has_no_room_for_changes_nothing(void **state) {
    scene *s = *state;
    NEW_SCENE(s, .step_length = 1, .max_timers = 8, .max_linked_objects = 1);
    tkw_wheel *const frames = tkw_loop_wheel(s->loop, TKW_FRAMES);
    const tkw_scope taken = tkw_scope_open(frames, &(tkw_scope_spec){.rate = {1, 2}});
    const tkw_object unit = scene_open(s, "unit");
    CUE(s, "loop", .period = 2, .object = unit);
    set_plain(s, "wheel", unit, TKW_GAME_TIME, 2);
    assert_int_equal(tkw_object_set_rate(s->loop, unit, (tkw_rate){2, 1}), TKW_FULL);
    assert_ok(tkw_object_set_rate(s->loop, unit, (tkw_rate){1, 1}));
    assert_int_equal(tkw_object_open(s->loop, &(tkw_object_spec){.parent = unit}).id, 0);
    assert_int_equal(scene_info(s).refused, 2);
    assert_plays(s, 2, 1, "wheel@2 loop@2");
    assert_ok(tkw_scope_close(frames, taken));
    assert_ok(tkw_object_set_rate(s->loop, unit, (tkw_rate){2, 1}));
    assert_plays(s, 1, 1, "wheel@3 loop@3");
}

static void every_object_of_a_small_loop_can_have_a_rate(void **state) {
    scene *s = *state;
    NEW_SCENE(s, .max_timers = 64);
    tkw_object parent = {0};
    for (int i = 0; i < 64; i++) {
        parent = tkw_object_open(s->loop, &(tkw_object_spec){.parent = parent, .rate = {9, 10}});
        assert_int_not_equal(parent.id, 0);
    }
}

static void a_repeat_takes_another_period_and_count_and_keeps_its_handle(void **state) {
    scene *s = *state;
    FOR_EACH_CLOCK(clock) {
        scene_restart(s);
        const tkw_loop_timer timer = CUE(s, "A", .clock = clock, .period = 4, .count = 2);
        assert_plays(s, 5, 1, "A@4");
        assert_ok(tkw_loop_set_period(s->loop, timer, 1.5));
        assert_ok(tkw_loop_set_count(s->loop, timer, 3));
        assert_int_equal(tkw_loop_set_period(s->loop, timer, 1e-7), TKW_RANGE);
        assert_int_equal(tkw_loop_set_period(s->loop, timer, NAN), TKW_RANGE);
        assert_plays(s, 10, 1, "A@8 A@10 A@11");
        assert_int_equal(tkw_loop_set_period(s->loop, timer, 1), TKW_GONE);
        assert_int_equal(tkw_loop_set_count(s->loop, timer, 1), TKW_GONE);
    }
}

static void alternate_periods(void *calls, const tkw_loop_call *call) {
    const bool is_odd = ++*(uint64_t *)calls % 2 == 1;
    assert_ok(tkw_loop_set_period(call->loop, call->timer, is_odd ? 0.1 : 0.9));
}

static void a_timer_that_sets_its_own_period_in_every_call_does_not_drift(void **state) {
    scene *s = *state;
    FOR_EACH_CLOCK(clock) {
        scene_restart(s);
        uint64_t calls = 0;
        TIMER(s->loop, .fn = alternate_periods, .arg = &calls, .clock = clock, .delay = 0.9);
        for (uint64_t frame = 1; frame <= 5000; frame++) {
            scene_play(s, 1, 1);
            assert_int_equal(calls, 2 * frame);
        }
    }
}

static void a_close_ends_the_children_of_waiting_batches_by_key(void **state) {
    scene *s = *state;
    const tkw_object unit = scene_open(s, "unit");
    const tkw_scope_spec on_wheel = {.on_end = scene_log_plain_call,
                                     .parent = tkw_object_scope(s->loop, unit, TKW_FRAMES)};
    static char names[][2][2] = {{"c", "C"}, {"a", "A"}, {"b", "B"}};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        tkw_loop *const batch = tkw_loop_batch_begin(s->loop, (uint64_t)names[i][0][0]);
        tkw_scope_spec spec = on_wheel;
        spec.arg = names[i][1];
        assert_int_not_equal(tkw_scope_open(tkw_loop_wheel(batch, TKW_FRAMES), &spec).id, 0);
        open_child(batch, names[i][0], unit, (tkw_rate){1, 1});
        assert_ok(tkw_loop_batch_submit(batch));
    }
    assert_ok(tkw_object_close(s->loop, unit));
    assert_plays(s, 1, 1,
                 "A:closed@0 B:closed@0 C:closed@0 a:closed@0 b:closed@0 c:closed@0 unit:closed@0");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        IN_SCENE(a_repeat_that_is_slowed_to_half_keeps_what_it_has_waited),
        IN_SCENE(a_rate_reaches_loop_timers_and_wheel_timers_on_every_clock),
        IN_SCENE(a_rate_slows_an_objects_actions_and_lenses),
        IN_SCENE(changing_the_rate_in_every_frame_neither_drifts_nor_loses_a_call),
        IN_SCENE(the_time_remaining_is_the_objects_own),
        IN_SCENE(the_longest_delay_at_the_slowest_rate_does_not_wrap),
        IN_SCENE(tickables_are_given_their_objects_seconds_and_the_plain_fraction),
        IN_SCENE(a_stun_freezes_casts_but_not_poison_and_death_ends_both),
        IN_SCENE(a_workers_close_ends_a_deep_family_at_once_and_children_first),
        IN_SCENE(a_close_ends_the_children_of_waiting_batches_by_key),
        IN_SCENE(a_deep_family_that_is_closed_from_its_leaf_upward_takes_linear_time),
        IN_SCENE(a_rate_that_one_wheel_has_no_room_for_changes_nothing),
        IN_SCENE(every_object_of_a_small_loop_can_have_a_rate),
        IN_SCENE(a_repeat_takes_another_period_and_count_and_keeps_its_handle),
        IN_SCENE(a_timer_that_sets_its_own_period_in_every_call_does_not_drift),
    };
    return cmocka_run_group_tests_name("loop rates", tests, NULL, NULL);
}
