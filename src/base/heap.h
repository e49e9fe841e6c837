/* A pairing heap of row indices, least first. Its links lie in the rows, so it needs no memory.
 *
 * A heap is the index of its root, which its user keeps; 0 is the empty heap. Any number of heaps
 * can share a table, if each row is in at most one. It is all inline, so that the comparison is
 * too: wrap a call that is made in several places. */
#ifndef TICKWHEEL_BASE_HEAP_H
#define TICKWHEEL_BASE_HEAP_H

#include "platform/compiler.h"

#include <stdbool.h>

/* They mean nothing while the row is in no heap. */
typedef struct {
    uint32_t child;
    uint32_t next; /* sibling; unset in a root */
    uint32_t back; /* the previous sibling, or else the parent; unset in a root */
} tkwi_heap_links;

typedef bool tkwi_heap_before_fn(const void *context, uint32_t one, uint32_t other);

/* Where the links are, and how rows compare. Rows that tie come out in no promised order. */
typedef struct {
    void *links;   /* those of row 0 */
    size_t stride; /* the size of a row */
    tkwi_heap_before_fn *before;
    const void *context;
} tkwi_heap_rows;

TKWI_INLINE tkwi_heap_links *tkwi_heap_links_at(tkwi_heap_rows rows, uint32_t index) {
    return (void *)((char *)rows.links + (size_t)index * rows.stride);
}

/* Joins two heaps, either of which may be empty, and gives the root. O(1). */
TKWI_INLINE uint32_t tkwi_heap_meld(tkwi_heap_rows rows, uint32_t one, uint32_t other) {
    if (one == 0 || other == 0) {
        return one | other;
    }
    const uint32_t root = rows.before(rows.context, other, one) ? other : one;
    const uint32_t child = one ^ other ^ root;
    const uint32_t sibling = tkwi_heap_links_at(rows, root)->child;
    tkwi_heap_links_at(rows, child)->next = sibling;
    tkwi_heap_links_at(rows, child)->back = root;
    if (sibling != 0) {
        tkwi_heap_links_at(rows, sibling)->back = child;
    }
    tkwi_heap_links_at(rows, root)->child = child;
    return root;
}

/* O(1). */
TKWI_INLINE void tkwi_heap_push(tkwi_heap_rows rows, uint32_t *root, uint32_t index) {
    tkwi_heap_links_at(rows, index)->child = 0;
    *root = tkwi_heap_meld(rows, *root, index);
}

/* Pairs the children from the front, and melds the pairs from the back. Both passes are needed
 * for the amortised bound. */
TKWI_INLINE uint32_t tkwi_heap_meld_children(tkwi_heap_rows rows, uint32_t parent) {
    uint32_t pairs = 0;
    for (uint32_t one = tkwi_heap_links_at(rows, parent)->child; one != 0;) {
        const uint32_t other = tkwi_heap_links_at(rows, one)->next;
        const uint32_t rest = other != 0 ? tkwi_heap_links_at(rows, other)->next : 0;
        const uint32_t pair = tkwi_heap_meld(rows, one, other);
        tkwi_heap_links_at(rows, pair)->next = pairs;
        pairs = pair;
        one = rest;
    }
    uint32_t root = 0;
    while (pairs != 0) {
        const uint32_t rest = tkwi_heap_links_at(rows, pairs)->next;
        root = tkwi_heap_meld(rows, root, pairs);
        pairs = rest;
    }
    return root;
}

/* Takes the least row out of a heap that is not empty. O(log n) amortised. */
TKWI_INLINE uint32_t tkwi_heap_pop(tkwi_heap_rows rows, uint32_t *root) {
    const uint32_t least = *root;
    TKWI_ASSERT(least != 0);
    *root = tkwi_heap_meld_children(rows, least);
    return least;
}

/* Detaches a row that is not the root, with all that is below it. */
TKWI_INLINE void tkwi_heap_cut(tkwi_heap_rows rows, uint32_t index) {
    const tkwi_heap_links *links = tkwi_heap_links_at(rows, index);
    tkwi_heap_links *back = tkwi_heap_links_at(rows, links->back);
    TKWI_ASSERT(back->child == index || back->next == index);
    *(back->child == index ? &back->child : &back->next) = links->next;
    if (links->next != 0) {
        tkwi_heap_links_at(rows, links->next)->back = links->back;
    }
}

/* Takes out any row that is in the heap. O(log n) amortised. */
TKWI_INLINE void tkwi_heap_remove(tkwi_heap_rows rows, uint32_t *root, uint32_t index) {
    uint32_t rest = 0;
    if (index != *root) {
        tkwi_heap_cut(rows, index);
        rest = *root;
    }
    *root = tkwi_heap_meld(rows, rest, tkwi_heap_meld_children(rows, index));
}

/* Restores the order after a row of the heap has come to compare earlier. O(1). */
TKWI_INLINE void tkwi_heap_raise(tkwi_heap_rows rows, uint32_t *root, uint32_t index) {
    if (index != *root) {
        tkwi_heap_cut(rows, index);
        *root = tkwi_heap_meld(rows, *root, index);
    }
}

#endif
