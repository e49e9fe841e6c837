#include "base/sort.h"

#include "platform/lanes.h"

#include <stdbool.h>
#include <string.h>

enum {
    FEW = 48,
    DIGIT_VALUES = 256,
    RUN_BITS = 6,
    RUNS = 1 << RUN_BITS
};

/* Counts the smaller keys for each item. That has no branch to mispredict, and it vectorises. */
static void rank_sort(uint64_t *items, size_t count) {
    const uint64_t sign = UINT64_C(1) << 63; /* flipped, since only signed lanes compare quickly */
    uint64_t flipped[FEW];
    int32_t keys[FEW + TKWI_LANES];
    memset(keys + count, 0, TKWI_LANES * sizeof *keys);
    for (size_t i = 0; i < count; i++) {
        flipped[i] = items[i] ^ sign;
        keys[i] = (int32_t)((int64_t)(items[i] >> 32) + INT32_MIN);
    }
    int32_t ranks[FEW];
    for (size_t first = 0; first < count; first += TKWI_LANES) {
        tkwi_count_smaller(keys, count, keys + first, ranks + first);
    }
    for (size_t i = 0; i < count; i++) {
        items[ranks[i]] = flipped[i] ^ sign;
    }
}

/* Read from memory, which is one instruction in place of three. */
TKWI_INLINE size_t digit_of(const uint64_t *item, uint32_t digit) {
    const union {
        uint64_t number;
        uint8_t bytes[8];
    } offsets = {UINT64_C(0x0706050403020100)};
    const bool little_endian = offsets.bytes[0] == 0;
    return ((const unsigned char *)item)[little_endian ? 4 + digit : 3 - digit];
}

/* For fewer than 2^16 items: then one addition sums the counts of all four digits. `digits` is a
 * constant, to unroll by. */
TKWI_INLINE void radix_sort(uint64_t *items, uint64_t *spare, size_t count, uint32_t digits) {
    union {
        uint64_t all;
        uint16_t of[4];
    } starts[DIGIT_VALUES] = {{0}};
    TKWI_UNROLL(2)
    for (size_t i = 0; i < count; i++) {
        TKWI_UNROLL(4)
        for (uint32_t digit = 0; digit < digits; digit++) {
            starts[digit_of(&items[i], digit)].of[digit]++;
        }
    }
    uint64_t totals = 0;
    TKWI_UNROLL(16)
    for (size_t value = 0; value < DIGIT_VALUES; value++) {
        const uint64_t sizes = starts[value].all;
        starts[value].all = totals;
        totals += sizes;
    }
    TKWI_UNROLL(4)
    for (uint32_t digit = 0; digit < digits; digit++) {
        const uint64_t *const from = digit % 2 == 0 ? items : spare;
        uint64_t *const to = digit % 2 == 0 ? spare : items;
        TKWI_UNROLL(4)
        for (size_t i = 0; i < count; i++) {
            to[starts[digit_of(&from[i], digit)].of[digit]++] = from[i];
        }
    }
    if (digits % 2 != 0) {
        memcpy(items, spare, count * sizeof *items);
    }
}

static void sort_by_digit(const uint64_t *from, uint64_t *to, size_t count, uint32_t digit) {
    uint32_t starts[DIGIT_VALUES + 1] = {0};
    for (size_t i = 0; i < count; i++) {
        starts[digit_of(&from[i], digit) + 1]++;
    }
    for (size_t value = 0; value < DIGIT_VALUES; value++) {
        starts[value + 1] += starts[value];
    }
    for (size_t i = 0; i < count; i++) {
        to[starts[digit_of(&from[i], digit)]++] = from[i];
    }
}

static void sort_many(uint64_t *items, uint64_t *spare, size_t count, uint32_t digits) {
    for (uint32_t digit = 0; digit < digits; digit++) {
        sort_by_digit(digit % 2 == 0 ? items : spare, digit % 2 == 0 ? spare : items, count, digit);
    }
    if (digits % 2 != 0) {
        memcpy(items, spare, count * sizeof *items);
    }
}

TKWI_OUT_OF_LINE void tkwi_sort_stable(uint64_t *items, uint64_t *spare, uint32_t count,
                                       uint32_t key_bits) {
    if (count > UINT16_MAX) {
        sort_many(items, spare, count, (key_bits + 7) / 8);
    } else if (key_bits <= 16) {
        radix_sort(items, spare, count, 2);
    } else if (key_bits <= 24) {
        radix_sort(items, spare, count, 3);
    } else {
        radix_sort(items, spare, count, 4);
    }
}

void tkwi_sort_by_wide_key(uint64_t *items, uint64_t *spare, uint32_t count,
                           tkwi_wide_key_fn *key_of, const void *context) {
    uint64_t all_bits = count > 1; /* so that a half of nothing but zeros takes no pass */
    for (uint32_t shift = 0; shift < 64 && all_bits >> shift != 0; shift += 32) {
        for (uint32_t i = 0; i < count; i++) {
            const uint32_t index = tkwi_item_index(items[i]);
            const uint64_t key = key_of(context, index);
            all_bits |= key;
            items[i] = tkwi_item((uint32_t)(key >> shift), index);
        }
        tkwi_sort_stable(items, spare, count, 32);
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

uint32_t tkwi_sort_into_runs(uint64_t *items, uint64_t *spare, uint32_t count, uint32_t key_bits) {
    if (count <= UINT16_MAX) {
        tkwi_sort_distinct(items, spare, count, key_bits);
        return 0;
    }
    if (ascends(items, count)) {
        return 0;
    }
    /* The keys differ, so there are at least 16 bits. */
    const uint32_t low_bits = key_bits - RUN_BITS;
    uint32_t starts[RUNS + 1] = {0};
    for (size_t i = 0; i < count; i++) {
        starts[(items[i] >> (32 + low_bits)) % RUNS + 1]++;
    }
    for (size_t run = 0; run < RUNS; run++) {
        starts[run + 1] += starts[run];
    }
    for (size_t i = 0; i < count; i++) {
        spare[starts[(items[i] >> (32 + low_bits)) % RUNS]++] = items[i];
    }
    memcpy(items, spare, count * sizeof *items);
    return low_bits;
}

uint32_t tkwi_sort_run(uint64_t *items, uint64_t *spare, uint32_t count, uint32_t low_bits) {
    uint32_t length = 1;
    while (length < count && (items[length] ^ items[0]) >> (32 + low_bits) == 0) {
        length++;
    }
    tkwi_sort_distinct(items, spare, length, low_bits);
    return length;
}
