#include "kernel/route.h"

#include "kernel/apply.h"
#include "kernel/change.h"
#include "kernel/end.h"
#include "kernel/inbox.h"
#include "kernel/scope.h"

tkw_status tkwi_route_change(tkw_wheel *handle, tkwi_command *command, tkw_ticks needed) {
    tkwi_kernel *const kernel = handle->kernel;
    command->timer = tkwi_timer_index(&kernel->claims.tables, command->key);
    if (tkwi_owns(handle)) {
        tkwi_catch_up(kernel);
        const tkw_status status = tkwi_change_timer(kernel, command);
        tkwi_wake_for_due(kernel, status == TKW_OK ? needed : TKW_NEVER);
        return status;
    }
    const uint64_t word = tkwi_live_word(&kernel->claims, command->key);
    if (word == 0) {
        return TKW_GONE;
    }
    if (tkwi_phase_of(word) == TKWI_BATCHED && !tkwi_is_batch(handle)) {
        return TKW_BUSY;
    }
    return tkwi_send(handle, command, needed);
}

tkw_status tkwi_route_scope_change(tkw_wheel *handle, const tkwi_command *command) {
    tkwi_kernel *const kernel = handle->kernel;
    const tkw_ticks needed = command->verb == TKWI_SCOPE_PAUSE ? TKW_NEVER : 0;
    if (!tkwi_owns(handle)) {
        return tkwi_scope_is_open(&kernel->claims.tables, command->key)
                   ? tkwi_send(handle, command, needed)
                   : TKW_GONE;
    }
    tkwi_catch_up(kernel);
    const tkw_status status = tkwi_scope_change_pauses(kernel, command);
    tkwi_wake_for_due(kernel, status == TKW_OK ? needed : TKW_NEVER);
    return status;
}

TKWI_INLINE tkw_status wake_for_endings(tkwi_kernel *kernel, tkw_status status) {
    if (kernel->has_endings) {
        tkwi_wake_for(kernel, 0);
    }
    return status;
}

tkw_status tkwi_route_cancel(tkw_wheel *handle, uint64_t key, tkw_end cause) {
    if (!tkwi_owns(handle)) {
        return tkwi_send_cancel(handle, key, cause);
    }
    tkwi_kernel *const kernel = (tkwi_kernel *)handle;
    tkwi_catch_up(kernel);
    return wake_for_endings(kernel, tkwi_end_timer(kernel, key, cause));
}

tkw_status tkwi_route_close(tkw_wheel *handle, uint64_t scope_key) {
    if (!tkwi_owns(handle)) {
        return tkwi_send_close(handle, scope_key);
    }
    tkwi_kernel *const kernel = (tkwi_kernel *)handle;
    tkwi_catch_up(kernel);
    return wake_for_endings(kernel, tkwi_scope_close(kernel, scope_key));
}
