/* Hints to the compiler and the processor. None of them changes what the code does. */
#ifndef TICKWHEEL_PLATFORM_COMPILER_H
#define TICKWHEEL_PLATFORM_COMPILER_H

#include <stdint.h>

#define TKWI_CACHE_LINE 64

#define TKWI_LIKELY(condition) __builtin_expect(!!(condition), 1)
#define TKWI_UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define TKWI_INLINE static inline __attribute__((always_inline))
#define TKWI_OUT_OF_LINE __attribute__((noinline))

/* Starts loading a line that will be written. Any address will do. */
TKWI_INLINE void tkwi_prefetch(const void *address) {
    __builtin_prefetch(address, 1);
}

/* The same for a line that is not needed soon: it stops at the second-level cache. */
TKWI_INLINE void tkwi_prefetch_early(const void *address) {
    __builtin_prefetch(address, 0, 2);
}

/* `bits` must not be 0. */
TKWI_INLINE uint32_t tkwi_lowest_bit(uint64_t bits) {
    return (uint32_t)__builtin_ctzll(bits);
}

TKWI_INLINE uint32_t tkwi_bit_count(uint64_t bits) {
    return (uint32_t)__builtin_popcountll(bits);
}

#endif
