/* What the hash covers, and what it leaves out. */
#include "state/core_scene.h"
#include "support/splits.h"

static uint64_t hash_of(rig *r) {
    return saved_hash(r->wheel, letters());
}

static void the_config_is_not_state(void **state) {
    rig *r = *state;
    (void)core_scene_play(r, (tkw_config){0});
    const uint64_t hash = hash_of(r);
    const tkw_config configs[] = {{.max_timers = 16, .max_scopes = 4, .max_commands = 1},
                                  {.max_timers = 5000, .max_passes = 1, .prefault = true}};
    for (size_t i = 0; i < COUNT_OF(configs); i++) {
        (void)core_scene_play(r, configs[i]);
        assert_int_equal(hash_of(r), hash);
    }
    RELOAD(r, .groups = TKW_MAX_GROUPS, .start = 99);
    assert_ok(tkw_set_parallel(r->wheel, 1, split_for, &(split){0}));
    assert_int_equal(hash_of(r), hash);
}

static void two_histories_that_lead_to_one_state_have_one_hash(void **state) {
    rig *r = *state;
    rig *direct = OTHER_RIG(.max_timers = 16, .start = 70000);
    (void)rig_open(direct, "E");
    (void)rig_open(direct, "F");
    const tkw_scope scope = tkw_scope_open(direct->wheel, NULL);
    SET(direct, "A", .delay = 5, .period = 7, .count = 2, .scope = scope);
    SET(direct, "B", .delay = 1, .flags = TKW_START_PAUSED);
    assert_ok(tkw_cancel(direct->wheel, SET(direct, "N", .delay = 1, .flags = TKW_NOTIFY_END)));

    const tkw_timer b = SET(r, "B", .delay = 1000000);
    for (int i = 0; i < 20; i++) {
        assert_ok(DO(r, CLOSE_SCOPE, .scope = rig_open(r, "X")));
        SET(r, "X", .delay = 3);
    }
    const tkw_scope linked = tkw_scope_open(r->wheel, &(tkw_scope_spec){.arg = r, .rate = {2, 1}});
    assert_ok(
        tkw_scope_close(r->wheel, tkw_scope_open(r->wheel, &(tkw_scope_spec){.parent = linked})));
    assert_ok(tkw_scope_set_rate(r->wheel, linked, (tkw_rate){5, 5}));
    (void)rig_open(r, "F");
    (void)rig_open(r, "E");
    SET(r, "A", .delay = 70005 - 7 * 98, .period = 7, .count = 100, .scope = linked);
    insides_skip_places(r->wheel, UINT64_C(1) << 33);
    assert_ok(tkw_set_horizon(r->wheel, 500));
    rig_advance_to(r, 70000);
    assert_ok(DO(r, RESET, .timer = b, .ticks = 1));
    assert_ok(DO(r, PAUSE, .timer = b));
    const tkw_timer ended =
        SET(r, "N", .period = 9, .count = 3, .scope = linked, .flags = TKW_NOTIFY_END);
    assert_ok(tkw_cancel(r->wheel, ended));
    assert_int_equal(hash_of(r), hash_of(direct));
    letters_end_rig(direct);
}

typedef enum {
    UNCHANGED,
    NOW,
    HORIZON,
    OTHER_CALLBACK,
    ARGUMENT,
    DUE_TICK,
    PERIOD,
    CALLS_LEFT,
    GROUP,
    ONCE_FLAG,
    NOTIFY_FLAG,
    OWN_PAUSE,
    FROZEN_TICKS,
    NO_SCOPE,
    OTHER_SCOPE,
    ORDER,
    ONE_PAUSE,
    TWO_PAUSES,
    NO_ON_END,
    OTHER_ON_END,
    ON_END_ARGUMENT,
    NUMERATOR,
    DENOMINATOR,
    PARENT,
    EMPTY_SCOPE,
    FRACTION,
    NOTICE_ARGUMENT,
    NOTICE_PLACE,
    NOTICE_CAUSE,
    NOTICE_GIVEN,
    ON_END_ORDER,
    DIFFERENCES
} difference;

static tkw_ticks other_callback(void *name, const tkw_call *call) {
    return rig_log_call(name, call) + 1;
}

