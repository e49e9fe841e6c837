/* End notices, the intakes that give them, and destroying a wheel. */
#include "support/rig.h"

#define NOTIFIED .flags = TKW_NOTIFY_END

static void a_notice_follows_the_last_call_at_once(void **state) {
    rig *r = *state;
    SET(r, "A", .delay = 5, NOTIFIED);
    SET(r, "B", .delay = 5);
    assert_log_at(r, 99, "A@5 A:done@5 B@5");
}

static void a_cancel_gives_one_notice_at_the_next_intake(void **state) {
    rig *r = *state;
    const tkw_timer a = SET(r, "A", .delay = 5, NOTIFIED);
    const tkw_timer b = SET(r, "B", .flags = TKW_NOTIFY_END | TKW_START_PAUSED);
    rig_advance_to(r, 2);
    assert_ok(DO(r, CANCEL, .timer = a));
    assert_ok(DO(r, CANCEL, .timer = b));
    assert_log_at(r, 3, "A:cancelled@2 B:cancelled@2");
    assert_log_at(r, 99, "");
}

static void a_notice_never_comes_inside_the_cancel_or_a_question(void **state) {
    rig *r = *state;
    const tkw_scope scope = rig_open(r, "S");
    const tkw_timer a = SET(r, "A", .delay = 5, NOTIFIED);
    SET(r, "B", .delay = 5, .scope = scope, NOTIFIED);
    assert_ok(tkw_cancel(r->wheel, a));
    assert_ok(tkw_scope_close(r->wheel, scope));
    for (rig_verb verb = SET_HORIZON; verb < VERB_COUNT; verb++) {
        (void)DO(r, verb, .timer = a);
    }
    assert_ok(tkw_advance(r->wheel, 0));
    assert_log(r, "");
    assert_ok(tkw_sync(r->wheel));
    assert_log(r, "A:cancelled@0 B:closed@0 ~S:closed@0");
}

static void cancel_backwards(tkw_wheel *wheel, void *three_timers) {
    for (int i = 2; i >= 0; i--) {
        (void)tkw_cancel(wheel, ((tkw_timer *)three_timers)[i]);
    }
}

static void waiting_notices_come_by_place(void **state) {
    rig *r = *state;
    tkw_timer timers[3];
    timers[0] = SET(r, "A", .delay = 900, NOTIFIED);
    timers[1] = SET(r, "B", .delay = 8, NOTIFIED);
    timers[2] = SET(r, "C", .delay = 7, NOTIFIED);
    assert_ok(tkw_reset(r->wheel, timers[1], 1));
    rig_run(r, r->route, cancel_backwards, timers);
    assert_log_at(r, 999, "A:cancelled@0 C:cancelled@0 B:cancelled@0");
}

static void a_notice_names_the_first_cause(void **state) {
    rig *r = *state;
    const tkw_scope scope = tkw_scope_open(r->wheel, NULL);
    const tkw_timer a = SET(r, "A", .delay = 5, .scope = scope, NOTIFIED);
    const tkw_timer b = SET(r, "B", .delay = 5, .scope = scope, NOTIFIED);
    assert_ok(DO(r, CANCEL, .timer = a));
    assert_ok(DO(r, CLOSE_SCOPE, .scope = scope));
    assert_int_equal(DO(r, CANCEL, .timer = b), TKW_GONE);
    rig_destroy(r);
    assert_log(r, "A:cancelled@0 B:closed@0");
}

static void an_end_during_the_call_is_told_right_after_it(void **state) {
    rig *r = *state;
    const rig_route routes[] = {FROM_OWNER, FROM_THREAD};
    for (size_t i = 0; i < COUNT_OF(routes); i++) {
        CONFIGURE(r, 0);
        const tkw_scope scope = rig_open(r, "S");
        rig_actor a = {
            .name = "A", .steps = {STEP(CANCEL)}, .returns = TKW_STOP, .route = routes[i]};
        rig_actor b = {.name = "B",
                       .steps = {STEP(CLOSE_SCOPE, .scope = scope), STEP(CANCEL)},
                       .route = routes[i]};
        SET(r, "idle", .delay = 50, .scope = scope, NOTIFIED);
        SET_ACTOR(r, &a, .period = 5, NOTIFIED);
        SET_ACTOR(r, &b, .period = 5, .scope = scope, NOTIFIED);
        SET(r, "C", .delay = 5);
        assert_log_at(r, 99, "A@5 A:cancelled@5 B@5 B:closed@5 C@5 idle:closed@5 ~S:closed@5");
    }
}

