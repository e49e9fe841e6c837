/* Scopes end and pause their timers as one. */
#include "support/rig.h"

static void a_close_ends_the_scopes_timers_only(void **state) {
    rig *r = *state;
    const tkw_scope scope = rig_open(r, "S");
    const tkw_timer a = SET(r, "A", .delay = 10, .scope = scope);
    SET(r, "B", .delay = 10, .scope = scope, .flags = TKW_NOTIFY_END);
    SET(r, "C", .scope = scope, .flags = TKW_NOTIFY_END | TKW_START_PAUSED);
    SET(r, "other", .delay = 10, .scope = rig_open(r, "T"));
    SET(r, "free", .delay = 10);
    rig_advance_to(r, 5);
    assert_true(tkw_scope_alive(r->wheel, scope));
    assert_ok(DO(r, CLOSE_SCOPE, .scope = scope));
    assert_false(tkw_scope_alive(r->wheel, scope));
    assert_false(tkw_alive(r->wheel, a));
    assert_log_at(r, 99, "B:closed@5 C:closed@5 ~S:closed@5 other@10 free@10");
}

static void timers_leave_their_scope_in_any_order(void **state) {
    rig *r = *state;
    const tkw_scope scope = rig_open(r, "S");
    char *const names[] = {"A", "B", "C", "D", "E"};
    tkw_timer timers[5];
    for (size_t i = 0; i < COUNT_OF(timers); i++) {
        timers[i] =
            SET(r, names[i], .delay = i == 2 ? 1 : 50, .scope = scope, .flags = TKW_NOTIFY_END);
    }
    assert_ok(DO(r, CANCEL, .timer = timers[0]));
    assert_ok(DO(r, CANCEL, .timer = timers[4]));
    assert_log_at(r, 2, "A:cancelled@0 E:cancelled@0 C@1 C:done@1");
    SET(r, "heir", .delay = 5);
    assert_ok(DO(r, CLOSE_SCOPE, .scope = scope));
    assert_log_at(r, 99, "B:closed@2 D:closed@2 ~S:closed@2 heir@7");
}

static void a_scope_outlives_its_timers(void **state) {
    rig *r = *state;
    const tkw_scope scope = rig_open(r, "S");
    SET(r, "A", .delay = 1, .scope = scope);
    assert_log_at(r, 9, "A@1");
    SET(r, "B", .delay = 1, .scope = scope);
    assert_log_at(r, 19, "B@10");
    assert_true(tkw_scope_alive(r->wheel, scope));
}

static void on_ends_follow_all_notices_in_the_order_of_the_closes(void **state) {
    rig *r = *state;
    const tkw_scope s = rig_open(r, "S");
    const tkw_scope t = rig_open(r, "T");
    const tkw_scope u = rig_open(r, "U");
    SET(r, "A", .delay = 5, .scope = s, .flags = TKW_NOTIFY_END);
    SET(r, "B", .delay = 5, .scope = u, .flags = TKW_NOTIFY_END);
    SET(r, "C", .delay = 5, .scope = s, .flags = TKW_NOTIFY_END);
    tkw_wheel *batch = tkw_batch_begin(r->wheel, 0);
    assert_ok(tkw_scope_close(batch, t));
    assert_ok(tkw_batch_submit(batch));
    assert_ok(tkw_scope_close(r->wheel, u));
    assert_ok(tkw_scope_close(r->wheel, s));
    assert_log_at(r, 9, "A:closed@0 B:closed@0 C:closed@0 ~U:closed@0 ~S:closed@0 ~T:closed@0");
}

static void an_on_end_that_closes_a_scope_waits_for_the_next_intake(void **state) {
    rig *r = *state;
    rig_actor parent = {.name = "parent", .in_notice = true, .returns = 1};
    parent.steps[0] = STEP(CLOSE_SCOPE, .scope = rig_open(r, "child"));
    const tkw_scope_spec spec = {.on_end = rig_act, .arg = &parent};
    assert_ok(tkw_scope_close(r->wheel, tkw_scope_open(r->wheel, &spec)));
    assert_ok(tkw_sync(r->wheel));
    assert_log(r, "~parent:closed@0");
    assert_log_at(r, 9, "~child:closed@0");
}

static void an_on_end_does_not_wait_for_an_unsubmitted_set(void **state) {
    rig *r = *state;
    const tkw_scope scope = rig_open(r, "S");
    tkw_wheel *batch = tkw_batch_begin(r->wheel, 0);
    const tkw_timer a = SET_ON(batch, "A", .delay = 5, .scope = scope, .flags = TKW_NOTIFY_END);
    assert_ok(tkw_scope_close(r->wheel, scope));
    assert_false(tkw_alive(r->wheel, a));
    assert_log_at(r, 1, "~S:closed@0");
    const tkw_scope heir = rig_open(r, "heir");
    assert_ok(tkw_batch_submit(batch));
    assert_log_at(r, 99, "A:closed@1");
    assert_true(tkw_scope_alive(r->wheel, heir));
}

