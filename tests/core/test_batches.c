/* Batches: recorded calls that an intake applies by key. */
#include "support/insides.h"
#include "support/rig.h"

static tkw_wheel *begin(rig *r, uint64_t key) {
    tkw_wheel *batch = tkw_batch_begin(r->wheel, key);
    assert_non_null(batch);
    return batch;
}

static void submit_one(rig *r, uint64_t key, void *name) {
    tkw_wheel *batch = begin(r, key);
    SET_ON(batch, name, .at = 5);
    assert_ok(tkw_batch_submit(batch));
}

static void batches_apply_by_ascending_key(void **state) {
    rig *r = *state;
    submit_one(r, UINT64_MAX, "E");
    submit_one(r, UINT64_C(1) << 32, "C");
    submit_one(r, 0, "A");
    submit_one(r, UINT64_C(1) << 63, "D");
    submit_one(r, UINT32_MAX, "B");
    SET(r, "plain", .at = 5);
    assert_log_at(r, 9, "plain@5 A@5 B@5 C@5 D@5 E@5");
    assert_int_equal(rig_stats(r).key_collisions, 0);
}

static void keys_order_one_intake_only(void **state) {
    rig *r = *state;
    submit_one(r, 9, "A");
    assert_ok(tkw_sync(r->wheel));
    submit_one(r, 9, "C");
    submit_one(r, 1, "B");
    assert_log_at(r, 9, "A@5 B@5 C@5");
    assert_int_equal(rig_stats(r).key_collisions, 0);
}

static void equal_keys_go_in_submission_order_and_are_counted(void **state) {
    rig *r = *state;
    tkw_wheel *begun_first = begin(r, 7);
    SET_ON(begun_first, "C", .at = 5);
    submit_one(r, 7, "A");
    submit_one(r, 8, "D");
    submit_one(r, 7, "B");
    assert_ok(tkw_batch_submit(begun_first));
    assert_log_at(r, 9, "A@5 B@5 C@5 D@5");
    assert_int_equal(rig_stats(r).key_collisions, 2);
}

static tkw_ticks check_rank(void *rank, const tkw_call *call) {
    assert_int_equal((uintptr_t)rank, rig_stats(call->user).pending);
    return TKW_CONTINUE;
}

static void many_shuffled_batches_are_sorted(void **state) {
    rig *r = *state;
    enum {
        BATCHES = 3000
    };
    for (uintptr_t i = 0; i < BATCHES; i++) {
        const uintptr_t key = i * 1237 % BATCHES;
        tkw_wheel *batch = begin(r, (uint64_t)key * UINT64_C(0x10000100001));
        tkw_after(batch, 1, check_rank, (void *)(BATCHES - key));
        assert_ok(tkw_batch_submit(batch));
    }
    assert_ok(tkw_tick(r->wheel));
    assert_int_equal(rig_stats(r).calls, BATCHES);
}

static void a_batch_applies_in_recorded_order(void **state) {
    rig *r = *state;
    tkw_wheel *batch = begin(r, 0);
    const tkw_scope scope = tkw_scope_open(batch, NULL);
    const tkw_timer a = SET_ON(batch, "A", .delay = 1, .scope = scope);
    const tkw_timer b = SET_ON(batch, "B", .delay = 2, .flags = TKW_START_PAUSED);
    assert_ok(tkw_scope_pause(batch, scope));
    assert_ok(tkw_reset(batch, a, 3));
    assert_ok(tkw_postpone(batch, a, 1));
    assert_ok(tkw_postpone(batch, b, 2));
    assert_ok(tkw_resume(batch, b));
    assert_ok(tkw_cancel(batch, SET_ON(batch, "C", .delay = 1, .flags = TKW_NOTIFY_END)));
    SET_ON(batch, "D", .delay = 4);
    assert_ok(tkw_scope_resume(batch, scope));
    assert_ok(tkw_batch_submit(batch));
    assert_log_at(r, 9, "C:cancelled@0 B@4 A@4 D@4");
    assert_int_equal(rig_stats(r).refused, 0);
}

static void nothing_happens_before_the_intake(void **state) {
    rig *r = *state;
    const tkw_scope scope = rig_open(r, "S");
    const tkw_timer a = SET(r, "A", .period = 2);
    tkw_wheel *batch = begin(r, 0);
    assert_ok(tkw_cancel(batch, a));
    assert_ok(tkw_scope_close(batch, scope));
    assert_log_at(r, 3, "A@2");
    assert_ok(tkw_batch_submit(batch));
    assert_int_equal(rig_stats(r).pending, 1);
    assert_true(tkw_alive(r->wheel, a));
    assert_true(tkw_scope_alive(r->wheel, scope));
    assert_log_at(r, 9, "~S:closed@3");
}

