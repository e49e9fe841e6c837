/* Large passes whose callbacks meddle with each other's timers, against a plain reference.
 *
 * A pass works in blocks, files what it re-armed only after each, and changes its way with its own
 * size and the wheel's. The reference has none of that: it scans an array, and sorts by place. */
#include <stdlib.h>

#include "support/insides.h"
#include "support/testing.h"

enum {
    MOST_SLACK = 1024,
    NEARBY = 80, /* places in the pass: more than a block, so the next and the last are hit too */
    AUDIT_EVERY = 20011
};

typedef struct {
    uint32_t capacity; /* the wheel is filled until it refuses */
    uint32_t spread;   /* delays are up to this many strides */
    tkw_ticks stride;
    uint32_t strides; /* to run for */
    uint32_t max_passes;
    bool scopes;
} plan;

typedef struct {
    tkw_timer timer;
    bool alive, paused, in_pass;
    tkw_ticks due; /* or the ticks remaining, while paused */
    tkw_ticks period;
    uint64_t place;
} member;

typedef struct {
    plan plan;
    tkw_wheel *wheel;
    tkw_scope scope;
    uint64_t seed;
    const char *fault; /* the first; a callback must return, so it cannot assert */
    member *members;
    uint32_t count;
    member **pass;
    uint32_t pass_size, pass_done, passes;
    tkw_ticks now, until;
    uint64_t next_place, calls, carried_over;
    uint32_t large_passes; /* of more than `large` */
    uint32_t large;
} crowd;

static void expect(crowd *c, bool holds, const char *rule) {
    if (!holds && c->fault == NULL) {
        c->fault = rule;
    }
}

static uint32_t pick(crowd *c, uint32_t bound) {
    return harness_random(&c->seed, bound);
}

static tkw_ticks some_delay(crowd *c) {
    return c->plan.stride * (1 + pick(c, c->plan.spread));
}

/* ---- The reference's passes ---- */

static int by_place(const void *a, const void *b) {
    const uint64_t left = (*(member *const *)a)->place;
    const uint64_t right = (*(member *const *)b)->place;
    return (left > right) - (left < right);
}

/* Lists what is due now, and gives the earliest due tick of all. */
static tkw_ticks list_due(crowd *c) {
    tkw_ticks earliest = TKW_NEVER;
    c->pass_size = 0;
    c->pass_done = 0;
    for (member *m = c->members; m < c->members + c->count; m++) {
        if (m->alive && !m->paused) {
            earliest = m->due < earliest ? m->due : earliest;
            if (m->due == c->now) {
                c->pass[c->pass_size++] = m;
            }
        }
    }
    return earliest;
}

/* False if nothing more is due by `until`. */
static bool begin_pass(crowd *c) {
    for (tkw_ticks earliest; (earliest = list_due(c)) <= c->until;) {
        if (earliest > c->now) {
            c->now = earliest;
            c->passes = 0;
        } else if (c->passes++ == c->plan.max_passes) {
            for (uint32_t i = 0; i < c->pass_size; i++) {
                c->pass[i]->due++;
            }
            c->carried_over += c->pass_size;
        } else {
            qsort(c->pass, c->pass_size, sizeof(member *), by_place);
            for (uint32_t i = 0; i < c->pass_size; i++) {
                c->pass[i]->in_pass = true;
            }
            c->large_passes += c->pass_size > c->large;
            return true;
        }
    }
    return false;
}

static member *next_to_call(crowd *c) {
    while (c->pass_done < c->pass_size || begin_pass(c)) {
        member *m = c->pass[c->pass_done++];
        if (m->in_pass) {
            m->in_pass = false;
            return m;
        }
    }
    return NULL;
}

/* ---- Each call, on the wheel and on the reference ---- */

static tkw_ticks on_member(void *arg, const tkw_call *call);

/* Most are plain, and get quick calls. False if the wheel is full. */
static bool set_member(crowd *c, member *m, tkw_ticks delay) {
    const uint32_t kind = pick(c, 8);
    *m = (member){.due = c->now + delay, .place = c->next_place++};
    if (kind == 0) {
        m->timer = tkw_after(c->wheel, delay, on_member, m);
    } else {
        m->period = some_delay(c);
        const tkw_spec spec = {.fn = on_member,
                               .arg = m,
                               .at = m->due,
                               .period = m->period,
                               .count = kind == 1 ? UINT32_MAX : 0,
                               .scope = kind == 2 ? c->scope : (tkw_scope){0}};
        (void)tkw_set(c->wheel, &spec, &m->timer);
    }
    m->alive = m->timer.id != 0;
    return m->alive;
}

