/* One pass: take what is due, sort it by place, and call it. */
#ifndef TICKWHEEL_KERNEL_PASS_H
#define TICKWHEEL_KERNEL_PASS_H

#include "kernel/kernel.h"

/* Calls what is due now in the groups whose bits are set, which tkwi_groups_due gave. False if
 * there was nothing, because all that the slots held had been put off. */
bool tkwi_run_pass(tkwi_kernel *kernel, uint32_t groups);

/* The same in steps, for a budget or a parallel group. This takes what is due, which is then left
 * for tkwi_pass_go_on. */
bool tkwi_pass_begin(tkwi_kernel *kernel, uint32_t groups);

/* Makes the pass's calls until the wheel has made `call_limit` in all. False if it stopped just
 * before one more. A parallel pass stops only before its first. */
bool tkwi_pass_go_on(tkwi_kernel *kernel, uint64_t call_limit);

/* Makes what is still due in those groups due on the next tick. */
void tkwi_carry_over(tkwi_kernel *kernel, uint32_t groups);

#endif