static void opening_a_scope_and_questions_act_at_once(void **state) {
    rig *r = *state;
    rig_advance_to(r, 3);
    tkw_wheel *batch = begin(r, 0);
    const tkw_scope scope = tkw_scope_open(batch, NULL);
    const tkw_timer a = SET(r, "A", .delay = 1, .scope = scope);
    assert_true(tkw_scope_alive(batch, scope));
    assert_true(tkw_alive(batch, a));
    assert_true(tkw_alive(r->wheel, SET_ON(batch, "B", .delay = 9)));
    assert_log_at(r, 5, "A@4");
    assert_false(tkw_alive(batch, a));
    assert_int_equal(tkw_now(batch), 5);
    assert_ptr_equal(tkw_wheel_of(batch), r->wheel);
    assert_ptr_equal(tkw_wheel_of(r->wheel), r->wheel);
    assert_int_equal(tkw_batch_submit(r->wheel), TKW_INVALID);
    assert_ok(tkw_batch_submit(batch));
}

static void delays_count_from_the_recording(void **state) {
    rig *r = *state;
    const tkw_timer c = SET(r, "C", .delay = 90);
    tkw_wheel *batch = begin(r, 0);
    SET_ON(batch, "A", .delay = 20);
    SET_ON(batch, "overdue", .delay = 3);
    rig_advance_to(r, 2);
    SET_ON(batch, "B", .delay = 20);
    assert_ok(tkw_reset(batch, c, 21));
    assert_log_at(r, 10, "");
    assert_ok(tkw_batch_submit(batch));
    assert_log_at(r, 99, "overdue@11 A@20 B@22 C@23");
}

static void a_batch_held_for_ages_is_overdue_and_not_far_ahead(void **state) {
    rig *r = *state;
    tkw_wheel *batch = begin(r, 0);
    SET_ON(batch, "A", .delay = 3);
    for (int i = 0; i < 7; i++) {
        assert_ok(tkw_advance(r->wheel, TKW_MAX_DELAY));
    }
    assert_ok(tkw_batch_submit(batch));
    assert_log_at(r, 7 * TKW_MAX_DELAY + 1, "A@7696581394426");
}

static void a_late_pause_or_resume_counts_from_its_intake(void **state) {
    rig *r = *state;
    const tkw_timer a = SET(r, "A", .delay = 10);
    const tkw_timer b = SET(r, "B", .delay = 10, .flags = TKW_START_PAUSED);
    tkw_wheel *batch = begin(r, 0);
    assert_ok(tkw_pause(batch, a));
    assert_ok(tkw_resume(batch, b));
    rig_advance_to(r, 4);
    assert_ok(tkw_batch_submit(batch));
    assert_log_at(r, 99, "B@14");
    assert_int_equal(rig_info(r, a).remaining, 6);
}

static void a_late_set_or_reset_freezes_what_is_left(void **state) {
    rig *r = *state;
    const tkw_timer a = SET(r, "A", .delay = 5, .flags = TKW_START_PAUSED);
    tkw_wheel *batch = begin(r, 0);
    const tkw_timer b = SET_ON(batch, "B", .delay = 100, .flags = TKW_START_PAUSED);
    assert_ok(tkw_reset(batch, a, 100));
    rig_advance_to(r, 30);
    assert_ok(tkw_batch_submit(batch));
    assert_log_at(r, 999, "");
    assert_int_equal(rig_info(r, a).remaining, 70);
    assert_int_equal(rig_info(r, b).remaining, 70);
}

static void a_batched_timer_joins_its_scope_at_the_intake(void **state) {
    rig *r = *state;
    const tkw_scope scope = rig_open(r, "S");
    tkw_wheel *batch = begin(r, 0);
    SET_ON(batch, "A", .delay = 5, .scope = scope);
    assert_ok(tkw_scope_pause(r->wheel, scope));
    assert_ok(tkw_batch_submit(batch));
    assert_log_at(r, 20, "");
    assert_ok(tkw_scope_resume(r->wheel, scope));
    assert_log_at(r, 99, "A@25");
}

static void a_set_after_a_recorded_close_ends_uncalled(void **state) {
    rig *r = *state;
    const tkw_scope scope = rig_open(r, "S");
    tkw_wheel *batch = begin(r, 0);
    assert_ok(tkw_scope_close(batch, scope));
    SET_ON(batch, "A", .delay = 1, .scope = scope, .flags = TKW_NOTIFY_END);
    SET_ON(batch, "B", .delay = 1, .scope = scope);
    assert_ok(tkw_scope_close(batch, scope));
    assert_ok(tkw_batch_submit(batch));
    assert_log_at(r, 9, "A:closed@0 ~S:closed@0");
    assert_int_equal(rig_stats(r).refused, 0);
}

