#include "state/format.h"

/* ---- XXH64, with the seed 0 ---- */

#define PRIME_1 UINT64_C(0x9e3779b185ebca87)
#define PRIME_2 UINT64_C(0xc2b2ae3d27d4eb4f)
#define PRIME_3 UINT64_C(0x165667b19e3779f9)
#define PRIME_4 UINT64_C(0x85ebca77c2b2ae63)
#define PRIME_5 UINT64_C(0x27d4eb2f165667c5)

TKWI_INLINE uint64_t turn_left(uint64_t value, unsigned bits) {
    return value << bits | value >> (64 - bits);
}

TKWI_INLINE uint64_t add_to_lane(uint64_t lane, uint64_t value) {
    return turn_left(lane + value * PRIME_2, 31) * PRIME_1;
}

void tkwi_checksum_add(tkwi_checksum *checksum, const void *bytes, size_t size) {
    TKWI_ASSERT(checksum->size % TKWI_STRIPE == 0);
    uint64_t lanes[TKWI_STRIPE / 8] = {PRIME_1 + PRIME_2, PRIME_2, 0, 0 - PRIME_1};
    if (checksum->size != 0) {
        memcpy(lanes, checksum->lanes, sizeof lanes);
    }
    const unsigned char *next = bytes;
    checksum->size += size;
    for (; size >= TKWI_STRIPE; size -= TKWI_STRIPE, next += TKWI_STRIPE) {
        TKWI_UNROLL(4)
        for (size_t lane = 0; lane < TKWI_STRIPE / 8; lane++) {
            lanes[lane] = add_to_lane(lanes[lane], tkwi_load_8(next + lane * 8));
        }
    }
    memcpy(checksum->lanes, lanes, sizeof lanes);
    if (size != 0) {
        memcpy(checksum->rest, next, size);
    }
}

static uint64_t merge_lanes(const uint64_t *lanes) {
    uint64_t sum = turn_left(lanes[0], 1) + turn_left(lanes[1], 7) + turn_left(lanes[2], 12) +
                   turn_left(lanes[3], 18);
    for (size_t lane = 0; lane < TKWI_STRIPE / 8; lane++) {
        sum = (sum ^ add_to_lane(0, lanes[lane])) * PRIME_1 + PRIME_4;
    }
    return sum;
}

uint64_t tkwi_checksum_end(const tkwi_checksum *checksum) {
    const unsigned char *const rest = checksum->rest;
    const size_t size = (size_t)(checksum->size % TKWI_STRIPE);
    uint64_t sum =
        (checksum->size >= TKWI_STRIPE ? merge_lanes(checksum->lanes) : PRIME_5) + checksum->size;
    size_t at = 0;
    for (; at + 8 <= size; at += 8) {
        sum = turn_left(sum ^ add_to_lane(0, tkwi_load_8(rest + at)), 27) * PRIME_1 + PRIME_4;
    }
    if (at + 4 <= size) {
        sum ^= (tkwi_load_8(rest + at) & UINT32_MAX) * PRIME_1;
        sum = turn_left(sum, 23) * PRIME_2 + PRIME_3;
        at += 4;
    }
    for (; at < size; at++) {
        sum = turn_left(sum ^ rest[at] * PRIME_5, 11) * PRIME_1;
    }
    sum = (sum ^ sum >> 33) * PRIME_2;
    sum = (sum ^ sum >> 29) * PRIME_3;
    return sum ^ sum >> 32;
}

uint64_t tkwi_checksum_of(const void *bytes, size_t size) {
    tkwi_checksum checksum = {0};
    tkwi_checksum_add(&checksum, bytes, size);
    return tkwi_checksum_end(&checksum);
}

/* ---- Words for problems ---- */

const char *tkwi_part_text(uint64_t kind) {
    static const char *const texts[] = {[TKWI_PART_WHEEL] = "a wheel",
                                        [TKWI_PART_LOOP] = "a loop",
                                        [TKWI_PART_ACTIONS] = "an action store",
                                        [TKWI_PART_LENSES] = "a lens set",
                                        [TKWI_PART_REALTIME] = "real time"};
    return kind < sizeof texts / sizeof *texts ? texts[kind] : NULL;
}

const char *tkwi_content_text(uint64_t content) {
    static const char *const texts[] = {[TKWI_WHEEL_SAVE] = "a whole save of a wheel",
                                        [TKWI_SCOPE_EXPORT] = "an export of a scope",
                                        [TKWI_LOOP_SAVE] = "a whole save of a loop",
                                        [TKWI_OBJECT_EXPORT] = "an export of a loop's object"};
    return content < sizeof texts / sizeof *texts ? texts[content] : NULL;
}
