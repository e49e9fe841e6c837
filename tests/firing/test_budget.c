/* tkw_tick_some: where it stops, and what the owner may do there. */
#include <stdlib.h>

#include "support/insides.h"
#include "support/rig.h"
#include "support/splits.h"

#define assert_part(r, most_calls, status, expected)                                               \
    (assert_int_equal(tkw_tick_some((r)->wheel, most_calls), status),                              \
     assert_no_fault(insides_check((r)->wheel)), assert_log(r, expected))

static void set_abc(rig *r, tkw_timer timers[3]) {
    timers[0] = SET(r, "A", .delay = 1);
    timers[1] = SET(r, "B", .delay = 1);
    timers[2] = SET(r, "C", .delay = 1, .flags = TKW_NOTIFY_END);
}

static void a_budget_stops_only_before_another_call(void **state) {
    rig *r = *state;
    tkw_timer timers[3];
    set_abc(r, timers);
    SET(r, "next", .delay = 2);
    assert_part(r, 2, TKW_MORE, "A@1 B@1");
    assert_int_equal(tkw_now(r->wheel), 1);
    assert_part(r, 1, TKW_OK, "C@1 C:done@1");
    assert_part(r, 1, TKW_OK, "next@2");
    assert_part(r, 1, TKW_OK, "");
    assert_int_equal(tkw_now(r->wheel), 3);
}

static void notices_and_on_ends_cost_no_budget(void **state) {
    rig *r = *state;
    assert_ok(tkw_cancel(r->wheel, SET(r, "X", .delay = 9, .flags = TKW_NOTIFY_END)));
    assert_ok(tkw_scope_close(r->wheel, rig_open(r, "S")));
    SET(r, "A", .delay = 1, .flags = TKW_NOTIFY_END);
    SET(r, "B", .delay = 1);
    assert_part(r, 1, TKW_MORE, "X:cancelled@0 ~S:closed@0 A@1 A:done@1");
}

static void timers_that_have_left_the_pass_cause_no_stop(void **state) {
    rig *r = *state;
    const tkw_scope scope = tkw_scope_open(r->wheel, NULL);
    rig_actor a = {.name = "A", .route = r->route};
    SET_ACTOR(r, &a, .delay = 1);
    a.steps[0] = STEP(CANCEL, .timer = SET(r, "B", .delay = 1, .flags = TKW_NOTIFY_END));
    a.steps[1] = STEP(CLOSE_SCOPE, .scope = scope);
    SET(r, "C", .delay = 1, .scope = scope);
    assert_part(r, 1, TKW_OK, "A@1 B:cancelled@1");
}

static void a_stop_between_groups_comes_after_the_next_pass_has_begun(void **state) {
    rig *r = *state;
    CONFIGURE(r, .groups = 2);
    SET(r, "A", .delay = 1);
    SET(r, "B", .delay = 1, .group = 1);
    assert_part(r, 1, TKW_MORE, "A@1");
    SET(r, "closing", .delay = 0);
    SET(r, "second", .delay = 0, .group = 1);
    assert_part(r, 1, TKW_MORE, "B@1");
    assert_part(r, 1, TKW_MORE, "second@1");
    assert_part(r, 1, TKW_OK, "closing@1");
}

static void changes_at_a_stop_act_as_a_callbacks_do(void **state) {
    rig *r = *state;
    tkw_timer timers[3];
    set_abc(r, timers);
    const tkw_timer d = SET(r, "D", .delay = 1);
    SET(r, "E", .delay = 1);
    assert_part(r, 1, TKW_MORE, "A@1");
    assert_int_equal(tkw_cancel(r->wheel, timers[0]), TKW_GONE);
    assert_ok(tkw_reset(r->wheel, timers[1], 0));
    assert_ok(tkw_cancel(r->wheel, timers[2]));
    assert_int_equal(rig_info(r, d).remaining, 0);
    assert_ok(tkw_postpone(r->wheel, d, 1));
    assert_int_equal(rig_stats(r).pending, 3);
    assert_part(r, 9, TKW_OK, "E@1 C:cancelled@1 B@1");
    assert_log_at(r, 2, "D@2");
}

static void no_timer_is_in_its_call_at_a_stop(void **state) {
    rig *r = *state;
    const tkw_scope scope = tkw_scope_open(r->wheel, NULL);
    const tkw_timer a = SET(r, "A", .period = 1, .scope = scope);
    SET(r, "B", .period = 1, .scope = scope);
    assert_part(r, 1, TKW_MORE, "A@1");
    assert_ok(DO(r, CANCEL, .timer = a));
    assert_ok(DO(r, CLOSE_SCOPE, .scope = scope));
    assert_part(r, 1, TKW_OK, "");
}

