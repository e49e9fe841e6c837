/* Arguments that live while a loop or any of its snapshots has them. */
#include <stdlib.h>
#include <tickwheel/owned.h>

#include "state/saved.h"
#include "support/testing.h"

typedef struct {
    tkw_owned owned;
    int calls;
    int destroyed;
} counted;

static void count_round(void *owned, double value) {
    assert_int_equal(((counted *)owned)->destroyed, 0);
    ((counted *)owned)->calls += value > 0;
}

static void count_destruction(tkw_owned *owned) {
    ((counted *)owned)->destroyed++;
}

static void a_tickables_owned_argument_lives_while_the_loop_or_a_snapshot_has_it(void **state) {
    (void)state;
    tkw_loop *const loop = tkw_loop_create(&(tkw_loop_config){.max_timers = 8});
    const tkw_object object = tkw_object_open(loop, NULL);
    counted all[3];
    tkw_tickable tickables[3];
    tkw_snapshot *const snapshot = tkw_loop_snapshot_create(loop);
    for (int i = 0; i < 3; i++) {
        all[i] = (counted){.owned = {.destroy = count_destruction, .call.tickable = count_round}};
        const tkw_tickable_spec spec = {.advance_time = tkw_owned_callbacks()->tickable,
                                        .arg = &all[i],
                                        .object = i == 0 ? object : (tkw_object){0}};
        assert_ok(i == 2 ? tkw_snapshot_take(snapshot) : TKW_OK);
        assert_ok(tkw_tickable_add(loop, &spec, &tickables[i]));
    }
    assert_ok(tkw_object_close(loop, object));
    assert_ok(tkw_tickable_remove(loop, tickables[1]));
    assert_ok(tkw_loop_frame(loop, 1));
    assert_ok(tkw_snapshot_restore(snapshot));
    assert_true(all[0].destroyed == 0 && all[1].destroyed == 0 && all[2].destroyed == 1);
    tkw_snapshot_destroy(snapshot);
    assert_ok(tkw_loop_frame(loop, 1));
    assert_ok(tkw_object_drop(loop, object));
    assert_true(all[0].calls == 1 && all[0].destroyed == 1 && all[1].destroyed == 0);
    assert_ok(tkw_loop_destroy(loop));
    assert_true(all[0].destroyed == 1 && all[1].destroyed == 1 && all[2].destroyed == 1);
}

static void count_call(void *owned, const tkw_loop_call *call) {
    count_round(owned, call->ended == TKW_END_NONE);
    if (call->ended != TKW_END_NONE) {
        tkw_owned_release(owned);
    }
}

/* An object whose on_end has the first argument, and whose repeat has the second. */
static tkw_object open_unit(tkw_loop *loop, counted *two) {
    for (int i = 0; i < 2; i++) {
        two[i] = (counted){.owned = {.destroy = count_destruction,
                                     .rewind = &two[i].calls,
                                     .rewind_size = sizeof two[i].calls,
                                     .call.loop = count_call}};
    }
    tkw_loop_fn *const fn = tkw_owned_callbacks()->loop;
    const tkw_object unit = tkw_object_open(loop, &(tkw_object_spec){.on_end = fn, .arg = &two[0]});
    assert_ok(tkw_loop_set(
        loop,
        &(tkw_loop_spec){
            .fn = fn, .arg = &two[1], .period = 1, .flags = TKW_NOTIFY_END, .object = unit},
        NULL));
    return unit;
}

static void assert_destroyed(const counted *two, int times) {
    assert_int_equal(two[0].destroyed, times);
    assert_int_equal(two[1].destroyed, times);
}

static void a_timers_and_an_on_ends_live_while_the_loop_or_a_snapshot_has_them(void **state) {
    (void)state;
    tkw_loop *const loop = tkw_loop_create(&(tkw_loop_config){.max_timers = 8});
    tkw_snapshot *const snapshot = tkw_loop_snapshot_create(loop);
    counted early[2];
    counted late[2];
    const tkw_object unit = open_unit(loop, early);
    assert_ok(tkw_snapshot_take(snapshot));
    for (int round = 0; round < 3; round++) {
        for (int frame = 0; frame < 4; frame++) {
            assert_ok(tkw_loop_frame(loop, 0.25));
        }
        assert_int_equal(early[1].calls, 1);
        (void)open_unit(loop, late);
        assert_ok(round == 0 ? tkw_object_drop(loop, unit) : tkw_object_close(loop, unit));
        assert_ok(round == 1 ? tkw_loop_sync(loop) : TKW_OK);
        assert_ok(tkw_snapshot_restore(snapshot));
        assert_destroyed(early, 0);
        assert_destroyed(late, 1);
        assert_int_equal(early[1].calls, 0);
    }
    assert_ok(tkw_loop_destroy(loop));
    assert_destroyed(early, 0);
    tkw_snapshot_destroy(snapshot);
    assert_destroyed(early, 1);
}

static void a_drop_and_a_load_destroy_what_no_snapshot_has(void **state) {
    (void)state;
    tkw_loop *const loop = tkw_loop_create(&(tkw_loop_config){.max_timers = 8});
    saved empty = {0};
    assert_ok(tkw_loop_save(loop, NULL, saved_append, &empty, NULL));
    counted live[2];
    counted closed[2];
    assert_ok(tkw_object_drop(loop, open_unit(loop, live)));
    assert_destroyed(live, 1);

    (void)open_unit(loop, live);
    assert_ok(tkw_object_close(loop, open_unit(loop, closed)));
    uint64_t hash;
    assert_int_equal(tkw_loop_hash(loop, NULL, &hash, NULL), TKW_UNNAMED);
    assert_ok(tkw_loop_load(loop, NULL, empty.bytes, empty.size, NULL));
    assert_destroyed(live, 1);
    assert_destroyed(closed, 1);
    assert_ok(tkw_loop_frame(loop, 2));
    assert_int_equal(live[1].calls, 0);
    assert_ok(tkw_loop_destroy(loop));
    free(empty.bytes);
}

static void a_take_is_refused_while_the_loop_has_what_cannot_be_rewound(void **state) {
    (void)state;
    tkw_loop *const loop = tkw_loop_create(&(tkw_loop_config){.max_timers = 8});
    tkw_snapshot *const snapshot = tkw_loop_snapshot_create(loop);
    counted all[3] = {
        [2] = {.owned = {.destroy = count_destruction, .call.tickable = count_round}}};
    const tkw_tickable_spec spec = {.interpolate = tkw_owned_callbacks()->tickable,
                                    .arg = &all[2],
                                    .object = open_unit(loop, all)};
    assert_ok(tkw_tickable_add(loop, &spec, NULL));
    for (size_t i = 0; i < COUNT_OF(all); i++) {
        all[i].owned.cannot_rewind = true;
        assert_int_equal(tkw_snapshot_take(snapshot), TKW_INVALID);
        all[i].owned.cannot_rewind = false;
    }
    assert_ok(tkw_loop_destroy(loop));
    assert_true(all[0].destroyed == 1 && all[1].destroyed == 1 && all[2].destroyed == 1);
    tkw_snapshot_destroy(snapshot);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_tickables_owned_argument_lives_while_the_loop_or_a_snapshot_has_it),
        cmocka_unit_test(a_timers_and_an_on_ends_live_while_the_loop_or_a_snapshot_has_them),
        cmocka_unit_test(a_drop_and_a_load_destroy_what_no_snapshot_has),
        cmocka_unit_test(a_take_is_refused_while_the_loop_has_what_cannot_be_rewound),
    };
    return cmocka_run_group_tests_name("owned arguments of a loop", tests, NULL, NULL);
}
