/* Other threads' plain calls during a hash, a save or an export. */
#include "state/letters.h"

#include <stdatomic.h>

enum {
    WORKERS = 2,
    PERIOD = 1000,
    FAMILY_TIMERS = 4
};

/* ---- One call, made while the walk is half-way ---- */

static rig_step pending_step; /* to_id has no context but the rig */

static bool step_then_to_id(void *user, void *arg, uint64_t *id) {
    if (pending_step.verb != NOTHING && strcmp(arg, "M") == 0) {
        harness_require(rig_step_by(user, FROM_THREAD, pending_step).status == TKW_OK, "a step");
        pending_step.verb = NOTHING;
    }
    return letters_to_id(user, arg, id);
}

static uint64_t hash_after_load(saved data) {
    rig *there = OTHER_RIG(.max_timers = 64);
    letters_load(there, data);
    const uint64_t hash = saved_hash(there->wheel, letters());
    letters_end_rig(there);
    saved_free(&data);
    return hash;
}

static void a_call_in_the_middle_of_a_save_is_wholly_in_or_out(void **state) {
    rig *r = *state;
    tkw_names *const names = tkw_names_create();
    assert_ok(tkw_names_add(names, &(tkw_name_spec){.name = "log",
                                                    .fn = rig_log_call,
                                                    .to_id = step_then_to_id,
                                                    .from_id = letters_from_id}));
    const rig_verb verbs[] = {SET_TIMER,  CANCEL,      RESET,      PAUSE,
                              OPEN_SCOPE, CLOSE_SCOPE, PAUSE_SCOPE};
    for (size_t i = 0; i < 2 * COUNT_OF(verbs); i++) {
        CONFIGURE(r, .max_timers = 64);
        const tkw_scope parent = rig_open(r, "S");
        const tkw_scope child = tkw_scope_open(r->wheel, &(tkw_scope_spec){.parent = parent});
        const tkw_timer early = SET(r, "A", .delay = 5, .scope = parent, .flags = TKW_NOTIFY_END);
        SET(r, "M", .delay = 5);
        const tkw_timer late = SET(r, "B", .delay = 5, .scope = child, .flags = TKW_NOTIFY_END);
        const uint64_t without = saved_hash(r->wheel, letters());
        pending_step = STEP(verbs[i / 2], .timer = i % 2 == 0 ? early : late, .ticks = 9,
                            .scope = i % 2 == 0 ? parent : child,
                            .spec = LOGGED("N", .delay = 7, .scope = child));
        const uint64_t saved_state = hash_after_load(saved_wheel(r->wheel, names));
        const uint64_t with = saved_hash(r->wheel, letters());
        assert_int_not_equal(with, without);
        assert_true(saved_state == with || saved_state == without);
    }
    tkw_names_destroy(names);
}

/* ---- Workers that never stop ---- */

typedef struct {
    tkw_wheel *wheel;
    tkw_scope root;
    _Atomic(uint32_t) rounds;
    _Atomic(bool) stop;
} workshop;

static void use_one_family(workshop *shop, uint32_t round) {
    tkw_wheel *const wheel = shop->wheel;
    const tkw_scope scope = tkw_scope_open(
        wheel, &(tkw_scope_spec){.on_end = rig_log_call,
                                 .arg = "S",
                                 .parent = round % 2 == 0 ? shop->root : (tkw_scope){0}});
    const tkw_scope child = tkw_scope_open(wheel, &(tkw_scope_spec){.parent = scope});
    tkw_timer timer = {0};
    (void)tkw_set(wheel, &LOGGED("T", .period = PERIOD, .flags = round % 2 * TKW_NOTIFY_END),
                  &timer);
    bool whole = scope.id != 0 && child.id != 0;
    for (uint32_t i = 1; whole && i <= FAMILY_TIMERS; i++) {
        whole = tkw_set(wheel, &LOGGED("F", .period = PERIOD, .count = i, .scope = child), NULL) ==
                TKW_OK;
    }
    (void)tkw_reset(wheel, timer, PERIOD + round % 64);
    (void)tkw_set_period(wheel, timer, 100000 + round);
    (void)tkw_scope_pause(wheel, scope);
    (void)tkw_scope_set_rate(wheel, child, (tkw_rate){2, 3});
    (void)tkw_cancel(wheel, timer);
    (void)tkw_scope_close(wheel, scope);
    (void)tkw_scope_close(wheel, child);
}

