/* Puts timers into set order. */
#ifndef TICKWHEEL_CORE_ORDER_H
#define TICKWHEEL_CORE_ORDER_H

#include "core/record.h"

/* The low half of each item is a record's index, and the high half is the sort's own. */
static inline uint32_t tkwi_item_index(uint64_t item) {
    return (uint32_t)item;
}

/* Sorts items by their records' places, in O(count). `spare` has room for as many. */
void tkwi_sort_by_place(const tkwi_record *records, uint64_t *items, uint64_t *spare,
                        uint32_t count);

/* The same, and marks each record TKWI_IN_PASS while it is in the cache. */
void tkwi_sort_into_pass(tkwi_record *records, uint64_t *items, uint64_t *spare, uint32_t count);

/* For when the places run out: numbers those in use from 0, in the same order, and gives the next.
 * It may run while other items are in use, so it needs only the one array. */
uint64_t tkwi_renumber_places(tkwi_record *records, uint32_t last_index, uint64_t *spare);

#endif
