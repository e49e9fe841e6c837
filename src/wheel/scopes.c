/* Opening, closing and pausing scopes. */
#include "base/reserved.h"
#include "kernel/route.h"
#include "kernel/scope.h"

tkw_scope tkw_scope_open(tkw_wheel *wheel, const tkw_scope_spec *spec) {
    tkwi_kernel *const kernel = tkwi_kernel_of(wheel);
    if (kernel == NULL || kernel->dying || (spec != NULL && !TKWI_RESERVED_IS_ZERO(spec))) {
        return (tkw_scope){0};
    }
    const uint64_t key = spec != NULL ? tkwi_scope_open(kernel, spec->on_end, spec->arg)
                                      : tkwi_scope_open(kernel, NULL, NULL);
    return (tkw_scope){key != 0 ? tkwi_table_handle(&kernel->claims.tables.scopes, key) : 0};
}

tkw_status tkw_scope_close(tkw_wheel *wheel, tkw_scope scope) {
    const tkwi_kernel *const kernel = tkwi_kernel_of(wheel);
    return kernel == NULL ? TKW_INVALID : tkwi_route_close(wheel, tkwi_key_of_scope(kernel, scope));
}

static tkw_status change_pauses(tkw_wheel *wheel, tkw_scope scope, tkwi_verb verb) {
    const tkwi_kernel *const kernel = tkwi_kernel_of(wheel);
    if (kernel == NULL) {
        return TKW_INVALID;
    }
    tkwi_command command = {.verb = (uint16_t)verb, .key = tkwi_key_of_scope(kernel, scope)};
    return tkwi_read_present(kernel, &command.present) ? tkwi_route_scope_change(wheel, &command)
                                                       : TKW_RANGE;
}

tkw_status tkw_scope_pause(tkw_wheel *wheel, tkw_scope scope) {
    return change_pauses(wheel, scope, TKWI_SCOPE_PAUSE);
}

tkw_status tkw_scope_resume(tkw_wheel *wheel, tkw_scope scope) {
    return change_pauses(wheel, scope, TKWI_SCOPE_RESUME);
}

bool tkw_scope_alive(const tkw_wheel *wheel, tkw_scope scope) {
    const tkwi_kernel *const kernel = tkwi_kernel_of(wheel);
    return kernel != NULL &&
           tkwi_scope_is_open(&kernel->claims.tables, tkwi_key_of_scope(kernel, scope));
}
