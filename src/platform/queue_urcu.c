/* The queue on liburcu's cds_lfstack. Push with pop-all needs no RCU, so threads do not register.
 * _LGPL_SOURCE stays undefined, so that none of liburcu's code is compiled into ours. */
#include "platform/queue.h"

#if TKW_URCU

#include <urcu/lfstack.h>

_Static_assert(sizeof(tkwi_node) == sizeof(struct cds_lfs_node), "a node is liburcu's node");
_Static_assert(sizeof(tkwi_queue) == sizeof(struct __cds_lfs_stack), "a queue is liburcu's stack");

static cds_lfs_stack_ptr_t stack_of(tkwi_queue *queue) {
    return (cds_lfs_stack_ptr_t){._s = (struct __cds_lfs_stack *)queue};
}

void tkwi_queue_push(tkwi_queue *queue, tkwi_node *node) {
    /* liburcu's push is a full barrier that ThreadSanitizer cannot see. This release shows it the
     * same edge, and pairs with the load in tkwi_nodes_reverse. */
    atomic_store_explicit(&node->next, NULL, memory_order_release);
    (void)cds_lfs_push(stack_of(queue), (struct cds_lfs_node *)node);
}

tkwi_node *tkwi_queue_take_all(tkwi_queue *queue) {
    return (tkwi_node *)__cds_lfs_pop_all(stack_of(queue));
}

#endif
