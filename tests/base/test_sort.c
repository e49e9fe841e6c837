#include "base/sort.h"
#include "support/testing.h"

static uint64_t key_at(const void *keys, uint32_t index) {
    return ((const uint64_t *)keys)[index];
}

static void wide_keys_sort_by_both_halves_and_equal_ones_keep_their_order(void **state) {
    (void)state;
    const uint64_t high = UINT64_C(1) << 32;
    const struct {
        uint64_t keys[5];
        uint32_t order[5];
    } cases[] = {{{7, 3, 7, 0, 3}, {3, 1, 4, 0, 2}},
                 {{2 * high, high + 9, 10, high + 1, 2 * high}, {2, 3, 1, 0, 4}}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        uint64_t items[10] = {0, 1, 2, 3, 4};
        tkwi_sort_by_wide_key(items, items + 5, 5, key_at, cases[i].keys);
        for (size_t at = 0; at < 5; at++) {
            assert_int_equal(tkwi_item_index(items[at]), cases[i].order[at]);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(wide_keys_sort_by_both_halves_and_equal_ones_keep_their_order),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