static void cancel_member(crowd *c, member *m) {
    expect(c, tkw_cancel(c->wheel, m->timer) == (m->alive ? TKW_OK : TKW_GONE), "cancel's answer");
    m->alive = false;
    m->in_pass = false;
}

static void reset_member(crowd *c, member *m, tkw_ticks delay) {
    expect(c, tkw_reset(c->wheel, m->timer, delay) == TKW_OK, "reset's answer");
    m->due = (m->paused ? 0 : c->now) + delay;
    m->place = c->next_place++;
    m->in_pass = false;
}

static void postpone_member(crowd *c, member *m, tkw_ticks extra) {
    expect(c, tkw_postpone(c->wheel, m->timer, extra) == TKW_OK, "postpone's answer");
    m->due += extra;
    m->in_pass = m->in_pass && extra == 0;
}

static void pause_member(crowd *c, member *m) {
    expect(c, tkw_pause(c->wheel, m->timer) == TKW_OK, "pause's answer");
    m->due -= m->paused ? 0 : c->now;
    m->paused = true;
    m->in_pass = false;
}

static void resume_member(crowd *c, member *m) {
    expect(c, tkw_resume(c->wheel, m->timer) == TKW_OK, "resume's answer");
    m->due += m->paused ? c->now : 0;
    m->paused = false;
}

static bool describes(const crowd *c, const tkw_info *info, const member *m) {
    return info->arg == m && info->paused == m->paused && info->period == m->period &&
           info->remaining == m->due - (m->paused ? 0 : c->now);
}

static void query_member(crowd *c, const member *m) {
    tkw_info info = {0};
    expect(c, tkw_query(c->wheel, m->timer, &info) == TKW_OK && describes(c, &info, m), "a query");
}

static void meddle(crowd *c, member *m) {
    const tkw_ticks delay = pick(c, 8) == 0 ? 0 : some_delay(c);
    const uint32_t verb = m->alive ? pick(c, 8) : 0;
    if (verb == 0) {
        /* The new timer gets the record that the pass still lists. */
        cancel_member(c, m);
        expect(c, set_member(c, m, delay), "an ended timer's room is free");
    } else if (verb == 1) {
        cancel_member(c, m);
        return;
    } else if (verb <= 3) {
        reset_member(c, m, delay);
    } else if (verb == 4) {
        postpone_member(c, m, delay);
    } else if (verb == 5) {
        pause_member(c, m);
    } else if (verb == 6) {
        pause_member(c, m);
        resume_member(c, m);
    } else {
        resume_member(c, m);
    }
    query_member(c, m);
}

/* ---- The whole wheel, seen from inside a pass ---- */

typedef struct {
    crowd *crowd;
    const member *caller;
    uint64_t lowest_place;
    uint32_t visited;
} audit;

static bool audit_member(void *arg, tkw_timer timer, const tkw_info *info) {
    audit *a = arg;
    const member *m = info->arg;
    expect(a->crowd, m->alive && m->timer.id == timer.id, "a visit shows live timers");
    expect(a->crowd, m->place >= a->lowest_place, "a visit goes by place");
    expect(a->crowd, m == a->caller || describes(a->crowd, info, m), "what a visit tells");
    a->lowest_place = m->place + 1;
    a->visited++;
    return true;
}

static void audit_all(crowd *c, const member *caller) {
    audit a = {.crowd = c, .caller = caller};
    expect(c, tkw_visit(c->wheel, (tkw_scope){0}, audit_member, &a) == TKW_OK, "visit's answer");
    uint32_t alive = 0;
    for (uint32_t i = 0; i < c->count; i++) {
        alive += c->members[i].alive;
    }
    expect(c, a.visited == alive, "a visit shows every timer");
    const char *const fault = insides_check(c->wheel);
    expect(c, fault == NULL, fault);
}

/* ---- The run ---- */

/* Mostly a neighbour in the pass: one that is about to be called, or re-armed and not filed. */
static member *some_victim(crowd *c) {
    const uint32_t position = c->pass_done + pick(c, 2 * NEARBY) - NEARBY;
    return position < c->pass_size && pick(c, 2) != 0 ? c->pass[position]
                                                      : &c->members[pick(c, c->count)];
}

