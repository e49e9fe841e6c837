/* How the owner settles a parallel pass. */
#include "firing/parallel_rig.h"

#define LATER(name, ...) STEP(SET_TIMER, .spec = LOGGED(name, .group = 1, __VA_ARGS__))

static void records_and_notices_come_in_set_order(void **state) {
    rig *r = *state;
    const tkw_scope scope = tkw_scope_open(r->wheel, NULL);
    job a = {.name = "A",
             .steps = {LATER("a1", .delay = 0), LATER("a2", .delay = 0)},
             .notice_steps = {LATER("a3", .delay = 0)}};
    job b = {.name = "B", .steps = {LATER("b", .delay = 0)}};
    job c = {.name = "C", .steps = {LATER("c", .delay = 0)}};
    SET_JOB(r, &a, .delay = 1, .scope = scope);
    SET_JOB(r, &b, .delay = 1);
    SET_JOB(r, &c, .delay = 1, .scope = scope);
    assert_log_at(r, 1, "A:done@1 B:done@1 C:done@1 a1@1 a2@1 a3@1 b@1 c@1");
}

static void a_calls_changes_to_itself_come_before_its_return_value(void **state) {
    rig *r = *state;
    job reset = {.name = "reset", .steps = {STEP(RESET, .ticks = 7)}, .returns = 2};
    job postponed = {.name = "postponed", .steps = {STEP(POSTPONE, .ticks = 3)}, .returns = 2};
    job paused = {.name = "paused", .steps = {STEP(PAUSE)}};
    job cancelled = {.name = "cancelled", .steps = {STEP(CANCEL)}, .returns = 2};
    job stopped = {.name = "stopped", .steps = {STEP(RESET, .ticks = 7)}, .returns = TKW_STOP};
    job counted = {.name = "counted", .steps = {STEP(RESET, .ticks = 7)}};
    SET_JOB(r, &reset, .delay = 1);
    SET_JOB(r, &postponed, .delay = 1);
    SET_JOB(r, &paused, .delay = 1, .period = 4);
    SET_JOB(r, &cancelled, .delay = 1);
    SET_JOB(r, &stopped, .delay = 1);
    SET_JOB(r, &counted, .period = 1, .count = 1);
    assert_log_at(r, 1, "cancelled:cancelled@1 stopped:done@1 counted:done@1");
    assert_log_at(r, 20, "postponed:done@6 reset:done@8");
    assert_int_equal(rig_info(r, paused.timer).remaining, 4);
    rig_destroy(r);
}

static void a_timer_is_in_its_call_until_it_is_settled(void **state) {
    rig *r = *state;
    job first = {.name = "first"};
    job reset = {.name = "reset", .returns = 2};
    job postponed = {.name = "postponed", .steps = {STEP(POSTPONE, .ticks = 1)}, .returns = 2};
    job paused = {.name = "paused", .returns = 3};
    SET_JOB(r, &first, .delay = 1);
    SET_JOB(r, &reset, .delay = 1);
    SET_JOB(r, &postponed, .delay = 1);
    SET_JOB(r, &paused, .delay = 1);
    first.steps[0] = STEP(RESET, .timer = reset.timer, .ticks = 9);
    first.steps[1] = STEP(POSTPONE, .timer = postponed.timer, .ticks = 4);
    first.steps[2] = STEP(PAUSE, .timer = paused.timer);
    first.notice_steps[0] = STEP(QUERY, .timer = reset.timer);
    first.notice_steps[1] = STEP(QUERY, .timer = paused.timer);
    assert_log_at(r, 20, "first:done@1 postponed:done@8 reset:done@10");
    assert_int_equal(first.notice_steps[0].info.remaining, 9);
    assert_false(first.notice_steps[0].info.paused);
    assert_true(first.notice_steps[1].info.own_pause);
    assert_int_equal(rig_info(r, paused.timer).remaining, 3);
    rig_destroy(r);
}

static void a_later_call_changes_a_settled_timer_as_any_other(void **state) {
    rig *r = *state;
    job moved = {.name = "moved", .returns = 2};
    job ended = {.name = "ended"};
    job last = {.name = "last"};
    SET_JOB(r, &moved, .delay = 1);
    SET_JOB(r, &ended, .delay = 1);
    SET_JOB(r, &last, .delay = 1);
    last.steps[0] = STEP(RESET, .timer = moved.timer, .ticks = 5);
    last.steps[1] = STEP(RESET, .timer = ended.timer, .ticks = 5);
    assert_log_at(r, 20, "ended:done@1 last:done@1 moved:done@6");
    assert_int_equal(rig_stats(r).refused, 0);
}

static void a_timer_that_has_ended_meanwhile_still_has_its_records_applied(void **state) {
    rig *r = *state;
    const tkw_scope scope = rig_open(r, "S");
    job a = {.name = "A"};
    job b = {.name = "B", .steps = {LATER("b", .delay = 1)}};
    job c = {.name = "C",
             .steps = {LATER("c", .delay = 1),
                       LATER("unborn", .delay = 1, .scope = scope, .flags = TKW_NOTIFY_END)}};
    SET_JOB(r, &a, .delay = 1);
    SET_JOB(r, &b, .period = 1);
    SET_JOB(r, &c, .period = 1, .scope = scope);
    a.steps[0] = STEP(CANCEL, .timer = b.timer);
    a.steps[1] = STEP(CLOSE_SCOPE, .scope = scope);
    assert_log_at(r, 9, "A:done@1 B:cancelled@1 C:closed@1 unborn:closed@1 ~S:closed@1 b@2 c@2");
}

