/* The layers' record store. */
#include "support/slab.h"

#include <pthread.h>
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static void fills_and_recovers(void **state) {
    (void)state;
    tkwi_slab slab;
    assert_true(tkwi_slab_init(&slab, 3, 24, false));
    for (uint32_t index = 1; index <= 3; index++) {
        assert_int_equal(tkwi_slab_take(&slab), index);
        assert_int_equal(tkwi_slab_index_of(&slab, tkwi_slab_at(&slab, index)), index);
    }
    assert_int_equal(tkwi_slab_take(&slab), 0);
    tkwi_slab_give(&slab, 2);
    tkwi_slab_give(&slab, 1);
    assert_int_equal(tkwi_slab_take(&slab), 1);
    assert_int_equal(tkwi_slab_take(&slab), 2);
    assert_int_equal(tkwi_slab_take(&slab), 0);
    assert_int_equal(tkwi_slab_touched(&slab), 3);
    tkwi_slab_destroy(&slab);
}

static void refuses_bad_sizes(void **state) {
    (void)state;
    tkwi_slab slab;
    assert_false(tkwi_slab_init(&slab, 0, 8, false));
    assert_false(tkwi_slab_init(&slab, 8, 0, false));
    assert_false(tkwi_slab_init(&slab, TKWI_SLAB_MAX_CAPACITY + 1, 8, false));
    assert_false(tkwi_slab_init(&slab, 8, SIZE_MAX / 4, false));
    tkwi_slab_destroy(&slab);
}

static void only_the_live_handle_finds_and_changes(void **state) {
    (void)state;
    tkwi_slab slab;
    tkwi_slab other;
    assert_true(tkwi_slab_init(&slab, 4, 8, false));
    assert_true(tkwi_slab_init(&other, 4, 8, false));
    const uint64_t foreign = tkwi_slab_handle(&other, tkwi_slab_take(&other));
    const uint64_t stale = tkwi_slab_handle(&slab, tkwi_slab_take(&slab));
    assert_true(tkwi_slab_change(&slab, stale, 0, 9));
    tkwi_slab_give(&slab, 1);
    assert_int_equal(tkwi_slab_handle(&slab, 1), 0);
    const uint64_t live = tkwi_slab_handle(&slab, tkwi_slab_take(&slab));

    const uint64_t bad[] = {0, stale, foreign, live + 1, live + 4, slab.salt | 2, UINT64_MAX};
    for (size_t i = 0; i < sizeof bad / sizeof *bad; i++) {
        assert_int_equal(tkwi_slab_find(&slab, bad[i], NULL), 0);
        assert_false(tkwi_slab_change(&slab, bad[i], 0, 1));
    }
    uint32_t found = 0;
    assert_false(tkwi_slab_change(&slab, live, 9, 1));
    assert_true(tkwi_slab_change(&slab, live, 0, TKWI_SLAB_MAX_STATE));
    assert_int_equal(tkwi_slab_find(&slab, live, &found), 1);
    assert_int_equal(found, TKWI_SLAB_MAX_STATE);
    tkwi_slab_destroy(&other);
    tkwi_slab_destroy(&slab);
}

static void retires_a_record_before_its_generation_wraps(void **state) {
    (void)state;
    tkwi_slab slab;
    assert_true(tkwi_slab_init(&slab, 2, 8, false));
    const uint64_t first = tkwi_slab_handle(&slab, tkwi_slab_take(&slab));
    atomic_store(&slab.slots[0].word, ~(uint64_t)TKWI_SLAB_MAX_STATE);
    const uint64_t last = tkwi_slab_handle(&slab, 1);
    tkwi_slab_give(&slab, 1);
    assert_int_equal(tkwi_slab_take(&slab), 2);
    assert_int_equal(tkwi_slab_take(&slab), 0);
    assert_int_equal(tkwi_slab_find(&slab, first, NULL), 0);
    assert_int_equal(tkwi_slab_find(&slab, last, NULL), 0);
    tkwi_slab_destroy(&slab);
}

enum {
    THREADS = 4,
    ROUNDS = 20000
};

/* Holds two records at a time and returns them crosswise, which shuffles the free stack. */
static void *churn(void *arg) {
    tkwi_slab *slab = arg;
    for (int round = 0; round < ROUNDS; round++) {
        const uint32_t held[2] = {tkwi_slab_take(slab), tkwi_slab_take(slab)};
        for (int i = 0; i < 2; i++) {
            if (held[i] == 0 ||
                !tkwi_slab_change(slab, tkwi_slab_handle(slab, held[i]), 0, TKWI_SLAB_MAX_STATE)) {
                return NULL;
            }
            ++*(uint64_t *)tkwi_slab_at(slab, held[i]);
            tkwi_slab_give(slab, held[i]);
        }
    }
    return slab;
}

static void threads_never_share_or_lose_a_record(void **state) {
    (void)state;
    tkwi_slab slab;
    assert_true(tkwi_slab_init(&slab, 2 * THREADS, sizeof(uint64_t), true));
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++) {
        assert_int_equal(pthread_create(&threads[i], NULL, churn, &slab), 0);
    }
    for (int i = 0; i < THREADS; i++) {
        void *result = NULL;
        assert_int_equal(pthread_join(threads[i], &result), 0);
        assert_non_null(result);
    }
    uint64_t uses = 0;
    for (int i = 0; i < 2 * THREADS; i++) {
        const uint32_t index = tkwi_slab_take(&slab);
        assert_int_not_equal(index, 0);
        uses += *(const uint64_t *)tkwi_slab_at(&slab, index);
    }
    assert_int_equal(uses, 2 * THREADS * ROUNDS);
    tkwi_slab_destroy(&slab);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(fills_and_recovers),
        cmocka_unit_test(refuses_bad_sizes),
        cmocka_unit_test(only_the_live_handle_finds_and_changes),
        cmocka_unit_test(retires_a_record_before_its_generation_wraps),
        cmocka_unit_test(threads_never_share_or_lose_a_record),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
