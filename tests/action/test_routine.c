/* Routines. */
#include "action/fixture.h"

/* Logs, waits for one thing, logs again, and keeps what it was told. */
typedef struct {
    action_label *label;
    tkw_yield wait;
    tkw_status status;
    tkw_end awaited;
} waiter;

static tkw_yield wait_once(void *arg, tkw_routine *routine) {
    waiter *own = arg;
    action_log(own->label, &routine->event);
    TKW_ROUTINE_BEGIN(routine);
    TKW_ROUTINE_YIELD(routine, own->wait);
    own->status = routine->status;
    own->awaited = routine->awaited;
    TKW_ROUTINE_END(routine);
}

#define WAITER(name, next) ((waiter){.label = action_add_label(f, name, NULL), .wait = (next)})

static void it_waits_for_ticks_and_starts_afresh_in_each_round(void **state) {
    action_fixture *f = *state;
    waiter w = WAITER("R", tkw_yield_ticks(3));
    START(REPEAT(2, ROUTINE(wait_once, &w)));
    EXPECT_AT(20, "R@1 R@4 R@4 R@7 end:done@7");
}

static void an_unstarted_action_becomes_its_own(void **state) {
    action_fixture *f = *state;
    waiter w = WAITER("R", tkw_yield_action(SEQUENCE(SAY("A"), WAIT(4), SAY("B"))));
    const tkw_action tree = START(ROUTINE(wait_once, &w));
    EXPECT_AT(2, "R@1 A@1");
    assert_ok(tkw_action_pause(f->actions, tree));
    EXPECT_AT(12, "");
    assert_ok(tkw_action_resume(f->actions, tree));
    EXPECT_AT(20, "B@15 R@15 end:done@15");
    assert_int_equal(w.awaited, TKW_END_DONE);
}

static void watchers_go_on_in_the_tick_that_the_action_ends(void **state) {
    action_fixture *f = *state;
    const tkw_action other = action_start_logged(f, "other", WAIT(10));
    waiter first = WAITER("R", tkw_yield_action(other));
    waiter leaver = WAITER("L", tkw_yield_action(other));
    waiter second = WAITER("S", tkw_yield_action(other));
    START(PARALLEL(ROUTINE(wait_once, &first), WAIT(30)));
    const tkw_action leaving = action_start_logged(f, "left", ROUTINE(wait_once, &leaver));
    action_start_logged(f, "second", ROUTINE(wait_once, &second));
    EXPECT_AT(5, "R@1 L@1 S@1");
    assert_ok(tkw_action_cancel(f->actions, leaving));
    EXPECT_AT(40,
              "L:cancelled@5 left:cancelled@5 other:done@10 R@10 S@10 second:done@10 end:done@30");
    assert_int_equal(second.awaited, TKW_END_DONE);
}

static void a_watcher_learns_of_a_cancel_and_stays_frozen_while_paused(void **state) {
    action_fixture *f = *state;
    const tkw_action other = action_start_logged(f, "other", WAIT(100));
    waiter w = WAITER("R", tkw_yield_action(other));
    const tkw_action tree = START(PARALLEL(ROUTINE(wait_once, &w), WAIT(30)));
    EXPECT_AT(5, "R@1");
    assert_ok(tkw_action_pause(f->actions, tree));
    assert_ok(tkw_action_cancel(f->actions, other));
    EXPECT_AT(15, "other:cancelled@5");
    assert_ok(tkw_action_resume(f->actions, tree));
    EXPECT_AT(99, "R@16 end:done@40");
    assert_int_equal(w.awaited, TKW_END_CANCELLED);
}

static void only_routines_that_wait_are_told_of_a_cancel_innermost_first(void **state) {
    action_fixture *f = *state;
    waiter done = WAITER("done", tkw_yield_ticks(1));
    waiter inner = WAITER("inner", tkw_yield_ticks(50));
    waiter outer = WAITER("outer", tkw_yield_action(ROUTINE(wait_once, &inner)));
    waiter unreached = WAITER("unreached", tkw_yield_ticks(1));
    const tkw_action tree =
        START(REPEAT(2, SEQUENCE(ROUTINE(wait_once, &done), ROUTINE(wait_once, &outer),
                                 ROUTINE(wait_once, &unreached))));
    EXPECT_AT(5, "done@1 done@2 outer@2 inner@2");
    assert_ok(tkw_action_cancel(f->actions, tree));
    EXPECT_AT(99, "inner:cancelled@5 outer:cancelled@5 end:cancelled@5");
    assert_int_equal(outer.awaited, TKW_END_NONE);
}

