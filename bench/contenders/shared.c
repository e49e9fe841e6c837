/* What contender.h offers to contenders. */
#include "contender.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum {
    HUGE_PAGE = 2 * 1024 * 1024,
    HEADER_BYTES = 64 /* a whole cache line, so that the array starts on one */
};

typedef struct {
    void *start;
    size_t bytes;
} mapping;

uint32_t bench_callback(void *id, bench_tally *tally) {
    return bench_fire(tally, bench_id_of(id));
}

static size_t round_to_huge_page(size_t bytes) {
    return (bytes + HUGE_PAGE - 1) / HUGE_PAGE * HUGE_PAGE;
}

/* tickwheel asks for huge pages, so the others get them too. */
void *bench_allocate(const bench_setup *setup, size_t count, size_t size) {
    const size_t used = HEADER_BYTES + count * size;
    mapping whole = {.bytes = round_to_huge_page(used) + HUGE_PAGE};
    whole.start =
        mmap(NULL, whole.bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (whole.start == MAP_FAILED) {
        fprintf(stderr, "tickwheel-bench: no memory for %zu items of %zu bytes\n", count, size);
        exit(EXIT_FAILURE);
    }
    const bool huge = !setup->weighing && used >= HUGE_PAGE / 8;
    (void)madvise(whole.start, whole.bytes, huge ? MADV_HUGEPAGE : MADV_NOHUGEPAGE);

    char *const header = (char *)round_to_huge_page((uintptr_t)whole.start);
    if (!setup->weighing) {
        memset(header, 0, used);
    }
    memcpy(header, &whole, sizeof whole);
    return header + HEADER_BYTES;
}

void *bench_commit(size_t count, size_t size) {
    const bench_setup committed = {0};
    return bench_allocate(&committed, count, size);
}

void bench_release(void *memory) {
    mapping whole;
    memcpy(&whole, (char *)memory - HEADER_BYTES, sizeof whole);
    (void)munmap(whole.start, whole.bytes);
}
