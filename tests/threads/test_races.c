/* Threads that fight over the same timers and scopes, and the order that their calls take. */
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "support/insides.h"
#include "support/testing.h"

/* Tallies are relaxed, so that they order nothing for the library. */
static unsigned count(atomic_uint *tally) {
    return atomic_fetch_add_explicit(tally, 1, memory_order_relaxed);
}

static unsigned peek(atomic_uint *tally) {
    return atomic_load_explicit(tally, memory_order_relaxed);
}

typedef void racer_fn(void *arg);

typedef struct {
    racer_fn *racer;
    void *arg;
    atomic_uint finished;
} race;

static void *run_racer(void *arg) {
    race *r = arg;
    r->racer(r->arg);
    count(&r->finished);
    return NULL;
}

/* Runs `racer` on each of `threads` threads, and `owner` again and again until they finish. */
static void run_race(unsigned threads, racer_fn *racer, racer_fn *owner, void *arg) {
    race r = {.racer = racer, .arg = arg};
    pthread_t ids[64];
    for (unsigned i = 0; i < threads; i++) {
        ids[i] = harness_start(run_racer, &r);
    }
    for (unsigned turns = 1; peek(&r.finished) < threads; turns++) {
        owner(arg);
        if (turns % 64 == 0) {
            sched_yield();
        }
    }
    for (unsigned i = 0; i < threads; i++) {
        harness_join(ids[i]);
    }
}

static void check_and_destroy(tkw_wheel *wheel) {
    assert_no_fault(insides_check(wheel));
    assert_ok(tkw_destroy(wheel));
}

/* ---- Everybody ends the timer that is about to fire ---- */

enum {
    TARGETS = 4000
};

typedef struct {
    tkw_timer timer;
    tkw_scope scope;
    atomic_uint cancels_won, closes_won;
    unsigned calls, notices, on_ends;
    tkw_end cause;
} target;

typedef struct {
    tkw_wheel *wheel;
    target targets[TARGETS];
} contest;

/* The argument is on the heap and dies in the notice, so a later touch is a use after free. */
static tkw_ticks on_target(void *heap_arg, const tkw_call *call) {
    target *p = *(target **)heap_arg;
    if (call->ended == TKW_END_NONE) {
        p->calls++;
    } else {
        p->notices += p->on_ends == 0 ? 1 : 100;
        p->cause = call->ended;
        free(heap_arg);
    }
    return TKW_CONTINUE;
}

static tkw_ticks on_target_scope_end(void *heap_arg, const tkw_call *call) {
    (void)call;
    (*(target **)heap_arg)->on_ends++;
    free(heap_arg);
    return TKW_CONTINUE;
}

static target **new_arg(target *p) {
    target **heap_arg = harness_calloc(1, sizeof(target *));
    *heap_arg = p;
    return heap_arg;
}

static void try_to_end_targets(void *arg) {
    contest *d = arg;
    tkw_ticks last = TKW_NEVER;
    for (tkw_ticks next; (next = tkw_now(d->wheel)) < TARGETS; last = next) {
        target *p = &d->targets[next];
        if (next == last) {
            sched_yield();
        }
        if (next % 3 != 0 && tkw_cancel(d->wheel, p->timer) == TKW_OK) {
            count(&p->cancels_won);
        }
        if (next % 3 != 1 && tkw_scope_close(d->wheel, p->scope) == TKW_OK) {
            count(&p->closes_won);
        }
    }
}

static void fire_a_target(void *arg) {
    assert_ok(tkw_tick(((contest *)arg)->wheel));
}

