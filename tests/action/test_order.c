/* Actions keep the order of their starts, and a parallel's branches the order they are written. */
#include "action/fixture.h"

static tkw_yield await_action(void *action, tkw_routine *routine) {
    return routine->resume_at++ == 0 ? tkw_yield_action(*(const tkw_action *)action)
                                     : tkw_yield_done();
}

static void an_action_that_its_routine_woke_keeps_its_place(void **state) {
    action_fixture *f = *state;
    tkw_action watched = START(WAIT(3));
    START(SEQUENCE(ROUTINE(await_action, &watched), WAIT(2), SAY("A")));
    START(SEQUENCE(WAIT(5), SAY("B")));
    EXPECT_AT(9, "end:done@3 A@5 end:done@5 B@5 end:done@5");
}

static void an_action_that_was_appended_to_keeps_its_place(void **state) {
    action_fixture *f = *state;
    const tkw_action first = START(PARALLEL(WAIT(9)));
    START(SEQUENCE(WAIT(5), SAY("B")));
    SET(f->rig, "T", .delay = 5);
    EXPECT_AT(2, "");
    assert_ok(tkw_action_append(f->actions, first, SEQUENCE(WAIT(3), SAY("A"))));
    EXPECT_AT(9, "A@5 B@5 end:done@5 T@5 end:done@9");
}

static void an_append_does_not_change_the_order_of_the_ends(void **state) {
    action_fixture *f = *state;
    const tkw_action first = action_start_logged(f, "A", PARALLEL(WAIT(9)));
    const tkw_action second = action_start_logged(f, "B", WAIT(9));
    assert_ok(tkw_action_append(f->actions, first, WAIT(1)));
    assert_ok(tkw_action_cancel(f->actions, second));
    assert_ok(tkw_action_cancel(f->actions, first));
    EXPECT_AT(1, "A:cancelled@0 B:cancelled@0");
}

static void branches_run_as_written_on_a_trees_first_tick(void **state) {
    action_fixture *f = *state;
    START(PARALLEL(SEQUENCE(WAIT(1), SAY("A")), SAY("B"),
                   PARALLEL(SEQUENCE(WAIT(1), SAY("C")), SAY("D"))));
    EXPECT_AT(1, "A@1 B@1 C@1 D@1 end:done@1");
}

static void an_appended_branch_runs_after_the_older_ones(void **state) {
    action_fixture *f = *state;
    const tkw_action tree = START(PARALLEL(SEQUENCE(WAIT(3), SAY("A"))));
    EXPECT_AT(2, "");
    assert_ok(tkw_action_append(f->actions, tree, SAY("B")));
    EXPECT_AT(3, "A@3 B@3 end:done@3");
}

typedef struct {
    action_fixture *fixture;
    tkw_action groups[3];
} passed_groups;

static void append_to_passed_groups(void *arg, const tkw_action_event *event) {
    const passed_groups *passed = arg;
    action_fixture *f = passed->fixture;
    static const char *const names[] = {"X", "Y", "Z"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        tkw_action_append(event->actions, passed->groups[i], SAY(names[i]));
    }
}

static void a_branch_does_all_that_is_due_before_an_earlier_one_that_it_appended_to(void **state) {
    action_fixture *f = *state;
    passed_groups passed = {f, {PARALLEL(WAIT(2)), PARALLEL(WAIT(2)), PARALLEL(WAIT(2))}};
    const tkw_action append = tkw_action_call(f->actions, append_to_passed_groups, &passed);
    START(PARALLEL(passed.groups[0], passed.groups[1],
                   PARALLEL(passed.groups[2], PARALLEL(append, SAY("A")), SAY("B")), SAY("C")));
    EXPECT_AT(2, "A@1 Z@1 B@1 X@1 Y@1 C@1 end:done@2");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ACTION_TEST(an_action_that_its_routine_woke_keeps_its_place),
        ACTION_TEST(an_action_that_was_appended_to_keeps_its_place),
        ACTION_TEST(an_append_does_not_change_the_order_of_the_ends),
        ACTION_TEST(branches_run_as_written_on_a_trees_first_tick),
        ACTION_TEST(an_appended_branch_runs_after_the_older_ones),
        ACTION_TEST(a_branch_does_all_that_is_due_before_an_earlier_one_that_it_appended_to),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
