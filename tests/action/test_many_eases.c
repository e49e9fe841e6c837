/* Eases that follow each other in a pass share a claim and a loop. Nothing may show that. */
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "action/fixture.h"

enum {
    LARGE = 40000, /* a wheel with so many prefetches */
    SMALL = 300
};

typedef struct {
    tkw_wheel *wheel;
    tkw_actions *actions;
    uint32_t count;
    float *values;
    tkw_action *trees;
    tkw_scope *scopes;
    uint32_t checks;
    _Atomic(bool) is_done;
} crowd;

static crowd *make_crowd(uint32_t count) {
    crowd *all = harness_calloc(1, sizeof *all);
    all->wheel = tkw_create(&(tkw_config){.max_timers = 2 * count, .groups = 2});
    all->actions = tkw_actions_create(
        all->wheel, &(tkw_actions_config){.max_actions = count, .max_steps = 3 * count});
    all->count = count;
    all->values = harness_calloc(count, sizeof *all->values);
    all->trees = harness_calloc(count, sizeof *all->trees);
    all->scopes = harness_calloc(count, sizeof *all->scopes);
    return all;
}

static void free_crowd(crowd *all) {
    assert_ok(tkw_actions_destroy(all->actions));
    assert_ok(tkw_destroy(all->wheel));
    free(all->values);
    free(all->trees);
    free(all->scopes);
    free(all);
}

/* Each value counts the ticks, in eases of many lengths. */
static void start_counting(crowd *all, uint32_t which, uint32_t least_ticks) {
    tkw_actions *a = all->actions;
    const uint32_t ticks = least_ticks << which % 3;
    float *value = &all->values[which];
    all->scopes[which] = tkw_scope_open(all->wheel, NULL);
    all->trees[which] =
        TKW_SEQUENCE(a, tkw_action_ease(a, value, (float)ticks, ticks, TKW_EASE_LINEAR),
                     tkw_action_ease(a, value, (float)ticks + 4096, 4096, TKW_EASE_LINEAR));
    assert_ok(
        tkw_action_start(a, all->trees[which], &(tkw_action_spec){.scope = all->scopes[which]}));
}

#define BETWEEN 97

static tkw_ticks look_at_neighbours(void *arg, const tkw_call *call) {
    crowd *all = arg;
    const uint32_t before = all->checks++ % (all->count / BETWEEN) * BETWEEN + BETWEEN - 1;
    assert_true(all->values[before] == (float)call->tick);
    assert_true(all->values[before + 1] == (float)(call->tick - 1));
    return TKW_CONTINUE;
}

static void eases_keep_their_order_among_timers_with_or_without_a_budget(void **state) {
    (void)state;
    for (uint32_t count = SMALL; count <= LARGE; count += LARGE - SMALL) {
        crowd *all = make_crowd(count);
        for (uint32_t i = 0; i < count; i++) {
            start_counting(all, i, 2);
            if (i % BETWEEN == BETWEEN - 1) {
                assert_true(tkw_every(all->wheel, 1, look_at_neighbours, all).id != 0);
            }
        }
        assert_ok(tkw_advance(all->wheel, 10));
        assert_int_equal(tkw_tick_some(all->wheel, 50), TKW_MORE);
        assert_true(all->values[49] == 11 && all->values[50] == 10);
        assert_ok(tkw_tick_end(all->wheel));
        tkw_stats stats = {0};
        assert_ok(tkw_get_stats(all->wheel, &stats));
        assert_int_equal(all->checks, 11 * (count / BETWEEN));
        assert_int_equal(stats.calls, 11 * count + all->checks);
        free_crowd(all);
    }
}

/* After TKW_OK the value is the canceller's. */
static void *stop_each(void *arg) {
    crowd *all = arg;
    for (uint32_t i = 0; i < all->count; i++) {
        const tkw_status status = i % 2 == 0 ? tkw_action_cancel(all->actions, all->trees[i])
                                             : tkw_scope_close(all->wheel, all->scopes[i]);
        if (status == TKW_OK) {
            all->values[i] = -1;
        } else {
            all->trees[i].id = 0;
        }
        if (i % 16 == 0) {
            sched_yield();
        }
    }
    all->is_done = true;
    return NULL;
}

static void no_ease_writes_after_another_thread_has_stopped_it(void **state) {
    (void)state;
    crowd *all = make_crowd(SMALL);
    for (uint32_t i = 0; i < all->count; i++) {
        start_counting(all, i, 1 << 20);
    }
    assert_ok(tkw_advance(all->wheel, 3));
    const pthread_t stopper = harness_start(stop_each, all);
    while (!all->is_done) {
        assert_ok(tkw_advance(all->wheel, 8));
        sched_yield();
    }
    harness_join(stopper);
    assert_ok(tkw_advance(all->wheel, 3));
    uint32_t stopped = 0;
    for (uint32_t i = 0; i < all->count; i++) {
        assert_true(all->trees[i].id == 0 || all->values[i] == -1);
        stopped += all->trees[i].id != 0 ? 1 : 0;
    }
    assert_true(stopped > 0);
    free_crowd(all);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(eases_keep_their_order_among_timers_with_or_without_a_budget),
        cmocka_unit_test(no_ease_writes_after_another_thread_has_stopped_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
