/* Takes and restores. */
#include "state/core_scene.h"
#include "support/splits.h"

#include <errno.h>
#include <stdlib.h>

static tkw_snapshot *take(rig *r) {
    tkw_snapshot *const snapshot = tkw_snapshot_create(r->wheel);
    assert_ok(tkw_snapshot_take(snapshot));
    return snapshot;
}

static void restore(rig *r, tkw_snapshot *snapshot) {
    (void)rig_take_log(r);
    assert_ok(tkw_snapshot_restore(snapshot));
    assert_log(r, "");
    assert_no_fault(insides_check(r->wheel));
}

static void a_replay_makes_the_calls_of_the_first_run(void **state) {
    rig *r = *state;
    const core_scene_handles scene = core_scene_play(r, (tkw_config){0});
    const uint64_t hash = saved_hash(r->wheel, letters());
    tkw_snapshot *const snapshot = take(r);
    for (int replay = 0; replay < 3; replay++) {
        assert_int_equal(saved_hash(r->wheel, letters()), hash);
        core_scene_finish(r, &scene);
        restore(r, snapshot);
    }
    tkw_snapshot_destroy(snapshot);
}

static void snapshots_are_restored_in_any_order_and_taken_again(void **state) {
    rig *r = *state;
    tkw_snapshot *const empty = take(r);
    const tkw_timer a = SET(r, "A", .period = 10);
    tkw_snapshot *const early = take(r);
    rig_advance_to(r, 15);
    assert_ok(DO(r, CANCEL, .timer = a));
    SET(r, "B", .delay = 100000);
    tkw_snapshot *const late = take(r);
    restore(r, early);
    assert_log_at(r, 20, "A@10 A@20");
    restore(r, empty);
    assert_log_at(r, 200000, "");
    restore(r, late);
    assert_int_equal(tkw_now(r->wheel), 15);
    assert_int_equal(rig_stats(r).pending, 1);
    assert_ok(tkw_snapshot_take(early));
    assert_log_at(r, 200000, "B@100015");
    restore(r, early);
    assert_log_at(r, 200000, "B@100015");
    tkw_snapshot_destroy(empty);
    tkw_snapshot_destroy(early);
    tkw_snapshot_destroy(late);
}

static void what_a_restore_ends_is_silent_and_what_it_revives_is_told_again(void **state) {
    rig *r = *state;
    const tkw_scope scope = rig_open(r, "S");
    SET(r, "A", .delay = 5, .scope = scope, .flags = TKW_NOTIFY_END);
    tkw_snapshot *const snapshot = take(r);
    for (int replay = 0; replay < 2; replay++) {
        assert_ok(DO(r, CLOSE_SCOPE, .scope = scope));
        assert_log_at(r, 1, "A:closed@0 ~S:closed@0");
        SET(r, "B", .delay = 5, .scope = rig_open(r, "T"), .flags = TKW_NOTIFY_END);
        assert_ok(DO(r, CANCEL, .timer = SET(r, "C", .delay = 5, .flags = TKW_NOTIFY_END)));
        restore(r, snapshot);
    }
    rig_destroy(r);
    assert_log(r, "A:destroyed@0 ~S:destroyed@0");
    tkw_snapshot_destroy(snapshot); /* after its wheel */
}

static void a_later_handle_is_dead_until_a_snapshot_that_has_it_is_restored(void **state) {
    rig *r = *state;
    tkw_snapshot *const before = take(r);
    const tkw_scope scope = rig_open(r, "S");
    const tkw_timer timer = SET(r, "A", .delay = 5, .scope = scope);
    tkw_snapshot *const after = take(r);
    restore(r, before);
    const tkw_scope replayed_scope = rig_open(r, "T");
    const tkw_timer replayed = SET(r, "B", .delay = 5, .scope = replayed_scope);
    assert_int_equal(DO(r, CANCEL, .timer = timer), TKW_GONE);
    assert_int_equal(DO(r, CLOSE_SCOPE, .scope = scope), TKW_GONE);
    restore(r, after);
    assert_true(tkw_alive(r->wheel, timer) && tkw_scope_alive(r->wheel, scope));
    assert_false(tkw_alive(r->wheel, replayed) || tkw_scope_alive(r->wheel, replayed_scope));
    assert_log_at(r, 5, "A@5");
    tkw_snapshot_destroy(before);
    tkw_snapshot_destroy(after);
}

