/* Address space that is reserved at once and committed as it is touched. */
#ifndef TICKWHEEL_PLATFORM_MEMORY_H
#define TICKWHEEL_PLATFORM_MEMORY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdlib.h>

#ifdef _WIN32
#include <malloc.h>
#endif

/* ASan cannot tell the arrays of one block apart, so there each is followed by a guard. */
#if defined(__SANITIZE_ADDRESS__)
#define TKWI_GUARD_ARRAYS 1
#elif defined(__has_feature)
#if __has_feature(address_sanitizer)
#define TKWI_GUARD_ARRAYS 1
#endif
#endif
#ifndef TKWI_GUARD_ARRAYS
#define TKWI_GUARD_ARRAYS 0
#endif

/* Zeroed memory that starts on a cache line, or NULL. With `will_commit` the system is asked for
 * real memory, so that an impossible size fails here. */
void *tkwi_memory_map(size_t bytes, bool will_commit);

/* `bytes` is what was reserved. NULL is ignored. */
void tkwi_memory_release(void *memory, size_t bytes);

/* Asks for huge pages past the start of an array that is visited at random. The start keeps
 * small pages, so that a lightly used array stays small. */
void tkwi_memory_expect_random_access(void *array, size_t bytes);

/* Commits zeroed memory that no other thread uses yet. */
void tkwi_memory_commit(void *memory, size_t bytes);

/* Makes ASan report any access to these bytes, or allow it again. */
void tkwi_memory_guard(void *memory, size_t bytes, bool guarded);

/* Asks for huge pages throughout. */
void tkwi_memory_expect_full_use(void *memory, size_t bytes);

/* From the C library's heap, not zeroed, or NULL. `bytes` is a multiple of `alignment`. */
static inline void *tkwi_aligned_allocate(size_t alignment, size_t bytes) {
#ifdef _WIN32
    return _aligned_malloc(bytes, alignment);
#else
    return aligned_alloc(alignment, bytes);
#endif
}

static inline void tkwi_aligned_free(void *memory) {
#ifdef _WIN32
    _aligned_free(memory);
#else
    free(memory);
#endif
}

#endif
