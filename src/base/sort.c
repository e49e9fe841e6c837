#include "base/sort.h"

#include "platform/compiler.h"

#include <stdbool.h>
#include <string.h>

enum {
    FEW = 40,
    LANES = 8,
    DIGIT_VALUES = 256
};

/* Counts the smaller keys for each item. That has no branch to mispredict, and it vectorises. */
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

/* `digits` is a constant, to unroll by. */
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

TKWI_OUT_OF_LINE void tkwi_sort_stable(uint64_t *items, uint64_t *spare, uint32_t count,
                                       uint32_t key_bits) {
    if (key_bits <= 16) {
        radix_sort(items, spare, count, 2);
    } else if (key_bits <= 24) {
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

void tkwi_sort_distinct(uint64_t *items, uint64_t *spare, uint32_t count, uint32_t key_bits) {
    if (count == 2) {
        const uint64_t swap = (items[0] ^ items[1]) & (0 - (uint64_t)(items[1] < items[0]));
        items[0] ^= swap;
        items[1] ^= swap;
    } else if (ascends(items, count)) {
        return;
    } else if (count <= FEW) {
        rank_sort(items, count);
    } else {
        tkwi_sort_stable(items, spare, count, key_bits);
    }
}
