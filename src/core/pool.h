/* Hands out the indices of an array, from 1. Any thread takes; only the owner gives back.
 *
 * The owner works from a private stash, with no atomics. What overflows goes into a queue of
 * indices, in blocks, from which any thread takes with one compare-and-swap. A list through the
 * records would make every take wait for a cache miss; an array of indices lets takers prefetch.
 * Indices that were never used come last, so memory is touched only up to the peak. */
#ifndef TICKWHEEL_CORE_POOL_H
#define TICKWHEEL_CORE_POOL_H

#include "platform/compiler.h"

#include <stdatomic.h>
#include <stddef.h>

/* The memory-model checker sets smaller ones. */
#ifndef TKWI_POOL_BLOCK
#define TKWI_POOL_BLOCK 256 /* cells; the last holds the start of the next block */
#define TKWI_POOL_STASH 256 /* also the slack: other threads cannot reach the stash */
#endif

typedef struct {
    _Atomic(uint32_t) *cells; /* 0 in a cell: not written yet */
    uint32_t last_index;      /* with the spares */
    unsigned char apart_from_takers[TKWI_CACHE_LINE];

    _Atomic(uint64_t) head; /* blocks passed, against ABA | the next cell to take */
    _Atomic(uint32_t) touched;
    _Atomic(uint32_t) limit; /* of `touched` */
    unsigned char apart_from_owner[TKWI_CACHE_LINE];

    uint32_t tail;
    uint32_t oldest_block;
    uint32_t unused_block;
    uint32_t stashed;
    uint32_t stash[TKWI_POOL_STASH];
} tkwi_pool;

/* The most indices that are out at once. */
static inline uint32_t tkwi_pool_size(uint32_t capacity) {
    return capacity + TKWI_POOL_STASH;
}

static inline size_t tkwi_pool_cells(uint32_t capacity) {
    return ((size_t)tkwi_pool_size(capacity) / (TKWI_POOL_BLOCK - 1) + 3) * TKWI_POOL_BLOCK;
}

/* `pool` and `cells` are zeroed. `spares` more indices stand by to replace retired ones. */
void tkwi_pool_init(tkwi_pool *pool, _Atomic(uint32_t) *cells, uint32_t capacity, uint32_t spares);

/* Any thread. 0 only if at least `capacity` are out. What the last user wrote is visible. */
uint32_t tkwi_pool_take(tkwi_pool *pool);

/* The same for up to `most`, which it stacks with the oldest last. Gives how many. */
uint32_t tkwi_pool_take_many(tkwi_pool *pool, uint32_t *indices, uint32_t most);

/* Any thread. A guess at an index that will be taken soon, or 0. */
uint32_t tkwi_pool_upcoming(const tkwi_pool *pool);

/* No index above this was ever taken. */
static inline uint32_t tkwi_pool_touched(const tkwi_pool *pool) {
    return atomic_load_explicit(&pool->touched, memory_order_relaxed);
}

/* The rest is for the owner. */

/* Fills an empty stash as far as it can. */
void tkwi_pool_refill(tkwi_pool *pool);

/* Moves half of a full stash to the queue. */
void tkwi_pool_spill(tkwi_pool *pool);

/* In place of giving back an index that must never be used again. */
void tkwi_pool_retire(tkwi_pool *pool);

static inline uint32_t tkwi_pool_take_as_owner(tkwi_pool *pool) {
    if (TKWI_UNLIKELY(pool->stashed == 0)) {
        tkwi_pool_refill(pool);
    }
    return pool->stashed == 0 ? 0 : pool->stash[--pool->stashed];
}

/* A guess at the index of a coming take. */
static inline uint32_t tkwi_pool_in_stash(const tkwi_pool *pool, uint32_t takes_ahead) {
    return pool->stash[(pool->stashed - takes_ahead) % TKWI_POOL_STASH];
}

static inline void tkwi_pool_give(tkwi_pool *pool, uint32_t index) {
    pool->stash[pool->stashed++] = index;
    if (TKWI_UNLIKELY(pool->stashed == TKWI_POOL_STASH)) {
        tkwi_pool_spill(pool);
    }
}

#endif
