/* An intake: the owner applies what waits, and then gives the notices and on_ends. */
#ifndef TICKWHEEL_KERNEL_INTAKE_H
#define TICKWHEEL_KERNEL_INTAKE_H

#include "kernel/kernel.h"

/* Callbacks run, so the kernel is `busy`. The tick may be open, but no pass is in progress. */
void tkwi_intake(tkwi_kernel *kernel);

TKWI_INLINE bool tkwi_intake_has_work(const tkwi_kernel *kernel) {
    return ((uintptr_t)tkwi_queue_top(&kernel->plain_calls) |
            (uintptr_t)tkwi_queue_top(&kernel->batches) | tkwi_marks_root(&kernel->ends) |
            kernel->cancelled_count | (uint64_t)kernel->has_endings) != 0;
}

TKWI_INLINE void tkwi_intake_if_needed(tkwi_kernel *kernel) {
    if (TKWI_UNLIKELY(tkwi_intake_has_work(kernel))) {
        tkwi_intake(kernel);
    }
}

/* Whether a notice or an on_end waits. */
static inline bool tkwi_endings_wait(const tkwi_kernel *kernel) {
    return (kernel->first_notice | kernel->first_emptied) != 0 ||
           kernel->first_layer_notice != NULL;
}

/* A wheel's end, in two steps. The first ends every timer and scope, and runs no callback. The
 * second gives the notices, tells the layers, and gives the on_ends. */
void tkwi_end_everything(tkwi_kernel *kernel);
void tkwi_last_intake(tkwi_kernel *kernel);

#endif
