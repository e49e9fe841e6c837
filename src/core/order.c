#include "core/order.h"

#include "core/claims.h"

#include <string.h>

enum {
    PREFETCH_AHEAD = 24,
    FEW = 40,
    LANES = 8,
    DIGIT_VALUES = 256
};

/* Counts the smaller keys for each item. That has no branch to mispredict, and it vectorises.
 * The keys must differ. */
static void rank_sort(uint64_t *items, uint32_t count) {
    uint64_t unsorted[FEW];
    int32_t keys[FEW] = {0};
    for (uint32_t i = 0; i < count; i++) {
        unsorted[i] = items[i];
        keys[i] = (int32_t)((int64_t)(items[i] >> 32) + INT32_MIN);
    }
    for (uint32_t first = 0; first < count; first += LANES) {
        const int32_t *const lanes = &keys[first];
        uint32_t ranks[LANES] = {0};
        for (uint32_t other = 0; other < count; other++) {
#pragma GCC unroll 8
            for (uint32_t lane = 0; lane < LANES; lane++) {
                ranks[lane] += keys[other] < lanes[lane] ? 1 : 0;
            }
        }
        for (uint32_t lane = 0; lane < LANES && first + lane < count; lane++) {
            items[ranks[lane]] = unsorted[first + lane];
        }
    }
}

TKWI_INLINE uint8_t digit_of(uint64_t item, uint32_t digit) {
    return (uint8_t)(item >> (32 + 8 * digit));
}

/* A stable sort by the lowest bytes of the high half. `digits` is a constant, to unroll by. */
TKWI_INLINE void radix_sort(uint64_t *items, uint64_t *spare, uint32_t count, uint32_t digits) {
    uint32_t starts[DIGIT_VALUES][4] = {{0}};
    for (uint32_t i = 0; i < count; i++) {
#pragma GCC unroll 4
        for (uint32_t digit = 0; digit < digits; digit++) {
            starts[digit_of(items[i], digit)][digit]++;
        }
    }
    uint32_t totals[4] = {0};
    for (uint32_t value = 0; value < DIGIT_VALUES; value++) {
        for (uint32_t digit = 0; digit < 4; digit++) {
            const uint32_t size = starts[value][digit];
            starts[value][digit] = totals[digit];
            totals[digit] += size;
        }
    }
#pragma GCC unroll 4
    for (uint32_t digit = 0; digit < digits; digit++) {
        const uint64_t *const from = digit % 2 == 0 ? items : spare;
        uint64_t *const to = digit % 2 == 0 ? spare : items;
        for (uint32_t i = 0; i < count; i++) {
            to[starts[digit_of(from[i], digit)][digit]++] = from[i];
        }
    }
    if (digits % 2 != 0) {
        memcpy(items, spare, count * sizeof *items);
    }
}

static TKWI_OUT_OF_LINE void sort_by_high_half(uint64_t *items, uint64_t *spare, uint32_t count,
                                               uint32_t shared_bits) {
    if (~shared_bits >> 16 == 0) {
        radix_sort(items, spare, count, 2);
    } else if (~shared_bits >> 24 == 0) {
        radix_sort(items, spare, count, 3);
    } else {
        radix_sort(items, spare, count, 4);
    }
}

static bool ascends(const uint64_t *items, uint32_t count) {
    for (uint32_t i = 1; i < count; i++) {
        if (items[i] < items[i - 1]) {
            return false;
        }
    }
    return true;
}

static void insertion_sort(const tkwi_record *records, uint64_t *items, uint32_t count) {
    for (uint32_t i = 1; i < count; i++) {
        const uint64_t item = items[i];
        const uint64_t place = tkwi_place_of(&records[tkwi_item_index(item)]);
        uint32_t hole = i;
        for (; hole > 0 && tkwi_place_of(&records[tkwi_item_index(items[hole - 1])]) > place;
             hole--) {
            items[hole] = items[hole - 1];
        }
        items[hole] = item;
    }
}

/* For when some timer was set more than 2^32 places ago. */
static TKWI_OUT_OF_LINE void sort_by_whole_place(const tkwi_record *records, uint64_t *items,
                                                 uint64_t *spare, uint32_t count,
                                                 uint64_t next_place, uint64_t shared_bits) {
    if (count <= FEW) {
        insertion_sort(records, items, count);
        return;
    }
    sort_by_high_half(items, spare, count, (uint32_t)shared_bits);
    for (uint32_t i = 0; i < count; i++) {
        const uint32_t index = tkwi_item_index(items[i]);
        items[i] = (tkwi_place_of(&records[index]) - next_place) >> 32 << 32 | index;
    }
    sort_by_high_half(items, spare, count, (uint32_t)(shared_bits >> 32));
}

void tkwi_sort_loaded(const tkwi_record *records, uint64_t *items, uint64_t *spare, uint32_t count,
                      uint64_t next_place, uint64_t shared_bits) {
    if (TKWI_UNLIKELY(~shared_bits >> 32 != 0)) {
        sort_by_whole_place(records, items, spare, count, next_place, shared_bits);
    } else if (count == 2) {
        const uint64_t swap = (items[0] ^ items[1]) & (0 - (uint64_t)(items[1] < items[0]));
        items[0] ^= swap;
        items[1] ^= swap;
    } else if (ascends(items, count)) {
        return;
    } else if (count <= FEW) {
        rank_sort(items, count);
    } else {
        sort_by_high_half(items, spare, count, (uint32_t)shared_bits);
    }
}

void tkwi_sort_by_place(const tkwi_record *records, uint64_t *items, uint64_t *spare,
                        uint32_t count, uint64_t next_place) {
    uint64_t shared_bits = UINT64_MAX;
    for (uint32_t i = 0; i < count; i++) {
        if (i + PREFETCH_AHEAD < count) {
            tkwi_prefetch_record(&records[tkwi_item_index(items[i + PREFETCH_AHEAD])]);
        }
        const uint32_t index = tkwi_item_index(items[i]);
        items[i] = tkwi_load_item(&records[index], index, next_place, &shared_bits);
    }
    tkwi_sort_loaded(records, items, spare, count, next_place, shared_bits);
}

static void sift_down(const tkwi_record *records, uint64_t *heap, size_t count, size_t parent) {
    const uint64_t index = heap[parent];
    for (size_t child = 2 * parent + 1; child < count; child = 2 * parent + 1) {
        if (child + 1 < count &&
            tkwi_place_of(&records[heap[child + 1]]) > tkwi_place_of(&records[heap[child]])) {
            child++;
        }
        if (tkwi_place_of(&records[heap[child]]) < tkwi_place_of(&records[index])) {
            break;
        }
        heap[parent] = heap[child];
        parent = child;
    }
    heap[parent] = index;
}

uint64_t tkwi_renumber_places(tkwi_record *records, uint32_t last_index, uint64_t *spare) {
    size_t count = 0;
    for (uint32_t index = 1; index <= last_index; index++) {
        const tkwi_phase phase = tkwi_phase_of(tkwi_load_word(&records[index]));
        if (phase == TKWI_ARMED || phase == TKWI_RUNNING || phase == TKWI_ENDED) {
            spare[count++] = index;
        }
    }
    for (size_t parent = count / 2; parent-- > 0;) {
        sift_down(records, spare, count, parent);
    }
    for (size_t left = count; left-- > 0;) {
        tkwi_record *const last = &records[spare[0]];
        spare[0] = spare[left];
        sift_down(records, spare, left, 0);
        const tkw_ticks ticks = tkwi_frozen_ticks_of(last);
        tkwi_set_place(last, left);
        tkwi_set_ticks(last, ticks);
    }
    return count;
}