static void the_owner_is_told_which_calls_are_not_settled(void **state) {
    rig *r = *state;
    const tkw_scope earlier = tkw_scope_open(r->wheel, NULL);
    const tkw_scope later = tkw_scope_open(r->wheel, NULL);
    job a = {.name = "A"};
    job b = {.name = "B"};
    job c = {.name = "C"};
    SET_JOB(r, &a, .period = 1, .scope = earlier);
    SET_JOB(r, &b, .delay = 1, .scope = earlier);
    SET_JOB(r, &c, .period = 1, .scope = later);
    rig_step *const steps = b.notice_steps;
    steps[0] = STEP(CLOSE_SCOPE, .scope = earlier);
    steps[1] = STEP(CLOSE_SCOPE, .scope = later);
    steps[2] = STEP(CLOSE_SCOPE, .scope = later);
    steps[3] = STEP(CANCEL, .timer = c.timer);
    assert_log_at(r, 1, "B:done@1 C:closed@1 A:closed@1");
    assert_ok(steps[0].status);
    for (size_t i = 1; i < 4; i++) {
        assert_int_equal(steps[i].status, TKW_RUNNING);
    }
    assert_int_equal(tkw_scope_close(r->wheel, later), TKW_GONE);
}

typedef struct {
    tkw_timer victim;
    tkw_stats stats;
} stats_taker;

static tkw_ticks cancel_then_take_stats(void *arg, const tkw_call *call) {
    stats_taker *const self = arg;
    (void)tkw_cancel(call->wheel, self->victim);
    if (call->ended != TKW_END_NONE) {
        (void)tkw_get_stats(call->wheel, &self->stats);
    }
    return TKW_STOP;
}

static void an_ended_timer_is_not_pending_while_it_waits_to_be_settled(void **state) {
    rig *r = *state;
    stats_taker taker = {0};
    uint64_t calls = 0;
    rig_set(r, (tkw_spec){.fn = cancel_then_take_stats, .arg = &taker, .flags = TKW_NOTIFY_END});
    taker.victim = tkw_every(r->wheel, 1, rig_count_call, &calls);
    (void)tkw_every(r->wheel, 1, rig_count_call, &calls);
    rig_advance_to(r, 1);
    assert_int_equal(taker.stats.pending, 1);
    assert_int_equal(rig_stats(r).pending, 1);
}

static void what_a_call_makes_due_now_has_the_next_pass(void **state) {
    rig *r = *state;
    job again = {.name = "again", .steps = {STEP(RESET, .ticks = 0)}};
    SET_JOB(r, &again, .delay = 1);
    assert_log_at(r, 1, "again:done@1");
    assert_int_equal(again.calls, 2);
    assert_int_equal(split_of(r)->passes, 2);
}

static void a_hastened_repeat_makes_all_its_calls(void **state) {
    rig *r = *state;
    const tkw_scope scope = tkw_scope_open(r->wheel, &(tkw_scope_spec){.rate = {41, 2}});
    uint64_t calls = 0;
    rig_set(r, (tkw_spec){.fn = rig_count_call, .arg = &calls, .period = 1, .scope = scope});
    rig_advance_to(r, 10);
    assert_int_equal(calls, 205);
    assert_int_equal(split_of(r)->passes, 205);
}

typedef struct {
    tkw_scope parent;
    void *name;
} child_opener;

static tkw_ticks open_child(void *arg, const tkw_call *call) {
    const child_opener *const self = arg;
    (void)tkw_scope_open(
        call->wheel,
        &(tkw_scope_spec){.on_end = rig_log_call, .arg = self->name, .parent = self->parent});
    return TKW_STOP;
}

static void children_opened_in_a_pass_end_in_set_order(void **state) {
    rig *r = *state;
    const tkw_scope parent = rig_open(r, "P");
    job closer = {.name = "closer", .steps = {STEP(CLOSE_SCOPE, .scope = parent)}};
    child_opener openers[] = {{parent, "a"}, {parent, "b"}, {parent, "c"}, {parent, "d"}};
    SET_JOB(r, &closer, .delay = 1);
    for (size_t i = 0; i < COUNT_OF(openers); i++) {
        (void)tkw_after(r->wheel, 1, open_child, &openers[i]);
    }
    assert_log_at(r, 1,
                  "closer:done@1 ~a:closed@1 ~b:closed@1 ~c:closed@1 ~d:closed@1 ~P:closed@1");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_EVERY_SPLIT(records_and_notices_come_in_set_order),
        ON_EVERY_SPLIT(a_calls_changes_to_itself_come_before_its_return_value),
        ON_EVERY_SPLIT(a_timer_is_in_its_call_until_it_is_settled),
        ON_EVERY_SPLIT(a_later_call_changes_a_settled_timer_as_any_other),
        ON_EVERY_SPLIT(a_timer_that_has_ended_meanwhile_still_has_its_records_applied),
        ON_EVERY_SPLIT(the_owner_is_told_which_calls_are_not_settled),
        ON_EVERY_SPLIT(an_ended_timer_is_not_pending_while_it_waits_to_be_settled),
        ON_EVERY_SPLIT(what_a_call_makes_due_now_has_the_next_pass),
        ON_EVERY_SPLIT(a_hastened_repeat_makes_all_its_calls),
        ON_EVERY_SPLIT(children_opened_in_a_pass_end_in_set_order),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