static void set_what_differs(rig *r, difference d) {
    const tkw_scope scopes[] = {rig_open(r, "S"), rig_open(r, "T")};
    const tkw_spec spec = {.fn = d == OTHER_CALLBACK ? other_callback : rig_log_call,
                           .arg = d == ARGUMENT ? "Z" : "A",
                           .delay = d == DUE_TICK || d == FROZEN_TICKS ? 51 : 50,
                           .period = d == PERIOD ? 4 : 3,
                           .count = d == CALLS_LEFT ? 71 : 70,
                           .group = d == GROUP,
                           .flags = (d == ONCE_FLAG ? TKW_ONCE_PER_ADVANCE : 0) |
                                    (d == NOTIFY_FLAG ? TKW_NOTIFY_END : 0) |
                                    (d == OWN_PAUSE || d == FROZEN_TICKS ? TKW_START_PAUSED : 0),
                           .scope = d == NO_SCOPE ? (tkw_scope){0} : scopes[d == OTHER_SCOPE]};
    const tkw_timer first = rig_set(r, spec);
    SET(r, "B", .delay = 60);
    if (d == ORDER) {
        assert_ok(tkw_reset(r->wheel, first, 50));
    }
    const tkw_scope scope = tkw_scope_open(
        r->wheel, &(tkw_scope_spec){.on_end = d == NO_ON_END      ? NULL
                                              : d == OTHER_ON_END ? other_callback
                                                                  : rig_log_call,
                                    .arg = d == ON_END_ARGUMENT ? "Z" : "U",
                                    .parent = d == PARENT ? scopes[0] : (tkw_scope){0},
                                    .rate = {d == NUMERATOR ? 4 : 2, d == DENOMINATOR ? 5 : 3}});
    for (int i = d == TWO_PAUSES ? 2 : d == ONE_PAUSE; i > 0; i--) {
        assert_ok(tkw_scope_pause(r->wheel, scope));
    }
    if (d == EMPTY_SCOPE) {
        (void)tkw_scope_open(r->wheel, NULL);
    }
    /* Both delays end within the wheel's first tick. */
    SET(r, "F", .delay = d == FRACTION ? 2 : 1,
        .scope = tkw_scope_open(r->wheel, &(tkw_scope_spec){.rate = {10, 1}}));
}

static void end_what_differs(rig *r, difference d) {
    const tkw_scope scopes[] = {rig_open(r, "V"), rig_open(r, "W")};
    const tkw_timer told = SET(r, d == NOTICE_ARGUMENT ? "Z" : "N", .delay = 9, .scope = scopes[0],
                               .flags = TKW_NOTIFY_END);
    SET(r, "L", .delay = 9);
    if (d == NOTICE_PLACE) {
        assert_ok(tkw_reset(r->wheel, told, 9));
    }
    if (d != NOTICE_CAUSE) {
        assert_ok(tkw_cancel(r->wheel, told));
    }
    if (d == NOTICE_GIVEN) {
        assert_ok(tkw_sync(r->wheel));
    }
    assert_ok(tkw_scope_close(r->wheel, scopes[d == ON_END_ORDER]));
    assert_ok(tkw_scope_close(r->wheel, scopes[d != ON_END_ORDER]));
}

static void each_part_of_the_state_changes_the_hash_and_survives_a_load(void **state) {
    rig *r = *state;
    tkw_names *const names = tkw_names_create();
    tkw_name_spec name = {
        .name = "log", .fn = rig_log_call, .to_id = letters_to_id, .from_id = letters_from_id};
    assert_ok(tkw_names_add(names, &name));
    name.name = "other";
    name.fn = other_callback;
    assert_ok(tkw_names_add(names, &name));
    uint64_t hashes[DIFFERENCES];
    for (difference d = UNCHANGED; d < DIFFERENCES; d++) {
        CONFIGURE(r, .max_timers = 16, .groups = 2, .start = d == NOW);
        assert_ok(tkw_set_horizon(r->wheel, d == HORIZON));
        set_what_differs(r, d);
        end_what_differs(r, d);
        hashes[d] = saved_hash(r->wheel, names);
        for (difference earlier = UNCHANGED; earlier < d; earlier++) {
            if (hashes[earlier] == hashes[d]) {
                fail_msg("differences %d and %d have one hash", (int)earlier, (int)d);
            }
        }
        saved data = saved_wheel(r->wheel, names);
        CONFIGURE(r, .max_timers = 100, .groups = 2);
        assert_ok(tkw_load(r->wheel, names, data.bytes, data.size, NULL));
        assert_int_equal(saved_hash(r->wheel, names), hashes[d]);
        saved_free(&data);
    }
    tkw_names_destroy(names);
}

static void every_bit_of_an_argument_and_every_timer_of_many_counts(void **state) {
    enum {
        TIMERS = 150 /* over two blocks of rows */
    };
    rig *r = *state;
    tkw_names *const names = tkw_names_create();
    assert_ok(tkw_names_add(
        names, &(tkw_name_spec){.name = "count", .fn = rig_count_call, .arg_is_number = true}));
    uint64_t hashes[TIMERS + 1];
    for (size_t odd = 0; odd <= TIMERS; odd++) {
        CONFIGURE(r, .max_timers = TIMERS);
        for (size_t i = 0; i < TIMERS; i++) {
            const uintptr_t arg = (uintptr_t)(i == odd) << i % (8 * sizeof arg);
            (void)tkw_after(r->wheel, 9, rig_count_call, (void *)arg);
        }
        hashes[odd] = saved_hash(r->wheel, names);
        for (size_t earlier = 0; earlier < odd; earlier++) {
            assert_int_not_equal(hashes[earlier], hashes[odd]);
        }
    }
    tkw_names_destroy(names);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_OWNER(the_config_is_not_state),
        OUTSIDE_CALLBACKS(two_histories_that_lead_to_one_state_have_one_hash),
        ON_OWNER(each_part_of_the_state_changes_the_hash_and_survives_a_load),
        ON_OWNER(every_bit_of_an_argument_and_every_timer_of_many_counts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
