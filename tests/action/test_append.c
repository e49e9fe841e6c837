/* Steps that are added while a tree runs. */
#include "action/fixture.h"

#define APPEND(parent, step) tkw_action_append(f->actions, parent, step)

static void a_sequence_takes_steps_before_and_after_its_start(void **state) {
    action_fixture *f = *state;
    const tkw_action queue = SEQUENCE(WAIT(5));
    assert_ok(APPEND(queue, SAY("A")));
    START(queue);
    EXPECT_AT(2, "");
    assert_ok(APPEND(queue, SEQUENCE(WAIT(2), SAY("B"))));
    EXPECT_AT(9, "A@5 B@7 end:done@7");
    assert_int_equal(APPEND(queue, SAY("C")), TKW_GONE);
}

static void an_empty_sequence_can_be_filled_after_its_start(void **state) {
    action_fixture *f = *state;
    const tkw_action queue = START(tkw_action_sequence(f->actions, NULL, 0));
    assert_ok(APPEND(queue, WAIT(5)));
    assert_ok(APPEND(queue, SAY("A")));
    EXPECT_AT(9, "A@5 end:done@5");
}

static void a_running_parallel_starts_the_step_now(void **state) {
    action_fixture *f = *state;
    const tkw_action inner = PARALLEL(WAIT(50));
    START(SEQUENCE(PARALLEL(WAIT(40), inner), SAY("C")));
    EXPECT_AT(10, "");
    assert_ok(APPEND(inner, SEQUENCE(WAIT(5), SAY("B"))));
    assert_ok(APPEND(inner, SAY("A")));
    EXPECT_AT(99, "A@11 B@15 C@50 end:done@50");
}

static void a_paused_parallel_keeps_the_step_frozen(void **state) {
    action_fixture *f = *state;
    const tkw_action tree = START(PARALLEL(WAIT(50)));
    EXPECT_AT(10, "");
    assert_ok(tkw_action_pause(f->actions, tree));
    EXPECT_AT(20, "");
    assert_ok(APPEND(tree, SEQUENCE(WAIT(5), SAY("A"))));
    EXPECT_AT(30, "");
    assert_ok(tkw_action_resume(f->actions, tree));
    EXPECT_AT(99, "A@35 end:done@70");
}

static void a_tree_paused_by_its_last_step_still_takes_more(void **state) {
    action_fixture *f = *state;
    const tkw_action tree = START(SEQUENCE(SAY_AND("A", tkw_action_pause)));
    EXPECT_AT(10, "A@1");
    assert_ok(APPEND(tree, SAY("B")));
    assert_ok(tkw_action_resume(f->actions, tree));
    EXPECT_AT(20, "B@11 end:done@11");
}

static void a_step_appended_under_a_repeat_stays_for_later_rounds(void **state) {
    action_fixture *f = *state;
    const tkw_action body = SEQUENCE(WAIT(2));
    START(REPEAT(3, body));
    EXPECT_AT(3, "");
    assert_ok(APPEND(body, SAY("A")));
    EXPECT_AT(9, "A@4 A@6 end:done@6");
}

static void a_queue_that_is_fed_for_ever_does_not_grow(void **state) {
    action_fixture *f = *state;
    const tkw_action queue = START(SEQUENCE(WAIT(2)));
    for (int i = 0; i < 3 * FIXTURE_STEPS; i++) {
        assert_ok(APPEND(queue, WAIT(1)));
        assert_ok(tkw_tick(f->wheel));
    }
    assert_ok(tkw_action_cancel(f->actions, queue));
}

static void append_self(void *calls, const tkw_action_event *event) {
    ++*(uint32_t *)calls;
    tkw_action_append(event->actions, event->action,
                      tkw_action_call(event->actions, append_self, calls));
}

static void a_step_that_appends_itself_cannot_hang_a_tick(void **state) {
    action_fixture *f = *state;
    uint32_t in_sequence = 0;
    uint32_t in_parallel = 0;
    const tkw_action trees[] = {
        START(SEQUENCE(tkw_action_call(f->actions, append_self, &in_sequence))),
        START(PARALLEL(tkw_action_call(f->actions, append_self, &in_parallel)))};
    EXPECT_AT(3, "");
    assert_int_equal(in_sequence, 3 * (TKW_ACTION_MAX_CHAIN + 1));
    assert_int_equal(in_parallel, 3 * (TKW_ACTION_MAX_CHAIN + 1));
    assert_ok(tkw_action_cancel(f->actions, trees[0]));
    assert_ok(tkw_action_cancel(f->actions, trees[1]));
}

enum {
    BRANCHES = 24,
    APPENDS = 600,
    LAST_TICK = 400
};

typedef struct appended_call {
    struct append_plan *all;
    tkw_ticks due, came;
} appended_call;

typedef struct append_plan {
    tkw_action branches[BRANCHES];
    appended_call list[APPENDS];
    uint32_t count;
    uint64_t seed;
    tkw_ticks last_tick;
} append_plan;

static void note_call(void *arg, const tkw_action_event *event);

static void append_call(append_plan *all, tkw_actions *actions, tkw_ticks now) {
    if (all->count == APPENDS) {
        return;
    }
    const tkw_ticks delay = 1 + harness_random(&all->seed, 90);
    appended_call *next = &all->list[all->count++];
    *next = (appended_call){all, now + delay, 0};
    tkw_action_append(actions, all->branches[harness_random(&all->seed, BRANCHES)],
                      TKW_SEQUENCE(actions, tkw_action_delay(actions, delay),
                                   tkw_action_call(actions, note_call, next)));
}

