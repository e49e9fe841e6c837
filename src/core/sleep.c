/* How long the owner may sleep. */
#include "core/wheel.h"

static tkw_ticks next_wake(tkwi_wheel *wheel) {
    tkwi_catch_up_fully(wheel);
    tkwi_levels *const levels = &wheel->levels;
    tkwi_slots_settle(&levels->slots);
    /* Inside a pass, the timers that it has taken are in no slot. */
    if (wheel->tick_open && (wheel->busy || tkwi_levels_groups_due(levels, levels->now) != 0)) {
        return levels->now;
    }
    if (!tkwi_queue_is_empty(&wheel->batches) ||
        (wheel->first_notice | wheel->first_emptied) != 0) {
        return levels->now + 1;
    }
    return tkwi_levels_next_stop(levels, levels->now + 1);
}

tkw_status tkw_next_wake(tkw_wheel *handle, tkw_ticks *tick) {
    const tkw_status status = tkwi_check_owner(handle);
    if (status != TKW_OK) {
        return status;
    }
    if (tick == NULL) {
        return TKW_INVALID;
    }
    *tick = next_wake(handle->wheel);
    return TKW_OK;
}

tkw_status tkw_sleep_begin(tkw_wheel *handle, tkw_ticks *tick) {
    const tkw_status status = tkwi_check_idle_owner(handle);
    if (status != TKW_OK) {
        return status;
    }
    tkwi_wheel *const wheel = handle->wheel;
    if (tick == NULL || wheel->wake == NULL || wheel->tick_open) {
        return TKW_INVALID;
    }
    tkw_ticks until = next_wake(wheel);
    tkwi_sleeper_lie_down(&wheel->sleeper, until);
    if (tkwi_intake_has_work(wheel)) {
        const tkw_ticks sooner = next_wake(wheel);
        if (sooner < until) {
            tkwi_sleeper_shorten(&wheel->sleeper, until, sooner);
            until = sooner;
        }
    }
    *tick = until;
    return TKW_OK;
}

tkw_status tkw_sleep_end(tkw_wheel *handle) {
    const tkw_status status = tkwi_check_owner(handle);
    if (status == TKW_OK) {
        tkwi_sleeper_get_up(&handle->wheel->sleeper);
    }
    return status;
}
