/* The queue in C11 atomics, for platforms without liburcu and for the memory-model checker. */
#include "platform/queue.h"

#if !TKW_URCU

void tkwi_queue_push(tkwi_queue *queue, tkwi_node *node) {
    tkwi_node *top = atomic_load_explicit(&queue->top, memory_order_relaxed);
    /* Releases to tkwi_queue_take_all. Seq_cst, with tkwi_queue_is_empty, for kernel/sleeper.h. */
    do {
        tkwi_node_link(node, top);
    } while (!atomic_compare_exchange_weak_explicit(&queue->top, &top, node, memory_order_seq_cst,
                                                    memory_order_relaxed));
}

tkwi_node *tkwi_queue_take_all(tkwi_queue *queue) {
    /* Acquires from every push: they form one release sequence. */
    return atomic_exchange_explicit(&queue->top, (tkwi_node *)NULL, memory_order_acquire);
}

#endif
