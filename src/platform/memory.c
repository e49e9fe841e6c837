#include "platform/memory.h"

#include "platform/compiler.h"
#include "platform/system.h"

#include <stdint.h>

#if TKWI_GUARD_ARRAYS
#include <sanitizer/asan_interface.h>
#endif

enum {
    SMALLEST_PAGE = 4096,
    HUGE_PAGE = 2 * 1024 * 1024
};

#if defined(TKWI_WINDOWS)

#include "platform/win32.h"

/* Windows counts all of it against the commit limit, and gives each page when it is first used. */
void *tkwi_memory_map(size_t bytes, bool will_commit) {
    (void)will_commit;
    return VirtualAlloc(NULL, bytes, MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE);
}

void tkwi_memory_release(void *memory, size_t bytes) {
    (void)bytes;
    if (memory != NULL) {
        (void)VirtualFree(memory, 0, MEM_RELEASE);
    }
}

#elif defined(TKWI_WASM)

#include <emscripten/heap.h>
#include <malloc.h>
#include <string.h>
#include <unistd.h>

/* By default Emscripten aborts when its heap is full, so a block that cannot fit is not asked for.
 * The margin is for the allocator, which grows by whole pages. */
static bool heap_may_hold(size_t bytes) {
    const uint64_t wanted = (uint64_t)bytes + UINT64_C(2) * EMSCRIPTEN_PAGE_SIZE;
    const uint64_t untouched = emscripten_get_heap_max() - (uintptr_t)sbrk(0);
    return wanted <= untouched || wanted <= untouched + (size_t)mallinfo().fordblks;
}

void *tkwi_memory_map(size_t bytes, bool will_commit) {
    (void)will_commit;
    void *const memory = heap_may_hold(bytes) ? memalign(TKWI_CACHE_LINE, bytes) : NULL;
    return memory != NULL ? memset(memory, 0, bytes) : NULL;
}

void tkwi_memory_release(void *memory, size_t bytes) {
    (void)bytes;
    free(memory);
}

#else

#include <sys/mman.h>

#ifdef MAP_NORESERVE
#define UNRESERVED MAP_NORESERVE
#else
#define UNRESERVED 0
#endif

void *tkwi_memory_map(size_t bytes, bool will_commit) {
    const int flags = MAP_PRIVATE | MAP_ANONYMOUS | (will_commit ? 0 : UNRESERVED);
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

#endif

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
#if defined(TKWI_LINUX) && defined(MADV_HUGEPAGE)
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