static void note_call(void *arg, const tkw_action_event *event) {
    appended_call *own = arg;
    own->came = event->tick;
    if (event->tick < own->all->last_tick && harness_random(&own->all->seed, 2) == 0) {
        append_call(own->all, event->actions, event->tick);
    }
}

static void random_appends_to_nested_parallels_come_on_their_ticks(void **state) {
    action_fixture *f = *state;
    for (uint64_t seed = 0; seed < 20; seed++) {
        const tkw_ticks start = tkw_now(f->wheel);
        append_plan all = {.seed = seed, .last_tick = start + LAST_TICK};
        for (uint32_t i = 0; i < BRANCHES; i++) {
            all.branches[i] = PARALLEL(WAIT(2 * LAST_TICK + i));
        }
        for (uint32_t i = BRANCHES - 1; i > 0; i--) {
            assert_ok(APPEND(all.branches[i / 8], SEQUENCE(all.branches[i])));
        }
        assert_ok(tkw_action_start(f->actions, all.branches[0], NULL));
        for (tkw_ticks tick = start; tick < start + 3 * (tkw_ticks)LAST_TICK; tick++) {
            if (tick < all.last_tick && harness_random(&all.seed, 3) == 0) {
                append_call(&all, f->actions, tick);
            }
            assert_ok(tkw_tick(f->wheel));
        }
        assert_true(all.count > 50);
        for (uint32_t i = 0; i < all.count; i++) {
            assert_int_equal(all.list[i].came, all.list[i].due);
        }
    }
}

static tkw_ticks read_clock(void *clock) {
    return *(const tkw_ticks *)clock;
}

typedef struct {
    action_fixture *fixture;
    tkw_action tree;
} addition;

static tkw_ticks append_a_delay(void *arg, const tkw_call *call) {
    (void)call;
    const addition *own = arg;
    const action_fixture *f = own->fixture;
    APPEND(own->tree, WAIT(1));
    return TKW_STOP;
}

/* The first append counts from the clock, and the second from an earlier tick. */
static void appends_on_a_wheel_that_lags_its_clock_make_nothing_early(void **state) {
    action_fixture *f = *state;
    tkw_ticks clock = 0;
    assert_ok(tkw_actions_destroy(f->actions));
    CONFIGURE(f->rig, .clock = read_clock, .hook_arg = &clock);
    f->wheel = f->rig->wheel;
    f->actions = tkw_actions_create(f->wheel, NULL);
    addition later = {f, START(PARALLEL(SEQUENCE(WAIT(100), SAY("B"))))};
    assert_true(tkw_after(f->wheel, 3, append_a_delay, &later).id != 0);
    clock = 16;
    assert_ok(APPEND(later.tree, SEQUENCE(WAIT(50), SAY("A"))));
    EXPECT_AT(200, "A@66 B@100 end:done@100");
    assert_ok(tkw_actions_destroy(f->actions));
    f->actions = NULL;
    rig_configure(f->rig, (tkw_config){0});
}

static void a_bad_append_is_refused_and_leaks_nothing(void **state) {
    action_fixture *f = *state;
    const tkw_action leaf = WAIT(1);
    const tkw_action inner = SEQUENCE(leaf);
    const tkw_action outer = SEQUENCE(inner);
    assert_int_equal(APPEND(leaf, WAIT(1)), TKW_INVALID);
    assert_int_equal(APPEND(inner, outer), TKW_INVALID);
    assert_int_equal(APPEND(outer, outer), TKW_INVALID);
    assert_int_equal(APPEND(outer, leaf), TKW_INVALID);
    assert_int_equal(APPEND(outer, WAIT(UINT64_MAX)), TKW_RANGE);
    assert_int_equal(APPEND((tkw_action){0}, WAIT(1)), TKW_GONE);
    tkw_wheel *batch = tkw_batch_begin(f->wheel, 0);
    assert_ok(tkw_action_start_in(f->actions, batch, outer, NULL));
    assert_int_equal(APPEND(inner, WAIT(1)), TKW_BUSY);
    assert_ok(tkw_batch_submit(batch));
    assert_ok(tkw_action_cancel(f->actions, outer));
    assert_int_equal(APPEND(inner, WAIT(1)), TKW_GONE);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ACTION_TEST(a_sequence_takes_steps_before_and_after_its_start),
        ACTION_TEST(an_empty_sequence_can_be_filled_after_its_start),
        ACTION_TEST(a_running_parallel_starts_the_step_now),
        ACTION_TEST(a_paused_parallel_keeps_the_step_frozen),
        ACTION_TEST(a_tree_paused_by_its_last_step_still_takes_more),
        ACTION_TEST(a_step_appended_under_a_repeat_stays_for_later_rounds),
        ACTION_TEST(a_queue_that_is_fed_for_ever_does_not_grow),
        ACTION_TEST(a_step_that_appends_itself_cannot_hang_a_tick),
        ACTION_TEST(random_appends_to_nested_parallels_come_on_their_ticks),
        ACTION_TEST(appends_on_a_wheel_that_lags_its_clock_make_nothing_early),
        ACTION_TEST(a_bad_append_is_refused_and_leaks_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
