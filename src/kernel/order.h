/* The set order. Slots keep none: each timer has a place, and whoever needs the order sorts. */
#ifndef TICKWHEEL_KERNEL_ORDER_H
#define TICKWHEEL_KERNEL_ORDER_H

#include "base/sort.h"
#include "kernel/kernel.h"

/* For when the places run out: numbers those in use from 0, in the same order. */
void tkwi_renumber_places(tkwi_kernel *kernel);

/* The last place in the order. */
TKWI_INLINE uint64_t tkwi_take_place(tkwi_kernel *kernel) {
    if (TKWI_UNLIKELY(kernel->next_place / TKWI_PLACE_LIMIT != 0)) {
        tkwi_renumber_places(kernel);
    }
    return kernel->next_place++;
}

/* Sorts items by their records' places, in O(count). It uses the scratch. */
void tkwi_sort_by_place(tkwi_kernel *kernel, uint64_t *items, uint32_t count);

/* Fills `keys` with those of a scope's applied timers, or with 0 the kernel's, in set order, and
 * gives how many. They stay good to ask about, whatever ends or is set afterwards. */
uint32_t tkwi_list_timers(tkwi_kernel *kernel, uint64_t scope_key, uint64_t *keys);

/* The sort in two steps, for a caller that visits the records anyway. An item's key is its place
 * less `next_place`. Those are small negative numbers, so the high bits that they all have, which
 * `*shared_bits` collects from UINT64_MAX on, need no sorting. */
TKWI_INLINE uint64_t tkwi_place_item(const tkwi_record *record, uint32_t index, uint64_t next_place,
                                     uint64_t *shared_bits) {
    const uint64_t key = tkwi_place_of(record) - next_place;
    *shared_bits &= key;
    return tkwi_item((uint32_t)key, index);
}

void tkwi_sort_place_items(tkwi_kernel *kernel, uint64_t *items, uint32_t count,
                           uint64_t shared_bits);

/* The second step in part, as tkwi_sort_into_runs. */
uint32_t tkwi_sort_place_items_into_runs(tkwi_kernel *kernel, uint64_t *items, uint32_t count,
                                         uint64_t shared_bits);

#endif
