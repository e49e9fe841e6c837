/* Hints to the compiler and the processor. None of them changes what the code does. */
#ifndef TICKWHEEL_PLATFORM_COMPILER_H
#define TICKWHEEL_PLATFORM_COMPILER_H

#include <stddef.h>
#include <stdint.h>

#define TKWI_CACHE_LINE 64

/* What malloc gives. Microsoft's C library has no max_align_t. */
#ifdef _MSC_VER
#define TKWI_MAX_ALIGNMENT 16
#else
#define TKWI_MAX_ALIGNMENT _Alignof(max_align_t)
#endif

#ifdef __GNUC__
#define TKWI_LIKELY(condition) __builtin_expect(!!(condition), 1)
#define TKWI_UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define TKWI_INLINE static inline __attribute__((always_inline))
#define TKWI_OUT_OF_LINE __attribute__((noinline))
#define TKWI_PRAGMA(words) _Pragma(#words)
/* Stands before a loop. */
#define TKWI_UNROLL(times) TKWI_PRAGMA(GCC unroll times)
#else
#include <intrin.h>
#define TKWI_LIKELY(condition) (!!(condition))
#define TKWI_UNLIKELY(condition) (!!(condition))
#define TKWI_INLINE static __forceinline
#define TKWI_OUT_OF_LINE __declspec(noinline)
#define TKWI_UNROLL(times)
#endif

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

#ifdef __GNUC__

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

#else /* The same for Microsoft's compiler, in what it has for both 32 and 64 bits. */

TKWI_INLINE void tkwi_prefetch_to_read(const void *address) {
#if defined(_M_X64) || defined(_M_IX86)
    _mm_prefetch((const char *)address, _MM_HINT_T0);
#else
    (void)address;
#endif
}

TKWI_INLINE void tkwi_prefetch(const void *address) {
    tkwi_prefetch_to_read(address);
}

TKWI_INLINE void tkwi_prefetch_early(const void *address) {
    tkwi_prefetch_to_read(address);
}

TKWI_INLINE uint32_t tkwi_lowest_bit(uint64_t bits) {
    unsigned long index = 0;
    if (_BitScanForward(&index, (uint32_t)bits)) {
        return index;
    }
    (void)_BitScanForward(&index, (uint32_t)(bits >> 32));
    return 32 + index;
}

TKWI_INLINE uint32_t tkwi_highest_bit(uint64_t bits) {
    unsigned long index = 0;
    if (_BitScanReverse(&index, (uint32_t)(bits >> 32))) {
        return 32 + index;
    }
    (void)_BitScanReverse(&index, (uint32_t)bits);
    return index;
}

/* Sums pairs, then fours, then bytes: not every x86 has an instruction for it. */
TKWI_INLINE uint32_t tkwi_bit_count(uint64_t bits) {
    bits -= bits >> 1 & UINT64_MAX / 3;
    bits = (bits & UINT64_MAX / 5) + (bits >> 2 & UINT64_MAX / 5);
    bits = (bits + (bits >> 4)) & UINT64_MAX / 17;
    return (uint32_t)(bits * (UINT64_MAX / 255) >> 56);
}

#endif

#endif
