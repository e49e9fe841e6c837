/* A purse holds a few free timers and commands for the batch that has borrowed it. So jobs on many
 * cores meet at the pools only once in a while, and know which records to prefetch.
 *
 * What is left in a purse stays there for its next batch, out of anyone else's reach. The pools are
 * larger by that much. A batch that finds no purse takes from the pools one by one. */
#ifndef TICKWHEEL_CORE_PURSE_H
#define TICKWHEEL_CORE_PURSE_H

#include "core/pool.h"

#include <stdalign.h>
#include <stdbool.h>

/* The memory-model checker sets smaller ones. */
#ifndef TKWI_POCKET
#define TKWI_POCKET 32
#define TKWI_CAPACITY_PER_PURSE 4096
#endif

/* With the stash, that is the slack of 1,024 that a capacity may have. */
#define TKWI_MOST_PURSES 24

typedef struct {
    uint32_t count;
    uint32_t indices[TKWI_POCKET]; /* a stack */
} tkwi_pocket;

typedef struct {
    alignas(TKWI_CACHE_LINE) _Atomic(uint32_t) borrowed;
    tkwi_pocket timers;
    tkwi_pocket commands;
} tkwi_purse;

/* How many purses have a pocket for a pool of this capacity. */
static inline uint32_t tkwi_purses_for(uint32_t capacity) {
    const uint32_t purses = capacity / TKWI_CAPACITY_PER_PURSE;
    return purses < TKWI_MOST_PURSES ? purses : TKWI_MOST_PURSES;
}

/* Any thread. NULL if all are borrowed. A thread that keeps its `habit` tends to get the same. */
static inline tkwi_purse *tkwi_purse_borrow(tkwi_purse *purses, uint32_t count, uint32_t habit) {
    for (uint32_t tried = 0; tried < count; tried++) {
        tkwi_purse *const purse = &purses[(habit + tried) % count];
        /* The exchange acquires from tkwi_purse_return. */
        if (atomic_load_explicit(&purse->borrowed, memory_order_relaxed) == 0 &&
            atomic_exchange_explicit(&purse->borrowed, 1, memory_order_acquire) == 0) {
            return purse;
        }
    }
    return NULL;
}

/* NULL is ignored. */
static inline void tkwi_purse_return(tkwi_purse *purse) {
    if (purse != NULL) {
        /* Releases the pockets to tkwi_purse_borrow. */
        atomic_store_explicit(&purse->borrowed, 0, memory_order_release);
    }
}

/* 0 as for tkwi_pool_take. */
static inline uint32_t tkwi_pocket_take(tkwi_pocket *pocket, tkwi_pool *pool) {
    if (TKWI_UNLIKELY(pocket->count == 0)) {
        pocket->count = tkwi_pool_take_many(pool, pocket->indices, TKWI_POCKET);
    }
    return pocket->count == 0 ? 0 : pocket->indices[--pocket->count];
}

/* A guess at an index that will be taken soon. */
static inline uint32_t tkwi_pocket_upcoming(const tkwi_pocket *pocket) {
    return pocket->indices[pocket->count < 4 ? 0 : pocket->count - 4];
}

#endif
