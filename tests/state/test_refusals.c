/* What all the calls of state.h share: when they are refused, and how they use memory. */
#include "state/core_scene.h"
#include "support/ledger.h"
#include "support/splits.h"

#include <errno.h>
#include <stdlib.h>

typedef enum {
    TAKE,
    RESTORE,
    HASH,
    SAVE,
    LOAD,
    EXPORT,
    IMPORT,
    DROP,
    STATE_CALLS
} state_call;

/* All that the calls need. */
typedef struct {
    tkw_wheel *wheel;
    tkw_snapshot *snapshot;
    tkw_scope scope;
    saved save;
    saved export;
    tkw_status expected;
    const char *cause;
    uint32_t tries;
    uint32_t wrong_answers;
} kit;

static kit kit_for(rig *r, tkw_scope scope) {
    const kit k = {.wheel = r->wheel,
                   .snapshot = tkw_snapshot_create(r->wheel),
                   .scope = scope,
                   .save = saved_wheel(r->wheel, letters()),
                   .export = saved_scope(r->wheel, scope, letters())};
    assert_ok(tkw_snapshot_take(k.snapshot));
    return k;
}

static void free_kit(kit *k) {
    tkw_snapshot_destroy(k->snapshot);
    saved_free(&k->save);
    saved_free(&k->export);
}

/* Gives the answer, or TKW_MORE for a failure that wrote something or did not name the cause. */
static tkw_status make_call(const kit *k, state_call call) {
    saved written = {0};
    tkw_arrivals *arrivals = NULL;
    tkw_problem problem = {0};
    tkw_status status;
    switch (call) {
    case TAKE:
        return tkw_snapshot_take(k->snapshot);
    case RESTORE:
        return tkw_snapshot_restore(k->snapshot);
    case HASH:
        status = tkw_hash(k->wheel, letters(), &(uint64_t){0}, &problem);
        break;
    case SAVE:
        status = tkw_save(k->wheel, letters(), saved_append, &written, &problem);
        break;
    case LOAD:
        status = tkw_load(k->wheel, letters(), k->save.bytes, k->save.size, &problem);
        break;
    case EXPORT:
        status = tkw_scope_export(k->wheel, k->scope, letters(), saved_append, &written, &problem);
        break;
    case IMPORT:
        status = tkw_scope_import(k->wheel, letters(), k->export.bytes, k->export.size, &arrivals,
                                  &problem);
        break;
    default:
        return tkw_scope_drop(k->wheel, k->scope);
    }
    const bool is_clean = status == TKW_OK || (written.size == 0 && arrivals == NULL &&
                                               strstr(problem.text, k->cause) != NULL);
    tkw_arrivals_destroy(arrivals);
    saved_free(&written);
    return is_clean ? status : TKW_MORE;
}

/* ---- The wrong time or place ---- */

static void *try_all(void *arg) {
    kit *const k = arg;
    k->tries++;
    for (state_call call = TAKE; call < STATE_CALLS; call++) {
        k->wrong_answers |= (uint32_t)(make_call(k, call) != k->expected) << call;
    }
    return NULL;
}

static void expect(kit *k, tkw_status status, const char *cause) {
    k->expected = status;
    k->cause = cause;
    k->tries = 0;
}

static void assert_refused(kit *k, tkw_status status, const char *cause) {
    expect(k, status, cause);
    (void)try_all(k);
    assert_int_equal(k->wrong_answers, 0);
}

