/* Queries, visits and counters. */
#include <stdatomic.h>
#include <tickwheel/action.h>

#include "loop/scene.h"

typedef struct {
    size_t count;
    tkw_loop_timer timers[8];
    tkw_loop_timer_info infos[8];
} listing;

static bool add_to_listing(void *arg, tkw_loop_timer timer, const tkw_loop_timer_info *info) {
    listing *list = arg;
    list->timers[list->count] = timer;
    list->infos[list->count++] = *info;
    return list->count < COUNT_OF(list->infos);
}

static void a_query_tells_all_of_a_timers_spec_and_its_pauses(void **state) {
    scene *s = *state;
    char name[] = "A";
    const tkw_object unit = scene_open(s, "unit");
    const uint32_t flags = TKW_IN_SECONDS | TKW_NOTIFY_END | TKW_ONCE_PER_FRAME;
    const tkw_loop_timer timer = CUE(s, name, .clock = TKW_STEPS, .period = 3, .count = 100,
                                     .group = 2, .flags = flags, .object = unit);
    scene_play(s, 4, 1);
    assert_ok(tkw_object_pause(s->loop, unit));
    tkw_loop_timer_info info;
    assert_ok(tkw_loop_query(s->loop, timer, &info));
    assert_true(info.fn == scene_log_call && info.arg == name && info.clock == TKW_STEPS);
    assert_true(info.remaining == 2 && info.period == 3 && info.calls_left == 99);
    assert_true(info.group == 2 && info.flags == flags && info.object.id == unit.id);
    assert_true(info.paused && !info.own_pause && info.layer == TKW_LAYER_NONE);
    assert_int_equal(tkw_loop_query(s->loop, timer, NULL), TKW_INVALID);
    assert_ok(tkw_loop_cancel(s->loop, timer));
    assert_int_equal(tkw_loop_query(s->loop, timer, &info), TKW_GONE);
    scene_play(s, 1, 1);
}

static void one_visit_lists_loop_timers_plain_timers_actions_and_lenses(void **state) {
    scene *s = *state;
    const tkw_object unit = scene_open(s, "unit");
    tkw_wheel *const game = tkw_loop_wheel(s->loop, TKW_GAME_TIME);
    tkw_actions *const actions = tkw_actions_create(tkw_loop_wheel(s->loop, TKW_STEPS), NULL);
    assert_ok(
        tkw_action_start(actions, tkw_action_delay(actions, 5),
                         &(tkw_action_spec){.scope = tkw_object_scope(s->loop, unit, TKW_STEPS)}));
    assert_ok(tkw_loop_hold_pause(s->loop, &(tkw_lens_spec){.ticks = 250}, NULL));
    const tkw_scope inner = tkw_scope_open(
        game, &(tkw_scope_spec){.parent = tkw_object_scope(s->loop, unit, TKW_GAME_TIME)});
    tkw_timer plain;
    assert_ok(tkw_set(game, &(tkw_spec){.fn = scene_log_plain_call, .period = 1500, .scope = inner},
                      &plain));
    const tkw_loop_timer first = CUE(s, "A", .delay = 9, .object = unit);
    const tkw_loop_timer second = CUE(s, "B", .delay = 1);

    listing all = {0};
    assert_ok(tkw_loop_visit(s->loop, (tkw_object){0}, add_to_listing, &all));
    assert_int_equal(all.count, 5);
    assert_true(all.timers[0].id == first.id && all.timers[1].id == second.id &&
                all.timers[2].id == 0);
    assert_true(all.infos[2].wheel_timer.id == plain.id &&
                all.infos[2].wheel_fn == scene_log_plain_call);
    assert_true(all.infos[2].period == 1.5 && all.infos[2].object.id == unit.id);
    assert_true(all.infos[3].layer == TKW_LAYER_LENS && all.infos[3].remaining == 0.25);
    assert_true(all.infos[3].clock == TKW_REAL_TIME && all.infos[3].object.id == 0);
    assert_true(all.infos[4].layer == TKW_LAYER_ACTION && all.infos[4].object.id == unit.id);

    listing own = {0};
    assert_ok(tkw_loop_visit(s->loop, unit, add_to_listing, &own));
    assert_true(own.count == 2 && own.timers[0].id == first.id &&
                own.infos[1].layer == TKW_LAYER_ACTION);
    assert_ok(tkw_actions_destroy(actions));
}