static int by_value(const void *one, const void *other) {
    return (*(const uint64_t *)one > *(const uint64_t *)other) -
           (*(const uint64_t *)one < *(const uint64_t *)other);
}

static void assert_distinct(uint64_t *ids, size_t count) {
    qsort(ids, count, sizeof *ids, by_value);
    for (size_t i = 1; i < count; i++) {
        assert_int_not_equal(ids[i], ids[i - 1]);
    }
}

static bool close_first_scope(void *r, tkw_timer timer, const tkw_info *info) {
    (void)timer;
    assert_ok(tkw_scope_close(((rig *)r)->wheel, info->scope));
    return false;
}

/* A few rows are used over and over, between takes, restores, saves and loads. */
static void no_handle_is_ever_issued_twice(void **state) {
    enum {
        ISSUES = 3000,
        PASTS = 3
    };
    static uint64_t timers[ISSUES];
    static uint64_t scopes[ISSUES];
    rig *r = *state;
    CONFIGURE(r, .max_timers = 16);
    tkw_snapshot *snapshots[PASTS] = {take(r), take(r), take(r)};
    saved data = saved_wheel(r->wheel, letters());
    uint64_t seed = 1;
    for (size_t i = 0; i < ISSUES;) {
        const uint32_t choice = harness_random(&seed, 16);
        if (choice == 0) {
            assert_ok(tkw_snapshot_take(snapshots[harness_random(&seed, PASTS)]));
        } else if (choice == 1) {
            restore(r, snapshots[harness_random(&seed, PASTS)]);
        } else if (choice == 2) {
            saved_free(&data);
            data = saved_wheel(r->wheel, letters());
        } else if (choice == 3) {
            letters_load(r, data);
        } else if (choice < 8 || rig_stats(r).pending >= 8) {
            assert_ok(tkw_visit(r->wheel, (tkw_scope){0}, close_first_scope, r));
            assert_ok(tkw_sync(r->wheel));
        } else {
            const tkw_scope scope = tkw_scope_open(r->wheel, NULL);
            scopes[i] = scope.id;
            timers[i++] = SET(r, "A", .delay = 9, .scope = scope).id;
        }
    }
    assert_distinct(timers, ISSUES);
    assert_distinct(scopes, ISSUES);
    for (size_t i = 0; i < PASTS; i++) {
        tkw_snapshot_destroy(snapshots[i]);
    }
    saved_free(&data);
}

static void a_restore_gives_all_the_room_back(void **state) {
    rig *r = *state;
    CONFIGURE(r, .max_timers = 40, .max_scopes = 40);
    tkw_snapshot *const snapshot = take(r);
    for (int replay = 0; replay < 50; replay++) {
        for (int i = 0; i < 40; i++) {
            const tkw_scope slow = tkw_scope_open(r->wheel, &(tkw_scope_spec){.rate = {1, 2}});
            assert_int_not_equal(slow.id, 0);
            SET(r, "A", .delay = 5, .scope = slow);
        }
        restore(r, snapshot);
    }
    tkw_snapshot_destroy(snapshot);
}

