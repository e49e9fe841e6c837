/* The list of indices, against plain arrays. */
#include "base/list.h"

#include <string.h>

#include "support/testing.h"

enum {
    ROWS = 12
};

typedef struct {
    uint64_t before;
    tkwi_link link;
    uint64_t after;
} row;

typedef struct {
    tkwi_list list;
    uint32_t order[ROWS];
    uint32_t count;
} checked_list;

static void check(const checked_list *own, tkwi_links links) {
    uint32_t previous = 0;
    uint32_t index = own->list.first;
    for (uint32_t i = 0; i < own->count; i++) {
        assert_int_equal(index, own->order[i]);
        assert_int_equal(tkwi_link_of(links, index)->previous, previous);
        previous = index;
        index = tkwi_link_of(links, index)->next;
    }
    assert_int_equal(index, 0);
    assert_int_equal(own->list.last, previous);
    assert_int_equal(tkwi_list_is_empty(&own->list), own->count == 0);
}

static void note_insert(checked_list *own, uint32_t at, uint32_t index) {
    memmove(&own->order[at + 1], &own->order[at], (own->count++ - at) * sizeof index);
    own->order[at] = index;
}

static uint32_t note_remove(checked_list *own, uint32_t at) {
    const uint32_t index = own->order[at];
    memmove(&own->order[at], &own->order[at + 1], (--own->count - at) * sizeof index);
    return index;
}

static void move_one(checked_list *from, checked_list *to, tkwi_links links, uint64_t *seed) {
    const uint32_t position = harness_random(seed, from->count);
    const uint32_t index = note_remove(from, position);
    if (position == 0) {
        assert_int_equal(tkwi_list_take_first(&from->list, links), index);
    } else {
        tkwi_list_remove(&from->list, links, index);
        assert_int_equal(tkwi_link_of(links, index)->previous, from->order[position - 1]);
    }
    const uint32_t at = harness_random(seed, to->count + 1);
    tkwi_list_insert_after(&to->list, links, at != 0 ? to->order[at - 1] : 0, index);
    note_insert(to, at, index);
}

static void random_moves_keep_two_lists_in_order(void **state) {
    (void)state;
    row rows[ROWS + 1];
    memset(rows, 0xff, sizeof rows);
    const tkwi_links links = TKWI_LINKS(rows, row, link);
    checked_list lists[2] = {0};
    for (uint32_t index = 1; index <= ROWS; index++) {
        tkwi_list_append(&lists[0].list, links, index);
        note_insert(&lists[0], index - 1, index);
    }
    uint64_t seed = 1;
    for (uint32_t step = 0; step < 5000; step++) {
        const uint32_t side = harness_random(&seed, 2);
        checked_list *const from = &lists[side];
        checked_list *const to = &lists[1 - side];
        if (harness_random(&seed, 16) == 0) {
            tkwi_list_append_all(&to->list, links, &from->list);
            while (from->count != 0) {
                note_insert(to, to->count, note_remove(from, 0));
            }
        } else if (from->count == 0) {
            assert_int_equal(tkwi_list_take_first(&from->list, links), 0);
        } else {
            move_one(from, to, links, &seed);
        }
        check(from, links);
        check(to, links);
    }
    assert_int_equal(rows[0].link.next & rows[0].link.previous, UINT32_MAX);
    for (uint32_t index = 0; index <= ROWS; index++) {
        assert_int_equal(rows[index].before & rows[index].after, UINT64_MAX);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(random_moves_keep_two_lists_in_order)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
