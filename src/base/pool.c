#include "base/pool.h"

#include "base/numbers.h"

#include <string.h>

#define ONE_CHANGE (UINT64_C(1) << 32)

void tkwi_index_cache_init(tkwi_index_cache *cache, uint32_t *room, uint32_t size) {
    if (room != NULL) {
        cache->bottom = room + TKWI_LOOKAHEAD;
        cache->top = cache->bottom;
        cache->end = cache->bottom + size;
    }
}

void tkwi_pool_init(tkwi_pool *pool, tkwi_index_cache *owners, tkwi_arena *arena, tkwi_table *table,
                    uint32_t cache_size) {
    pool->table = table;
    owners->highest_doubtful = TKWI_GENERATION_STEP - 1;
    tkwi_index_cache_init(
        owners, tkwi_arena_take(arena, tkwi_index_cache_room(cache_size), sizeof(uint32_t)),
        cache_size);
    pool->cells = tkwi_arena_take(arena, atomic_load_explicit(&table->limit, memory_order_relaxed),
                                  sizeof(uint32_t));
}

/* Cells that are read under a stale height may hold anything, but then the swap fails. The swap
 * orders the cells: an owner's writes before a taker's reads, and those before the next writes. */
static inline uint32_t take_shared(tkwi_pool *pool, uint32_t *indices, uint32_t most) {
    uint64_t height = tkwi_word_load(&pool->height);
    uint32_t count;
    do {
        count = (uint32_t)tkwi_min(most, (uint32_t)height);
        const _Atomic(uint32_t) *const cells = pool->cells + ((uint32_t)height - count);
        TKWI_UNROLL(4)
        for (size_t i = 0; i < count; i++) {
            indices[i] = atomic_load_explicit(&cells[i], memory_order_relaxed);
        }
    } while (count != 0 && !tkwi_word_swap(&pool->height, &height, height + ONE_CHANGE - count));
    return count;
}

static inline uint32_t take_some(tkwi_pool *pool, uint32_t *indices, uint32_t most) {
    uint32_t count = take_shared(pool, indices, most);
    if (count != 0) {
        return count;
    }
    uint32_t before;
    count = tkwi_table_take_new(pool->table, most, &before);
    for (uint32_t i = 0; i < count; i++) {
        indices[i] = before + count - i;
    }
    /* The stack may have filled while the new rows ran out. */
    return count != 0 ? count : take_shared(pool, indices, most);
}

uint32_t tkwi_pool_take_many(tkwi_pool *pool, uint32_t *indices, uint32_t most) {
    return take_some(pool, indices, most);
}

uint32_t tkwi_pool_take_one(tkwi_pool *pool) {
    uint32_t index = 0;
    return take_some(pool, &index, 1) != 0 ? index : 0;
}

uint32_t tkwi_pool_upcoming(const tkwi_pool *pool) {
    const uint32_t height = (uint32_t)atomic_load_explicit(&pool->height, memory_order_relaxed);
    return height < TKWI_LOOKAHEAD
               ? 0
               : atomic_load_explicit(&pool->cells[height - TKWI_LOOKAHEAD], memory_order_relaxed);
}

static uint32_t half_of(const tkwi_index_cache *cache) {
    return (uint32_t)(cache->end - cache->bottom + 1) / 2;
}

uint32_t tkwi_pool_refill(tkwi_pool *pool, tkwi_index_cache *cache) {
    cache->top += tkwi_pool_take_many(pool, cache->bottom, half_of(cache));
    if (cache->top == cache->bottom) {
        return 0;
    }
    for (ptrdiff_t ahead = 1; ahead <= TKWI_LOOKAHEAD; ahead++) {
        const unsigned char *const row = tkwi_table_row(pool->table, cache->top[-ahead]);
        tkwi_prefetch(row);
        tkwi_prefetch(row + tkwi_min(pool->table->row_size, TKWI_CACHE_LINE) - 1);
    }
    return *--cache->top;
}

void tkwi_pool_spill(tkwi_pool *pool, tkwi_index_cache *cache) {
    const uint32_t count = half_of(cache);
    const uint32_t *const indices = cache->bottom;
    uint64_t height = tkwi_word_load(&pool->height);
    do {
        _Atomic(uint32_t) *const cells = pool->cells + (uint32_t)height;
        TKWI_UNROLL(4)
        for (size_t i = 0; i < count; i++) {
            atomic_store_explicit(&cells[i], indices[i], memory_order_relaxed);
        }
    } while (!tkwi_word_swap(&pool->height, &height, height + ONE_CHANGE + count));
    cache->top -= count;
    memmove(cache->bottom, indices + count, (size_t)(cache->top - cache->bottom) * sizeof *indices);
}

void tkwi_pool_recycle_with_care(tkwi_pool *pool, tkwi_index_cache *cache, uint32_t index,
                                 uint64_t freed) {
    if (tkwi_table_free_row(pool->table, index, freed) != 0) {
        tkwi_pool_give(pool, cache, index);
    }
}
