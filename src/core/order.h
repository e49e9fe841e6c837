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

/* The places of the items so far. */
typedef struct {
    uint64_t lowest;
    uint64_t highest;
    bool in_order;
} tkwi_places;

#define TKWI_NO_PLACES ((tkwi_places){.lowest = UINT64_MAX, .in_order = true})

/* The sort in two steps, for a caller that visits the records anyway. */
TKWI_INLINE uint64_t tkwi_load_item(tkwi_places *places, const tkwi_record *record,
                                    uint32_t index) {
    const uint64_t place = tkwi_place_of(record);
    places->in_order &= place >= places->highest;
    places->lowest = place < places->lowest ? place : places->lowest;
    places->highest = place > places->highest ? place : places->highest;
    return place << 32 | index;
}

void tkwi_sort_loaded(const tkwi_record *records, uint64_t *items, uint64_t *spare, uint32_t count,
                      uint64_t lowest, uint64_t highest);

/* For when the places run out: numbers those in use from 0, in the same order, and gives the next.
 * It may run while other items are in use, so it needs only the one array. */
uint64_t tkwi_renumber_places(tkwi_record *records, uint32_t last_index, uint64_t *spare);

#endif