static bool never_called(void *arg, tkw_timer timer, const tkw_info *info) {
    fail_msg("a nested visit met %p, %d and %p", arg, (int)timer.id, (const void *)info);
    return false;
}

typedef struct {
    scene *s;
    tkw_loop_timer victim;
} meddler;

static bool replace_a_later_timer(void *arg, tkw_loop_timer timer,
                                  const tkw_loop_timer_info *info) {
    const meddler *m = arg;
    scene_note(m->s, info->arg);
    assert_int_not_equal(timer.id, 0);
    if (tkw_loop_cancel(m->s->loop, m->victim) == TKW_OK) {
        CUE(m->s, "new", .delay = 5);
    }
    assert_int_equal(tkw_loop_frame(m->s->loop, 1), TKW_BUSY);
    assert_int_equal(tkw_loop_visit(m->s->loop, (tkw_object){0}, add_to_listing, NULL), TKW_BUSY);
    FOR_EACH_CLOCK(clock) {
        assert_int_equal(
            tkw_visit(tkw_loop_wheel(m->s->loop, clock), (tkw_scope){0}, never_called, NULL),
            TKW_BUSY);
    }
    return true;
}

static void a_visit_skips_timers_that_end_or_are_set_meanwhile(void **state) {
    scene *s = *state;
    CUE(s, "A", .delay = 5);
    meddler m = {s, CUE(s, "B", .delay = 5)};
    CUE(s, "C", .delay = 5);
    assert_ok(tkw_loop_visit(s->loop, (tkw_object){0}, replace_a_later_timer, &m));
    assert_played(s, "A C");
}

static bool count_timer(void *count, tkw_loop_timer timer, const tkw_loop_timer_info *info) {
    *(uint64_t *)count += timer.id != 0 || info->wheel_timer.id != 0;
    return true;
}

static tkw_ticks visit_and_sync_in_a_notice(void *count, const tkw_call *call) {
    const scene *s = call->user;
    assert_ok(tkw_loop_visit(s->loop, (tkw_object){0}, count_timer, count));
    FOR_EACH_CLOCK(clock) {
        (void)tkw_sync(tkw_loop_wheel(s->loop, clock));
    }
    return TKW_STOP;
}

static void cancel_on_wheels_and_sync(void *count, const tkw_loop_call *call) {
    const tkw_spec spec = {
        .fn = visit_and_sync_in_a_notice, .arg = count, .delay = 9, .flags = TKW_NOTIFY_END};
    for (int i = 0; i < 3 * 16; i++) {
        tkw_wheel *const wheel = tkw_loop_wheel(call->loop, (tkw_loop_clock)(1 + i % 3));
        tkw_timer timer;
        assert_ok(tkw_set(wheel, &spec, &timer));
        assert_ok(tkw_cancel(wheel, timer));
    }
    assert_ok(tkw_sync(tkw_loop_wheel(call->loop, TKW_FRAMES)));
}

/* The loop's kernels share the room for these lists. */
static void a_pass_notices_and_visits_can_nest_in_a_full_loop(void **state) {
    scene *s = *state;
    NEW_SCENE(s, .max_timers = 16);
    uint64_t visited = 0;
    uint64_t calls = 0;
    TIMER(s->loop, .fn = cancel_on_wheels_and_sync, .arg = &visited);
    for (int i = 0; i < 15; i++) {
        TIMER(s->loop, .fn = scene_count_call, .arg = &calls);
    }
    scene_play(s, 1, 0);
    assert_int_equal(visited, 3 * 16 * 16);
    assert_int_equal(calls, 15);
}

static bool note_object_and_its_timers(void *arg, tkw_object object, const tkw_object_info *info) {
    scene *s = arg;
    uint64_t timers = 0;
    assert_ok(tkw_loop_visit(s->loop, object, count_timer, &timers));
    assert_int_equal(timers, info->timers);
    scene_note(s, info->on_end != NULL ? info->arg : "nameless");
    return true;
}

