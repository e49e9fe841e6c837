/* Setting timers. Each call is the kernel's one set, compiled for the owner and for the rest. */
#include "kernel/set.h"

TKWI_INLINE tkw_status set_as(tkw_wheel *wheel, bool as_owner, const tkw_spec *spec,
                              tkw_timer *out) {
    tkwi_new_timer timer;
    const tkw_status status = spec == NULL || (!as_owner && tkwi_kernel_of(wheel) == NULL)
                                  ? TKW_INVALID
                                  : tkwi_set_begin(wheel, as_owner, spec, TKWI_BY_USER, &timer);
    if (TKWI_UNLIKELY(status != TKW_OK)) {
        if (out != NULL) {
            out->id = 0;
        }
        return status;
    }
    if (out != NULL) {
        *out = tkwi_new_handle(as_owner ? (tkwi_kernel *)wheel : wheel->kernel, &timer);
    }
    tkwi_set_finish(wheel, as_owner, &timer);
    return TKW_OK;
}

static TKWI_OUT_OF_LINE tkw_status set_elsewhere(tkw_wheel *wheel, const tkw_spec *spec,
                                                 tkw_timer *out) {
    return set_as(wheel, false, spec, out);
}

tkw_status tkw_set(tkw_wheel *wheel, const tkw_spec *spec, tkw_timer *out) {
    return tkwi_owned(wheel) != NULL ? set_as(wheel, true, spec, out)
                                     : set_elsewhere(wheel, spec, out);
}

TKWI_INLINE tkw_timer after_as(tkw_wheel *wheel, bool as_owner, tkw_ticks delay, tkw_fn *fn,
                               void *arg) {
    tkw_timer timer;
    (void)set_as(wheel, as_owner, &(tkw_spec){.fn = fn, .arg = arg, .delay = delay}, &timer);
    return timer;
}

static TKWI_OUT_OF_LINE tkw_timer after_elsewhere(tkw_wheel *wheel, tkw_ticks delay, tkw_fn *fn,
                                                  void *arg) {
    return after_as(wheel, false, delay, fn, arg);
}

tkw_timer tkw_after(tkw_wheel *wheel, tkw_ticks delay, tkw_fn *fn, void *arg) {
    return tkwi_owned(wheel) != NULL ? after_as(wheel, true, delay, fn, arg)
                                     : after_elsewhere(wheel, delay, fn, arg);
}

tkw_timer tkw_every(tkw_wheel *wheel, tkw_ticks period, tkw_fn *fn, void *arg) {
    tkw_timer timer = {0};
    if (period != 0) {
        (void)tkw_set(wheel, &(tkw_spec){.fn = fn, .arg = arg, .period = period}, &timer);
    }
    return timer;
}
