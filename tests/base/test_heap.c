/* The heap of indices, against a search of all rows. */
#include "base/heap.h"
#include "support/testing.h"

enum {
    ROWS = 200,
    MANY = 20000
};

typedef struct {
    uint32_t key;
    bool queued;
    tkwi_heap_links links;
} row;

static row table[MANY + 1];
static uint64_t comparisons;

static bool before(const void *context, uint32_t one, uint32_t other) {
    const row *rows = context;
    comparisons++;
    return rows[one].key != rows[other].key ? rows[one].key < rows[other].key : one < other;
}

static const tkwi_heap_rows heap_rows = {&table[0].links, sizeof(row), before, table};

static uint32_t random_below(uint64_t *seed, uint32_t bound) {
    *seed = *seed * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)(*seed >> 33) % bound;
}

static uint32_t least_queued(void) {
    uint32_t least = 0;
    for (uint32_t index = 1; index <= ROWS; index++) {
        if (table[index].queued && (least == 0 || before(table, index, least))) {
            least = index;
        }
    }
    return least;
}

static void the_root_is_the_least_after_any_change(void **state) {
    (void)state;
    uint64_t seed = 1;
    uint32_t root = 0;
    for (uint32_t round = 0; round < 50000; round++) {
        const uint32_t index = 1 + random_below(&seed, ROWS);
        const uint32_t choice = random_below(&seed, 3);
        if (!table[index].queued) {
            table[index].key = random_below(&seed, 1000);
            table[index].queued = true;
            tkwi_heap_push(heap_rows, &root, index);
        } else if (choice == 0) {
            table[index].key = random_below(&seed, table[index].key + 1);
            tkwi_heap_raise(heap_rows, &root, index);
        } else if (choice == 1) {
            table[index].queued = false;
            tkwi_heap_remove(heap_rows, &root, index);
        } else {
            table[tkwi_heap_pop(heap_rows, &root)].queued = false;
        }
        assert_int_equal(root, least_queued());
    }
}

static void melded_heaps_drain_in_order_in_n_log_n_comparisons(void **state) {
    (void)state;
    uint64_t seed = 2;
    uint32_t halves[2] = {0, 0};
    comparisons = 0;
    for (uint32_t index = 1; index <= MANY; index++) {
        table[index].key = index % 2 == 0 ? index : random_below(&seed, MANY);
        tkwi_heap_push(heap_rows, &halves[index % 2], index);
    }
    uint32_t root = tkwi_heap_meld(heap_rows, halves[0], halves[1]);
    uint32_t count = 0;
    for (uint32_t last = 0; root != 0; count++) {
        const uint32_t key = table[tkwi_heap_pop(heap_rows, &root)].key;
        assert_true(key >= last);
        last = key;
    }
    assert_int_equal(count, MANY);
    assert_true(comparisons < (uint64_t)MANY * 30);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_root_is_the_least_after_any_change),
        cmocka_unit_test(melded_heaps_drain_in_order_in_n_log_n_comparisons),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
