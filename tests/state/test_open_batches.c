/* A batch holds records that are in no state yet, so no state call may pass it. */
#include "state/letters.h"

static void assert_every_call_answers(rig *r, tkw_snapshot *snapshot, saved data,
                                      tkw_status expected) {
    uint64_t hash = 0;
    saved again = {0};
    assert_int_equal(tkw_snapshot_take(snapshot), expected);
    assert_int_equal(tkw_snapshot_restore(snapshot), expected);
    assert_int_equal(tkw_hash(r->wheel, letters(), &hash, NULL), expected);
    assert_int_equal(tkw_save(r->wheel, letters(), saved_append, &again, NULL), expected);
    assert_int_equal(tkw_load(r->wheel, letters(), data.bytes, data.size, NULL), expected);
    saved_free(&again);
}

static void state_calls_are_busy_until_every_batch_is_applied(void **state) {
    rig *r = *state;
    tkw_snapshot *const snapshot = tkw_snapshot_create(r->wheel);
    saved data = {0};
    assert_ok(tkw_snapshot_take(snapshot));
    assert_ok(tkw_save(r->wheel, letters(), saved_append, &data, NULL));
    tkw_wheel *const batches[] = {tkw_batch_begin(r->wheel, 1), tkw_batch_begin(r->wheel, 2)};
    for (size_t i = 0; i < COUNT_OF(batches); i++) {
        assert_every_call_answers(r, snapshot, data, TKW_BUSY);
        assert_ok(tkw_batch_submit(batches[i]));
        assert_every_call_answers(r, snapshot, data, TKW_BUSY);
        assert_ok(tkw_sync(r->wheel));
    }
    assert_every_call_answers(r, snapshot, data, TKW_OK);
    tkw_snapshot_destroy(snapshot);
    saved_free(&data);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_OWNER(state_calls_are_busy_until_every_batch_is_applied),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
