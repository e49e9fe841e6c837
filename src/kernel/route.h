/* A change by any route: the owner applies it at once, and others queue or record it. These answer
 * as the public calls do, for a handle that is not null and not submitted. */
#ifndef TICKWHEEL_KERNEL_ROUTE_H
#define TICKWHEEL_KERNEL_ROUTE_H

#include "kernel/kernel.h"

/* For a command that has a timer's key, and is no cancel. It fills in the index. `needed` is the
 * first tick on which the change may give the owner work, or TKW_NEVER. */
tkw_status tkwi_route_change(tkw_wheel *handle, tkwi_command *command, tkw_ticks needed);

/* Opens a scope with a valid rate, and a parent or 0. Gives its key, or 0. */
uint64_t tkwi_route_open(tkw_wheel *handle, tkw_fn *on_end, void *arg, uint64_t parent_key,
                         tkw_rate rate);

/* What a layer does for a new scope before the owner can pause or end it with its parent. */
typedef struct {
    void (*run)(void *arg, uint64_t scope_key);
    void *arg;
} tkwi_preparation;

/* The same, with a preparation or NULL. */
uint64_t tkwi_route_open_prepared(tkw_wheel *handle, tkw_fn *on_end, void *arg, uint64_t parent_key,
                                  tkw_rate rate, const tkwi_preparation *preparation);

/* For a scope's pause, resume or change of rate. */
tkw_status tkwi_route_scope_change(tkw_wheel *handle, const tkwi_command *command);

tkw_status tkwi_route_cancel(tkw_wheel *handle, uint64_t key, tkw_end cause);
tkw_status tkwi_route_close(tkw_wheel *handle, uint64_t scope_key);

#endif
