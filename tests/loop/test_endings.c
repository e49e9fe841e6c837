/* When timers' notices and objects' on_ends come, and in which order. */
#include <inttypes.h>
#include <stdio.h>

#include "loop/scene.h"

typedef enum {
    BY_OWNER,
    BY_WORKER,
    BY_BATCH,
    ROUTES
} route;

/* Cancels some timers and then closes an object, if there is one. */
typedef struct {
    tkw_loop *loop;
    route route;
    tkw_loop_timer timers[3];
    tkw_object object;
} ending;

static void *end_here(void *arg) {
    const ending *e = arg;
    tkw_loop *loop = e->route == BY_BATCH ? tkw_loop_batch_begin(e->loop, 1) : e->loop;
    for (size_t i = 0; i < COUNT_OF(e->timers); i++) {
        (void)tkw_loop_cancel(loop, e->timers[i]);
    }
    (void)tkw_object_close(loop, e->object);
    harness_require(loop == e->loop || tkw_loop_batch_submit(loop) == TKW_OK, "a submit");
    return NULL;
}

static void end_now(ending *e) {
    if (e->route == BY_WORKER) {
        harness_elsewhere(end_here, e);
    } else {
        (void)end_here(e);
    }
}

static void end_in_call(void *e, const tkw_loop_call *call) {
    if (call->ended != TKW_END_DONE) {
        end_now(e);
    }
}

static void log_with_step(scene *s, const char *name) {
    char word[64];
    (void)snprintf(word, sizeof word, "%s/%" PRIu64, name, scene_info(s).steps);
    scene_note(s, word);
}

static void log_step(void *name, const tkw_loop_call *call) {
    log_with_step(call->user, name);
}

static tkw_ticks log_plain_step(void *name, const tkw_call *call) {
    log_with_step(call->user, name);
    return TKW_STOP;
}

static void set_one_for_the_next_step(void *name, const tkw_loop_call *call) {
    log_step(name, call);
    TIMER(call->loop, .fn = log_step, .arg = "next", .clock = TKW_STEPS, .delay = 1);
}

static void play_8_steps(scene *s, int steps_a_frame) {
    scene_play(s, 8 / steps_a_frame, steps_a_frame);
}

#define FOR_EACH_RATE_AND_ROUTE(s, rate, by)                                                       \
    for (int(rate) = 1; (rate) <= 8; (rate) *= 2)                                                  \
        for (route(by) = BY_OWNER; scene_restart(s), (by) < ROUTES; (by)++)

static void an_object_that_is_closed_in_a_step_ends_in_that_step(void **state) {
    scene *s = *state;
    FOR_EACH_RATE_AND_ROUTE(s, rate, by) {
        const tkw_object_spec spec = {.on_end = set_one_for_the_next_step, .arg = "end"};
        ending e = {s->loop, by, .object = tkw_object_open(s->loop, &spec)};
        TIMER(s->loop, .fn = end_in_call, .arg = &e, .clock = TKW_STEPS, .delay = 2, .group = 2);
        play_8_steps(s, rate);
        assert_played(s, "end/2 next/3");
    }
}

static void an_on_end_in_a_step_follows_the_notices_on_every_clock(void **state) {
    scene *s = *state;
    FOR_EACH_CLOCK(clock) {
        FOR_EACH_RATE_AND_ROUTE(s, rate, by) {
            const tkw_object_spec spec = {.on_end = log_step, .arg = "end"};
            ending e = {s->loop, by, .object = tkw_object_open(s->loop, &spec)};
            TIMER(s->loop, .fn = log_step, .arg = "notice", .clock = clock, .delay = 99,
                  .flags = TKW_NOTIFY_END, .object = e.object);
            const tkw_spec plain = {.fn = log_plain_step,
                                    .arg = "notice",
                                    .delay = 99000,
                                    .flags = TKW_NOTIFY_END,
                                    .scope = tkw_object_scope(s->loop, e.object, clock)};
            assert_ok(tkw_set(tkw_loop_wheel(s->loop, clock), &plain, NULL));
            TIMER(s->loop, .fn = end_in_call, .arg = &e, .clock = TKW_STEPS, .delay = 2);
            play_8_steps(s, rate);
            assert_played(s, "notice/2 notice/2 end/2");
        }
    }
}

static void a_chain_of_notices_stays_in_its_step(void **state) {
    scene *s = *state;
    FOR_EACH_RATE_AND_ROUTE(s, rate, by) {
        tkw_loop_spec spec = {.fn = set_one_for_the_next_step,
                              .arg = "last",
                              .clock = TKW_STEPS,
                              .delay = 99,
                              .flags = TKW_NOTIFY_END};
        ending links[4];
        for (size_t i = 0; i < COUNT_OF(links); i++) {
            links[i] = (ending){s->loop, by, .timers = {scene_set(s->loop, spec)}};
            spec.fn = end_in_call;
            spec.arg = &links[i];
        }
        TIMER(s->loop, .fn = end_in_call, .arg = spec.arg, .clock = TKW_STEPS, .delay = 2,
              .group = 2);
        play_8_steps(s, rate);
        assert_played(s, "last/2 next/3");
    }
}