static void objects_can_be_queried_and_visited_with_their_timers(void **state) {
    scene *s = *state;
    const tkw_object unit = scene_open(s, "unit");
    const tkw_object part =
        tkw_object_open(s->loop, &(tkw_object_spec){.arg = s, .parent = unit, .rate = {2, 4}});
    assert_ok(tkw_object_close(s->loop, scene_open(s, "closed")));
    CUE(s, "A", .delay = 1, .object = part);
    assert_ok(tkw_tickable_add(s->loop, &(tkw_tickable_spec){.object = part}, NULL));
    assert_ok(tkw_object_pause(s->loop, unit));
    tkw_object_info info;
    assert_ok(tkw_object_query(s->loop, part, &info));
    assert_true(info.on_end == NULL && info.arg == NULL && info.parent.id == unit.id);
    assert_true(info.rate.numerator == 1 && info.rate.denominator == 2);
    assert_true(info.paused && info.pauses == 0 && info.timers == 1 && info.tickables == 1);
    assert_ok(tkw_loop_visit_objects(s->loop, note_object_and_its_timers, s));
    assert_played(s, "unit nameless");
    assert_int_equal(tkw_loop_visit_objects(s->loop, NULL, s), TKW_INVALID);
    assert_int_equal(tkw_object_query(s->loop, (tkw_object){0}, &info), TKW_GONE);
}

typedef struct {
    tkw_loop *loop;
    atomic_bool stop;
    tkw_loop_counters last;
} dashboard;

static void *watch(void *arg) {
    dashboard *board = arg;
    for (bool stopping = false; !stopping;) {
        stopping = atomic_load(&board->stop);
        tkw_loop_counters now;
        harness_require(tkw_loop_get_counters(board->loop, &now) == TKW_OK, "the counters");
        harness_require(now.frames >= board->last.frames && now.calls >= board->last.calls,
                        "counts that never fall");
        board->last = now;
    }
    return NULL;
}

static void another_thread_reads_the_counters_while_frames_run(void **state) {
    scene *s = *state;
    NEW_SCENE(s, .step_length = 1, .max_steps = 2, .max_elapsed = 3, .max_timers = 2);
    dashboard board = {.loop = s->loop};
    const pthread_t thread = harness_start(watch, &board);
    uint64_t calls = 0;
    const tkw_object unit = tkw_object_open(s->loop, NULL);
    TIMER(s->loop, .fn = scene_count_call, .arg = &calls, .clock = TKW_STEPS, .period = 1);
    TIMER(s->loop, .fn = scene_count_call, .arg = &calls, .delay = 1e6, .object = unit);
    assert_int_equal(tkw_loop_set(s->loop, &(tkw_loop_spec){.fn = scene_count_call}, NULL),
                     TKW_FULL);
    assert_ok(tkw_tickable_add(s->loop, &(tkw_tickable_spec){0}, NULL));
    tkw_loop *const batch = tkw_loop_batch_begin(s->loop, 0);
    assert_ok(tkw_object_resume(batch, unit));
    assert_ok(tkw_loop_batch_submit(batch));
    scene_play(s, 999, 4);
    assert_ok(tkw_object_close(s->loop, unit));
    scene_play(s, 1, 4);
    atomic_store(&board.stop, true);
    harness_join(thread);
    const tkw_loop_counters expected = {.frames = 1000,
                                        .steps = 2000,
                                        .real_time = 3000,
                                        .game_time = 2000,
                                        .dropped = 1000,
                                        .discarded = 1000,
                                        .timers = 1,
                                        .most_timers = 2,
                                        .most_objects = 1,
                                        .tickables = 1,
                                        .most_commands = 2,
                                        .calls = 2000,
                                        .full = 1,
                                        .errors = 1};
    assert_memory_equal(&board.last, &expected, sizeof expected);
    assert_int_equal(tkw_loop_get_counters(s->loop, NULL), TKW_INVALID);
    assert_int_equal(tkw_loop_get_counters(NULL, &board.last), TKW_INVALID);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        IN_SCENE(a_query_tells_all_of_a_timers_spec_and_its_pauses),
        IN_SCENE(one_visit_lists_loop_timers_plain_timers_actions_and_lenses),
        IN_SCENE(a_visit_skips_timers_that_end_or_are_set_meanwhile),
        IN_SCENE(a_pass_notices_and_visits_can_nest_in_a_full_loop),
        IN_SCENE(objects_can_be_queried_and_visited_with_their_timers),
        IN_SCENE(another_thread_reads_the_counters_while_frames_run),
    };
    return cmocka_run_group_tests_name("looking inside a loop", tests, NULL, NULL);
}