static void a_batch_submitted_at_a_stop_waits_for_the_end_of_the_pass(void **state) {
    rig *r = *state;
    tkw_timer timers[3];
    set_abc(r, timers);
    assert_part(r, 1, TKW_MORE, "A@1");
    tkw_wheel *const batch = tkw_batch_begin(r->wheel, 0);
    assert_ok(tkw_cancel(batch, timers[1]));
    assert_ok(tkw_batch_submit(batch));
    assert_part(r, 1, TKW_MORE, "B@1");
}

static void a_stop_refuses_a_sync_a_sleep_and_another_tick(void **state) {
    rig *r = *state;
    tkw_timer timers[3];
    set_abc(r, timers);
    assert_part(r, 1, TKW_MORE, "A@1");
    assert_int_equal(DO(r, SYNC), TKW_BUSY);
    assert_int_equal(DO(r, SLEEP_BEGIN), TKW_INVALID);
    assert_int_equal(DO(r, TICK), TKW_INVALID);
    assert_int_equal(DO(r, TICK_BEGIN), TKW_INVALID);
    assert_int_equal(DO(r, ADVANCE, .ticks = 1), TKW_INVALID);
    assert_int_equal(tkw_set_parallel(r->wheel, 0, NULL, NULL), TKW_BUSY);
    assert_int_equal(rig_next_wake(r), 1);
    assert_part(r, 2, TKW_OK, "B@1 C@1 C:done@1");
    assert_ok(DO(r, SYNC));
}

static void a_wheel_can_be_destroyed_at_a_stop(void **state) {
    rig *r = *state;
    tkw_timer timers[3];
    set_abc(r, timers);
    SET(r, "D", .delay = 1, .scope = rig_open(r, "S"), .flags = TKW_NOTIFY_END);
    assert_part(r, 1, TKW_MORE, "A@1");
    rig_destroy(r);
    assert_log(r, "C:destroyed@1 D:destroyed@1 ~S:destroyed@1");
}

static void through_and_end_go_on_from_a_stop(void **state) {
    rig *r = *state;
    CONFIGURE(r, .groups = 3);
    SET(r, "A", .delay = 1, .group = 1);
    SET(r, "B", .delay = 1, .group = 1);
    SET(r, "C", .delay = 1, .group = 2);
    SET(r, "D", .delay = 1, .group = 2);
    assert_ok(tkw_tick_begin(r->wheel));
    assert_part(r, 1, TKW_MORE, "A@1");
    assert_ok(tkw_tick_through(r->wheel, 0));
    assert_log(r, "");
    assert_int_equal(tkw_sync(r->wheel), TKW_BUSY);
    assert_ok(tkw_tick_through(r->wheel, 1));
    assert_log(r, "B@1");
    assert_ok(tkw_sync(r->wheel));
    assert_part(r, 1, TKW_MORE, "C@1");
    assert_ok(tkw_tick_end(r->wheel));
    assert_log(r, "D@1");
    assert_int_equal(tkw_tick_end(r->wheel), TKW_INVALID);
}

static tkw_ticks log_and_come_again(void *name, const tkw_call *call) {
    (void)tkw_reset(call->wheel, call->timer, 0);
    return rig_log_call(name, call);
}

static void passes_are_counted_across_stops(void **state) {
    rig *r = *state;
    CONFIGURE(r, .max_passes = 2);
    (void)tkw_after(r->wheel, 1, log_and_come_again, "A");
    assert_part(r, 1, TKW_MORE, "A@1");
    assert_part(r, 1, TKW_OK, "A@1");
    assert_int_equal(rig_stats(r).carried_over, 1);
}

static void a_hastened_repeat_makes_all_its_calls_across_stops(void **state) {
    rig *r = *state;
    CONFIGURE(r, .max_passes = 1);
    const tkw_scope scope = tkw_scope_open(r->wheel, &(tkw_scope_spec){.rate = {5, 1}});
    SET(r, "A", .period = 1, .scope = scope);
    assert_part(r, 2, TKW_MORE, "A@1 A@1");
    assert_part(r, 2, TKW_MORE, "A@1 A@1");
    assert_part(r, 2, TKW_OK, "A@1");
}

static void a_parallel_pass_is_made_whole_or_not_begun(void **state) {
    rig *r = *state;
    CONFIGURE(r, .groups = 3);
    split way = {.kind = SPLIT_WHOLE};
    uint64_t calls = 0;
    assert_ok(tkw_set_parallel(r->wheel, 1, split_for, &way));
    SET(r, "A", .delay = 1);
    SET(r, "B", .delay = 1, .group = 2);
    tkw_timer last = {0};
    for (int i = 0; i < 10; i++) {
        last = rig_set(r, (tkw_spec){.fn = rig_count_call, .arg = &calls, .delay = 1, .group = 1});
    }
    assert_part(r, 1, TKW_MORE, "A@1");
    assert_int_equal(way.passes, 0);
    assert_ok(tkw_cancel(r->wheel, last));
    assert_part(r, 1, TKW_MORE, "");
    assert_int_equal(calls, 9);
    assert_int_equal(way.last_count, 9);
    assert_part(r, 1, TKW_OK, "B@1");
}

