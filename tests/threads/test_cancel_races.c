/* Cancels from other threads against the calls of plain timers. See kernel/claims.h. */
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "support/insides.h"
#include "support/rig.h"

/* ---- A cancel while the owner is held in a call ---- */

typedef struct {
    tkw_wheel *wheel;
    tkw_ticks cancel_on;
    tkw_timer stale, before, held, after;
    tkw_status of_stale, of_before, of_held, of_held_again, of_after;
    tkw_ticks calls_before, calls_held, calls_after;
} held_call;

static void *cancel_all_around(void *arg) {
    held_call *s = arg;
    s->of_stale = tkw_cancel(s->wheel, s->stale);
    s->of_before = tkw_cancel(s->wheel, s->before);
    s->of_held = tkw_cancel(s->wheel, s->held);
    s->of_held_again = tkw_cancel(s->wheel, s->held);
    s->of_after = tkw_cancel(s->wheel, s->after);
    return NULL;
}

static tkw_ticks on_held(void *arg, const tkw_call *call) {
    held_call *s = arg;
    s->calls_held++;
    if (call->tick == s->cancel_on) {
        harness_elsewhere(cancel_all_around, s);
        /* This sweeps the marks up, so the held timer has to end without its own. */
        harness_require(tkw_get_stats(s->wheel, &(tkw_stats){0}) == TKW_OK, "the stats");
    }
    return TKW_CONTINUE;
}

static void only_the_timer_in_its_call_answers_running(void **state) {
    (void)state;
    for (tkw_ticks cancel_on = 1; cancel_on <= 3; cancel_on++) {
        held_call s = {.wheel = tkw_create(NULL), .cancel_on = cancel_on};
        s.before = tkw_every(s.wheel, 1, rig_count_call, &s.calls_before);
        /* The held timer gets this one's record. */
        s.stale = tkw_every(s.wheel, 1, on_held, &s);
        assert_ok(tkw_cancel(s.wheel, s.stale));
        s.held = tkw_every(s.wheel, 1, on_held, &s);
        s.after = tkw_every(s.wheel, 1, rig_count_call, &s.calls_after);
        assert_ok(tkw_advance(s.wheel, cancel_on));

        assert_int_equal(s.of_stale, TKW_GONE);
        assert_int_equal(s.of_before, TKW_OK);
        assert_int_equal(s.of_held, TKW_RUNNING);
        assert_int_equal(s.of_held_again, TKW_RUNNING);
        assert_int_equal(s.of_after, TKW_OK);
        tkw_stats stats = {0};
        assert_ok(tkw_get_stats(s.wheel, &stats));
        assert_int_equal(stats.pending, 0);

        assert_ok(tkw_advance(s.wheel, 3));
        assert_int_equal(s.calls_before, cancel_on);
        assert_int_equal(s.calls_held, cancel_on);
        assert_int_equal(s.calls_after, cancel_on - 1);
        assert_no_fault(insides_check(s.wheel));
        assert_ok(tkw_destroy(s.wheel));
    }
}

/* ---- Cancels at any moment ---- */

enum {
    MOST_CANCELLERS = 3,
    WAIT_EVERY = 2048
};

/* Each settles its call in another way. */
typedef enum {
    HAS_PERIOD,
    RETURNS_DELAY,
    RESETS_ITSELF,
    REPEAT_KINDS
} repeat_kind;

typedef struct {
    bool made;
    tkw_status status;
    unsigned settled_before; /* calls whose tick had returned before the cancel began */
    unsigned calls_after;    /* that had returned when it ended */
} attempt;

typedef struct {
    tkw_timer timer;
    repeat_kind kind;
    unsigned lifetime; /* it ends itself in this call, so the owner need not wait for a canceller */
    uint32_t number;
    unsigned calls; /* plain, so that ThreadSanitizer checks what a definite answer orders */
    atomic_uint returned, settled;
    attempt attempts[MOST_CANCELLERS];
} target;

typedef struct {
    tkw_wheel *wheel;
    target *all;
    uint32_t count;
    atomic_uint released; /* the last of these is the one to cancel; past `count`, the end */
    atomic_uint cancellers;
} race;

static void show_to_cancellers(race *h, const target *p) {
    atomic_store_explicit(&h->released, p->number + 1, memory_order_release);
}

/* Now and then, in a call and outside one, so that both answers occur under any scheduler. */
static void wait_for_cancel(race *h, const target *p) {
    show_to_cancellers(h, p);
    while (tkw_alive(h->wheel, p->timer)) {
        sched_yield();
    }
}

