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
                        uint32_t count, uint64_t next_place);

/* The sort in two steps, for a caller that visits the records anyway. An item's high half is its
 * place less `next_place`. Those are small negative numbers, so the high bits that they all have,
 * which `*shared_bits` collects from UINT64_MAX on, need no sorting. */
TKWI_INLINE uint64_t tkwi_load_item(const tkwi_record *record, uint32_t index, uint64_t next_place,
                                    uint64_t *shared_bits) {
    const uint64_t key = tkwi_place_of(record) - next_place;
    *shared_bits &= key;
    return key << 32 | index;
}

void tkwi_sort_loaded(const tkwi_record *records, uint64_t *items, uint64_t *spare, uint32_t count,
                      uint64_t next_place, uint64_t shared_bits);

/* For when the places run out: numbers those in use from 0, in the same order, and gives the next.
 * It may run while other items are in use, so it needs only the one array. */
uint64_t tkwi_renumber_places(tkwi_record *records, uint32_t last_index, uint64_t *spare);

#endif
