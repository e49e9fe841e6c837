/* Moves a table's free indices in bulk. Any thread takes; only the owner gives back.
 *
 * The owner and each batch work from a private cache, with no atomics. What overflows goes onto a
 * shared stack, from which any thread takes with one compare-and-swap. Both are arrays: a list
 * through the rows would make every take wait for a cache miss, and an array lets takers prefetch.
 * Nobody else can reach what is in a cache, so the table needs that many more rows. */
#ifndef TICKWHEEL_BASE_POOL_H
#define TICKWHEEL_BASE_POOL_H

#include "base/table.h"

/* How far ahead a taker can look. So many zeros lie below each cache. */
#define TKWI_LOOKAHEAD 8

/* A stack of free indices, for one thread at a time. */
typedef struct {
    uint32_t *top;
    uint32_t *end;
    uint32_t *bottom;
    uint64_t highest_doubtful; /* the owner's: a freed word up to this may need putting right */
} tkwi_index_cache;

typedef struct {
    tkwi_table *table;
    _Atomic(uint32_t) *cells;
    _Atomic(uint64_t) height; /* changes so far, against ABA | cells in use */
} tkwi_pool;

/* Room for a cache of `size`, in indices. */
static inline uint32_t tkwi_index_cache_room(uint32_t size) {
    return TKWI_LOOKAHEAD + size;
}

/* `room` is zeroed, or NULL while the arena measures. */
void tkwi_index_cache_init(tkwi_index_cache *cache, uint32_t *room, uint32_t size);

/* The owner's cache holds fewer than `cache_size` between calls, so with 1 it holds none. */
void tkwi_pool_init(tkwi_pool *pool, tkwi_index_cache *owners, tkwi_arena *arena, tkwi_table *table,
                    uint32_t cache_size);

/* Any thread. Stacks up to `most` indices in `indices`, and gives how many. 0 only if all are in
 * use or in caches. What their last users wrote is visible. */
uint32_t tkwi_pool_take_many(tkwi_pool *pool, uint32_t *indices, uint32_t most);

/* Any thread. One index, or 0. */
uint32_t tkwi_pool_take_one(tkwi_pool *pool);

/* Any thread. A guess at an index that tkwi_pool_take_one will give soon. */
uint32_t tkwi_pool_upcoming(const tkwi_pool *pool);

/* Half fills an empty cache, prefetches the first rows, and takes one. */
uint32_t tkwi_pool_refill(tkwi_pool *pool, tkwi_index_cache *cache);

/* Owner. Moves half of a full cache to the shared stack. */
void tkwi_pool_spill(tkwi_pool *pool, tkwi_index_cache *cache);

/* Owner. The rows that are taken or retired. Another thread's take may show only in part. */
static inline uint64_t tkwi_pool_in_use(const tkwi_pool *pool, const tkwi_index_cache *owners) {
    const uint32_t shared = (uint32_t)atomic_load_explicit(&pool->height, memory_order_relaxed);
    return tkwi_table_touched(pool->table) - shared - (uint32_t)(owners->top - owners->bottom);
}

/* An index, or 0. */
TKWI_INLINE uint32_t tkwi_pool_take(tkwi_pool *pool, tkwi_index_cache *cache) {
    const uint32_t index = cache->top[-1];
    if (TKWI_UNLIKELY(index == 0)) {
        return tkwi_pool_refill(pool, cache);
    }
    cache->top--;
    return index;
}

/* A guess at an index that the cache will give soon. */
TKWI_INLINE uint32_t tkwi_index_cache_upcoming(const tkwi_index_cache *cache) {
    return cache->top[-TKWI_LOOKAHEAD];
}

/* Owner. */
TKWI_INLINE void tkwi_pool_give(tkwi_pool *pool, tkwi_index_cache *cache, uint32_t index) {
    *cache->top++ = index;
    if (TKWI_UNLIKELY(cache->top == cache->end)) {
        tkwi_pool_spill(pool, cache);
    }
}

void tkwi_pool_recycle_with_care(tkwi_pool *pool, tkwi_index_cache *cache, uint32_t index,
                                 uint64_t freed);

/* Owner. Gives back a row whose word is `freed` now, unless its generations are used up. */
TKWI_INLINE void tkwi_pool_recycle(tkwi_pool *pool, tkwi_index_cache *cache, uint32_t index,
                                   uint64_t freed) {
    if (TKWI_LIKELY(freed > cache->highest_doubtful)) {
        tkwi_pool_give(pool, cache, index);
    } else {
        tkwi_pool_recycle_with_care(pool, cache, index, freed);
    }
}

#endif