static void an_open_tick_a_budgets_stop_and_a_batch_are_busy(void **state) {
    rig *r = *state;
    kit k = kit_for(r, rig_open(r, "S"));
    SET(r, "A", .delay = 2, .scope = k.scope);
    SET(r, "B", .delay = 2, .scope = k.scope);
    assert_ok(tkw_tick_begin(r->wheel));
    assert_refused(&k, TKW_BUSY, "tick is open");
    assert_ok(tkw_tick_end(r->wheel));
    assert_int_equal(tkw_tick_some(r->wheel, 1), TKW_MORE);
    assert_refused(&k, TKW_BUSY, "tick is open, where a budget stopped it");
    assert_ok(tkw_tick_some(r->wheel, 1));
    tkw_wheel *const batch = tkw_batch_begin(r->wheel, 0);
    assert_refused(&k, TKW_BUSY, "batch is open");
    SET_ON(batch, "C", .delay = 1);
    assert_ok(tkw_batch_submit(batch));
    assert_refused(&k, TKW_BUSY, "sync");
    assert_ok(tkw_sync(r->wheel));
    assert_ok(tkw_snapshot_take(k.snapshot));
    assert_log_at(r, 3, "A@2 B@2 C@3");
    assert_ok(tkw_snapshot_restore(k.snapshot));
    assert_log_at(r, 3, "C@3");
    free_kit(&k);
}

static tkw_ticks try_in_call(void *k, const tkw_call *call) {
    (void)call;
    (void)try_all(k);
    return TKW_CONTINUE;
}

static bool try_in_visit(void *k, tkw_timer timer, const tkw_info *info) {
    (void)timer;
    (void)info;
    return try_all(k) != NULL;
}

static bool try_in_write(void *k, const void *bytes, size_t size) {
    (void)bytes;
    (void)size;
    return try_all(k) == NULL;
}

static void every_kind_of_callback_is_busy(void **state) {
    rig *r = *state;
    kit k = kit_for(r, rig_open(r, "S"));
    expect(&k, TKW_BUSY, "callback");
    assert_ok(tkw_save(r->wheel, letters(), try_in_write, &k, NULL));
    const tkw_scope scope =
        tkw_scope_open(r->wheel, &(tkw_scope_spec){.on_end = try_in_call, .arg = &k});
    rig_set(r, (tkw_spec){.fn = try_in_call, .arg = &k, .delay = 1, .flags = TKW_NOTIFY_END});
    assert_ok(tkw_visit(r->wheel, (tkw_scope){0}, try_in_visit, &k));
    assert_ok(tkw_scope_close(r->wheel, scope));
    assert_ok(tkw_sync(r->wheel));
    assert_ok(tkw_tick(r->wheel));
    assert_int_equal(k.tries, 5);
    assert_int_equal(k.wrong_answers, 0);
    free_kit(&k);
}

static void only_the_owner_may_call_and_a_parallel_call_has_none(void **state) {
    rig *r = *state;
    kit k = kit_for(r, rig_open(r, "S"));
    expect(&k, TKW_NOT_OWNER, "not the owner");
    harness_elsewhere(try_all, &k);
    assert_ok(tkw_set_parallel(r->wheel, 0, split_for, &(split){0}));
    (void)tkw_after(r->wheel, 1, try_in_call, &k);
    assert_ok(tkw_tick(r->wheel));
    assert_int_equal(k.tries, 2);
    assert_int_equal(k.wrong_answers, 0);
    kit wrong = {.scope = k.scope, .save = k.save, .export = k.export};
    assert_refused(&wrong, TKW_INVALID, "null");
    wrong.wheel = tkw_batch_begin(r->wheel, 0);
    assert_refused(&wrong, TKW_INVALID, "batch");
    assert_ok(tkw_batch_submit(wrong.wheel));
    free_kit(&k);
}

/* ---- Memory ---- */

static core_scene_handles play_on(rig *r, ledger *book, uint32_t max_timers) {
    const tkw_memory memory = ledger_memory(book);
    return core_scene_play(r, (tkw_config){.max_timers = max_timers, .memory = &memory});
}

/* Enough that the snapshot, and the arrays of a walk, have to grow. */
static void crowd(rig *r, tkw_scope parent) {
    for (uint32_t i = 0; i < 80; i++) {
        (void)rig_open(r, "E");
        SET(r, "M", .delay = 1000 + (tkw_ticks)i * i * i * i,
            .scope = tkw_scope_open(r->wheel, &(tkw_scope_spec){.parent = parent}));
    }
}

