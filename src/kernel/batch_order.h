/* The order in which an intake applies batches. */
#ifndef TICKWHEEL_KERNEL_BATCH_ORDER_H
#define TICKWHEEL_KERNEL_BATCH_ORDER_H

#include "kernel/command.h"

static inline uint64_t tkwi_batch_key(tkwi_node *batch) {
    return tkwi_key_of_batch(TKWI_CONTAINER(tkwi_message, node, batch));
}

/* Sorts a list of batches by key. Equal keys keep their order. */
tkwi_node *tkwi_sort_batches(tkwi_node *first);

#endif
