/* The table of rows with handles, as the layers use it. */
#include "base/table.h"
#include "support/testing.h"

#include <pthread.h>

typedef struct {
    _Atomic(uint64_t) word;
    uint64_t uses;
} row;

static void lay_out(tkwi_arena *arena, const void *shape) {
    tkwi_table stand_in = {0};
    tkwi_table *const table = tkwi_arena_take(arena, 1, sizeof *table);
    tkwi_table_init(table != NULL ? table : &stand_in, arena, *(const tkwi_table_shape *)shape);
}

static tkwi_table *create(uint32_t rows, uint32_t spares, tkwi_block *block) {
    tkwi_table_shape shape = tkwi_linked_shape(rows, sizeof(row));
    shape.spares = spares;
    tkwi_table *const table = tkwi_arena_build(lay_out, &shape, (tkwi_block_options){0}, block);
    assert_non_null(table);
    return table;
}

static uint32_t take(tkwi_table *table) {
    return tkwi_table_low_bits(table, tkwi_table_take(table, 1));
}

static uint64_t take_handle(tkwi_table *table) {
    return tkwi_table_handle(table, tkwi_table_take(table, 1));
}

static void a_table_fills_exactly_and_recovers(void **state) {
    (void)state;
    tkwi_block block;
    tkwi_table *const table = create(3, 0, &block);
    for (uint32_t index = 1; index <= 3; index++) {
        assert_int_equal(take(table), index);
    }
    assert_int_equal(take(table), 0);
    tkwi_table_give(table, 2);
    tkwi_table_give(table, 1);
    assert_int_equal(take(table), 1);
    assert_int_equal(take(table), 2);
    assert_int_equal(take(table), 0);
    assert_int_equal(tkwi_table_touched(table), 3);
    tkwi_block_release(block);
}

static void only_the_live_handle_finds_and_changes_a_row(void **state) {
    (void)state;
    tkwi_block blocks[2];
    tkwi_table *const table = create(4, 0, &blocks[0]);
    const uint64_t foreign = take_handle(create(4, 0, &blocks[1]));
    const uint64_t stale = take_handle(table);
    tkwi_table_give(table, 1);
    const uint64_t live = take_handle(table);

    const uint64_t bad[] = {0, stale, foreign, live + 1, live + 4, table->salt | 2, UINT64_MAX};
    for (size_t i = 0; i < sizeof bad / sizeof *bad; i++) {
        assert_int_equal(tkwi_table_state(table, tkwi_table_key(table, bad[i])), 0);
        assert_false(tkwi_table_change(table, tkwi_table_key(table, bad[i]), 1, 2));
    }
    const uint64_t key = tkwi_table_key(table, live);
    assert_false(tkwi_table_change(table, key, 9, 1));
    assert_true(tkwi_table_change(table, key, 1, table->index_mask));
    assert_int_equal(tkwi_table_state(table, key), table->index_mask);
    tkwi_block_release(blocks[0]);
    tkwi_block_release(blocks[1]);
}

static void a_spare_replaces_a_row_before_its_generation_wraps(void **state) {
    (void)state;
    tkwi_block block;
    tkwi_table *const table = create(1, 1, &block);
    const uint64_t first = tkwi_table_take(table, 1);
    assert_int_equal(take(table), 0);
    atomic_store(tkwi_table_word(table, 1), table->generation_mask | 1);
    const uint64_t last = tkwi_table_key_at(table, 1);
    tkwi_table_give(table, 1);
    assert_int_equal(take(table), 2);
    assert_int_equal(take(table), 0);
    assert_int_equal(tkwi_table_state(table, first), 0);
    assert_int_equal(tkwi_table_state(table, last), 0);
    tkwi_block_release(block);
}

enum {
    THREADS = 4,
    ROUNDS = 20000
};

/* Holds two rows at a time and returns them crosswise, which shuffles the free list. */
static void *churn(void *arg) {
    tkwi_table *const table = arg;
    for (int round = 0; round < ROUNDS; round++) {
        const uint64_t held[2] = {tkwi_table_take(table, 1), tkwi_table_take(table, 1)};
        for (int i = 0; i < 2; i++) {
            if (held[i] == 0 || !tkwi_table_change(table, held[i], 1, 2)) {
                return NULL;
            }
            const uint32_t index = tkwi_table_low_bits(table, held[i]);
            ((row *)tkwi_table_row(table, index))->uses++;
            tkwi_table_give(table, index);
        }
    }
    return table;
}

static void threads_never_share_or_lose_a_row(void **state) {
    (void)state;
    tkwi_block block;
    tkwi_table *const table = create(2 * THREADS, 0, &block);
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++) {
        assert_int_equal(pthread_create(&threads[i], NULL, churn, table), 0);
    }
    for (int i = 0; i < THREADS; i++) {
        void *result = NULL;
        assert_int_equal(pthread_join(threads[i], &result), 0);
        assert_non_null(result);
    }
    uint64_t uses = 0;
    for (int i = 0; i < 2 * THREADS; i++) {
        const uint32_t index = take(table);
        assert_int_not_equal(index, 0);
        uses += ((const row *)tkwi_table_row(table, index))->uses;
    }
    assert_int_equal(uses, 2 * THREADS * ROUNDS);
    tkwi_block_release(block);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_table_fills_exactly_and_recovers),
        cmocka_unit_test(only_the_live_handle_finds_and_changes_a_row),
        cmocka_unit_test(a_spare_replaces_a_row_before_its_generation_wraps),
        cmocka_unit_test(threads_never_share_or_lose_a_row),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
