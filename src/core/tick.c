/* A tick from its opening to its closing, and the advance over many. */
#include "core/wheel.h"

#define EVERY_GROUP UINT32_MAX

TKWI_INLINE void intake_if_needed(tkwi_wheel *wheel) {
    if (TKWI_UNLIKELY(tkwi_intake_has_work(wheel))) {
        tkwi_intake(wheel);
    }
}

TKWI_INLINE void move_to(tkwi_wheel *wheel, tkw_ticks tick) {
    wheel->levels.now = tick;
    atomic_store_explicit(&wheel->shared_now, tick, memory_order_relaxed);
}

/* Runs one group, or with EVERY_GROUP the closing. It has had `passes` so far. */
TKWI_INLINE void run_passes(tkwi_wheel *wheel, uint32_t groups, uint32_t passes) {
    for (;; passes++) {
        intake_if_needed(wheel);
        const uint32_t due = tkwi_levels_groups_due(&wheel->levels, wheel->levels.now) & groups;
        if (due == 0) {
            return;
        }
        if (passes == wheel->max_passes) {
            tkwi_carry_over(wheel, due);
            return;
        }
        if (!tkwi_run_pass(wheel, due)) {
            return;
        }
    }
}

TKWI_INLINE void open_tick(tkwi_wheel *wheel) {
    intake_if_needed(wheel);
    move_to(wheel, wheel->levels.now + 1);
    if (TKWI_UNLIKELY(wheel->levels.now >= wheel->levels.next_cascade)) {
        tkwi_levels_cascade(&wheel->levels);
    }
    wheel->tick_open = true;
    wheel->next_group = 0;
}

TKWI_INLINE void run_groups_before(tkwi_wheel *wheel, uint32_t end) {
    while (wheel->next_group < end) {
        run_passes(wheel, UINT32_C(1) << wheel->next_group++, 0);
    }
}

TKWI_INLINE void close_tick(tkwi_wheel *wheel) {
    run_groups_before(wheel, wheel->levels.groups);
    run_passes(wheel, EVERY_GROUP, 0);
    wheel->tick_open = false;
}

/* From here callbacks may run, and the owner is awake. */
TKWI_INLINE void enter(tkwi_wheel *wheel) {
    tkwi_begin_callbacks(wheel);
    tkwi_slots_settle(&wheel->levels.slots);
    if (wheel->wake != NULL) {
        tkwi_sleeper_get_up(&wheel->sleeper);
    }
}

TKWI_INLINE tkw_status leave(tkwi_wheel *wheel) {
    wheel->busy = false;
    return TKW_OK;
}

TKWI_INLINE tkw_status check_start(const tkw_wheel *handle, tkw_ticks ticks) {
    const tkw_status status = tkwi_check_idle_owner(handle);
    if (status != TKW_OK) {
        return status;
    }
    const tkwi_wheel *const wheel = (const tkwi_wheel *)handle;
    if (wheel->tick_open) {
        return TKW_INVALID;
    }
    return ticks > TKW_MAX_DELAY || wheel->levels.now + ticks > TKW_MAX_TICK ? TKW_RANGE : TKW_OK;
}

static tkw_status check_open(const tkw_wheel *handle) {
    const tkw_status status = tkwi_check_idle_owner(handle);
    return status == TKW_OK && !handle->wheel->tick_open ? TKW_INVALID : status;
}

static TKWI_OUT_OF_LINE tkw_status tick_in_general(tkw_wheel *handle) {
    const tkw_status status = check_start(handle, 1);
    if (status != TKW_OK) {
        return status;
    }
    tkwi_wheel *const wheel = handle->wheel;
    enter(wheel);
    open_tick(wheel);
    close_tick(wheel);
    if (!wheel->no_shortcuts && wheel->levels.groups == 1) {
        const tkw_ticks cascade = wheel->levels.next_cascade;
        wheel->plain_until = cascade < TKW_MAX_TICK ? cascade : TKW_MAX_TICK;
    }
    return leave(wheel);
}

static TKWI_OUT_OF_LINE void close_after_one_pass(tkwi_wheel *wheel) {
    run_passes(wheel, 1, 1);
    run_passes(wheel, EVERY_GROUP, 0);
}

