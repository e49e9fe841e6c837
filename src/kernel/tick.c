#include "kernel/tick.h"

#include "kernel/apply.h"
#include "kernel/pass.h"

/* From here callbacks may run, and the owner is awake. */
TKWI_INLINE void enter(tkwi_kernel *kernel) {
    TKWI_ASSERT(!kernel->busy);
    kernel->busy = true;
    if (kernel->wake != NULL) {
        tkwi_sleeper_end(&kernel->sleeper);
    }
}

TKWI_INLINE void leave(tkwi_kernel *kernel) {
    kernel->busy = false;
    tkwi_counters_show(kernel);
}

/* A clock's tick is rounded up, so a tick that runs on time finds it one ahead. */
static void note_lag(tkwi_kernel *kernel) {
    if (tkwi_groups_due(&kernel->schedule, kernel->schedule.now) != 0) {
        tkwi_gauge_set(&kernel->shown.lag,
                       tkwi_excess(kernel->clock(kernel->hook_arg), kernel->schedule.now + 1));
    }
}

TKWI_INLINE void open_tick(tkwi_kernel *kernel) {
    TKWI_ASSERT(!tkwi_tick_is_open(kernel));
    tkwi_intake_if_needed(kernel);
    tkwi_schedule_step(&kernel->schedule);
    atomic_store_explicit(&kernel->shared_now, kernel->schedule.now, memory_order_relaxed);
    kernel->stage = 0;
    if (kernel->clock != NULL) {
        note_lag(kernel);
    }
}

/* Each group is a stage, and so is the closing. Each begins with an intake, and has one after each
 * of its passes. */
TKWI_INLINE void run_stages_before(tkwi_kernel *kernel, uint32_t end) {
    for (uint32_t passes = 0; kernel->stage < end;) {
        const bool took_in = tkwi_intake_has_work(kernel);
        if (TKWI_UNLIKELY(took_in)) {
            tkwi_intake(kernel);
        }
        uint32_t due = tkwi_groups_due(&kernel->schedule, kernel->schedule.now);
        if (due == 0 && !took_in) {
            /* No callback will run, so the later intakes would find the same. */
            kernel->stage = end;
            return;
        }
        due &= kernel->stage < kernel->groups ? UINT32_C(1) << kernel->stage : UINT32_MAX;
        if (TKWI_UNLIKELY(due != 0 && passes == kernel->max_passes)) {
            tkwi_carry_over(kernel, due);
        } else if (due != 0 && tkwi_run_pass(kernel, due)) {
            /* Calls that a hastened timer is owed come to an end by themselves. */
            passes += kernel->made_up ? 0 : 1;
            kernel->made_up = false;
            continue;
        }
        kernel->stage++;
        passes = 0;
    }
}

TKWI_INLINE void close_tick(tkwi_kernel *kernel) {
    run_stages_before(kernel, kernel->groups + 1);
    kernel->first_open++;
}

void tkwi_tick_begin(tkwi_kernel *kernel) {
    enter(kernel);
    open_tick(kernel);
    leave(kernel);
}

void tkwi_tick_through(tkwi_kernel *kernel, uint32_t end) {
    enter(kernel);
    run_stages_before(kernel, end);
    leave(kernel);
}

void tkwi_tick_end(tkwi_kernel *kernel) {
    tkwi_tick_through(kernel, kernel->groups + 1);
    kernel->first_open++;
}

void tkwi_run_tick(tkwi_kernel *kernel) {
    enter(kernel);
    open_tick(kernel);
    close_tick(kernel);
    leave(kernel);
}

void tkwi_advance(tkwi_kernel *kernel, tkw_ticks ticks) {
    tkwi_schedule *const schedule = &kernel->schedule;
    const tkw_ticks end = schedule->now + ticks;
    kernel->advance_end = end;
    tkwi_publish_now(kernel);
    while (schedule->now < end) {
        if (end - schedule->now > 1 && tkwi_groups_due(schedule, schedule->now + 1) == 0 &&
            !tkwi_intake_has_work(kernel)) {
            tkwi_schedule_skip_to(schedule, tkwi_min(tkwi_schedule_next_stop(schedule), end) - 1);
            kernel->first_open = schedule->now + 1;
            tkwi_publish_now(kernel);
        }
        tkwi_tick(kernel);
    }
}

void tkwi_sync(tkwi_kernel *kernel) {
    enter(kernel);
    tkwi_intake_if_needed(kernel);
    leave(kernel);
}

tkw_ticks tkwi_next_wake(tkwi_kernel *kernel) {
    tkwi_catch_up_fully(kernel);
    const tkwi_schedule *const schedule = &kernel->schedule;
    /* Inside a pass, the timers that it has taken are in no slot. */
    if (tkwi_tick_is_open(kernel) &&
        (kernel->busy || tkwi_groups_due(schedule, schedule->now) != 0)) {
        return schedule->now;
    }
    if (!tkwi_queue_is_empty(&kernel->batches) || tkwi_endings_wait(kernel)) {
        return schedule->now + 1;
    }
    return tkwi_schedule_next_stop(schedule);
}
