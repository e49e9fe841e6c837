/* Sorts indices by a 32-bit key, in linear time. */
#ifndef TICKWHEEL_BASE_SORT_H
#define TICKWHEEL_BASE_SORT_H

#include <stdint.h>

/* An item is a key in the high half and an index in the low. */
static inline uint64_t tkwi_item(uint32_t key, uint32_t index) {
    return (uint64_t)key << 32 | index;
}

static inline uint32_t tkwi_item_index(uint64_t item) {
    return (uint32_t)item;
}

/* A stable sort. Keys differ only within the low `key_bits`. `spare` has room for as many. */
void tkwi_sort_stable(uint64_t *items, uint64_t *spare, uint32_t count, uint32_t key_bits);

/* The same where no two keys are equal. It is faster for a few items, or sorted ones. */
void tkwi_sort_distinct(uint64_t *items, uint64_t *spare, uint32_t count, uint32_t key_bits);

/* The same, but many items are only put into runs, within which the keys' low bits are out of
 * order. Gives how many bits those are, or 0 if it has sorted them all. */
uint32_t tkwi_sort_into_runs(uint64_t *items, uint64_t *spare, uint32_t count, uint32_t key_bits);

/* Sorts the first run of the `count` items that are left, and gives its length. */
uint32_t tkwi_sort_run(uint64_t *items, uint64_t *spare, uint32_t count, uint32_t low_bits);

typedef uint64_t tkwi_wide_key_fn(const void *context, uint32_t index);

/* A stable sort by 64-bit keys. It reads only the items' indices, and overwrites their keys. */
void tkwi_sort_by_wide_key(uint64_t *items, uint64_t *spare, uint32_t count,
                           tkwi_wide_key_fn *key_of, const void *context);

#endif