/* Intakes with no callback between them find the same, so one look serves for all. */
static TKWI_OUT_OF_LINE tkw_status run_plain_tick(tkwi_wheel *wheel) {
    const tkw_ticks plain_until = wheel->plain_until;
    tkwi_begin_callbacks(wheel);
    wheel->tick_open = true;
    if (wheel->levels.slots.bits[tkwi_near_slot(wheel->levels.now, 0)] == 1 &&
        wheel->levels.slots.timers <= TKWI_FITS_IN_CACHE) {
        tkwi_run_pass_of_one(wheel);
    } else {
        (void)tkwi_run_pass(wheel, 1);
    }
    if (TKWI_UNLIKELY(
            tkwi_intake_has_work(wheel) ||
            tkwi_slots_occupied(&wheel->levels.slots, tkwi_near_slot(wheel->levels.now, 0)))) {
        close_after_one_pass(wheel);
    }
    wheel->tick_open = false;
    wheel->plain_until = plain_until;
    return leave(wheel);
}

/* The short way is for a wheel with one group and no hooks, and no cascade or intake to do. */
tkw_status tkw_tick(tkw_wheel *handle) {
    if (TKWI_UNLIKELY(handle == NULL || !tkwi_owns(handle))) {
        return tick_in_general(handle);
    }
    tkwi_wheel *const wheel = (tkwi_wheel *)handle;
    const tkw_ticks tick = wheel->levels.now + 1;
    if (TKWI_UNLIKELY(tick >= wheel->plain_until || tkwi_intake_has_work(wheel))) {
        return tick_in_general(handle);
    }
    const bool due = tkwi_slots_occupied(&wheel->levels.slots, tkwi_near_slot(tick, 0));
    move_to(wheel, tick);
    return TKWI_UNLIKELY(due) ? run_plain_tick(wheel) : TKW_OK;
}

static TKWI_OUT_OF_LINE tkw_status run_ticks(tkw_wheel *handle, tkw_ticks ticks) {
    const tkw_status status = check_start(handle, ticks);
    if (status != TKW_OK) {
        return status;
    }
    tkwi_wheel *const wheel = handle->wheel;
    tkwi_levels *const levels = &wheel->levels;
    const tkw_ticks end = levels->now + ticks;
    wheel->advance_end = end;
    enter(wheel);
    while (levels->now < end) {
        if (tkwi_levels_groups_due(levels, levels->now + 1) == 0 && !tkwi_intake_has_work(wheel)) {
            const tkw_ticks stop = tkwi_levels_next_stop(levels, levels->now + 1);
            move_to(wheel, (stop < end ? stop : end) - 1);
        }
        open_tick(wheel);
        close_tick(wheel);
    }
    return leave(wheel);
}

tkw_status tkw_advance(tkw_wheel *handle, tkw_ticks ticks) {
    return ticks == 1 ? tkw_tick(handle) : run_ticks(handle, ticks);
}

tkw_status tkw_tick_begin(tkw_wheel *handle) {
    const tkw_status status = check_start(handle, 1);
    if (status != TKW_OK) {
        return status;
    }
    enter(handle->wheel);
    open_tick(handle->wheel);
    return leave(handle->wheel);
}

tkw_status tkw_tick_through(tkw_wheel *handle, uint32_t group) {
    const tkw_status status = check_open(handle);
    if (status != TKW_OK) {
        return status;
    }
    if (group >= handle->wheel->levels.groups) {
        return TKW_RANGE;
    }
    enter(handle->wheel);
    run_groups_before(handle->wheel, group + 1);
    return leave(handle->wheel);
}

tkw_status tkw_tick_end(tkw_wheel *handle) {
    const tkw_status status = check_open(handle);
    if (status != TKW_OK) {
        return status;
    }
    enter(handle->wheel);
    close_tick(handle->wheel);
    return leave(handle->wheel);
}

tkw_status tkw_sync(tkw_wheel *handle) {
    const tkw_status status = tkwi_check_idle_owner(handle);
    if (status != TKW_OK) {
        return status;
    }
    enter(handle->wheel);
    intake_if_needed(handle->wheel);
    return leave(handle->wheel);
}

tkw_status tkw_set_horizon(tkw_wheel *handle, tkw_ticks tick) {
    const tkw_status status = tkwi_check_owner(handle);
    if (status != TKW_OK) {
        return status;
    }
    tkwi_wheel *const wheel = handle->wheel;
    if (tick > TKW_MAX_TICK || tkwi_ticks_until(tick, wheel->levels.now) > TKW_MAX_DELAY) {
        return TKW_RANGE;
    }
    tkwi_catch_up(wheel);
    wheel->horizon = tick;
    return TKW_OK;
}
