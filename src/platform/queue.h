/* A lock-free queue from many threads to one: a stack that the consumer empties in one step.
 *
 * A push is a single compare-and-swap, so a thread that stops inside it hides nobody else's node.
 * Nodes are never popped one by one, so there is no ABA problem and no reclamation scheme.
 * queue_urcu.c and queue_c11.c implement the same two operations, and TKW_URCU chooses. */
#ifndef TICKWHEEL_PLATFORM_QUEUE_H
#define TICKWHEEL_PLATFORM_QUEUE_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

#ifndef TKW_URCU
#define TKW_URCU 0
#endif

typedef struct tkwi_node {
    _Atomic(struct tkwi_node *) next;
} tkwi_node;

/* Empty when zeroed. */
typedef struct {
    _Atomic(tkwi_node *) top;
} tkwi_queue;

/* Publishes what the caller wrote, and is sequentially consistent for the sleep handshake. */
void tkwi_queue_push(tkwi_queue *queue, tkwi_node *node);

/* Takes every node, the newest first. */
tkwi_node *tkwi_queue_take_all(tkwi_queue *queue);

static inline const tkwi_node *tkwi_queue_top(const tkwi_queue *queue) {
    /* Seq_cst, with the push: the owner's half of the handshake in kernel/sleeper.h. */
    return atomic_load_explicit(&queue->top, memory_order_seq_cst);
}

static inline bool tkwi_queue_is_empty(const tkwi_queue *queue) {
    return tkwi_queue_top(queue) == NULL;
}

/* For nodes that belong to the caller. */
static inline tkwi_node *tkwi_node_next(const tkwi_node *node) {
    return atomic_load_explicit(&node->next, memory_order_relaxed);
}

static inline void tkwi_node_link(tkwi_node *node, tkwi_node *next) {
    atomic_store_explicit(&node->next, next, memory_order_relaxed);
}

/* Turns a list that starts with its newest node round. */
static inline tkwi_node *tkwi_nodes_reverse(tkwi_node *node) {
    tkwi_node *oldest = NULL;
    while (node != NULL) {
        /* Acquire, only for ThreadSanitizer: pairs with the store in queue_urcu.c's push. */
        tkwi_node *const older = atomic_load_explicit(&node->next, memory_order_acquire);
        tkwi_node_link(node, oldest);
        oldest = node;
        node = older;
    }
    return oldest;
}

/* Takes every node, the oldest first. */
static inline tkwi_node *tkwi_queue_take_in_order(tkwi_queue *queue) {
    return tkwi_nodes_reverse(tkwi_queue_take_all(queue));
}

#endif