static void check_contest(unsigned threads) {
    contest *d = harness_calloc(1, sizeof *d);
    d->wheel = tkw_create(NULL);
    for (size_t i = 0; i < TARGETS; i++) {
        target *p = &d->targets[i];
        const tkw_scope_spec scope = {.on_end = on_target_scope_end, .arg = new_arg(p)};
        p->scope = tkw_scope_open(d->wheel, &scope);
        const tkw_spec spec = {.fn = on_target,
                               .arg = new_arg(p),
                               .at = i + 1,
                               .scope = p->scope,
                               .flags = TKW_NOTIFY_END};
        assert_ok(tkw_set(d->wheel, &spec, &p->timer));
    }
    run_race(threads, try_to_end_targets, fire_a_target, d);
    check_and_destroy(d->wheel);
    for (target *p = d->targets; p < d->targets + TARGETS; p++) {
        const bool closed_uncalled = p->cause == TKW_END_SCOPE_CLOSED && p->calls == 0;
        assert_int_equal(p->calls + peek(&p->cancels_won) + closed_uncalled, 1);
        assert_true(peek(&p->closes_won) <= 1);
        assert_int_equal(p->notices, 1);
        assert_int_equal(p->on_ends, 1);
    }
    free(d);
}

static void a_timer_has_one_fate_however_many_fight_for_it(void **state) {
    (void)state;
    for (uint32_t rounds = harness_size(4, 100); rounds > 0; rounds--) {
        check_contest(1);
        check_contest(3);
    }
    check_contest(64);
}

/* ---- Sets race with the close of their scope ---- */

typedef struct {
    tkw_wheel *wheel;
    _Atomic(uint64_t) scope; /* each exchange and load is acquire-release with the others */
    uint32_t sets_each;
    atomic_uint accepted, faults;
    unsigned notices, calls;
} shared_scope;

static tkw_ticks on_member(void *arg, const tkw_call *call) {
    shared_scope *c = arg;
    c->notices += call->ended == TKW_END_SCOPE_CLOSED;
    c->calls += call->ended != TKW_END_SCOPE_CLOSED;
    return TKW_CONTINUE;
}

static void replace_scope(shared_scope *c) {
    const tkw_scope next = tkw_scope_open(c->wheel, NULL);
    const tkw_scope old = {atomic_exchange_explicit(&c->scope, next.id, memory_order_acq_rel)};
    if (next.id == 0 || tkw_scope_close(c->wheel, old) != TKW_OK) {
        count(&c->faults);
    }
}

static void join_scopes(void *arg) {
    shared_scope *c = arg;
    tkw_spec spec = {.fn = on_member, .arg = c, .delay = TKW_MAX_DELAY, .flags = TKW_NOTIFY_END};
    for (uint32_t i = 1; i <= c->sets_each; i++) {
        spec.scope.id = atomic_load_explicit(&c->scope, memory_order_acquire);
        const tkw_status status = tkw_set(c->wheel, &spec, NULL);
        if (status != TKW_GONE) {
            count(status == TKW_OK ? &c->accepted : &c->faults);
        }
        if (i % 8 == 0) {
            replace_scope(c);
        }
    }
}

static void tick_and_replace_scope(void *arg) {
    shared_scope *c = arg;
    replace_scope(c);
    assert_ok(tkw_tick(c->wheel));
}

static void a_set_that_races_with_a_close_ends_with_the_scope(void **state) {
    (void)state;
    shared_scope c = {.wheel = tkw_create(NULL), .sets_each = harness_size(20000, 250000)};
    atomic_init(&c.scope, tkw_scope_open(c.wheel, NULL).id);
    run_race(4, join_scopes, tick_and_replace_scope, &c);
    tick_and_replace_scope(&c);
    assert_int_equal(peek(&c.faults), 0);
    assert_true(c.notices > 0);
    assert_int_equal(c.notices, peek(&c.accepted));
    assert_int_equal(c.calls, 0);
    check_and_destroy(c.wheel);
}

/* ---- Order follows happens-before ---- */

#define FINISH (UINT64_C(1) << 36)

typedef struct {
    tkw_wheel *wheel;
    pthread_mutex_t token;
    uintptr_t turns, turns_wanted, called;
    uint32_t turns_each;
    tkw_timer scoreboard;
    unsigned faults;
} turn_order;

static tkw_ticks on_turn(void *turn, const tkw_call *call) {
    turn_order *r = call->user;
    r->faults += (uintptr_t)turn != r->called++;
    return TKW_CONTINUE;
}

/* Sets a timer that knows its turn, and pauses or resumes the scoreboard by that turn. */
static void take_turn(turn_order *r) {
    const tkw_spec spec = {.fn = on_turn, .arg = (void *)r->turns++, .at = FINISH};
    r->faults += tkw_set(r->wheel, &spec, NULL) != TKW_OK;
    r->faults += (r->turns % 2 == 1 ? tkw_pause : tkw_resume)(r->wheel, r->scoreboard) != TKW_OK;
}

