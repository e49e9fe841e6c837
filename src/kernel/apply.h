/* The owner applies what other threads have queued, submitted, cancelled and closed. None of this
 * runs the user's code. */
#ifndef TICKWHEEL_KERNEL_APPLY_H
#define TICKWHEEL_KERNEL_APPLY_H

#include "kernel/kernel.h"

/* Applies a list of calls that starts with the oldest. */
void tkwi_apply_list(tkwi_kernel *kernel, tkwi_node *oldest);

void tkwi_apply_plain_calls(tkwi_kernel *kernel);

/* Comes before each of the owner's own calls. */
TKWI_INLINE void tkwi_catch_up(tkwi_kernel *kernel) {
    if (TKWI_UNLIKELY(!tkwi_queue_is_empty(&kernel->plain_calls))) {
        tkwi_apply_plain_calls(kernel);
    }
}

/* The same, and collects what other threads have cancelled and closed. */
void tkwi_catch_up_fully(tkwi_kernel *kernel);

/* Applies the plain calls, and then the submitted batches by key. */
void tkwi_apply_queues(tkwi_kernel *kernel);

#endif
