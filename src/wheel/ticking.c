/* Moving time on. */
#include "kernel/apply.h"
#include "kernel/parallel.h"
#include "kernel/tick.h"

TKWI_INLINE tkw_status check_start(const tkw_wheel *wheel, tkw_ticks ticks) {
    const tkw_status status = tkwi_check_owner(wheel);
    if (TKWI_UNLIKELY(status != TKW_OK)) {
        return status;
    }
    const tkwi_kernel *const kernel = (const tkwi_kernel *)wheel;
    if (TKWI_UNLIKELY(kernel->busy || tkwi_tick_is_open(kernel))) {
        return kernel->busy ? TKW_BUSY : TKW_INVALID;
    }
    return TKWI_UNLIKELY(ticks > TKW_MAX_DELAY || kernel->schedule.now + ticks > TKW_MAX_TICK)
               ? TKW_RANGE
               : TKW_OK;
}

static tkw_status check_open(const tkw_wheel *wheel) {
    const tkw_status status = tkwi_check_idle_owner(wheel);
    return status == TKW_OK && !tkwi_tick_is_open(wheel->kernel) ? TKW_INVALID : status;
}

tkw_status tkw_tick(tkw_wheel *wheel) {
    const tkw_status status = check_start(wheel, 1);
    if (status == TKW_OK) {
        tkwi_tick((tkwi_kernel *)wheel);
    }
    return status;
}

tkw_status tkw_advance(tkw_wheel *wheel, tkw_ticks ticks) {
    const tkw_status status = check_start(wheel, ticks);
    if (status == TKW_OK) {
        tkwi_advance(wheel->kernel, ticks);
    }
    return status;
}

tkw_status tkw_tick_begin(tkw_wheel *wheel) {
    const tkw_status status = check_start(wheel, 1);
    if (status == TKW_OK) {
        tkwi_tick_begin(wheel->kernel);
    }
    return status;
}

tkw_status tkw_tick_through(tkw_wheel *wheel, uint32_t group) {
    const tkw_status status = check_open(wheel);
    if (status != TKW_OK) {
        return status;
    }
    if (group >= wheel->kernel->groups) {
        return TKW_RANGE;
    }
    tkwi_tick_through(wheel->kernel, group + 1);
    return TKW_OK;
}

tkw_status tkw_tick_end(tkw_wheel *wheel) {
    const tkw_status status = check_open(wheel);
    if (status == TKW_OK) {
        tkwi_tick_end(wheel->kernel);
    }
    return status;
}

tkw_status tkw_tick_some(tkw_wheel *wheel, uint32_t most_calls) {
    const tkw_status status = tkwi_check_idle_owner(wheel);
    if (status != TKW_OK) {
        return status;
    }
    tkwi_kernel *const kernel = wheel->kernel;
    if (most_calls == 0 || kernel->first_open > TKW_MAX_TICK) {
        return TKW_RANGE;
    }
    return tkwi_tick_until(kernel, kernel->calls + most_calls) ? TKW_OK : TKW_MORE;
}

tkw_status tkw_sync(tkw_wheel *wheel) {
    const tkw_status status = tkwi_check_idle_owner(wheel);
    if (status != TKW_OK) {
        return status;
    }
    if (tkwi_is_stopped(wheel->kernel)) {
        return TKW_BUSY;
    }
    if (wheel->kernel->sync_wakes) {
        tkwi_wake_for(wheel->kernel, 0);
    }
    tkwi_sync(wheel->kernel);
    return TKW_OK;
}

/* A loop's callbacks and frames count for each of its wheels. */
static bool in_callback_or_tick(const tkwi_kernel *first) {
    const tkwi_kernel *kernel = first;
    do {
        if (tkwi_in_callback(kernel) || tkwi_tick_is_open(kernel)) {
            return true;
        }
        kernel = kernel->next_in_object;
    } while (kernel != NULL && kernel != first);
    return false;
}

tkw_status tkw_set_parallel(tkw_wheel *wheel, uint32_t group, tkw_parallel_for_fn *parallel_for,
                            void *arg) {
    const tkw_status status = tkwi_check_owner(wheel);
    if (status != TKW_OK) {
        return status;
    }
    tkwi_kernel *const kernel = wheel->kernel;
    if (in_callback_or_tick(kernel)) {
        return TKW_BUSY;
    }
    if (group >= kernel->groups) {
        return TKW_RANGE;
    }
    return tkwi_parallel_set(kernel, group, parallel_for, arg) ? TKW_OK : TKW_FULL;
}

tkw_status tkw_set_horizon(tkw_wheel *wheel, tkw_ticks tick) {
    const tkw_status status = tkwi_check_owner(wheel);
    if (status != TKW_OK) {
        return status;
    }
    tkwi_kernel *const kernel = wheel->kernel;
    if (tick > TKW_MAX_TICK || tkwi_excess(tick, kernel->schedule.now) > TKW_MAX_DELAY) {
        return TKW_RANGE;
    }
    tkwi_catch_up(kernel);
    kernel->horizon = tick;
    return TKW_OK;
}

tkw_ticks tkw_now(const tkw_wheel *wheel) {
    const tkwi_kernel *const kernel = tkwi_kernel_of(wheel);
    return kernel == NULL ? 0 : tkwi_shared_now(kernel);
}
