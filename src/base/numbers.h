/* Small arithmetic that every layer needs. */
#ifndef TICKWHEEL_BASE_NUMBERS_H
#define TICKWHEEL_BASE_NUMBERS_H

#include "platform/compiler.h"

static inline uint64_t tkwi_max(uint64_t a, uint64_t b) {
    return a > b ? a : b;
}

static inline uint64_t tkwi_min(uint64_t a, uint64_t b) {
    return a < b ? a : b;
}

static inline uint32_t tkwi_clamp(uint64_t value, uint32_t least, uint32_t most) {
    return (uint32_t)tkwi_min(tkwi_max(value, least), most);
}

/* `a - b`, or 0 if that is negative. */
static inline uint64_t tkwi_excess(uint64_t a, uint64_t b) {
    return a > b ? a - b : 0;
}

/* The base-2 logarithm, rounded up. */
static inline uint32_t tkwi_log2(uint64_t value) {
    return value <= 1 ? 0 : tkwi_highest_bit(value - 1) + 1;
}

static inline uint32_t tkwi_or_default(uint32_t value, uint32_t fallback) {
    return value != 0 ? value : fallback;
}

#endif
