/* Tells the owner which records other threads have ended: a tree of bits, 64 to a word.
 *
 * It needs no node, so it cannot fill. A marker sets its bit and makes sure of every bit above it,
 * so a thread that stops halfway hides nobody else's mark. A mark is only a hint to look. */
#ifndef TICKWHEEL_BASE_MARKS_H
#define TICKWHEEL_BASE_MARKS_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define TKWI_MARKS_MAX_LEVELS 5

typedef struct {
    _Atomic(uint64_t) root;
    _Atomic(uint64_t) *levels[TKWI_MARKS_MAX_LEVELS]; /* the leaves first, the root last */
    uint32_t level_count;
} tkwi_marks;

typedef void tkwi_marks_fn(void *arg, uint32_t index);

size_t tkwi_marks_words(uint32_t last_index);

/* `marks` and `words` are zeroed. */
void tkwi_marks_init(tkwi_marks *marks, _Atomic(uint64_t) *words, uint32_t last_index);

/* Any thread. Publishes what the caller wrote. */
void tkwi_marks_set(tkwi_marks *marks, uint32_t index);

/* Owner. Clears the marks, and visits them by index. */
void tkwi_marks_sweep(tkwi_marks *marks, tkwi_marks_fn *visit, void *arg);

/* 0 if nothing is marked. */
static inline uint64_t tkwi_marks_root(const tkwi_marks *marks) {
    /* Seq_cst, with tkwi_marks_set: the owner's half of the handshake in kernel/sleeper.h. */
    return atomic_load_explicit(&marks->root, memory_order_seq_cst);
}

static inline bool tkwi_marks_are_clear(const tkwi_marks *marks) {
    return tkwi_marks_root(marks) == 0;
}

#endif
