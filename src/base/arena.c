#include "base/arena.h"

#include "base/reserved.h"
#include "platform/compiler.h"
#include "platform/memory.h"

#include <errno.h>
#include <string.h>

_Static_assert(TKW_MEMORY_ALIGNMENT == TKWI_CACHE_LINE, "arrays start on cache lines");

enum {
    GUARD = 256,
    PACKED_ALIGNMENT = 16,
    LARGEST_ON_HEAP = 16 * 1024
};

/* Each guard's last bytes name the one before, so that they can all be lifted again. */
static void add_guard(tkwi_arena *arena, uint64_t from) {
    arena->used += GUARD;
    if (arena->base != NULL) {
        memcpy(arena->base + arena->used - sizeof(uint64_t), &arena->last_guard, sizeof(uint64_t));
        tkwi_memory_guard(arena->base + from, (size_t)(arena->used - from), true);
        arena->last_guard = arena->used;
    }
}

static void lift_guards(unsigned char *base, uint64_t end) {
    while (end != 0) {
        tkwi_memory_guard(base + end - GUARD - TKWI_CACHE_LINE, GUARD + TKWI_CACHE_LINE, false);
        memcpy(&end, base + end - sizeof(uint64_t), sizeof(uint64_t));
    }
}

static uint64_t aligned_up(uint64_t offset, uint64_t alignment) {
    return (offset + alignment - 1) / alignment * alignment;
}

static void *take(tkwi_arena *arena, uint64_t count, uint64_t spares, size_t size) {
    const bool packed = arena->packed && size % TKWI_CACHE_LINE != 0;
    const uint64_t start = aligned_up(arena->used, packed ? PACKED_ALIGNMENT : TKWI_CACHE_LINE);
    const uint64_t bytes = count * size;
    const uint64_t end = start + bytes + spares * size;
    arena->used = end;
    if (TKWI_GUARD_ARRAYS) {
        arena->used = aligned_up(end, TKWI_CACHE_LINE);
        add_guard(arena, end);
    }
    if (arena->base == NULL) {
        return NULL;
    }
    if (arena->prefault) {
        tkwi_memory_commit(arena->base + start, (size_t)bytes);
    }
    return arena->base + start;
}

void *tkwi_arena_take(tkwi_arena *arena, uint64_t count, size_t size) {
    return take(arena, count, 0, size);
}

void *tkwi_arena_take_table(tkwi_arena *arena, uint64_t count, uint64_t spares, size_t size) {
    void *const table = take(arena, count, spares, size);
    if (table != NULL && arena->huge_pages) {
        tkwi_memory_expect_random_access(table, (size_t)(count * size));
    }
    return table;
}

size_t tkwi_arena_measure(tkwi_layout_fn *layout, const void *config) {
    tkwi_arena arena = {0};
    layout(&arena, config);
    const uint64_t size = aligned_up(arena.used, TKWI_CACHE_LINE);
    return (size_t)size == size ? (size_t)size : 0;
}

static bool is_aligned(const void *start) {
    return (uintptr_t)start % TKW_MEMORY_ALIGNMENT == 0;
}

/* Gives an errno, or 0. */
static int take_callers_memory(const tkw_memory *memory, tkwi_block *block) {
    if (!TKWI_RESERVED_IS_ZERO(memory) || (memory->bytes == NULL) == (memory->allocate == NULL) ||
        (memory->allocate != NULL && memory->size != 0)) {
        return EINVAL;
    }
    if (memory->bytes != NULL && memory->size < block->size) {
        return ENOBUFS;
    }
    void *const start = memory->bytes != NULL
                            ? memory->bytes
                            : memory->allocate(memory->arg, block->size, TKW_MEMORY_ALIGNMENT);
    if (start == NULL) {
        return ENOMEM;
    }
    *block = (tkwi_block){.start = start,
                          .size = block->size,
                          .allocate = memory->allocate,
                          .deallocate = memory->deallocate,
                          .arg = memory->arg};
    if (!is_aligned(start)) {
        if (memory->bytes == NULL) {
            tkwi_block_release(*block);
        }
        return EFAULT;
    }
    memset(start, 0, block->size);
    return 0;
}

static int map(tkwi_block *block, bool prefault) {
    block->start = tkwi_memory_map(block->size, prefault);
    block->mapped = true;
    block->prefault = prefault;
    if (block->start != NULL && prefault) {
        tkwi_memory_expect_full_use(block->start, block->size);
    }
    return block->start != NULL ? 0 : ENOMEM;
}

static void *heap_allocate(void *arg, size_t size, size_t alignment) {
    (void)arg;
    return tkwi_aligned_allocate(alignment, size);
}

static void heap_deallocate(void *arg, void *bytes, size_t size) {
    (void)arg;
    (void)size;
    tkwi_aligned_free(bytes);
}

void *tkwi_arena_build(tkwi_layout_fn *layout, const void *config, tkwi_block_options options,
                       tkwi_block *block) {
    *block = (tkwi_block){.size = tkwi_arena_measure(layout, config)};
    const tkw_memory heap = {.allocate = heap_allocate, .deallocate = heap_deallocate};
    if (options.memory == NULL && options.heap_if_small && block->size <= LARGEST_ON_HEAP) {
        options.memory = &heap;
    }
    const int error = block->size == 0         ? ENOMEM
                      : options.memory != NULL ? take_callers_memory(options.memory, block)
                                               : map(block, options.prefault);
    if (error != 0) {
        errno = error;
        return NULL;
    }
    tkwi_arena arena = {.base = block->start,
                        .prefault = block->mapped && options.prefault,
                        .huge_pages = block->mapped && options.huge_pages && !options.prefault};
    layout(&arena, config);
    block->last_guard = (uint32_t)(arena.last_guard / TKWI_CACHE_LINE);
    return block->start;
}

void *tkwi_arena_build_beside(const tkwi_block *first, tkwi_layout_fn *layout, const void *config,
                              tkwi_block *block) {
    if (!first->mapped && first->allocate == NULL) {
        errno = ENOBUFS;
        return NULL;
    }
    const tkw_memory memory = {
        .allocate = first->allocate, .deallocate = first->deallocate, .arg = first->arg};
    const tkwi_block_options options = {.memory = first->mapped ? NULL : &memory,
                                        .prefault = first->prefault,
                                        .heap_if_small = true};
    return tkwi_arena_build(layout, config, options, block);
}

void tkwi_block_release(tkwi_block block) {
    if (block.start == NULL) {
        return;
    }
    lift_guards(block.start, (uint64_t)block.last_guard * TKWI_CACHE_LINE);
    if (block.mapped) {
        tkwi_memory_release(block.start, block.size);
    } else if (block.deallocate != NULL) {
        block.deallocate(block.arg, block.start, block.size);
    }
}
