/* A loop with actions and lenses, whose state calls run out of memory at every point in turn. */
#include <stdlib.h>
#include <string.h>
#include <tickwheel/lens.h>

#include "loop/sample_game.h"
#include "support/harness.h"
#include "support/ledger.h"
#include "support/testing.h"

typedef enum {
    TAKE,
    HASH,
    SAVE,
    EXPORT,
    LOAD,
    IMPORT,
    STATE_CALLS
} state_call;

typedef struct {
    sample_game game;
    tkw_snapshot *snapshot;
    saved whole;
    saved unit;
} kit;

static tkw_status make_call(kit *k, state_call call) {
    tkw_loop *const loop = k->game.loop;
    const tkw_names *const names = k->game.names;
    uint64_t hash = 0;
    saved written = {0};
    tkw_arrivals *arrivals = NULL;
    const tkw_status status =
        call == TAKE   ? tkw_snapshot_take(k->snapshot)
        : call == HASH ? tkw_loop_hash(loop, names, &hash, NULL)
        : call == SAVE ? tkw_loop_save(loop, names, saved_append, &written, NULL)
        : call == EXPORT
            ? tkw_object_export(loop, k->game.world.unit, names, saved_append, &written, NULL)
        : call == LOAD
            ? tkw_loop_load(loop, names, k->whole.bytes, k->whole.size, NULL)
            : tkw_object_import(loop, names, k->unit.bytes, k->unit.size, &arrivals, NULL);
    assert_true(status == TKW_OK || (written.size == 0 && arrivals == NULL));
    saved_free(&written);
    tkw_arrivals_destroy(arrivals);
    return status;
}

static void refuse_each_allocation(state_call call) {
    ledger book = {0};
    const tkw_memory memory = ledger_memory(&book);
    tkw_loop_config config = sample_config();
    config.memory = &memory;
    kit k;
    sample_open(&k.game, config);
    sample_populate(&k.game);
    (void)TKW_SEQUENCE(k.game.actions, tkw_action_delay(k.game.actions, 1));
    (void)tkw_action_delay(k.game.actions, 2);
    k.snapshot = tkw_loop_snapshot_create(k.game.loop);
    k.whole = sample_save(&k.game);
    k.unit = sample_export(&k.game, k.game.world.unit);
    uint64_t point = 1;
    for (;; point++) {
        book.refuses_at = book.calls + point;
        const tkw_status status = make_call(&k, call);
        const bool ran_out = book.calls >= book.refuses_at;
        book.refuses_at = 0;
        assert_int_equal(status, ran_out ? TKW_FULL : TKW_OK);
        if (!ran_out) {
            break;
        }
        saved after = sample_save(&k.game);
        assert_true(saved_equal(after, k.whole));
        saved_free(&after);
    }
    assert_true(point > 1);
    sample_play(&k.game, 20);
    sample_close(&k.game);
    tkw_snapshot_destroy(k.snapshot);
    saved_free(&k.whole);
    saved_free(&k.unit);
    assert_int_equal(book.bytes, 0);
}

static void a_call_that_runs_out_of_memory_changes_and_leaks_nothing(void **state) {
    (void)state;
    for (state_call call = TAKE; call < STATE_CALLS; call++) {
        refuse_each_allocation(call);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_call_that_runs_out_of_memory_changes_and_leaks_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
