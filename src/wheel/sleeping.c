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

/* Callers compare their delays as if at full pace, so with haste a later one may be due sooner. */
static tkw_ticks tick_for_callers(const tkwi_kernel *kernel, tkw_ticks until) {
    const tkw_ticks now = kernel->schedule.now;
    return until == TKW_NEVER ? until : now + (until - now) * tkwi_max(kernel->most_rate, 1);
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
    const uint64_t most_rate = kernel->most_rate;
    const tkw_ticks shown = tick_for_callers(kernel, until);
    tkwi_sleeper_begin(&kernel->sleeper, shown);
    if (tkwi_intake_has_work(kernel)) {
        const tkw_ticks sooner = tkwi_next_wake(kernel);
        /* Haste that comes in now would outdate what the callers have seen. */
        until = tkwi_min(until, kernel->most_rate == most_rate ? sooner : kernel->first_open);
        tkwi_sleeper_shorten(&kernel->sleeper, shown,
                             tkwi_min(shown, tick_for_callers(kernel, until)));
    }
    tkwi_counters_show(kernel);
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
