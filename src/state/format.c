#include "state/format.h"

TKWI_INLINE void add_stripe(uint64_t *lanes, const unsigned char *stripe) {
    TKWI_UNROLL(4)
    for (size_t lane = 0; lane < TKWI_STRIPE / 8; lane++) {
        lanes[lane] = tkwi_mix(lanes[lane], tkwi_load_8(stripe + lane * 8));
    }
}

void tkwi_checksum_add(tkwi_checksum *checksum, const void *bytes, size_t size) {
    TKWI_ASSERT(checksum->size % TKWI_STRIPE == 0);
    tkwi_checksum sum = *checksum;
    const unsigned char *next = bytes;
    sum.size += size;
    for (; size >= TKWI_STRIPE; size -= TKWI_STRIPE, next += TKWI_STRIPE) {
        add_stripe(sum.lanes, next);
    }
    if (size != 0) {
        unsigned char padded[TKWI_STRIPE] = {0};
        memcpy(padded, next, size);
        add_stripe(sum.lanes, padded);
    }
    *checksum = sum;
}

uint64_t tkwi_checksum_end(const tkwi_checksum *checksum) {
    uint64_t sum = tkwi_mix(0, checksum->size);
    for (size_t lane = 0; lane < TKWI_STRIPE / 8; lane++) {
        sum = tkwi_mix(sum, checksum->lanes[lane]);
    }
    return sum;
}

uint64_t tkwi_checksum_of(const void *bytes, size_t size) {
    tkwi_checksum checksum = {0};
    tkwi_checksum_add(&checksum, bytes, size);
    return tkwi_checksum_end(&checksum);
}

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
