/* Hints to the compiler and the processor. None of them changes what the code does. */
#ifndef TICKWHEEL_PLATFORM_COMPILER_H
#define TICKWHEEL_PLATFORM_COMPILER_H

#include <stddef.h>
#include <stdint.h>

#define TKWI_CACHE_LINE 64

#define TKWI_LIKELY(condition) __builtin_expect(!!(condition), 1)
#define TKWI_UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define TKWI_INLINE static inline __attribute__((always_inline))
#define TKWI_OUT_OF_LINE __attribute__((noinline))

/* An invariant. Only a build with DEBUG=1 checks it: no other ever aborts. */
#ifdef TKW_DEBUG
#include <assert.h>
#define TKWI_ASSERT(condition) assert(condition)
#else
#define TKWI_ASSERT(condition) ((void)sizeof(!(condition)))
#endif

/* The struct that has `*pointer` as its `member`. */
#define TKWI_CONTAINER(type, member, pointer)                                                      \
    ((type *)(void *)((char *)(pointer)-offsetof(type, member)))

/* Starts loading a line that will be written. Any address will do. */
TKWI_INLINE void tkwi_prefetch(const void *address) {
#if defined(__x86_64__) && defined(__clang__)
    /* As below, but clang refuses that operand. */
    __asm__("prefetchw (%0)" : : "r"(address));
#elif defined(__x86_64__)
    /* The builtin asks for a shared copy here, and the write then waits for the other cores. */
    __asm__("prefetchw %a0" : : "p"(address));
#else
    __builtin_prefetch(address, 1);
#endif
}

/* The same for a line that may only be read. */
TKWI_INLINE void tkwi_prefetch_to_read(const void *address) {
    __builtin_prefetch(address, 0);
}

/* The same for one that is not needed soon: it stops at the second-level cache. */
TKWI_INLINE void tkwi_prefetch_early(const void *address) {
    __builtin_prefetch(address, 0, 2);
}

/* `bits` must not be 0. */
TKWI_INLINE uint32_t tkwi_lowest_bit(uint64_t bits) {
    return (uint32_t)__builtin_ctzll(bits);
}

/* `bits` must not be 0. */
TKWI_INLINE uint32_t tkwi_highest_bit(uint64_t bits) {
    return 63 - (uint32_t)__builtin_clzll(bits);
}

TKWI_INLINE uint32_t tkwi_bit_count(uint64_t bits) {
    return (uint32_t)__builtin_popcountll(bits);
}

#endif