#define NOTIFYING(s, name, ...) CUE(s, name, .delay = 9, .flags = TKW_NOTIFY_END, __VA_ARGS__)

static void notices_come_in_set_order_whatever_the_order_of_cancels(void **state) {
    scene *s = *state;
    for (route by = BY_OWNER; by < ROUTES; by++) {
        FOR_EACH_CLOCK(clock) {
            scene_restart(s);
            const tkw_loop_timer a = NOTIFYING(s, "A", .clock = clock);
            const tkw_loop_timer b = NOTIFYING(s, "B", .clock = clock, .group = 2);
            const tkw_loop_timer c = NOTIFYING(s, "C", .clock = TKW_REAL_TIME);
            end_now(&(ending){s->loop, by, .timers = {c, b, a}});
            assert_plays(s, 1, 1, "A:cancelled@0 B:cancelled@0 C:cancelled@0");
        }
    }
}

static void an_objects_notices_take_their_turn_in_the_set_order(void **state) {
    scene *s = *state;
    for (route by = BY_OWNER; by < ROUTES; by++) {
        scene_restart(s);
        const tkw_object object = scene_open(s, "end");
        const tkw_loop_timer a = NOTIFYING(s, "A", .object = object);
        NOTIFYING(s, "B", .object = object);
        const tkw_loop_timer c = NOTIFYING(s, "C", .group = 0);
        assert_ok(tkw_loop_reset(s->loop, a, 9));
        end_now(&(ending){s->loop, by, .timers = {c}, .object = object});
        assert_plays(s, 1, 1, "B:closed@0 C:cancelled@0 A:closed@0 end:closed@0");
    }
}

static void a_close_ends_the_objects_timers_at_once(void **state) {
    scene *s = *state;
    NEW_SCENE(s, .max_timers = 1);
    const tkw_object object = tkw_object_open(s->loop, NULL);
    CUE(s, "A", .delay = 9, .object = object);
    assert_ok(tkw_object_close(s->loop, object));
    assert_int_equal(scene_info(s).pending, 0);
    assert_ok(tkw_loop_set(s->loop, &(tkw_loop_spec){.fn = scene_log_call, .arg = "B"}, NULL));
}

static void a_batchs_change_to_a_closed_objects_timer_is_no_refusal(void **state) {
    scene *s = *state;
    const tkw_object object = tkw_object_open(s->loop, NULL);
    tkw_loop *later = tkw_loop_batch_begin(s->loop, 2);
    tkw_loop *earlier = tkw_loop_batch_begin(s->loop, 1);
    const tkw_loop_timer timer = TIMER(later, .fn = scene_log_call, .arg = "A", .object = object);
    assert_ok(tkw_loop_pause(earlier, timer));
    assert_ok(tkw_object_close(s->loop, object));
    assert_ok(tkw_loop_batch_submit(earlier));
    assert_ok(tkw_loop_batch_submit(later));
    assert_plays(s, 1, 1, "");
    assert_int_equal(scene_info(s).refused, 0);
}

typedef struct {
    scene *s;
    const char *name;
} logger;

static void log_tick(void *arg, double value) {
    (void)value;
    const logger *l = arg;
    scene_note(l->s, l->name);
}

static void a_closed_objects_tickable_holds_no_other_back(void **state) {
    scene *s = *state;
    ending e = {s->loop, BY_OWNER, .object = tkw_object_open(s->loop, NULL)};
    logger loggers[] = {{s, "A"}, {s, "B"}, {s, "C"}};
    tkw_tickable tickables[3];
    for (size_t i = 0; i < 3; i++) {
        const tkw_tickable_spec spec = {
            .process_tick = log_tick, .arg = &loggers[i], .object = {i == 2 ? e.object.id : 0}};
        assert_ok(tkw_tickable_add(s->loop, &spec, &tickables[i]));
    }
    assert_ok(tkw_tickable_order(s->loop, tickables[2], tickables[0]));
    TIMER(s->loop, .fn = end_in_call, .arg = &e, .clock = TKW_STEPS, .delay = 2);
    assert_plays(s, 2, 1, "B C A A B");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        IN_SCENE(an_object_that_is_closed_in_a_step_ends_in_that_step),
        IN_SCENE(an_on_end_in_a_step_follows_the_notices_on_every_clock),
        IN_SCENE(a_chain_of_notices_stays_in_its_step),
        IN_SCENE(notices_come_in_set_order_whatever_the_order_of_cancels),
        IN_SCENE(an_objects_notices_take_their_turn_in_the_set_order),
        IN_SCENE(a_close_ends_the_objects_timers_at_once),
        IN_SCENE(a_batchs_change_to_a_closed_objects_timer_is_no_refusal),
        IN_SCENE(a_closed_objects_tickable_holds_no_other_back),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