static void run_turns(void *arg) {
    turn_order *r = arg;
    for (uint32_t i = 0; i < r->turns_each; i++) {
        pthread_mutex_lock(&r->token);
        take_turn(r);
        pthread_mutex_unlock(&r->token);
        if (i % 64 == 0) {
            sched_yield();
        }
    }
}

/* The tick is outside the lock, so intakes race with the runners. */
static void tick_and_run(void *arg) {
    turn_order *r = arg;
    assert_ok(tkw_tick(r->wheel));
    if (pthread_mutex_trylock(&r->token) == 0) {
        tkw_info info = {0};
        r->faults += tkw_query(r->wheel, r->scoreboard, &info) != TKW_OK ||
                     info.paused != (r->turns % 2 == 1);
        if (r->turns < r->turns_wanted) {
            take_turn(r);
        }
        pthread_mutex_unlock(&r->token);
    }
}

static void check_turns(unsigned threads) {
    turn_order r = {.turns_wanted = harness_size(20000, 400000),
                    .token = PTHREAD_MUTEX_INITIALIZER};
    r.turns_each = (uint32_t)r.turns_wanted / threads;
    r.wheel = tkw_create(&(tkw_config){.user = &r});
    r.scoreboard = tkw_after(r.wheel, TKW_MAX_DELAY, on_turn, NULL);
    take_turn(&r);
    run_race(threads, run_turns, tick_and_run, &r);
    assert_ok(tkw_advance(r.wheel, FINISH));
    assert_int_equal(r.faults, 0);
    assert_int_equal(r.called, r.turns);
    check_and_destroy(r.wheel);
}

static void calls_take_effect_in_the_order_in_which_they_happened(void **state) {
    (void)state;
    check_turns(2);
    check_turns(64);
}

/* ---- Threads come and go ---- */

typedef struct {
    tkw_wheel *wheel;
    uint64_t calls;
} short_threads;

static tkw_ticks count_call(void *calls, const tkw_call *call) {
    (void)call;
    ++*(uint64_t *)calls;
    return TKW_CONTINUE;
}

static void *run_short_thread(void *arg) {
    short_threads *i = arg;
    tkw_wheel *batch = tkw_batch_begin(i->wheel, 0);
    const tkw_scope scope = tkw_scope_open(i->wheel, NULL);
    (void)tkw_reset(i->wheel, tkw_after(i->wheel, 9, count_call, &i->calls), 1);
    tkw_after(batch, 1, count_call, &i->calls);
    (void)tkw_scope_close(batch, scope);
    (void)tkw_batch_submit(batch);
    return NULL;
}

static void short_lived_threads_leak_no_capacity(void **state) {
    (void)state;
    enum {
        WAVE = 20
    };
    const uint32_t waves = harness_size(8000, 100000) / WAVE;
    const tkw_config tight = {.max_timers = 2 * WAVE, .max_scopes = WAVE, .max_commands = 3 * WAVE};
    short_threads i = {.wheel = tkw_create(&tight)};
    for (uint64_t wave = 1; wave <= waves; wave++) {
        pthread_t threads[WAVE];
        for (size_t g = 0; g < WAVE; g++) {
            threads[g] = harness_start(run_short_thread, &i);
        }
        for (size_t g = 0; g < WAVE; g++) {
            harness_join(threads[g]);
        }
        assert_ok(tkw_tick(i.wheel));
        assert_int_equal(i.calls, wave * 2 * WAVE);
    }
    tkw_stats stats = {0};
    assert_ok(tkw_get_stats(i.wheel, &stats));
    assert_int_equal(stats.refused, 0);
    check_and_destroy(i.wheel);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_timer_has_one_fate_however_many_fight_for_it),
        cmocka_unit_test(a_set_that_races_with_a_close_ends_with_the_scope),
        cmocka_unit_test(calls_take_effect_in_the_order_in_which_they_happened),
        cmocka_unit_test(short_lived_threads_leak_no_capacity),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
