/* How long the owner may sleep. */
#include "kernel/tick.h"

tkw_status tkw_next_wake(tkw_wheel *wheel, tkw_ticks *tick) {
    const tkw_status status = tkwi_check_owner(wheel);
    if (status != TKW_OK) {
        return status;
    }
    if (tick == NULL) {
        return TKW_INVALID;
    }
    *tick = tkwi_next_wake(wheel->kernel);
    return TKW_OK;
}

tkw_status tkw_sleep_begin(tkw_wheel *wheel, tkw_ticks *tick) {
    const tkw_status status = tkwi_check_idle_owner(wheel);
    if (status != TKW_OK) {
        return status;
    }
    tkwi_kernel *const kernel = wheel->kernel;
    if (tick == NULL || kernel->wake == NULL || tkwi_tick_is_open(kernel)) {
        return TKW_INVALID;
    }
    tkw_ticks until = tkwi_next_wake(kernel);
    tkwi_sleeper_begin(&kernel->sleeper, until);
    if (tkwi_intake_has_work(kernel)) {
        const tkw_ticks sooner = tkwi_next_wake(kernel);
        if (sooner < until) {
            tkwi_sleeper_shorten(&kernel->sleeper, until, sooner);
            until = sooner;
        }
    }
    *tick = until;
    return TKW_OK;
}

tkw_status tkw_sleep_end(tkw_wheel *wheel) {
    const tkw_status status = tkwi_check_owner(wheel);
    if (status == TKW_OK) {
        tkwi_sleeper_end(&wheel->kernel->sleeper);
    }
    return status;
}
