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
    tkwi_counters_update(kernel);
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

/* Calls that a hastened timer is owed come to an end by themselves, so their pass does not count.
 */
TKWI_INLINE uint32_t count_pass(tkwi_kernel *kernel, uint32_t passes) {
    passes += kernel->made_up ? 0 : 1;
    kernel->made_up = false;
    return passes;
}

/* Each group is a stage, and so is the closing. Each begins with an intake, and has one after each
 * of its passes. `in_steps` is a constant. With it, true means that a pass has only begun, and
 * that the stage's count of passes is in the kernel. */
TKWI_INLINE bool run_stages(tkwi_kernel *kernel, uint32_t end, uint32_t passes, bool in_steps) {
    while (kernel->stage < end) {
        const bool took_in = tkwi_intake_has_work(kernel);
        if (TKWI_UNLIKELY(took_in)) {
            tkwi_intake(kernel);
        }
        uint32_t due = tkwi_groups_due(&kernel->schedule, kernel->schedule.now);
        if (due == 0 && !took_in) {
            /* No callback will run, so the later intakes would find the same. */
            kernel->stage = end;
            return false;
        }
        due &= kernel->stage < kernel->groups ? UINT32_C(1) << kernel->stage : UINT32_MAX;
        if (TKWI_UNLIKELY(due != 0 && passes == kernel->max_passes)) {
            tkwi_carry_over(kernel, due);
            tkwi_counters_outdate(kernel);
        } else if (in_steps && due != 0 && tkwi_pass_begin(kernel, due)) {
            kernel->passes = passes;
            return true;
        } else if (!in_steps && due != 0 && tkwi_run_pass(kernel, due)) {
            passes = count_pass(kernel, passes);
            continue;
        }
        kernel->stage++;
        passes = 0;
    }
    return false;
}

/* For a budget or parallel groups. It goes on from a stop, and gives false at another. */
static TKWI_OUT_OF_LINE bool run_stages_in_steps(tkwi_kernel *kernel, uint32_t end,
                                                 uint64_t call_limit) {
    bool in_pass = tkwi_is_stopped(kernel) ? kernel->stage < end : run_stages(kernel, end, 0, true);
    while (in_pass && tkwi_pass_go_on(kernel, call_limit)) {
        in_pass = run_stages(kernel, end, count_pass(kernel, kernel->passes), true);
    }
    return !in_pass;
}

TKWI_INLINE void run_stages_before(tkwi_kernel *kernel, uint32_t end) {
    if (TKWI_UNLIKELY((kernel->parallel_groups | kernel->pass_left) != 0)) {
        (void)run_stages_in_steps(kernel, end, UINT64_MAX);
    } else {
        (void)run_stages(kernel, end, 0, false);
    }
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
    run_stages_before(kernel, kernel->groups + 1);
    kernel->first_open++;
    leave(kernel);
}

bool tkwi_tick_until(tkwi_kernel *kernel, uint64_t call_limit) {
    enter(kernel);
    if (!tkwi_tick_is_open(kernel)) {
        open_tick(kernel);
    }
    const bool closes = run_stages_in_steps(kernel, kernel->groups + 1, call_limit);
    kernel->first_open += closes ? 1 : 0;
    leave(kernel);
    return closes;
}

/* Goes on to just before the next tick that may have work, or else to just before `end`. */
TKWI_INLINE void skip_empty_ticks(tkwi_kernel *kernel, tkw_ticks end) {
    tkwi_schedule *const schedule = &kernel->schedule;
    if (end - schedule->now > 1 && tkwi_groups_due(schedule, schedule->now + 1) == 0 &&
        !tkwi_intake_has_work(kernel)) {
        tkwi_schedule_skip_to(schedule, tkwi_min(tkwi_schedule_next_stop(schedule), end) - 1);
        kernel->first_open = schedule->now + 1;
        tkwi_publish_now(kernel);
    }
}

void tkwi_advance(tkwi_kernel *kernel, tkw_ticks ticks) {
    const tkw_ticks end = kernel->schedule.now + ticks;
    kernel->advance_end = end;
    tkwi_publish_now(kernel);
    while (kernel->schedule.now < end) {
        skip_empty_ticks(kernel, end);
        tkwi_tick(kernel);
    }
}

bool tkwi_advance_until(tkwi_kernel *kernel, tkw_ticks end, uint64_t call_limit) {
    kernel->advance_end = end;
    bool closed = !tkwi_tick_is_open(kernel) || tkwi_tick_until(kernel, call_limit);
    while (closed && kernel->schedule.now < end) {
        skip_empty_ticks(kernel, end);
        closed = tkwi_tick_until(kernel, call_limit);
    }
    return closed;
}

void tkwi_sync(tkwi_kernel *kernel) {
    TKWI_ASSERT(!tkwi_is_stopped(kernel));
    enter(kernel);
    tkwi_intake_if_needed(kernel);
    leave(kernel);
}

tkw_ticks tkwi_next_wake(tkwi_kernel *kernel) {
    tkwi_catch_up_fully(kernel);
    const tkwi_schedule *const schedule = &kernel->schedule;
    /* Inside a pass, the timers that it has taken are in no slot. */
    if (tkwi_tick_is_open(kernel) && (kernel->busy || tkwi_is_stopped(kernel) ||
                                      tkwi_groups_due(schedule, schedule->now) != 0)) {
        return schedule->now;
    }
    if (!tkwi_queue_is_empty(&kernel->batches) || tkwi_endings_wait(kernel)) {
        return schedule->now + 1;
    }
    return tkwi_schedule_next_stop(schedule);
}
