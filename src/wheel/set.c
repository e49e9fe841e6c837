/* Setting timers. Each call is the kernel's one set, compiled for each kind of caller. */
#include "kernel/set.h"

TKWI_INLINE tkw_status set_as(tkwi_kernel *kernel, tkw_wheel *wheel, tkwi_caller caller,
                              const tkw_spec *spec, tkw_timer *out) {
    tkwi_new_timer timer;
    const tkw_status status = tkwi_set_begin_as(kernel, wheel, caller, spec, TKWI_BY_USER, &timer);
    if (out != NULL) {
        *out = TKWI_LIKELY(status == TKW_OK) ? tkwi_new_handle(kernel, &timer) : (tkw_timer){0};
    }
    if (TKWI_LIKELY(status == TKW_OK)) {
        tkwi_set_finish_as(kernel, wheel, caller, &timer);
    }
    return status;
}

TKWI_INLINE tkw_status set_off_owner(tkw_wheel *wheel, const tkw_spec *spec, tkw_timer *out) {
    tkwi_kernel *const kernel = tkwi_kernel_of(wheel);
    if (TKWI_LIKELY(kernel != NULL && spec != NULL)) {
        return set_as(kernel, wheel, TKWI_FROM_ELSEWHERE, spec, out);
    }
    if (out != NULL) {
        out->id = 0;
    }
    return TKW_INVALID;
}

static TKWI_OUT_OF_LINE tkw_status set_elsewhere(tkw_wheel *wheel, const tkw_spec *spec,
                                                 tkw_timer *out) {
    return set_off_owner(wheel, spec, out);
}

tkw_status tkw_set(tkw_wheel *wheel, const tkw_spec *spec, tkw_timer *out) {
    tkwi_kernel *const kernel = tkwi_owned(wheel);
    return TKWI_LIKELY(kernel != NULL && spec != NULL)
               ? set_as(kernel, wheel, TKWI_FROM_OWNER, spec, out)
               : set_elsewhere(wheel, spec, out);
}

static TKWI_OUT_OF_LINE tkw_timer after_in_general(tkw_wheel *wheel, tkw_ticks delay, tkw_fn *fn,
                                                   void *arg) {
    const tkw_spec spec = {.fn = fn, .arg = arg, .delay = delay};
    tkwi_kernel *const kernel = tkwi_owned(wheel);
    tkw_timer timer;
    (void)(kernel != NULL ? set_as(kernel, wheel, TKWI_FROM_OWNER, &spec, &timer)
                          : set_off_owner(wheel, &spec, &timer));
    return timer;
}

tkw_timer tkw_after(tkw_wheel *wheel, tkw_ticks delay, tkw_fn *fn, void *arg) {
    tkwi_kernel *const kernel = tkwi_owned(wheel);
    if (TKWI_UNLIKELY(kernel == NULL || !tkwi_owner_is_ready(kernel))) {
        return after_in_general(wheel, delay, fn, arg);
    }
    tkw_timer timer;
    (void)set_as(kernel, wheel, TKWI_FROM_READY_OWNER,
                 &(tkw_spec){.fn = fn, .arg = arg, .delay = delay}, &timer);
    return timer;
}

tkw_timer tkw_every(tkw_wheel *wheel, tkw_ticks period, tkw_fn *fn, void *arg) {
    tkw_timer timer = {0};
    if (period != 0) {
        (void)tkw_set(wheel, &(tkw_spec){.fn = fn, .arg = arg, .period = period}, &timer);
    }
    return timer;
}