static void *work(void *arg) {
    workshop *const shop = arg;
    while (!atomic_load(&shop->stop)) {
        use_one_family(shop, atomic_fetch_add_explicit(&shop->rounds, 1, memory_order_relaxed));
    }
    return NULL;
}

static bool count_kept(void *kept, tkw_timer timer, const tkw_info *info) {
    (void)timer;
    if (strcmp(info->arg, "K") == 0) {
        ++*(uint32_t *)kept;
    } else if (strcmp(info->arg, "F") == 0) {
        assert_int_equal(info->period, PERIOD);
        assert_in_range(info->calls_left, 1, FAMILY_TIMERS);
        assert_int_not_equal(info->scope.id, 0);
    }
    return true;
}

static void assert_keeps(rig *there, uint32_t timers) {
    uint32_t kept = 0;
    assert_ok(tkw_visit(there->wheel, (tkw_scope){0}, count_kept, &kept));
    assert_int_equal(kept, timers);
    assert_ok(tkw_advance(there->wheel, (tkw_ticks)3 * PERIOD));
    assert_no_fault(insides_check(there->wheel));
}

static void saves_and_exports_among_busy_threads_are_sound(void **state) {
    rig *r = *state;
    const tkw_config config = {.max_timers = 512};
    rig_configure(r, config);
    rig *there = letters_other_rig(config);
    workshop shop = {.wheel = r->wheel, .root = rig_open(r, "R")};
    for (int i = 0; i < 100; i++) {
        SET(r, "K", .delay = 5, .scope = i % 2 == 0 ? shop.root : (tkw_scope){0});
    }
    const uint64_t calm = saved_hash(r->wheel, letters());
    pthread_t workers[WORKERS];
    for (size_t i = 0; i < WORKERS; i++) {
        workers[i] = harness_start(work, &shop);
    }
    const uint32_t saves = harness_size(150, 5000);
    for (uint32_t i = 0; i < saves || atomic_load(&shop.rounds) < saves; i++) {
        assert_ok(tkw_sync(r->wheel));
        (void)saved_hash(r->wheel, letters());
        saved data = saved_wheel(r->wheel, letters());
        letters_load(there, data);
        assert_keeps(there, 100);
        saved_free(&data);
        assert_ok(tkw_sync(r->wheel));
        data = saved_scope(r->wheel, shop.root, letters());
        rig_configure(there, (tkw_config){.max_timers = 2048});
        tkw_arrivals_destroy(letters_import(there, data));
        assert_keeps(there, 50);
        saved_free(&data);
        rig_configure(there, config);
    }
    atomic_store(&shop.stop, true);
    for (size_t i = 0; i < WORKERS; i++) {
        harness_join(workers[i]);
    }
    assert_ok(tkw_sync(r->wheel));
    assert_int_equal(saved_hash(r->wheel, letters()), calm);
    letters_end_rig(there);
}

static void *hash_own_wheel(void *hash) {
    tkw_wheel *const wheel = tkw_create(&(tkw_config){.max_timers = 8});
    (void)tkw_after(wheel, 5, rig_log_call, "A");
    saved data = saved_wheel(wheel, letters());
    harness_require(tkw_load(wheel, letters(), data.bytes, data.size, NULL) == TKW_OK, "a load");
    *(uint64_t *)hash = saved_hash(wheel, letters());
    saved_free(&data);
    (void)tkw_destroy(wheel);
    return NULL;
}

static void threads_share_a_table_of_names(void **state) {
    (void)state;
    uint64_t hashes[2];
    (void)letters();
    const pthread_t other = harness_start(hash_own_wheel, &hashes[0]);
    (void)hash_own_wheel(&hashes[1]);
    harness_join(other);
    assert_int_equal(hashes[0], hashes[1]);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_OWNER(a_call_in_the_middle_of_a_save_is_wholly_in_or_out),
        ON_OWNER(saves_and_exports_among_busy_threads_are_sound),
        cmocka_unit_test(threads_share_a_table_of_names),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
