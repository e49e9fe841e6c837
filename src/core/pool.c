#include "core/pool.h"

#include <stdbool.h>

enum {
    LINK_CELL = TKWI_POOL_BLOCK - 1,
    HALF_STASH = TKWI_POOL_STASH / 2,
    LOOKAHEAD = 8
};

void tkwi_pool_init(tkwi_pool *pool, _Atomic(uint32_t) *cells, uint32_t capacity, uint32_t spares) {
    pool->cells = cells;
    pool->last_index = tkwi_pool_size(capacity) + spares;
    pool->unused_block = TKWI_POOL_BLOCK;
    atomic_store_explicit(&pool->limit, tkwi_pool_size(capacity), memory_order_relaxed);
}

static uint32_t read_cell(const tkwi_pool *pool, uint32_t cell) {
    /* Acquires from write_cell. */
    return atomic_load_explicit(&pool->cells[cell], memory_order_acquire);
}

static void write_cell(tkwi_pool *pool, uint32_t cell, uint32_t value) {
    /* Releases to read_cell: the record's last use, and the head that freed a reused block. */
    atomic_store_explicit(&pool->cells[cell], value, memory_order_release);
}

static uint64_t read_head(const tkwi_pool *pool) {
    /* Acquires from the swap in take_queued: a taker sees its block cleared, and the owner reuses
     * a block only after its cells were read. */
    return atomic_load_explicit(&pool->head, memory_order_acquire);
}

/* Cells read under a stale head may hold anything, but then the swap fails. */
static inline uint32_t take_queued(tkwi_pool *pool, uint32_t *indices, uint32_t most) {
    uint64_t head = read_head(pool);
    for (;;) {
        const uint32_t cell = (uint32_t)head;
        const uint32_t room = LINK_CELL - cell % TKWI_POOL_BLOCK;
        uint32_t count = 0;
        while (count < most && count < room) {
            indices[count] = read_cell(pool, cell + count);
            if (indices[count] == 0) {
                break;
            }
            count++;
        }
        if (count == 0) {
            const uint64_t again = read_head(pool);
            if (again == head) {
                return 0;
            }
            head = again;
            continue;
        }
        const uint64_t next =
            count < room ? head + count : ((head >> 32) + 1) << 32 | read_cell(pool, cell + count);
        /* Pairs with read_head. */
        if (atomic_compare_exchange_weak_explicit(&pool->head, &head, next, memory_order_acq_rel,
                                                  memory_order_acquire)) {
            return count;
        }
    }
}

/* Relaxed: an index that was never used carries nothing. */
static inline uint32_t take_untouched(tkwi_pool *pool, uint32_t *indices, uint32_t most) {
    uint32_t touched = tkwi_pool_touched(pool);
    uint32_t count;
    do {
        const uint32_t limit = atomic_load_explicit(&pool->limit, memory_order_relaxed);
        if (touched >= limit) {
            return 0;
        }
        count = limit - touched < most ? limit - touched : most;
    } while (!atomic_compare_exchange_weak_explicit(&pool->touched, &touched, touched + count,
                                                    memory_order_relaxed, memory_order_relaxed));
    for (uint32_t i = 0; i < count; i++) {
        indices[i] = touched + 1 + i;
    }
    return count;
}

static inline uint32_t take_some(tkwi_pool *pool, uint32_t *indices, uint32_t most) {
    uint32_t count = take_queued(pool, indices, most);
    if (count == 0) {
        count = take_untouched(pool, indices, most);
    }
    /* The queue may have filled while the untouched ones ran out. */
    return count != 0 ? count : take_queued(pool, indices, most);
}

uint32_t tkwi_pool_take(tkwi_pool *pool) {
    uint32_t index = 0;
    return take_some(pool, &index, 1) != 0 ? index : 0;
}

uint32_t tkwi_pool_upcoming(const tkwi_pool *pool) {
    const uint32_t cell = (uint32_t)atomic_load_explicit(&pool->head, memory_order_relaxed);
    if (cell % TKWI_POOL_BLOCK + LOOKAHEAD >= LINK_CELL) {
        return 0;
    }
    return atomic_load_explicit(&pool->cells[cell + LOOKAHEAD], memory_order_relaxed);
}

void tkwi_pool_refill(tkwi_pool *pool) {
    uint32_t indices[HALF_STASH];
    const uint32_t count = take_some(pool, indices, HALF_STASH);
    for (uint32_t i = 0; i < count; i++) {
        pool->stash[count - 1 - i] = indices[i];
    }
    pool->stashed = count;
}

static uint32_t empty_block(tkwi_pool *pool) {
    const uint32_t block = pool->oldest_block;
    const bool still_in_use = (uint32_t)read_head(pool) - block < TKWI_POOL_BLOCK;
    if (still_in_use) {
        pool->unused_block += TKWI_POOL_BLOCK;
        return pool->unused_block - TKWI_POOL_BLOCK;
    }
    pool->oldest_block =
        atomic_load_explicit(&pool->cells[block + LINK_CELL], memory_order_relaxed);
    for (uint32_t cell = block; cell < block + LINK_CELL; cell++) {
        write_cell(pool, cell, 0);
    }
    return block;
}

static void enqueue(tkwi_pool *pool, uint32_t index) {
    const uint32_t cell = pool->tail++;
    if (pool->tail % TKWI_POOL_BLOCK == LINK_CELL) {
        /* The link comes before the block's last index, so that its taker can move on. */
        pool->tail = empty_block(pool);
        write_cell(pool, cell + 1, pool->tail);
    }
    write_cell(pool, cell, index);
}

void tkwi_pool_spill(tkwi_pool *pool) {
    for (uint32_t i = 0; i < HALF_STASH; i++) {
        enqueue(pool, pool->stash[i]);
        pool->stash[i] = pool->stash[HALF_STASH + i];
    }
    pool->stashed = HALF_STASH;
}

void tkwi_pool_retire(tkwi_pool *pool) {
    const uint32_t limit = atomic_load_explicit(&pool->limit, memory_order_relaxed);
    if (limit < pool->last_index) {
        atomic_store_explicit(&pool->limit, limit + 1, memory_order_relaxed);
    }
}
