#include "platform/memory.h"

#include <stdint.h>
#include <sys/mman.h>

#if TKWI_GUARD_ARRAYS
#include <sanitizer/asan_interface.h>
#endif

enum {
    SMALLEST_PAGE = 4096,
    HUGE_PAGE = 2 * 1024 * 1024
};

void *tkwi_memory_map(size_t bytes, bool will_commit) {
    const int flags = MAP_PRIVATE | MAP_ANONYMOUS | (will_commit ? 0 : MAP_NORESERVE);
    void *const memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, flags, -1, 0);
    if (memory == MAP_FAILED) {
        return NULL;
    }
#ifdef MADV_NOHUGEPAGE
    /* Where huge pages are the default, one touch of each array would commit megabytes. */
    (void)madvise(memory, bytes, MADV_NOHUGEPAGE);
#endif
    return memory;
}

void tkwi_memory_release(void *memory, size_t bytes) {
    if (memory != NULL) {
        (void)munmap(memory, bytes);
    }
}

void tkwi_memory_expect_random_access(void *array, size_t bytes) {
    const uintptr_t earliest = (uintptr_t)array + HUGE_PAGE / 2;
    const size_t small = HUGE_PAGE / 2 + (HUGE_PAGE - earliest % HUGE_PAGE) % HUGE_PAGE;
    if (bytes >= small + HUGE_PAGE) {
        tkwi_memory_expect_full_use((char *)array + small, (bytes - small) / HUGE_PAGE * HUGE_PAGE);
    }
}

void tkwi_memory_guard(void *memory, size_t bytes, bool guarded) {
#if TKWI_GUARD_ARRAYS
    (guarded ? __asan_poison_memory_region : __asan_unpoison_memory_region)(memory, bytes);
#else
    (void)memory;
    (void)bytes;
    (void)guarded;
#endif
}

void tkwi_memory_expect_full_use(void *memory, size_t bytes) {
#ifdef MADV_HUGEPAGE
    /* Only advice: a kernel that refuses it still gives small pages. */
    (void)madvise(memory, bytes, MADV_HUGEPAGE);
#else
    (void)memory;
    (void)bytes;
#endif
}

void tkwi_memory_commit(void *memory, size_t bytes) {
    volatile char *const bytes_of = (volatile char *)memory;
    for (size_t offset = 0; offset < bytes; offset += SMALLEST_PAGE) {
        bytes_of[offset] = 0;
    }
}