static void overlapping_stuns_need_two_resumes(void **state) {
    rig *r = *state;
    const tkw_scope scope = rig_open(r, "S");
    const tkw_timer a = SET(r, "A", .delay = 10, .scope = scope);
    SET(r, "free", .delay = 10);
    rig_advance_to(r, 4);
    assert_ok(DO(r, PAUSE_SCOPE, .scope = scope));
    rig_advance_to(r, 6);
    assert_ok(DO(r, PAUSE_SCOPE, .scope = scope));
    assert_log_at(r, 20, "free@10");
    assert_ok(DO(r, RESUME_SCOPE, .scope = scope));
    assert_log_at(r, 40, "");
    assert_true(rig_info(r, a).paused);
    assert_ok(DO(r, RESUME_SCOPE, .scope = scope));
    rig_expect_late_error(r, TKW_INVALID, STEP(RESUME_SCOPE, .scope = scope));
    assert_log_at(r, 99, "A@46");
}

static void a_timer_runs_only_while_neither_is_paused(void **state) {
    rig *r = *state;
    const tkw_scope scope = rig_open(r, "S");
    const tkw_timer a = SET(r, "A", .delay = 10, .scope = scope);
    const tkw_timer b = SET(r, "B", .delay = 10, .scope = scope);
    rig_advance_to(r, 2);
    assert_ok(DO(r, PAUSE, .timer = a));
    rig_advance_to(r, 4);
    assert_ok(DO(r, PAUSE_SCOPE, .scope = scope));
    rig_advance_to(r, 6);
    assert_ok(DO(r, PAUSE, .timer = b));
    assert_ok(DO(r, RESUME, .timer = a));
    assert_log_at(r, 30, "");
    assert_ok(DO(r, RESUME_SCOPE, .scope = scope));
    assert_log_at(r, 60, "A@38");
    assert_ok(DO(r, RESUME, .timer = b));
    assert_log_at(r, 99, "B@66");
}

static void timers_in_a_paused_scope_are_set_and_changed_frozen(void **state) {
    rig *r = *state;
    const tkw_scope scope = rig_open(r, "S");
    assert_ok(DO(r, PAUSE_SCOPE, .scope = scope));
    SET(r, "A", .delay = 3, .scope = scope);
    const tkw_timer b = SET(r, "B", .delay = 3, .scope = scope);
    assert_log_at(r, 20, "");
    assert_ok(DO(r, RESET, .timer = b, .ticks = 1));
    assert_ok(DO(r, POSTPONE, .timer = b, .ticks = 1));
    assert_log_at(r, 50, "");
    assert_ok(DO(r, RESUME_SCOPE, .scope = scope));
    assert_log_at(r, 99, "B@52 A@53");
}

static void a_timer_stuns_its_own_scope(void **state) {
    rig *r = *state;
    const tkw_scope scope = rig_open(r, "S");
    rig_actor a = rig_actor_on_route(r, "A", STEP(PAUSE_SCOPE, .scope = scope));
    SET_ACTOR(r, &a, .period = 10, .scope = scope);
    assert_log_at(r, 50, "A@10");
    assert_ok(DO(r, RESUME_SCOPE, .scope = scope));
    assert_log_at(r, 60, "A@60");
}

static void a_paused_scope_closes_and_leaves_no_pause_behind(void **state) {
    rig *r = *state;
    const tkw_scope scope = rig_open(r, "S");
    SET(r, "A", .delay = 3, .scope = scope, .flags = TKW_NOTIFY_END);
    assert_ok(DO(r, PAUSE_SCOPE, .scope = scope));
    rig_advance_to(r, 5);
    assert_ok(DO(r, CLOSE_SCOPE, .scope = scope));
    assert_log_at(r, 6, "A:closed@5 ~S:closed@5");
    SET(r, "B", .delay = 1, .scope = rig_open(r, "heir"));
    assert_log_at(r, 9, "B@7");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_EVERY_ROUTE(a_close_ends_the_scopes_timers_only),
        ON_EVERY_ROUTE(timers_leave_their_scope_in_any_order),
        ON_EVERY_ROUTE(a_scope_outlives_its_timers),
        ON_OWNER(on_ends_follow_all_notices_in_the_order_of_the_closes),
        ON_OWNER(an_on_end_that_closes_a_scope_waits_for_the_next_intake),
        ON_OWNER(an_on_end_does_not_wait_for_an_unsubmitted_set),
        ON_EVERY_ROUTE(overlapping_stuns_need_two_resumes),
        ON_EVERY_ROUTE(a_timer_runs_only_while_neither_is_paused),
        ON_EVERY_ROUTE(timers_in_a_paused_scope_are_set_and_changed_frozen),
        ON_EVERY_ROUTE(a_timer_stuns_its_own_scope),
        ON_EVERY_ROUTE(a_paused_scope_closes_and_leaves_no_pause_behind),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