static void a_refused_wait_goes_on_at_once_with_the_reason(void **state) {
    action_fixture *f = *state;
    const tkw_action part = WAIT(1);
    const tkw_action whole = SEQUENCE(part);
    const struct {
        tkw_yield wait;
        tkw_status status;
    } cases[] = {{tkw_yield_ticks(0), TKW_OK},
                 {tkw_yield_ticks(TKW_MAX_DELAY + 1), TKW_RANGE},
                 {tkw_yield_action((tkw_action){0}), TKW_GONE},
                 {tkw_yield_action(WAIT(UINT64_MAX)), TKW_RANGE},
                 {tkw_yield_action(part), TKW_INVALID},
                 {{99, 0}, TKW_INVALID}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        waiter w = WAITER("R", cases[i].wait);
        const tkw_action tree = START(ROUTINE(wait_once, &w));
        assert_ok(tkw_tick(f->wheel));
        assert_false(tkw_action_alive(f->actions, tree));
        assert_int_equal(w.status, cases[i].status);
    }
    assert_ok(tkw_action_cancel(f->actions, whole));
}

static void it_cannot_wait_for_its_own_tree(void **state) {
    action_fixture *f = *state;
    waiter w = WAITER("R", tkw_yield_done());
    w.wait = tkw_yield_action(START(ROUTINE(wait_once, &w)));
    EXPECT_AT(1, "R@1 R@1 end:done@1");
    assert_int_equal(w.status, TKW_INVALID);
}

static tkw_yield cancel_and_await(void *arg, tkw_routine *routine) {
    const waiter *own = arg;
    tkw_action_cancel(routine->event.actions, (tkw_action){own->wait.value});
    return wait_once(arg, routine);
}

static void it_cannot_wait_for_an_action_that_has_ended_and_is_not_told_yet(void **state) {
    action_fixture *f = *state;
    waiter w = WAITER("R", tkw_yield_action(action_start_logged(f, "other", WAIT(9))));
    START(ROUTINE(cancel_and_await, &w));
    EXPECT_AT(1, "R@1 R@1 end:done@1 other:cancelled@1");
    assert_int_equal(w.status, TKW_GONE);
    assert_int_equal(w.awaited, TKW_END_NONE);
}

static void the_wait_that_would_close_a_circle_is_refused(void **state) {
    action_fixture *f = *state;
    for (size_t count = 2; count <= 4; count++) {
        waiter circle[4];
        for (size_t i = 0; i < count; i++) {
            circle[i] = WAITER("R", tkw_yield_done());
        }
        for (size_t i = 0; i < count; i++) {
            const tkw_action tree = START(PARALLEL(WAIT(2), ROUTINE(wait_once, &circle[i])));
            circle[(i + count - 1) % count].wait = tkw_yield_action(tree);
        }
        assert_ok(tkw_advance(f->wheel, 3));
        for (size_t i = 0; i < count; i++) {
            assert_int_equal(circle[i].status, i + 1 < count ? TKW_OK : TKW_INVALID);
            assert_int_equal(circle[i].awaited, i + 1 < count ? TKW_END_DONE : TKW_END_NONE);
        }
    }
}

static tkw_yield spin(void *calls, tkw_routine *routine) {
    ++*(uint32_t *)calls;
    return tkw_yield_action(tkw_action_delay(routine->event.actions, 0));
}

static void one_that_never_really_waits_cannot_hang_a_tick_or_leak_its_last_yield(void **state) {
    action_fixture *f = *state;
    uint32_t calls = 0;
    const tkw_action tree = START(ROUTINE(spin, &calls));
    EXPECT_AT(3, "");
    assert_int_equal(calls, 3 * TKW_ACTION_MAX_CHAIN);
    assert_ok(tkw_action_cancel(f->actions, tree));
    EXPECT_AT(4, "end:cancelled@3");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ACTION_TEST(it_waits_for_ticks_and_starts_afresh_in_each_round),
        ACTION_TEST(an_unstarted_action_becomes_its_own),
        ACTION_TEST(watchers_go_on_in_the_tick_that_the_action_ends),
        ACTION_TEST(a_watcher_learns_of_a_cancel_and_stays_frozen_while_paused),
        ACTION_TEST(only_routines_that_wait_are_told_of_a_cancel_innermost_first),
        ACTION_TEST(a_refused_wait_goes_on_at_once_with_the_reason),
        ACTION_TEST(it_cannot_wait_for_its_own_tree),
        ACTION_TEST(it_cannot_wait_for_an_action_that_has_ended_and_is_not_told_yet),
        ACTION_TEST(the_wait_that_would_close_a_circle_is_refused),
        ACTION_TEST(one_that_never_really_waits_cannot_hang_a_tick_or_leak_its_last_yield),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
