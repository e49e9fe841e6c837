/* Tells the owner which records other threads have ended: a tree of bits, 64 to a word.
 *
 * It needs no node, so it cannot fill. A marker sets its bit and makes sure of every bit above it,
 * so a thread that stops halfway hides nobody else's mark. A mark is only a hint to look. */
#ifndef TICKWHEEL_CORE_DIRTY_H
#define TICKWHEEL_CORE_DIRTY_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define TKWI_DIRTY_MAX_LEVELS 5

typedef struct {
    _Atomic(uint64_t) root;
    _Atomic(uint64_t) *levels[TKWI_DIRTY_MAX_LEVELS]; /* the leaves first, the root last */
    uint32_t level_count;
} tkwi_dirty;

typedef void tkwi_dirty_fn(void *arg, uint32_t index);

size_t tkwi_dirty_words(uint32_t last_index);

/* `dirty` and `words` are zeroed. */
void tkwi_dirty_init(tkwi_dirty *dirty, _Atomic(uint64_t) *words, uint32_t last_index);

/* Any thread. Publishes what the caller wrote. */
void tkwi_dirty_mark(tkwi_dirty *dirty, uint32_t index);

/* Owner. Clears the marks, and visits them by index. */
void tkwi_dirty_sweep(tkwi_dirty *dirty, tkwi_dirty_fn *visit, void *arg);

/* 0 if nothing is marked. */
static inline uint64_t tkwi_dirty_root(const tkwi_dirty *dirty) {
    /* Seq_cst, with tkwi_dirty_mark: the owner's half of the handshake in sleeper.h. */
    return atomic_load_explicit(&dirty->root, memory_order_seq_cst);
}

static inline bool tkwi_dirty_is_clean(const tkwi_dirty *dirty) {
    return tkwi_dirty_root(dirty) == 0;
}

#endif