static void a_waiting_set_can_be_cancelled_from_anywhere(void **state) {
    rig *r = *state;
    tkw_wheel *batch = begin(r, 1);
    const tkw_timer a = SET_ON(batch, "A", .delay = 9, .flags = TKW_NOTIFY_END);
    const tkw_timer b = SET_ON(batch, "B", .delay = 9);
    SET_ON(batch, "C", .delay = 9);
    assert_ok(DO(r, CANCEL, .timer = a));
    assert_ok(DO(r, CANCEL, .timer = b));
    assert_false(tkw_alive(r->wheel, a));
    assert_log_at(r, 3, "");
    SET(r, "D", .at = 9);
    assert_ok(tkw_batch_submit(batch));
    assert_log_at(r, 99, "A:cancelled@3 D@9 C@9");
}

static void a_waiting_set_cannot_be_changed(void **state) {
    rig *r = *state;
    tkw_wheel *batch = begin(r, 1);
    const tkw_timer a = SET_ON(batch, "A", .delay = 9);
    for (rig_verb verb = RESET; verb <= RESUME; verb++) {
        const tkw_status status = DO(r, verb, .timer = a, .ticks = 1);
        assert_int_equal(status, r->route == FROM_BATCH ? TKW_OK : TKW_BUSY);
    }
    assert_ok(tkw_batch_submit(batch));
    assert_int_equal(DO_BY(r, FROM_OWNER, QUERY, .timer = a), TKW_BUSY);
    assert_int_equal(rig_stats(r).pending, 0);
    assert_int_equal(rig_stats(r).refused, r->route == FROM_BATCH ? 4 : 0);
    assert_log_at(r, 99, "A@9");
}

static void only_a_later_batch_can_change_a_batched_timer(void **state) {
    rig *r = *state;
    tkw_wheel *batches[] = {begin(r, 3), begin(r, 2), begin(r, 1)};
    const tkw_timer a = SET_ON(batches[1], "A", .delay = 10);
    assert_ok(tkw_postpone(batches[0], a, 3));
    assert_ok(tkw_postpone(batches[2], a, 50));
    for (size_t i = 0; i < COUNT_OF(batches); i++) {
        assert_ok(tkw_batch_submit(batches[i]));
    }
    assert_log_at(r, 99, "A@13");
    assert_int_equal(rig_stats(r).refused, 1);
}

static void add_b(tkw_wheel *wheel, void *batch) {
    (void)wheel;
    tkw_after(batch, 1, rig_log_call, "B");
}

static void submit(tkw_wheel *wheel, void *batch) {
    (void)wheel;
    (void)tkw_batch_submit(batch);
}

static void a_batch_moves_between_threads(void **state) {
    rig *r = *state;
    tkw_wheel *batch = begin(r, 0);
    SET_ON(batch, "A", .delay = 1);
    rig_run(r, FROM_THREAD, add_b, batch);
    SET_ON(batch, "C", .delay = 1);
    rig_run(r, FROM_THREAD, submit, batch);
    assert_ok(tkw_batch_submit(begin(r, 1)));
    assert_log_at(r, 9, "A@1 B@1 C@1");
}

/* A batch works without one, so nothing else would notice them leak. */
static void a_submitted_batch_gives_its_cache_back(void **state) {
    (void)state;
    tkw_wheel *const wheel = tkw_create(NULL);
    for (uint64_t key = 0; key < 100; key++) {
        tkw_wheel *const batch = tkw_batch_begin(wheel, key);
        assert_true(insides_has_cache(batch));
        assert_ok(tkw_batch_submit(batch));
    }
    assert_ok(tkw_destroy(wheel));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_submitted_batch_gives_its_cache_back),
        ON_OWNER(batches_apply_by_ascending_key),
        ON_OWNER(keys_order_one_intake_only),
        ON_OWNER(equal_keys_go_in_submission_order_and_are_counted),
        ON_OWNER(many_shuffled_batches_are_sorted),
        ON_OWNER(a_batch_applies_in_recorded_order),
        ON_OWNER(nothing_happens_before_the_intake),
        ON_OWNER(opening_a_scope_and_questions_act_at_once),
        ON_OWNER(delays_count_from_the_recording),
        ON_OWNER(a_batch_held_for_ages_is_overdue_and_not_far_ahead),
        ON_OWNER(a_late_pause_or_resume_counts_from_its_intake),
        ON_OWNER(a_late_set_or_reset_freezes_what_is_left),
        ON_OWNER(a_batched_timer_joins_its_scope_at_the_intake),
        ON_OWNER(a_set_after_a_recorded_close_ends_uncalled),
        ON_EVERY_ROUTE(a_waiting_set_can_be_cancelled_from_anywhere),
        ON_EVERY_ROUTE(a_waiting_set_cannot_be_changed),
        ON_OWNER(only_a_later_batch_can_change_a_batched_timer),
        ON_OWNER(a_batch_moves_between_threads),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