static void a_notice_raised_in_a_pass_waits_for_its_end(void **state) {
    rig *r = *state;
    rig_actor a = rig_actor_on_route(r, "A", STEP(CANCEL));
    SET_ACTOR(r, &a, .delay = 5);
    a.steps[0].timer = SET(r, "B", .delay = 6, NOTIFIED);
    a.steps[1] = STEP(SET_TIMER, .spec = LOGGED("D", .delay = 0));
    SET(r, "C", .delay = 5);
    assert_log_at(r, 99, "A@5 C@5 B:cancelled@5 D@5");
}

static void a_notice_cannot_revive_its_timer(void **state) {
    rig *r = *state;
    rig_actor a = {.name = "A", .in_notice = true, .returns = 1};
    a.steps[0] = STEP(RESET, .ticks = 1);
    a.steps[1] = STEP(CANCEL);
    a.steps[2] = STEP(SET_TIMER, .spec = LOGGED("B", .delay = 2));
    const tkw_timer timer = SET_ACTOR(r, &a, .delay = 5, NOTIFIED);
    assert_log_at(r, 99, "A@5 A:done@5 B@7");
    assert_int_equal(a.steps[0].timer.id, timer.id);
    assert_int_equal(a.steps[0].status, TKW_GONE);
    assert_int_equal(a.steps[1].status, TKW_GONE);
}

static void what_a_notice_raises_waits_for_the_next_intake(void **state) {
    rig *r = *state;
    rig_actor a = {.name = "A", .in_notice = true};
    const tkw_timer timer = SET_ACTOR(r, &a, .delay = 5, NOTIFIED);
    a.steps[0] = STEP(CANCEL, .timer = SET(r, "B", .delay = 5, NOTIFIED));
    a.steps[1] = STEP(CLOSE_SCOPE, .scope = rig_open(r, "T"));
    assert_ok(tkw_scope_close(r->wheel, rig_open(r, "S")));
    assert_ok(tkw_cancel(r->wheel, timer));
    assert_ok(tkw_sync(r->wheel));
    assert_log(r, "A:cancelled@0 ~S:closed@0");
    assert_ok(tkw_sync(r->wheel));
    assert_log(r, "B:cancelled@0 ~T:closed@0");
}

/* Each notice raises one more, so the notices count the intakes. */
static tkw_ticks count_intakes(void *intakes, const tkw_call *call) {
    const tkw_spec next = {.fn = count_intakes, .arg = intakes, .delay = 999, NOTIFIED};
    if (call->ended == TKW_END_CANCELLED) {
        ++*(uint64_t *)intakes;
        tkw_timer timer = {0};
        (void)tkw_set(call->wheel, &next, &timer);
        (void)tkw_cancel(call->wheel, timer);
    }
    return TKW_CONTINUE;
}

static void intakes_happen_exactly_where_promised(void **state) {
    rig *r = *state;
    static uint64_t intakes;
    CONFIGURE(r, .groups = 3);
    const tkw_spec first = {.fn = count_intakes, .arg = &intakes, .delay = 999, NOTIFIED};
    assert_ok(tkw_cancel(r->wheel, rig_set(r, first)));
    SET(r, "A", .delay = 1, .group = 1);
    assert_ok(tkw_sync(r->wheel));
    assert_int_equal(intakes, 1);
    assert_ok(tkw_tick_begin(r->wheel));
    assert_int_equal(intakes, 2);
    assert_ok(tkw_tick_through(r->wheel, 0)); /* an empty group */
    assert_int_equal(intakes, 3);
    assert_ok(tkw_tick_through(r->wheel, 1)); /* its start, and one pass */
    assert_ok(tkw_tick_through(r->wheel, 1));
    assert_int_equal(intakes, 5);
    assert_ok(tkw_tick_end(r->wheel)); /* the last group and the closing */
    assert_int_equal(intakes, 7);
    assert_ok(tkw_tick(r->wheel));
    assert_int_equal(intakes, 7 + 5);
    assert_ok(tkw_advance(r->wheel, 10));
    assert_int_equal(intakes, 7 + 5 + 50);
}