static tkw_ticks tick_from_callback(void *status, const tkw_call *call) {
    *(tkw_status *)status = tkw_tick_some(call->wheel, 1);
    return TKW_STOP;
}

static void tick_from_elsewhere(tkw_wheel *wheel, void *status) {
    *(tkw_status *)status = tkw_tick_some(wheel, 1);
}

static void a_bad_budgeted_tick_is_refused_and_changes_nothing(void **state) {
    rig *r = *state;
    tkw_status status = TKW_OK;
    assert_int_equal(tkw_tick_some(NULL, 1), TKW_INVALID);
    assert_int_equal(tkw_tick_some(r->wheel, 0), TKW_RANGE);
    rig_run(r, FROM_THREAD, tick_from_elsewhere, &status);
    assert_int_equal(status, TKW_NOT_OWNER);
    rig_run(r, FROM_BATCH, tick_from_elsewhere, &status);
    assert_int_equal(status, TKW_INVALID);
    assert_int_equal(tkw_now(r->wheel), 0);
    (void)tkw_after(r->wheel, 1, tick_from_callback, &status);
    assert_ok(tkw_tick_some(r->wheel, UINT32_MAX));
    assert_int_equal(status, TKW_BUSY);

    CONFIGURE(r, .start = TKW_MAX_TICK - 1);
    SET(r, "A", .delay = 1);
    SET(r, "B", .delay = 1);
    assert_int_equal(tkw_tick_some(r->wheel, 1), TKW_MORE);
    assert_ok(tkw_tick_some(r->wheel, 1));
    assert_int_equal(tkw_tick_some(r->wheel, 1), TKW_RANGE);
}

typedef struct {
    const uint32_t *expected;
    uint64_t out_of_order;
} burst_order;

static tkw_ticks check_order(void *member, const tkw_call *call) {
    burst_order *const order = call->user;
    order->out_of_order += member != order->expected++;
    return TKW_CONTINUE;
}

/* Large enough for the paths that prefetch. The resets shuffle the slot. */
static void a_large_burst_takes_each_call_once_and_in_order(void **state) {
    (void)state;
    const uint32_t count = 70001;
    const uint32_t part = 777;
    uint32_t *const members = harness_calloc(count, sizeof *members);
    tkw_timer *const timers = harness_calloc(count, sizeof *timers);
    burst_order order = {0};
    tkw_wheel *const wheel = tkw_create(&(tkw_config){.max_timers = count, .user = &order});
    for (uint32_t i = 0; i < count; i++) {
        const uint32_t at = (uint32_t)((uint64_t)i * 7919 % count);
        timers[at] = tkw_every(wheel, 1, check_order, &members[at]);
    }
    for (uint32_t i = 0; i < count; i++) {
        assert_ok(tkw_reset(wheel, timers[i], 1));
    }
    for (int tick = 0; tick < 2; tick++) {
        order.expected = members;
        uint32_t parts = 0;
        while (tkw_tick_some(wheel, part) == TKW_MORE) {
            assert_ptr_equal(order.expected, members + (size_t)part * ++parts);
        }
        assert_int_equal(parts, count / part);
        assert_ptr_equal(order.expected, members + count);
    }
    assert_int_equal(order.out_of_order, 0);
    assert_no_fault(insides_check(wheel));
    assert_ok(tkw_destroy(wheel));
    free(timers);
    free(members);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_OWNER(a_budget_stops_only_before_another_call),
        ON_OWNER(notices_and_on_ends_cost_no_budget),
        ON_OWNER(timers_that_have_left_the_pass_cause_no_stop),
        ON_ROUTE(timers_that_have_left_the_pass_cause_no_stop, thread),
        ON_OWNER(a_stop_between_groups_comes_after_the_next_pass_has_begun),
        ON_OWNER(changes_at_a_stop_act_as_a_callbacks_do),
        ON_OWNER(no_timer_is_in_its_call_at_a_stop),
        ON_ROUTE(no_timer_is_in_its_call_at_a_stop, thread),
        ON_OWNER(a_batch_submitted_at_a_stop_waits_for_the_end_of_the_pass),
        ON_OWNER(a_stop_refuses_a_sync_a_sleep_and_another_tick),
        ON_OWNER(a_wheel_can_be_destroyed_at_a_stop),
        ON_OWNER(through_and_end_go_on_from_a_stop),
        ON_OWNER(passes_are_counted_across_stops),
        ON_OWNER(a_hastened_repeat_makes_all_its_calls_across_stops),
        ON_OWNER(a_parallel_pass_is_made_whole_or_not_begun),
        ON_OWNER(a_bad_budgeted_tick_is_refused_and_changes_nothing),
        cmocka_unit_test(a_large_burst_takes_each_call_once_and_in_order),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