static tkw_ticks on_target(void *arg, const tkw_call *call) {
    target *p = arg;
    if (p->number % WAIT_EVERY == 0) {
        wait_for_cancel(call->user, p);
    }
    const bool last = ++p->calls == p->lifetime;
    if (p->kind == RESETS_ITSELF && !last) {
        (void)tkw_reset(call->wheel, call->timer, 1);
    }
    atomic_store_explicit(&p->returned, p->calls, memory_order_relaxed);
    if (p->kind == HAS_PERIOD) {
        return last ? TKW_STOP : TKW_CONTINUE;
    }
    return p->kind == RETURNS_DELAY && !last ? 2 : TKW_CONTINUE;
}

static attempt try_cancel(tkw_wheel *wheel, target *p) {
    attempt s = {.made = true,
                 .settled_before = atomic_load_explicit(&p->settled, memory_order_acquire)};
    s.status = tkw_cancel(wheel, p->timer);
    s.calls_after = s.status == TKW_RUNNING
                        ? atomic_load_explicit(&p->returned, memory_order_relaxed)
                        : p->calls;
    return s;
}

static void *run_canceller(void *arg) {
    race *h = arg;
    const unsigned me = atomic_fetch_add(&h->cancellers, 1);
    unsigned last = 0;
    for (unsigned looks = 1;; looks++) {
        const unsigned released = atomic_load_explicit(&h->released, memory_order_acquire);
        if (released > h->count) {
            return NULL;
        }
        if (released != last) {
            h->all[released - 1].attempts[me] = try_cancel(h->wheel, &h->all[released - 1]);
            last = released;
        } else if (looks % 1024 == 0) {
            sched_yield();
        }
    }
}

/* One at a time, so that a record is reused while cancellers still hold its last handle. */
static void run_target(race *h, uint32_t number, uint64_t *seed) {
    target *p = &h->all[number];
    p->kind = (repeat_kind)harness_random(seed, REPEAT_KINDS);
    p->lifetime = 1 + harness_random(seed, 2U << harness_random(seed, 6));
    p->number = number;
    p->timer = (p->kind == HAS_PERIOD ? tkw_every : tkw_after)(h->wheel, 1, on_target, p);
    if (number % WAIT_EVERY == 1) {
        wait_for_cancel(h, p);
    } else if (number % WAIT_EVERY != 0) {
        show_to_cancellers(h, p);
    }
    for (unsigned ticks = 0; tkw_alive(h->wheel, p->timer); ticks++) {
        harness_require(ticks < 2 * p->lifetime && tkw_tick(h->wheel) == TKW_OK, "a timer's end");
        atomic_store_explicit(&p->settled, p->calls, memory_order_release);
    }
}

static void check_target(const target *p, unsigned *definite, unsigned *running) {
    unsigned won = 0;
    unsigned met_a_call = 0;
    for (const attempt *s = p->attempts; s < p->attempts + MOST_CANCELLERS; s++) {
        if (s->made && s->status == TKW_RUNNING) {
            assert_true(p->calls > s->settled_before);
            assert_in_range(p->calls, s->calls_after, s->calls_after + 1);
            met_a_call++;
        } else if (s->made) {
            assert_true(s->status == TKW_OK || s->status == TKW_GONE);
            assert_int_equal(p->calls, s->calls_after);
            won += s->status == TKW_OK;
        }
    }
    assert_true(won <= 1);
    assert_true(p->calls + won <= p->lifetime);
    assert_true(p->calls == p->lifetime || won + met_a_call != 0);
    *definite += won;
    *running += met_a_call;
}

static void check_race(unsigned cancellers) {
    race h = {.count = harness_size(100000, 2000000)};
    h.wheel = tkw_create(&(tkw_config){.user = &h});
    h.all = harness_calloc(h.count, sizeof *h.all);
    pthread_t threads[MOST_CANCELLERS];
    for (unsigned i = 0; i < cancellers; i++) {
        threads[i] = harness_start(run_canceller, &h);
    }
    uint64_t seed = cancellers;
    for (uint32_t number = 0; number < h.count; number++) {
        run_target(&h, number, &seed);
    }
    atomic_store(&h.released, h.count + 1);
    for (unsigned i = 0; i < cancellers; i++) {
        harness_join(threads[i]);
    }

    tkw_stats stats = {0};
    assert_ok(tkw_get_stats(h.wheel, &stats));
    assert_int_equal(stats.pending, 0);
    assert_no_fault(insides_check(h.wheel));
    assert_ok(tkw_destroy(h.wheel));

    unsigned definite = 0;
    unsigned running = 0;
    for (uint32_t number = 0; number < h.count; number++) {
        check_target(&h.all[number], &definite, &running);
    }
    assert_true(definite > 0 && running > 0);
    free(h.all);
}

static void a_cancel_that_races_with_calls_answers_truly(void **state) {
    (void)state;
    check_race(1);
    check_race(MOST_CANCELLERS);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_the_timer_in_its_call_answers_running),
        cmocka_unit_test(a_cancel_that_races_with_calls_answers_truly),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