static void a_timer_set_by_a_waiting_notice_is_not_skipped(void **state) {
    rig *r = *state;
    rig_actor a = {.name = "A", .in_notice = true};
    a.steps[0] = STEP(SET_TIMER, .spec = LOGGED("B", .delay = 0));
    a.steps[1] = STEP(SET_TIMER, .spec = LOGGED("C", .delay = 3));
    assert_ok(tkw_cancel(r->wheel, SET_ACTOR(r, &a, .delay = 5, NOTIFIED)));
    assert_log_at(r, 99999, "A:cancelled@0 B@1 C@3");
}

static void destroy_gives_notices_by_place_and_then_on_ends(void **state) {
    rig *r = *state;
    const tkw_scope scope = rig_open(r, "S");
    SET(r, "A", .delay = 70000, NOTIFIED);
    SET(r, "B", .delay = 1, .scope = scope, NOTIFIED);
    const tkw_timer c = SET(r, "C", .delay = 1, NOTIFIED);
    SET(r, "D", .flags = TKW_NOTIFY_END | TKW_START_PAUSED);
    SET(r, "silent", .delay = 1);
    assert_ok(tkw_cancel(r->wheel, c));
    rig_destroy(r);
    assert_log(r, "A:destroyed@0 B:destroyed@0 C:cancelled@0 D:destroyed@0 ~S:destroyed@0");
}

static void destroy_applies_queued_calls_and_batches(void **state) {
    rig *r = *state;
    tkw_wheel *batch = tkw_batch_begin(r->wheel, 1);
    SET_ON(batch, "batched", .delay = 1, NOTIFIED);
    assert_ok(tkw_cancel(batch, SET(r, "A", .delay = 1, NOTIFIED)));
    assert_ok(tkw_batch_submit(batch));
    assert_ok(DO_BY(r, FROM_THREAD, SET_TIMER, .spec = LOGGED("queued", .delay = 1, NOTIFIED)));
    assert_ok(tkw_destroy(r->wheel));
    r->wheel = NULL;
    assert_log(r, "A:cancelled@0 queued:destroyed@0 batched:destroyed@0");
}

static void destroy_ends_an_open_tick_without_calls(void **state) {
    rig *r = *state;
    SET(r, "A", .delay = 1, NOTIFIED);
    assert_ok(tkw_tick_begin(r->wheel));
    rig_destroy(r);
    assert_log(r, "A:destroyed@1");
}

static void nothing_new_starts_during_destroy(void **state) {
    rig *r = *state;
    rig_actor a = {.name = "A", .in_notice = true};
    SET_ACTOR(r, &a, .delay = 1, NOTIFIED);
    a.steps[0] = STEP(SET_TIMER, .spec = LOGGED("new", .delay = 1, NOTIFIED));
    a.steps[1] = STEP(OPEN_SCOPE, .spec = LOGGED("new scope", .delay = 0));
    a.steps[2] = STEP(CANCEL, .timer = SET(r, "B", .delay = 1, NOTIFIED));
    a.steps[3] = STEP(DESTROY);
    rig_destroy(r);
    assert_log(r, "A:destroyed@0 B:destroyed@0");
    assert_int_equal(a.steps[0].status, TKW_GONE);
    assert_int_equal(a.steps[0].timer.id, 0);
    assert_int_equal(a.steps[1].scope.id, 0);
    assert_int_equal(a.steps[2].status, TKW_GONE);
    assert_int_equal(a.steps[3].status, TKW_BUSY);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_EVERY_ROUTE(a_notice_follows_the_last_call_at_once),
        ON_EVERY_ROUTE(a_cancel_gives_one_notice_at_the_next_intake),
        ON_OWNER(a_notice_never_comes_inside_the_cancel_or_a_question),
        ON_EVERY_ROUTE(waiting_notices_come_by_place),
        ON_EVERY_ROUTE(a_notice_names_the_first_cause),
        ON_OWNER(an_end_during_the_call_is_told_right_after_it),
        ON_EVERY_ROUTE(a_notice_raised_in_a_pass_waits_for_its_end),
        ON_OWNER(a_notice_cannot_revive_its_timer),
        ON_OWNER(what_a_notice_raises_waits_for_the_next_intake),
        ON_OWNER(intakes_happen_exactly_where_promised),
        ON_OWNER(a_timer_set_by_a_waiting_notice_is_not_skipped),
        ON_EVERY_ROUTE(destroy_gives_notices_by_place_and_then_on_ends),
        ON_OWNER(destroy_applies_queued_calls_and_batches),
        ON_OWNER(destroy_ends_an_open_tick_without_calls),
        ON_OWNER(nothing_new_starts_during_destroy),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
