#include "support/own_memory.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/types.h>
#include <unistd.h>

#include "platform/memory.h"

enum {
    MARGIN = TKW_MEMORY_ALIGNMENT,
    DIRT = 0xa5
};

static _Atomic(uint64_t) system_requests; /* the allocator's calls take no context */

#define WRAP(result, name, parameters, arguments)                                                  \
    result real_##name parameters __asm__("__real_" #name);                                        \
    result wrapped_##name parameters __asm__("__wrap_" #name);                                     \
    result wrapped_##name parameters {                                                             \
        system_requests++;                                                                         \
        return real_##name arguments;                                                              \
    }

WRAP(void *, malloc, (size_t size), (size))
WRAP(void *, calloc, (size_t count, size_t size), (count, size))
WRAP(void *, realloc, (void *bytes, size_t size), (bytes, size))

#ifdef _WIN32

/* A call into a DLL goes through a pointer, so there it is the pointer that is replaced. */
#define WRAP_IMPORT(result, name, parameters, arguments)                                           \
    extern result(*const real_##name) parameters __asm__("__real___imp_" #name);                   \
    static result wrapped_##name parameters {                                                      \
        system_requests++;                                                                         \
        return real_##name arguments;                                                              \
    }                                                                                              \
    result(*const imported_##name) parameters __asm__("__wrap___imp_" #name) = wrapped_##name;

WRAP_IMPORT(void *, _aligned_malloc, (size_t size, size_t alignment), (size, alignment))
WRAP_IMPORT(void *, VirtualAlloc, (void *at, size_t size, uint32_t kind, uint32_t access),
            (at, size, kind, access))

#else

WRAP(void *, aligned_alloc, (size_t alignment, size_t size), (alignment, size))
WRAP(int, posix_memalign, (void **out, size_t alignment, size_t size), (out, alignment, size))
WRAP(void *, mmap, (void *at, size_t size, int access, int flags, int file, off_t offset),
     (at, size, access, flags, file, offset))
WRAP(int, munmap, (void *at, size_t size), (at, size))
WRAP(int, madvise, (void *at, size_t size, int advice), (at, size, advice))

#endif

/* One block with a margin on each side, and what the library has done with it. */
typedef struct {
    const own_memory_kind *kind;
    unsigned char *whole;
    unsigned char *offered; /* what `allocate` gives */
    uint32_t allocations;
    uint32_t deallocations;
} supply;

static void *allocate(void *arg, size_t size, size_t alignment) {
    supply *const own = arg;
    assert_int_equal(size, own->kind->size);
    assert_int_equal(alignment, TKW_MEMORY_ALIGNMENT);
    own->allocations++;
    return own->offered;
}

/* It overwrites the block, so that a later use of the object goes wrong. */
static void deallocate(void *arg, void *bytes, size_t size) {
    supply *const own = arg;
    assert_ptr_equal(bytes, own->offered);
    assert_int_equal(size, own->kind->size);
    own->deallocations++;
    memset(bytes, DIRT, size);
}

static void offer(supply *own, unsigned char *offered) {
    *own = (supply){.kind = own->kind, .whole = own->whole, .offered = offered};
    memset(own->whole, DIRT, MARGIN + own->kind->size + MARGIN);
}

static void assert_untouched(const unsigned char *bytes, size_t size) {
    assert_true(bytes[0] == DIRT && memcmp(bytes, bytes + 1, size - 1) == 0);
}

static int lowest_free_descriptor(void) {
    const int descriptor = dup(STDERR_FILENO);
    close(descriptor);
    return descriptor;
}

static void expect_served(supply *own, tkw_memory memory) {
    const own_memory_kind *const kind = own->kind;
    const tkw_memory asked = memory;
    offer(own, own->whole + MARGIN);
    const uint64_t before = system_requests;
    void *const object = kind->create(kind->arg, &memory);
    assert_non_null(object);
    memset(&memory, DIRT, sizeof memory); /* it has been copied */
    assert_int_equal(own->deallocations, 0);
    kind->use_and_destroy(kind->arg, object);
    assert_int_equal(system_requests, before);
    assert_int_equal(own->allocations, asked.allocate != NULL);
    assert_int_equal(own->deallocations, asked.deallocate != NULL);
    assert_untouched(own->offered + kind->size, MARGIN);
    assert_untouched(own->whole, asked.deallocate != NULL ? MARGIN + kind->size : MARGIN);
}

/* Only what came from `allocate` goes back. */
static void expect_refused(supply *own, unsigned char *offered, tkw_memory memory, int cause) {
    offer(own, offered);
    memory.deallocate = deallocate;
    memory.arg = own;
    const uint64_t before = system_requests;
    errno = 0;
    assert_null(own->kind->create(own->kind->arg, &memory));
    assert_int_equal(errno, cause);
    assert_int_equal(system_requests, before);
    assert_int_equal(own->deallocations, offered != NULL ? own->allocations : 0);
    assert_untouched(own->whole, MARGIN + own->kind->size + MARGIN);
}

void own_memory_check(const own_memory_kind *kind) {
    const size_t size = kind->size;
    assert_true(size != 0 && size % TKW_MEMORY_ALIGNMENT == 0);
    const int descriptor = lowest_free_descriptor();
    supply own = {.kind = kind,
                  .whole = tkwi_aligned_allocate(TKW_MEMORY_ALIGNMENT, MARGIN + size + MARGIN)};
    harness_require(own.whole != NULL, "a block");
    unsigned char *const good = own.whole + MARGIN;
    unsigned char *const askew = good + TKW_MEMORY_ALIGNMENT / 2;

    /* The watch works: with no memory given, it sees the library get some. */
    const uint64_t before = system_requests;
    void *const usual = kind->create(kind->arg, NULL);
    assert_true(usual != NULL && system_requests > before);
    kind->use_and_destroy(kind->arg, usual);

    expect_served(&own, (tkw_memory){.bytes = good, .size = size});
    expect_served(&own, (tkw_memory){good, size + MARGIN, NULL, deallocate, &own, {0}});
    expect_served(&own, (tkw_memory){.allocate = allocate, .arg = &own});
    expect_served(&own, (tkw_memory){.allocate = allocate, .deallocate = deallocate, .arg = &own});

    expect_refused(&own, good, (tkw_memory){.bytes = good, .size = size - 1}, ENOBUFS);
    expect_refused(&own, good, (tkw_memory){.bytes = good}, ENOBUFS);
    expect_refused(&own, askew, (tkw_memory){.bytes = askew, .size = size}, EFAULT);
    expect_refused(&own, askew, (tkw_memory){.allocate = allocate}, EFAULT);
    expect_refused(&own, NULL, (tkw_memory){.allocate = allocate}, ENOMEM);
    const tkw_memory malformed[] = {{.size = 0},
                                    {.size = size},
                                    {.size = size, .allocate = allocate},
                                    {.bytes = good, .size = size, .allocate = allocate},
                                    {.bytes = good, .size = size, .reserved[3] = 1}};
    for (size_t i = 0; i < COUNT_OF(malformed); i++) {
        expect_refused(&own, good, malformed[i], EINVAL);
        assert_int_equal(own.allocations, 0);
    }
    assert_int_equal(lowest_free_descriptor(), descriptor);
    tkwi_aligned_free(own.whole);
}
