/* One lifetime over every clock, and over what runs on the clocks' wheels. */
#include <tickwheel/action.h>

#include "loop/scene.h"

/* Seconds, steps or frames as ticks of the clock's wheel. */
static tkw_ticks ticks_of(tkw_loop_clock clock, tkw_ticks amount) {
    return clock == TKW_GAME_TIME || clock == TKW_REAL_TIME ? amount * 1000 : amount;
}

static void set_plain(scene *s, tkw_loop_clock clock, tkw_object object, tkw_ticks delay) {
    const tkw_spec spec = {.fn = scene_log_plain_call,
                           .arg = "plain",
                           .delay = ticks_of(clock, delay),
                           .flags = TKW_NOTIFY_END,
                           .scope = tkw_object_scope(s->loop, object, clock)};
    assert_ok(tkw_set(tkw_loop_wheel(s->loop, clock), &spec, NULL));
}

static void an_object_pauses_as_one(void **state) {
    scene *s = *state;
    const tkw_object hero = scene_open(s, "hero");
    FOR_EACH_CLOCK(clock) {
        CUE(s, "A", .clock = clock, .delay = 3, .object = hero);
    }
    const tkw_loop_timer own = CUE(s, "own", .delay = 3, .object = hero);
    scene_play(s, 1, 1);
    assert_ok(tkw_object_pause(s->loop, hero));
    assert_ok(tkw_object_pause(s->loop, hero));
    CUE(s, "frozen", .delay = 1, .object = hero);
    assert_ok(tkw_loop_pause(s->loop, own));
    scene_play(s, 4, 1);
    assert_ok(tkw_object_resume(s->loop, hero));
    assert_plays(s, 5, 1, "");
    assert_ok(tkw_object_resume(s->loop, hero));
    assert_int_equal(tkw_object_resume(s->loop, hero), TKW_INVALID);
    assert_plays(s, 5, 1, "frozen@11 A@12 A@12 A@12 A@12");
    assert_near(scene_remaining(s, own), 2);
}

static void an_object_dies_as_one(void **state) {
    scene *s = *state;
    const tkw_object hero = scene_open(s, "hero");
    tkw_loop_timer timer;
    FOR_EACH_CLOCK(clock) {
        timer = CUE(s, "A", .clock = clock, .delay = 1, .object = hero, .flags = TKW_NOTIFY_END);
    }
    assert_ok(tkw_object_pause(s->loop, hero));
    assert_ok(tkw_loop_set_paused(s->loop, true));
    assert_ok(tkw_object_close(s->loop, hero));
    assert_false(tkw_object_alive(s->loop, hero));
    assert_false(tkw_loop_alive(s->loop, timer));
    assert_int_equal(tkw_loop_cancel(s->loop, timer), TKW_GONE);
    assert_int_equal(tkw_object_close(s->loop, hero), TKW_GONE);
    assert_int_equal(tkw_object_pause(s->loop, hero), TKW_GONE);
    assert_played(s, "");
    assert_plays(s, 1, 1, "A:closed@0 A:closed@0 A:closed@0 A:closed@0 hero:closed@0");

    const tkw_object heir = scene_open(s, "heir"); /* in the same record */
    const tkw_loop_spec late = {.fn = scene_log_call, .object = hero};
    assert_int_equal(tkw_loop_set(s->loop, &late, NULL), TKW_GONE);
    const tkw_spec plain = {.fn = scene_log_plain_call,
                            .scope = tkw_object_scope(s->loop, hero, TKW_STEPS)};
    assert_int_equal(tkw_set(tkw_loop_wheel(s->loop, TKW_STEPS), &plain, NULL), TKW_GONE);
    CUE(s, "B", .clock = TKW_FRAMES, .object = heir);
    assert_plays(s, 1, 1, "B@2");
}

static void close_own_object(void *object, const tkw_loop_call *call) {
    scene_log_call("A", call);
    if (call->ended == TKW_END_NONE) {
        assert_int_equal(tkw_object_close(call->loop, *(const tkw_object *)object), TKW_RUNNING);
        assert_ok(tkw_sync(tkw_loop_wheel(call->loop, TKW_GAME_TIME)));
    }
}

static void a_call_can_close_its_own_object(void **state) {
    scene *s = *state;
    FOR_EACH_CLOCK(clock) {
        scene_restart(s);
        tkw_object hero = scene_open(s, "hero");
        TIMER(s->loop, .fn = close_own_object, .arg = &hero, .clock = clock, .period = 0.5,
              .object = hero, .flags = TKW_NOTIFY_END);
        CUE(s, "B", .clock = clock, .delay = 1, .object = hero);
        assert_plays(s, 2, 1, "A@1 A:closed@1 hero:closed@1");
    }
}

static void plain_timers_follow_the_clock_and_the_object(void **state) {
    scene *s = *state;
    FOR_EACH_CLOCK(clock) {
        scene_restart(s);
        const tkw_object hero = scene_open(s, "hero");
        set_plain(s, clock, hero, 3);
        set_plain(s, clock, hero, 100);
        scene_play(s, 1, 1);
        assert_ok(tkw_object_pause(s->loop, hero));
        scene_play(s, 5, 1);
        assert_ok(tkw_object_resume(s->loop, hero));
        assert_plays(s, 5, 1, "plain@8 plain:done@8");
        assert_ok(tkw_scope_close(tkw_loop_wheel(s->loop, TKW_STEPS),
                                  tkw_object_scope(s->loop, hero, TKW_STEPS)));
        assert_ok(tkw_loop_frame(s->loop, 1));
        assert_false(tkw_object_alive(s->loop, hero));
        const char *log = scene_take_log(s);
        assert_memory_equal(log, "plain:closed@", 13);
        assert_string_equal(log + 15, " hero:closed@12");
    }
}