static tkw_ticks on_member(void *arg, const tkw_call *call) {
    crowd *c = call->user;
    member *m = arg;
    expect(c, c->fault != NULL || next_to_call(c) == m, "calls come in the reference's order");
    expect(c, call->tick == c->now && call->timer.id == m->timer.id, "a call's tick and handle");
    if (c->fault != NULL) {
        return TKW_STOP;
    }
    member *victim = some_victim(c);
    if (victim != m && pick(c, 4) != 0) {
        meddle(c, victim);
    }
    if (++c->calls % AUDIT_EVERY == 0) {
        audit_all(c, m);
    }
    const tkw_ticks returned = pick(c, 4) == 0 ? some_delay(c) : TKW_CONTINUE;
    const tkw_ticks step = returned != TKW_CONTINUE ? returned : m->period;
    m->alive = step != 0;
    m->due = c->now + step;
    return returned;
}

/* Runs the plan, in which several passes must have more than `large` timers. */
static tkw_stats check_crowd(plan p, uint32_t large) {
    crowd c = {.plan = p, .seed = p.capacity + p.stride, .large = large};
    c.wheel =
        tkw_create(&(tkw_config){.max_timers = p.capacity, .max_passes = p.max_passes, .user = &c});
    c.scope = p.scopes ? tkw_scope_open(c.wheel, NULL) : (tkw_scope){0};
    c.members = harness_calloc(p.capacity + MOST_SLACK + 1, sizeof(member));
    c.pass = harness_calloc(p.capacity + MOST_SLACK, sizeof(member *));
    /* A full wheel takes every buffer to its limit. */
    while (set_member(&c, &c.members[c.count], some_delay(&c))) {
        assert_true(++c.count <= p.capacity + MOST_SLACK);
    }
    for (uint32_t i = 0; i < p.strides; i++) {
        c.until += p.stride;
        assert_ok(tkw_advance(c.wheel, p.stride));
        assert_no_fault(c.fault);
        assert_null(next_to_call(&c));
    }
    c.now = c.until;
    audit_all(&c, NULL);
    assert_no_fault(c.fault);
    assert_true(c.large_passes >= 3);

    tkw_stats stats = {0};
    assert_ok(tkw_get_stats(c.wheel, &stats));
    assert_int_equal(stats.calls, c.calls);
    assert_int_equal(stats.carried_over, c.carried_over);
    assert_ok(tkw_destroy(c.wheel));
    free(c.members);
    free(c.pass);
    return stats;
}

static plan every_tick(uint32_t capacity, uint32_t spread, uint32_t ticks) {
    return (plan){
        .capacity = capacity, .spread = spread, .stride = 1, .strides = ticks, .max_passes = 8};
}

static void passes_of_a_few_blocks_keep_their_order(void **state) {
    (void)state;
    check_crowd(every_tick(500, 4, 400), 128);
}

static void short_passes_of_a_large_wheel_keep_their_order(void **state) {
    (void)state;
    check_crowd(every_tick(9000, 300, 600), 64);
}

/* Passes shrink from above the most that are prefetched, 4,096, to below it. */
static void passes_around_the_prefetch_limit_keep_their_order(void **state) {
    (void)state;
    check_crowd(every_tick(12000, 2, 20), 4096);
}

static void a_pass_may_hold_every_timer_of_a_full_wheel(void **state) {
    (void)state;
    plan p = every_tick(20000, 1, 8);
    p.scopes = true;
    check_crowd(p, 10000);
}

static void what_is_carried_over_keeps_its_place(void **state) {
    (void)state;
    plan p = every_tick(9000, 3, 30);
    p.max_passes = 1;
    assert_true(check_crowd(p, 64).carried_over > 64);
}

/* A timer that is reset to later stays in its slot, on whichever level that is. */
static void crowds_keep_their_order_through_cascades_and_jumps(void **state) {
    (void)state;
    const tkw_ticks strides[] = {3001, 700001, UINT64_C(1) << 28};
    for (size_t i = 0; i < COUNT_OF(strides); i++) {
        plan p = every_tick(9000, 4, 16);
        p.stride = strides[i];
        check_crowd(p, 1000);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(passes_of_a_few_blocks_keep_their_order),
        cmocka_unit_test(short_passes_of_a_large_wheel_keep_their_order),
        cmocka_unit_test(passes_around_the_prefetch_limit_keep_their_order),
        cmocka_unit_test(a_pass_may_hold_every_timer_of_a_full_wheel),
        cmocka_unit_test(what_is_carried_over_keeps_its_place),
        cmocka_unit_test(crowds_keep_their_order_through_cascades_and_jumps),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
