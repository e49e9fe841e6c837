/* Lays an object and all its arrays out in one block of zeroed memory.
 *
 * An object has one layout function, which runs twice: to measure, and then to place. So the size
 * that a config needs can be told beforehand, and the caller can supply the memory. */
#ifndef TICKWHEEL_BASE_ARENA_H
#define TICKWHEEL_BASE_ARENA_H

#include <stddef.h>
#include <tickwheel/tickwheel.h>

typedef struct {
    unsigned char *base; /* NULL while it only measures */
    uint64_t used;
    uint64_t last_guard; /* under ASan: where the newest guard ends, or 0 */
    bool prefault;
    bool huge_pages;
    bool packed; /* for a tiny object: see tkwi_arena_take */
} tkwi_arena;

/* Where a block came from, to give it back. */
typedef struct {
    void *start;
    size_t size;
    tkw_allocate_fn *allocate;     /* the caller's, or NULL */
    tkw_deallocate_fn *deallocate; /* likewise */
    void *arg;
    uint32_t last_guard; /* in cache lines */
    bool mapped;
    bool prefault;
} tkwi_block;

typedef struct {
    const tkw_memory *memory; /* NULL: the block is mapped */
    bool prefault;
    bool huge_pages;    /* each table that gets them costs the process two more mappings */
    bool heap_if_small; /* in place of a mapping, which would round it up to pages */
} tkwi_block_options;

/* Takes its arrays from the arena, the object itself first. While the arena measures they are all
 * NULL, so it then fills in a stand-in. */
typedef void tkwi_layout_fn(tkwi_arena *arena, const void *config);

/* 0 if the size does not fit in a size_t. */
size_t tkwi_arena_measure(tkwi_layout_fn *layout, const void *config);

/* Gives the object, or NULL with errno as tkw_memory describes. */
void *tkwi_arena_build(tkwi_layout_fn *layout, const void *config, tkwi_block_options options,
                       tkwi_block *block);

/* Builds a later part of an object, with memory from where its `first` block came. NULL with errno,
 * which is ENOBUFS if that was the caller's bytes. */
void *tkwi_arena_build_beside(const tkwi_block *first, tkwi_layout_fn *layout, const void *config,
                              tkwi_block *block);

/* A block that only tells where this one came from. Releasing it does nothing. */
static inline tkwi_block tkwi_block_source(tkwi_block block) {
    block.start = NULL;
    return block;
}

/* By value, because the object that holds it is in the block. */
void tkwi_block_release(tkwi_block block);

/* An array that starts on a cache line. In a packed arena it does only if its elements fill whole
 * lines, and is otherwise aligned for any type. */
void *tkwi_arena_take(tkwi_arena *arena, uint64_t count, size_t size);

/* The same for one that is visited at random. `spares` more follow, and are not prefaulted. */
void *tkwi_arena_take_table(tkwi_arena *arena, uint64_t count, uint64_t spares, size_t size);

#endif