static void note_finish(void *s, const tkw_action_event *event) {
    scene_note(s, event->ended == TKW_END_SCOPE_CLOSED ? "fade:closed" : "fade:other");
}

static void an_action_runs_on_any_clock_and_with_an_object(void **state) {
    scene *s = *state;
    FOR_EACH_CLOCK(clock) {
        scene_restart(s);
        const tkw_object hero = scene_open(s, "hero");
        tkw_actions *actions = tkw_actions_create(tkw_loop_wheel(s->loop, clock), NULL);
        float light = 0;
        const tkw_action_spec spec = {
            .on_finish = note_finish, .arg = s, .scope = tkw_object_scope(s->loop, hero, clock)};
        const tkw_action fade =
            tkw_action_ease(actions, &light, 8, ticks_of(clock, 4), TKW_EASE_LINEAR);
        assert_ok(tkw_action_start(actions, fade, &spec));
        scene_play(s, 1, 1);
        assert_ok(tkw_object_pause(s->loop, hero));
        scene_play(s, 3, 1);
        assert_near(light, 2);
        assert_ok(tkw_object_resume(s->loop, hero));
        scene_play(s, 1, 1);
        assert_ok(tkw_object_close(s->loop, hero));
        assert_plays(s, 1, 1, "fade:closed hero:closed@5");
        assert_near(light, 4);
        assert_ok(tkw_actions_destroy(actions));
    }
}

static void a_time_wheel_does_not_count_the_open_frame(void **state) {
    scene *s = *state;
    assert_ok(tkw_loop_begin(s->loop, 1));
    (void)tkw_after(tkw_loop_wheel(s->loop, TKW_GAME_TIME), 500, scene_log_plain_call, "A");
    assert_ok(tkw_loop_end(s->loop));
    assert_plays(s, 4, 0.25, "A@3");
}

static void start_nothing(void *name, const tkw_loop_call *call) {
    scene_log_call(name, call);
    assert_int_equal(tkw_loop_set(call->loop, &(tkw_loop_spec){.fn = start_nothing}, NULL),
                     TKW_GONE);
    assert_int_equal(tkw_tickable_add(call->loop, &(tkw_tickable_spec){0}, NULL), TKW_GONE);
    assert_int_equal(tkw_object_open(call->loop, NULL).id, 0);
    assert_null(tkw_loop_batch_begin(call->loop, 0));
    assert_int_equal(tkw_loop_hold_pause(call->loop, NULL, NULL), TKW_GONE);
}

static void destroy_ends_everything_in_order(void **state) {
    scene *s = *state;
    const tkw_object hero = scene_open(s, "hero");
    CUE(s, "A", .delay = 9, .flags = TKW_NOTIFY_END, .object = hero);
    CUE(s, "B", .clock = TKW_STEPS, .delay = 5, .flags = TKW_NOTIFY_END | TKW_START_PAUSED);
    tkw_loop *batch = tkw_loop_batch_begin(s->loop, 0);
    TIMER(batch, .fn = start_nothing, .arg = "C", .flags = TKW_NOTIFY_END);
    set_plain(s, TKW_FRAMES, hero, 5);
    assert_ok(tkw_loop_hold_pause(s->loop, NULL, NULL));
    assert_ok(tkw_loop_begin(s->loop, 1));
    assert_ok(tkw_loop_batch_submit(batch));
    assert_ok(tkw_loop_destroy(s->loop));
    s->loop = NULL;
    assert_played(s, "A:destroyed@1 B:destroyed@1 C:destroyed@1 plain:destroyed@1 "
                     "hero:destroyed@1");
}

static void objects_refuse_and_recover(void **state) {
    scene *s = *state;
    NEW_SCENE(s, .max_objects = 2, .max_timers = 8);
    for (int round = 0; round < 50; round++) {
        const tkw_object both[] = {tkw_object_open(s->loop, NULL), tkw_object_open(s->loop, NULL)};
        assert_int_equal(tkw_object_open(s->loop, NULL).id, 0);
        assert_ok(tkw_object_close(s->loop, both[0]));
        assert_ok(tkw_object_close(s->loop, both[1]));
        scene_play(s, 1, 0);
    }
    tkw_wheel *wheel = tkw_loop_wheel(s->loop, TKW_STEPS);
    tkw_scope last = {0};
    for (tkw_scope scope; (scope = tkw_scope_open(wheel, NULL)).id != 0;) {
        last = scope;
    }
    for (int round = 0; round < 5; round++) {
        assert_int_equal(
            tkw_object_open(s->loop, &(tkw_object_spec){.on_end = scene_log_call, .arg = "X"}).id,
            0);
        assert_plays(s, 1, 0, "");
    }
    assert_ok(tkw_scope_close(wheel, last));
    scene_play(s, 1, 0);
    assert_true(tkw_object_alive(s->loop, tkw_object_open(s->loop, NULL)));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        IN_SCENE(an_object_pauses_as_one),
        IN_SCENE(an_object_dies_as_one),
        IN_SCENE(a_call_can_close_its_own_object),
        IN_SCENE(plain_timers_follow_the_clock_and_the_object),
        IN_SCENE(an_action_runs_on_any_clock_and_with_an_object),
        IN_SCENE(a_time_wheel_does_not_count_the_open_frame),
        IN_SCENE(destroy_ends_everything_in_order),
        IN_SCENE(objects_refuse_and_recover),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
