/* Trees of every shape, at a size where quadratic work would meet the time-out. */
#include "action/fixture.h"

#include <stdlib.h>

enum {
    SIZE = 400000
};

typedef struct {
    tkw_wheel *wheel;
    tkw_actions *actions;
    uint32_t size;
    uint32_t calls;
} large_store;

static int set_up(void **state) {
    large_store *store = harness_calloc(1, sizeof *store);
    store->wheel = tkw_create(NULL);
    store->actions = tkw_actions_create(
        store->wheel, &(tkw_actions_config){.max_actions = SIZE, .max_steps = 6 * SIZE});
    store->size = harness_size(SIZE, SIZE);
    *state = store;
    return 0;
}

static int tear_down(void **state) {
    large_store *store = *state;
    assert_ok(tkw_actions_destroy(store->actions));
    assert_ok(tkw_destroy(store->wheel));
    free(store);
    return 0;
}

#define LARGE_TEST(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

static void count_call(void *store, const tkw_action_event *event) {
    (void)event;
    ((large_store *)store)->calls++;
}

#define COUNT() tkw_action_call(f->actions, count_call, f)

static void expect_calls(large_store *f, tkw_action tree, tkw_ticks ticks, uint32_t calls) {
    f->calls = 0;
    assert_ok(tkw_action_start(f->actions, tree, NULL));
    assert_ok(tkw_advance(f->wheel, ticks));
    assert_int_equal(f->calls, calls);
    tkw_action_cancel(f->actions, tree);
    assert_ok(tkw_sync(f->wheel));
}

static void folded_parallels_of_calls_take_linear_time(void **state) {
    large_store *f = *state;
    for (int shape = 0; shape < 3; shape++) {
        tkw_action all = COUNT();
        for (uint32_t i = 1; i < f->size; i++) {
            all = shape == 0   ? PARALLEL(all, COUNT())
                  : shape == 1 ? PARALLEL(COUNT(), all)
                               : PARALLEL(REPEAT(1, all), COUNT());
        }
        expect_calls(f, FOREVER(all), 2, 2 * f->size);
    }
}

static void a_folded_sequence_inside_a_parallel_takes_linear_time(void **state) {
    large_store *f = *state;
    for (int shape = 0; shape < 2; shape++) {
        tkw_action all = WAIT(0);
        for (uint32_t i = 0; i < f->size; i++) {
            all = shape == 0 ? SEQUENCE(all, WAIT(1), COUNT()) : SEQUENCE(WAIT(1), COUNT(), all);
        }
        expect_calls(f, PARALLEL(all, WAIT(2 * (tkw_ticks)f->size)), f->size + 1, f->size);
    }
}

static void folded_parallels_of_delays_take_linear_time(void **state) {
    large_store *f = *state;
    for (int deepest_first = 0; deepest_first < 2; deepest_first++) {
        tkw_action all = WAIT(0);
        for (uint32_t i = 0; i < f->size; i++) {
            all = PARALLEL(all, SEQUENCE(WAIT(deepest_first ? 1 + i : f->size - i), COUNT()));
        }
        expect_calls(f, all, f->size, f->size);
    }
}

static void appends_at_every_depth_take_linear_time(void **state) {
    large_store *f = *state;
    tkw_action deepest = PARALLEL(WAIT(2 * (tkw_ticks)f->size));
    assert_ok(tkw_action_start(f->actions, FOREVER(deepest), NULL));
    for (uint32_t i = 0; i < f->size; i++) {
        const tkw_action deeper = PARALLEL(COUNT(), WAIT(f->size));
        assert_ok(tkw_action_append(f->actions, deepest, deeper));
        assert_ok(tkw_tick(f->wheel));
        deepest = deeper;
    }
    assert_int_equal(f->calls, f->size);
}

static tkw_yield await_and_keep_cause(void *other, tkw_routine *routine) {
    if (routine->resume_at++ == 0) {
        return tkw_yield_action(*(const tkw_action *)other);
    }
    *(tkw_action *)other = (tkw_action){routine->awaited};
    return tkw_yield_done();
}

/* Each wait is checked for a circle, which must not cost the length of the chain. */
static void a_chain_of_routines_that_await_each_other_takes_linear_time(void **state) {
    large_store *f = *state;
    tkw_action *chain = harness_calloc(f->size, sizeof *chain);
    for (int is_reversed = 0; is_reversed < 2; is_reversed++) {
        chain[0] = WAIT(2);
        for (uint32_t i = 1; i < f->size; i++) {
            chain[i] = ROUTINE(await_and_keep_cause, &chain[i - 1]);
        }
        for (uint32_t i = 0; i < f->size; i++) {
            assert_ok(tkw_action_start(f->actions, chain[is_reversed ? f->size - 1 - i : i], NULL));
        }
        assert_ok(tkw_advance(f->wheel, f->size));
        for (uint32_t i = 0; i + 1 < f->size; i++) {
            assert_int_equal(chain[i].id, TKW_END_DONE);
        }
    }
    free(chain);
}

typedef struct {
    const tkw_action *other;
    tkw_ticks delay;
    tkw_status status;
} ladder_wait;

static tkw_yield await_after_delay(void *arg, tkw_routine *routine) {
    ladder_wait *wait = arg;
    wait->status = routine->status;
    TKW_ROUTINE_BEGIN(routine);
    TKW_WAIT(routine, wait->delay);
    TKW_AWAIT(routine, *wait->other);
    TKW_ROUTINE_END(routine);
}

/* Each action awaits the two on the next rung, at any time, so most waits join two long parts. The
 * last rung's waits, which come last, would close circles. */
static void a_scattered_ladder_of_routines_that_await_two_takes_near_linear_time(void **state) {
    large_store *f = *state;
    const uint32_t size = f->size / 4;
    tkw_action *trees = harness_calloc(size, sizeof *trees);
    ladder_wait *waits = harness_calloc(2 * (size_t)size, sizeof *waits);
    uint64_t seed = 1;
    for (uint32_t i = 0; i < 2 * size; i++) {
        const uint32_t other = (i / 4 + 1) * 2 + i % 2;
        waits[i] = (ladder_wait){.other = &trees[other % size],
                                 .delay = other < size ? harness_random(&seed, 4096) : 4096};
    }
    for (size_t i = 0; i < size; i++) {
        trees[i] = PARALLEL(ROUTINE(await_after_delay, &waits[2 * i]),
                            ROUTINE(await_after_delay, &waits[2 * i + 1]), WAIT(9999));
        assert_ok(tkw_action_start(f->actions, trees[i], NULL));
    }
    assert_ok(tkw_advance(f->wheel, 4097));
    for (uint32_t i = 0; i < 2 * size; i++) {
        assert_int_equal(waits[i].status, i < 2 * size - 4 ? TKW_OK : TKW_INVALID);
    }
    for (size_t i = 0; i < size; i++) {
        assert_ok(tkw_action_cancel(f->actions, trees[i]));
    }
    assert_ok(tkw_sync(f->wheel));
    free(waits);
    free(trees);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        LARGE_TEST(a_chain_of_routines_that_await_each_other_takes_linear_time),
        LARGE_TEST(a_scattered_ladder_of_routines_that_await_two_takes_near_linear_time),
        LARGE_TEST(appends_at_every_depth_take_linear_time),
        LARGE_TEST(folded_parallels_of_calls_take_linear_time),
        LARGE_TEST(a_folded_sequence_inside_a_parallel_takes_linear_time),
        LARGE_TEST(folded_parallels_of_delays_take_linear_time),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
