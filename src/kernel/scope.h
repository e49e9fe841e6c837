/* Scopes: timers that pause and end together. */
#ifndef TICKWHEEL_KERNEL_SCOPE_H
#define TICKWHEEL_KERNEL_SCOPE_H

#include "kernel/kernel.h"

/* Any thread. Gives the new scope's key, or 0. `on_end` may be NULL. */
uint64_t tkwi_scope_open(tkwi_kernel *kernel, tkw_fn *on_end, void *arg);

/* The same with a family that the caller has filled in, and must then have linked. */
uint64_t tkwi_scope_open_family(tkwi_kernel *kernel, tkw_fn *on_end, void *arg,
                                uint32_t family_index);

/* The rest is for the owner. This answers as the public call does. */
tkw_status tkwi_scope_close(tkwi_kernel *kernel, uint64_t scope_key);

/* Ends a CLOSED scope's timers and descendants, and finishes them, children first. Any other scope
 * is left alone. */
void tkwi_scope_empty(tkwi_kernel *kernel, uint32_t scope_index);

/* Frees a scope whose timers have ended, or queues its on_end. */
void tkwi_scope_finish(tkwi_kernel *kernel, uint32_t scope_index);

/* Finishes the scopes that are still open, once every timer has ended. */
void tkwi_scopes_destroy_open(tkwi_kernel *kernel);

void tkwi_give_on_ends(tkwi_kernel *kernel, uint32_t first);

#endif
