/* An intrusive pairing heap, least (key, place) first. A heap is its root; NULL is empty. */
#ifndef TICKWHEEL_LOOP_HEAP_H
#define TICKWHEEL_LOOP_HEAP_H

#include <stdint.h>

typedef struct tkwi_heap_node {
    uint64_t key;
    uint64_t place;
    struct tkwi_heap_node *child;
    struct tkwi_heap_node *sibling;
    struct tkwi_heap_node *before; /* the elder sibling, or the parent; NULL in a root */
} tkwi_heap_node;

/* Joins two heaps. A node that is in no heap is a heap of one. O(1). */
tkwi_heap_node *tkwi_heap_meld(tkwi_heap_node *one, tkwi_heap_node *other);

/* Takes any node out. `root` matters only if the node is a root. O(log n) amortised. */
void tkwi_heap_remove(tkwi_heap_node **root, tkwi_heap_node *node);

#endif