/* A take leaves out the columns that no timer needs. */
static void a_long_period_a_long_count_and_a_large_scope_each_come_back(void **state) {
    rig *r = *state;
    for (uint32_t kind = 0; kind < 3; kind++) {
        CONFIGURE(r, .max_timers = 64);
        tkw_snapshot *const empty = take(r);
        tkw_snapshot *snapshots[2];
        uint64_t hashes[2];
        for (uint32_t i = 0; i < 2; i++) {
            restore(r, empty);
            const tkw_scope scopes[] = {rig_open(r, "S"), rig_open(r, "T")};
            for (uint32_t timer = 0; timer < (kind == 2 ? 24 : 1); timer++) {
                SET(r, "A", .delay = 5, .period = kind == 0 ? TKW_MAX_PERIOD - i : 0,
                    .count = kind == 1 ? 1000 + i : 0, .scope = scopes[timer % (1 + i)]);
            }
            snapshots[i] = take(r);
            hashes[i] = saved_hash(r->wheel, letters());
        }
        for (uint32_t i = 0; i < 2; i++) {
            restore(r, snapshots[i]);
            assert_int_equal(saved_hash(r->wheel, letters()), hashes[i]);
            tkw_snapshot_destroy(snapshots[i]);
        }
        tkw_snapshot_destroy(empty);
    }
}

static void a_parallel_group_replays_alike_for_every_split(void **state) {
    rig *r = *state;
    uint64_t calls[8] = {0};
    for (size_t i = 0; i < COUNT_OF(calls); i++) {
        const tkw_spec spec = {.fn = rig_count_call,
                               .arg = &calls[i],
                               .period = 1 + i % 2,
                               .count = 6,
                               .scope = tkw_scope_open(r->wheel, NULL)};
        assert_ok(tkw_set(r->wheel, &spec, NULL));
    }
    tkw_snapshot *const snapshot = take(r);
    for (split how = {0}; how.kind <= SPLIT_SHUFFLED; how.kind++) {
        assert_ok(tkw_set_parallel(r->wheel, 0, split_for, &how));
        restore(r, snapshot); /* a parallel-for is not state, so it stays */
        memset(calls, 0, sizeof calls);
        how.passes = 0;
        rig_advance_to(r, 8);
        assert_int_not_equal(how.passes, 0);
        for (size_t i = 0; i < COUNT_OF(calls); i++) {
            assert_int_equal(calls[i], i % 2 == 0 ? 6 : 4);
        }
        assert_ok(tkw_set_parallel(r->wheel, 0, NULL, NULL));
    }
    tkw_snapshot_destroy(snapshot);
}

static void null_untaken_and_a_batch_are_refused(void **state) {
    rig *r = *state;
    SET(r, "A", .delay = 1);
    tkw_snapshot *const untaken = tkw_snapshot_create(r->wheel);
    assert_int_equal(tkw_snapshot_restore(untaken), TKW_INVALID);
    assert_int_equal(tkw_snapshot_take(NULL), TKW_INVALID);
    assert_int_equal(tkw_snapshot_restore(NULL), TKW_INVALID);
    tkw_wheel *const wrong[] = {NULL, tkw_batch_begin(r->wheel, 0)};
    for (size_t i = 0; i < COUNT_OF(wrong); i++) {
        errno = 0;
        assert_null(tkw_snapshot_create(wrong[i]));
        assert_int_equal(errno, EINVAL);
    }
    assert_ok(tkw_batch_submit(wrong[1]));
    assert_log_at(r, 1, "A@1");
    tkw_snapshot_destroy(untaken);
    tkw_snapshot_destroy(NULL);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_OWNER(a_replay_makes_the_calls_of_the_first_run),
        OUTSIDE_CALLBACKS(snapshots_are_restored_in_any_order_and_taken_again),
        ON_OWNER(what_a_restore_ends_is_silent_and_what_it_revives_is_told_again),
        ON_ROUTE(what_a_restore_ends_is_silent_and_what_it_revives_is_told_again, thread),
        OUTSIDE_CALLBACKS(a_later_handle_is_dead_until_a_snapshot_that_has_it_is_restored),
        ON_OWNER(no_handle_is_ever_issued_twice),
        ON_ROUTE(no_handle_is_ever_issued_twice, batch),
        ON_OWNER(a_restore_gives_all_the_room_back),
        ON_ROUTE(a_restore_gives_all_the_room_back, batch),
        ON_OWNER(a_long_period_a_long_count_and_a_large_scope_each_come_back),
        ON_OWNER(a_parallel_group_replays_alike_for_every_split),
        ON_OWNER(null_untaken_and_a_batch_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
