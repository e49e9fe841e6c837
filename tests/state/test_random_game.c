/* One random game is played twice: unbroken, and with a detour on every tick. The calls and the
 * hashes must agree. The game's memory holds the handles, and is copied back as a game would. */
#include "state/saved.h"
#include "support/insides.h"
#include "support/testing.h"

enum {
    TIMERS = 48,
    SCOPES = 12,
    TICKS = 150
};

typedef struct {
    uint64_t seed;
    uint64_t trace;
    uint32_t serial;
    tkw_timer timers[TIMERS];
    tkw_scope scopes[SCOPES];
} game;

static void act(game *g, tkw_wheel *wheel);

static void note(game *g, uint64_t value) {
    g->trace = (g->trace ^ value) * UINT64_C(0x100000001b3) + (g->trace >> 40);
}

static tkw_ticks on_call(void *serial, const tkw_call *call) {
    game *const g = call->user;
    note(g, (uintptr_t)serial << 4 | call->ended);
    note(g, call->tick * 64 + call->missed);
    for (size_t i = 0; i < TIMERS; i++) {
        note(g, call->timer.id != 0 && call->timer.id == g->timers[i].id);
    }
    if (harness_random(&g->seed, 4) == 0 && call->ended != TKW_END_DESTROYED) {
        act(g, call->wheel);
    }
    return harness_random(&g->seed, 8) == 0 ? harness_random(&g->seed, 9) : TKW_CONTINUE;
}

static tkw_ticks random_ticks(game *g) {
    const uint32_t bits = harness_random(&g->seed, 8) == 0 ? harness_random(&g->seed, 31) : 4;
    return harness_random(&g->seed, UINT32_C(1) << bits);
}

static tkw_rate random_rate(game *g) {
    const uint32_t numerator = harness_random(&g->seed, 5);
    return (tkw_rate){numerator, 1 + harness_random(&g->seed, 17)};
}

static tkw_status set_timer(game *g, tkw_wheel *wheel, tkw_timer *timer, tkw_scope scope) {
    tkw_spec spec = {.fn = on_call, .arg = (void *)(uintptr_t)++g->serial, .scope = scope};
    spec.delay = random_ticks(g);
    spec.period = random_ticks(g);
    spec.count = (uint32_t)random_ticks(g);
    spec.group = harness_random(&g->seed, 2);
    spec.flags = harness_random(&g->seed, 4);
    (void)tkw_cancel(wheel, *timer);
    return tkw_set(wheel, &spec, timer);
}

static tkw_status open_scope(game *g, tkw_wheel *wheel, tkw_scope *scope) {
    tkw_scope_spec spec = {.arg = (void *)(uintptr_t)++g->serial};
    spec.on_end = harness_random(&g->seed, 2) == 0 ? on_call : NULL;
    const uint32_t parent = harness_random(&g->seed, 2 * SCOPES);
    spec.parent = parent < SCOPES ? g->scopes[parent] : (tkw_scope){0};
    spec.rate = harness_random(&g->seed, 3) == 0 ? random_rate(g) : (tkw_rate){0, 0};
    const tkw_status status = tkw_scope_close(wheel, *scope);
    *scope = tkw_scope_open(wheel, &spec);
    return status;
}

static tkw_status make_call(game *g, tkw_wheel *wheel) {
    tkw_timer *const timer = &g->timers[harness_random(&g->seed, TIMERS)];
    tkw_scope *const scope = &g->scopes[harness_random(&g->seed, SCOPES)];
    switch (harness_random(&g->seed, 24)) {
    case 0:
        return tkw_cancel(wheel, *timer);
    case 1:
        return tkw_reset(wheel, *timer, random_ticks(g));
    case 2:
        return tkw_pause(wheel, *timer);
    case 3:
    case 4:
        return tkw_resume(wheel, *timer);
    case 5:
        return tkw_scope_pause(wheel, *scope);
    case 6:
    case 7:
        return tkw_scope_resume(wheel, *scope);
    case 8:
        return tkw_scope_set_rate(wheel, *scope, random_rate(g));
    case 9:
        return open_scope(g, wheel, scope);
    case 10:
        return tkw_set_horizon(wheel, tkw_now(wheel) + harness_random(&g->seed, 9));
    case 11:
        return tkw_postpone(wheel, *timer, random_ticks(g));
    case 12:
    case 13:
        return set_timer(g, wheel, timer, (tkw_scope){0});
    default:
        return tkw_scope_alive(wheel, *scope) ? set_timer(g, wheel, timer, *scope)
                                              : open_scope(g, wheel, scope);
    }
}

static void act(game *g, tkw_wheel *wheel) {
    note(g, make_call(g, wheel));
}

