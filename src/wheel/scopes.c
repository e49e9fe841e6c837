/* Opening, closing, pausing and pacing scopes. */
#include "base/reserved.h"
#include "kernel/family.h"
#include "kernel/inbox.h"
#include "kernel/route.h"
#include "kernel/scope.h"

static uint64_t open_by_spec(tkw_wheel *wheel, const tkw_scope_spec *spec) {
    const bool has_rate = (spec->rate.numerator | spec->rate.denominator) != 0;
    const tkw_rate rate = has_rate ? spec->rate : (tkw_rate){1, 1};
    const uint64_t parent =
        spec->parent.id != 0 ? tkwi_key_of_scope(wheel->kernel, spec->parent) : 0;
    if (!TKWI_RESERVED_IS_ZERO(spec) || tkwi_check_rate(rate) != TKW_OK ||
        (spec->parent.id != 0 && parent == 0)) {
        return 0;
    }
    return tkwi_route_open(wheel, spec->on_end, spec->arg, parent, rate);
}

tkw_scope tkw_scope_open(tkw_wheel *wheel, const tkw_scope_spec *spec) {
    tkwi_kernel *const kernel = tkwi_kernel_of(wheel);
    if (kernel == NULL || kernel->dying) {
        return (tkw_scope){0};
    }
    const uint64_t key =
        spec != NULL ? open_by_spec(wheel, spec) : tkwi_scope_open(kernel, NULL, NULL);
    return (tkw_scope){key != 0 ? tkwi_table_handle(&kernel->claims.tables.scopes, key) : 0};
}

tkw_status tkw_scope_close(tkw_wheel *wheel, tkw_scope scope) {
    const tkwi_kernel *const kernel = tkwi_kernel_of(wheel);
    return kernel == NULL ? TKW_INVALID : tkwi_route_close(wheel, tkwi_key_of_scope(kernel, scope));
}

static tkw_status change(tkw_wheel *wheel, tkw_scope scope, tkwi_verb verb, tkw_ticks ticks) {
    const tkwi_kernel *const kernel = tkwi_kernel_of(wheel);
    if (kernel == NULL) {
        return TKW_INVALID;
    }
    tkwi_command command = {
        .verb = (uint16_t)verb, .key = tkwi_key_of_scope(kernel, scope), .ticks = ticks};
    return tkwi_read_present_for(kernel, wheel, &command.present)
               ? tkwi_route_scope_change(wheel, &command)
               : TKW_RANGE;
}

tkw_status tkw_scope_pause(tkw_wheel *wheel, tkw_scope scope) {
    return change(wheel, scope, TKWI_SCOPE_PAUSE, 0);
}

tkw_status tkw_scope_resume(tkw_wheel *wheel, tkw_scope scope) {
    return change(wheel, scope, TKWI_SCOPE_RESUME, 0);
}

tkw_status tkw_scope_set_rate(tkw_wheel *wheel, tkw_scope scope, tkw_rate rate) {
    const tkw_status status = tkwi_kernel_of(wheel) != NULL ? tkwi_check_rate(rate) : TKW_INVALID;
    return status == TKW_OK ? change(wheel, scope, TKWI_SCOPE_RATE, tkwi_pack_rate(rate)) : status;
}

bool tkw_scope_alive(const tkw_wheel *wheel, tkw_scope scope) {
    const tkwi_kernel *const kernel = tkwi_kernel_of(wheel);
    return kernel != NULL &&
           tkwi_scope_is_open(&kernel->claims.tables, tkwi_key_of_scope(kernel, scope));
}
