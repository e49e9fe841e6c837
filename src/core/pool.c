#include "core/pool.h"

#include <stdbool.h>
#include <string.h>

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

static uint32_t read_cell(const _Atomic(uint32_t) *cell) {
    /* Acquires from write_cell. */
    return atomic_load_explicit(cell, memory_order_acquire);
}

static void write_cell(_Atomic(uint32_t) *cell, uint32_t value) {
    /* Releases to read_cell: the record's last use, and the head that freed a reused block. */
    atomic_store_explicit(cell, value, memory_order_release);
}

static uint64_t read_head(const tkwi_pool *pool) {
    /* Acquires from the swap in take_queued: a taker sees its block cleared, and the owner reuses
     * a block only after its cells were read. */
    return atomic_load_explicit(&pool->head, memory_order_acquire);
}

/* Cells read under a stale head may hold anything, but then the swap fails. The takes below fill
 * `indices` as a stack: the oldest comes last. */
static inline uint32_t take_queued(tkwi_pool *pool, uint32_t *indices, uint32_t most) {
    uint64_t head = read_head(pool);
    for (;;) {
        const _Atomic(uint32_t) *const cells = &pool->cells[(uint32_t)head];
        const uint32_t room = LINK_CELL - (uint32_t)head % TKWI_POOL_BLOCK;
        uint32_t count = most < room ? most : room;
        /* Cells are written in order. */
        while (count != 0 && (indices[0] = read_cell(&cells[count - 1])) == 0) {
            count /= 2;
        }
#pragma GCC unroll 4
        for (size_t i = 1; i < count; i++) {
            indices[i] = read_cell(&cells[count - 1 - i]);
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
            count < room ? head + count : ((head >> 32) + 1) << 32 | read_cell(&cells[count]);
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
        indices[i] = touched + count - i;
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

uint32_t tkwi_pool_take_many(tkwi_pool *pool, uint32_t *indices, uint32_t most) {
    return take_some(pool, indices, most);
}

uint32_t tkwi_pool_upcoming(const tkwi_pool *pool) {
    const uint32_t cell = (uint32_t)atomic_load_explicit(&pool->head, memory_order_relaxed);
    if (cell % TKWI_POOL_BLOCK + LOOKAHEAD >= LINK_CELL) {
        return 0;
    }
    return atomic_load_explicit(&pool->cells[cell + LOOKAHEAD], memory_order_relaxed);
}

void tkwi_pool_refill(tkwi_pool *pool) {
    pool->stashed = tkwi_pool_take_many(pool, pool->stash, HALF_STASH);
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
    _Atomic(uint32_t) *const cells = &pool->cells[block];
#pragma GCC unroll 5
    for (size_t cell = 0; cell < LINK_CELL; cell++) {
        write_cell(&cells[cell], 0);
    }
    return block;
}

void tkwi_pool_spill(tkwi_pool *pool) {
    _Atomic(uint32_t) *const cells = pool->cells;
    for (uint32_t i = 0; i < HALF_STASH;) {
        uint32_t cell = pool->tail;
        const uint32_t before_last = LINK_CELL - 1 - cell % TKWI_POOL_BLOCK;
        const uint32_t end = i + before_last < HALF_STASH ? i + before_last : HALF_STASH;
#pragma GCC unroll 4
        for (; i < end; i++) {
            write_cell(&cells[cell++], pool->stash[i]);
        }
        pool->tail = cell;
        if (i < HALF_STASH) {
            /* The link comes before the block's last index, so that its taker can move on. */
            pool->tail = empty_block(pool);
            write_cell(&cells[cell + 1], pool->tail);
            write_cell(&cells[cell], pool->stash[i++]);
        }
    }
    memmove(pool->stash, pool->stash + HALF_STASH, HALF_STASH * sizeof pool->stash[0]);
    pool->stashed = HALF_STASH;
}

void tkwi_pool_retire(tkwi_pool *pool) {
    const uint32_t limit = atomic_load_explicit(&pool->limit, memory_order_relaxed);
    if (limit < pool->last_index) {
        atomic_store_explicit(&pool->limit, limit + 1, memory_order_relaxed);
    }
}