/* The last calls leave notices and on_ends waiting. */
static void play_tick(game *g, tkw_wheel *wheel) {
    assert_ok(tkw_advance(wheel, harness_random(&g->seed, 20) == 0 ? 70 : 1));
    for (int i = 0; i < 6; i++) {
        act(g, wheel);
    }
}

typedef struct {
    game g;
    tkw_wheel *wheel;
    tkw_names *names;
    tkw_snapshot *snapshot;
    uint32_t uses_left; /* of a row in a new wheel; 0: all */
} player;

static void start_wheel(player *p, uint32_t max_timers) {
    const tkw_config config = {.max_timers = max_timers, .groups = 2, .user = &p->g};
    p->wheel = p->uses_left != 0 ? insides_create_near_wraps(&config, p->uses_left, 500)
                                 : tkw_create(&config);
    assert_non_null(p->snapshot = tkw_snapshot_create(p->wheel));
}

static void end_wheel(player *p) {
    const game kept = p->g;
    assert_ok(tkw_destroy(p->wheel));
    tkw_snapshot_destroy(p->snapshot);
    p->g = kept;
}

static void assert_false_future_is_dead(const player *p, const game *future) {
    for (size_t i = 0; i < TIMERS; i++) {
        assert_true(future->timers[i].id == p->g.timers[i].id ||
                    !tkw_alive(p->wheel, future->timers[i]));
    }
    for (size_t i = 0; i < SCOPES; i++) {
        assert_true(future->scopes[i].id == p->g.scopes[i].id ||
                    !tkw_scope_alive(p->wheel, future->scopes[i]));
    }
}

/* Gives the game as it was at the end of the false future. */
static game take_detour(player *p, uint32_t kind, uint64_t false_seed) {
    const game kept = p->g;
    saved data = saved_wheel(p->wheel, p->names);
    assert_ok(tkw_snapshot_take(p->snapshot));
    p->g.seed = false_seed;
    for (int i = 0; i < 3; i++) {
        play_tick(&p->g, p->wheel);
    }
    const game future = p->g;
    p->g = kept;
    if (kind < 4) {
        assert_ok(tkw_snapshot_restore(p->snapshot));
    } else {
        if (kind == 7 && p->uses_left == 0) {
            /* The new wheel learns of the false future's handles from a save. */
            assert_ok(tkw_snapshot_restore(p->snapshot));
            saved_free(&data);
            data = saved_wheel(p->wheel, p->names);
            end_wheel(p);
            start_wheel(p, false_seed % 2 == 0 ? 200 : 5000);
        }
        assert_ok(tkw_load(p->wheel, p->names, data.bytes, data.size, NULL));
        saved again = saved_wheel(p->wheel, p->names);
        assert_true(kind != 7 || p->uses_left != 0 || saved_equal(data, again));
        saved_free(&again);
    }
    saved_free(&data);
    return future;
}

static void play_both(uint64_t seed, uint32_t uses_left) {
    tkw_names *const names = tkw_names_create();
    assert_ok(tkw_names_add(
        names, &(tkw_name_spec){.name = "call", .fn = on_call, .arg_is_number = true}));
    player unbroken = {.g.seed = seed, .names = names};
    player broken = {.g.seed = seed, .names = names, .uses_left = uses_left};
    start_wheel(&unbroken, 200);
    start_wheel(&broken, 200);
    for (int tick = 0; tick < TICKS; tick++) {
        const uint32_t kind = harness_random(&seed, 8);
        const game future = take_detour(&broken, kind, harness_random(&seed, UINT32_MAX));
        assert_no_fault(insides_check(broken.wheel));
        assert_int_equal(saved_hash(broken.wheel, names), saved_hash(unbroken.wheel, names));
        assert_false_future_is_dead(&broken, &future);
        play_tick(&unbroken.g, unbroken.wheel);
        play_tick(&broken.g, broken.wheel);
        assert_int_equal(broken.g.trace, unbroken.g.trace);
        for (size_t i = 0; i < TIMERS; i++) {
            const bool is_false = !tkw_alive(broken.wheel, future.timers[i]);
            assert_true(is_false || future.timers[i].id == broken.g.timers[i].id);
        }
    }
    end_wheel(&unbroken);
    end_wheel(&broken);
    tkw_names_destroy(names);
}

static void detours_change_no_call_and_no_hash(void **state) {
    (void)state;
    for (uint32_t seed = 1; seed <= harness_size(20, 2000); seed++) {
        play_both(seed, 0);
    }
}

static void detours_change_nothing_while_generations_and_places_run_out(void **state) {
    (void)state;
    for (uint32_t seed = 1; seed <= harness_size(6, 500); seed++) {
        play_both(seed, 2 + seed % 9);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(detours_change_no_call_and_no_hash),
        cmocka_unit_test(detours_change_nothing_while_generations_and_places_run_out),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