static void a_call_that_runs_out_of_memory_at_any_point_changes_nothing(void **state) {
    rig *r = *state;
    for (state_call call = TAKE; call < STATE_CALLS; call++) {
        for (uint64_t point = 1;; point++) {
            ledger book = {0};
            const core_scene_handles scene = play_on(r, &book, 256);
            kit k = kit_for(r, scene.unit);
            k.cause = "memory";
            crowd(r, scene.unit);
            saved before = saved_wheel(r->wheel, letters());
            book.refuses_at = book.calls + point;
            const tkw_status status = make_call(&k, call);
            const bool ran_out = book.calls >= book.refuses_at;
            book.refuses_at = 0;
            assert_int_equal(status, ran_out ? TKW_FULL : TKW_OK);
            if (ran_out) {
                saved after = saved_wheel(r->wheel, letters());
                assert_true(saved_equal(before, after));
                saved_free(&after);
                assert_no_fault(insides_check(r->wheel));
                assert_ok(tkw_snapshot_restore(k.snapshot));
                core_scene_finish(r, &scene);
            }
            saved_free(&before);
            rig_destroy(r);
            free_kit(&k);
            assert_int_equal(book.bytes, 0);
            if (!ran_out) {
                assert_true((point == 1) == (call == RESTORE || call == DROP));
                break;
            }
        }
    }
}

static void a_snapshot_that_cannot_be_made_sets_errno(void **state) {
    rig *r = *state;
    ledger book = {0};
    (void)play_on(r, &book, 16);
    book.refuses_at = book.calls + 1;
    errno = 0;
    assert_null(tkw_snapshot_create(r->wheel));
    assert_int_equal(errno, ENOMEM);
    rig_destroy(r);
}

static void a_snapshot_that_has_been_as_large_allocates_nothing(void **state) {
    rig *r = *state;
    ledger book = {0};
    const core_scene_handles scene = play_on(r, &book, 256);
    kit k = kit_for(r, scene.unit);
    crowd(r, scene.unit);
    tkw_snapshot *const large = tkw_snapshot_create(r->wheel);
    assert_ok(tkw_snapshot_take(large));
    const uint64_t calls = book.calls;
    for (int replay = 0; replay < 20; replay++) {
        assert_ok(tkw_snapshot_restore(k.snapshot));
        assert_ok(tkw_snapshot_take(large));
        crowd(r, scene.unit);
        assert_ok(tkw_snapshot_take(large));
        assert_ok(tkw_snapshot_restore(large));
    }
    assert_int_equal(book.calls, calls);
    tkw_snapshot_destroy(large);
    free_kit(&k);
    rig_destroy(r);
}

static void a_snapshots_size_does_not_follow_the_capacity(void **state) {
    rig *r = *state;
    uint64_t sizes[2];
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        ledger book = {0};
        const tkw_scope unit = play_on(r, &book, i == 0 ? 1 << 14 : 1 << 16).unit;
        const uint64_t before = book.bytes;
        kit k = kit_for(r, unit);
        sizes[i] = book.bytes - before;
        free_kit(&k);
        rig_destroy(r);
    }
    assert_in_range(sizes[1], 1, sizes[0] + sizes[0] / 4);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_OWNER(an_open_tick_a_budgets_stop_and_a_batch_are_busy),
        ON_OWNER(every_kind_of_callback_is_busy),
        ON_OWNER(only_the_owner_may_call_and_a_parallel_call_has_none),
        ON_OWNER(a_call_that_runs_out_of_memory_at_any_point_changes_nothing),
        ON_OWNER(a_snapshot_that_cannot_be_made_sets_errno),
        ON_OWNER(a_snapshot_that_has_been_as_large_allocates_nothing),
        ON_OWNER(a_snapshots_size_does_not_follow_the_capacity),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
