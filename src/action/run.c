/* A run and its timer: the run's clock, its calls and its end. */
#include "action/store.h"

#include "kernel/change.h"

/* If the timer had to wait for a tick to open, that tick passes on the run's clock too. */
static void count_deferral(action_run *run) {
    run->may_be_deferred = false;
    run->is_deferred =
        tkwi_take_deferred(tkwi_timer_at(run->actions->kernel, run_timer_index(run)));
    run->planned += run->is_deferred ? 1 : 0;
}

/* The run's clock, for a step that is to count from now. Its timer is applied and alive. Under a
 * rate that is the next whole tick, so that the step is not early. */
tkw_ticks tkwi_action_present(action_run *run) {
    const tkwi_kernel *const kernel = run->actions->kernel;
    if (run->is_walking || run->is_held) {
        return run->now;
    }
    if (run->may_be_deferred) {
        count_deferral(run);
    }
    if (run->first_ease != 0) {
        tkwi_action_stop_eases(run);
    }
    const uint32_t index = run_timer_index(run);
    const int64_t left = tkwi_whole_ticks_left(kernel, index, tkwi_present(kernel));
    return left < (int64_t)(run->planned - run->now) ? run->planned - (tkw_ticks)left : run->now;
}

/* Brings the timer forward, if it must, for work that was added after tkwi_action_present. */
void tkwi_action_wake_by(action_run *run, tkw_ticks wake) {
    tkwi_kernel *const kernel = run->actions->kernel;
    if (run->is_walking || wake + (run->is_deferred ? 1 : 0) >= run->planned) {
        return;
    }
    const uint32_t index = run_timer_index(run);
    const tkw_ticks present = tkwi_present(kernel);
    const int64_t left = tkwi_ticks_left(kernel, tkwi_timer_at(kernel, index), present);
    const tkw_ticks due = present + (tkw_ticks)left - (run->planned - wake);
    tkwi_retime(kernel, index, due, present);
    run->planned = wake;
    count_deferral(run);
    tkwi_wake_for_due(kernel, due);
}

static TKWI_OUT_OF_LINE tkw_ticks end_run(action_run *run, tkw_end cause) {
    if (run->is_asked_to_finish) {
        tkwi_notice_remove(run->actions->kernel, run_finish_notice(run));
    }
    tkwi_action_end_routines(run, cause);
    tkwi_action_wake_waiters(run, cause);
    const tkw_action_event event = run_event(run, cause);
    tkw_action_fn *const on_finish = ending_of(run)->on_finish;
    void *const arg = ending_of(run)->arg;
    /* Freed first, so that the callback has their room. */
    tkw_owned *const owned = tkwi_action_unlink_tree(event.actions, run->root, NULL);
    free_run(run);
    tkwi_action_release_all(owned);
    if (on_finish != NULL) {
        on_finish(arg, &event);
    }
    return TKW_STOP;
}

TKWI_INLINE void note_likely_steps(action_run *run, uint32_t index) {
    const action_step *const step = step_at(run->actions, index);
    const action_step *const parent = step_at(run->actions, step->parent);
    run->likely.steps[0] = index;
    run->likely.steps[1] = step->siblings.next != 0 ? step->siblings.next : parent->children.first;
    run->likely.steps[2] = step->parent;
    run->likely.steps[3] = parent->parent;
    run->likely.detail = step_has_detail(step) ? step->detail : 0;
}

/* Gives the ticks until the next call. */
TKWI_INLINE tkw_ticks plan_next_call(action_run *run) {
    const action_branch *const branch = &run->actions->branches[run->waiting];
    note_likely_steps(run, run->focus != 0 ? run->focus : branch->step);
    const tkw_ticks branch_wake = run->waiting != 0 ? branch->wake : TKW_NEVER;
    TKWI_ASSERT(branch_wake > run->now && run->passed == 0);
    if (run->first_ease != 0) {
        const action_step *const next = step_at(run->actions, run->likely.steps[1]);
        run->likely.next_detail = step_has_detail(next) ? next->detail : 0;
        tkwi_action_plan_eases(run, branch_wake);
        return 1;
    }
    const tkw_ticks wake = run->focus != 0 ? step_at(run->actions, run->focus)->wake : branch_wake;
    run->planned = tkwi_min(wake, run->now + TKW_MAX_DELAY);
    return run->planned - run->now;
}

/* The advance in progress has `ticks_ahead` more of the run's ticks. */
static TKWI_OUT_OF_LINE tkw_ticks walk(action_run *run, tkw_ticks ticks_ahead) {
    if (TKWI_UNLIKELY(run->is_done || run->is_skipping)) {
        return run->is_done ? TKW_STOP : tkwi_action_skip_to_end(run);
    }
    if (TKWI_UNLIKELY(run->may_be_deferred)) {
        count_deferral(run);
    }
    run->now = run->planned;
    run->actions->horizon = run->now + ticks_ahead;
    if (run->first_ease != 0) {
        tkwi_action_unlist_eases(run, run->now);
    }
    run->appends = 0;
    run->is_halted = run->is_deferred = false;
    run->is_walking = true;
    tkwi_action_walk(run);
    run->is_walking = false;
    if (TKWI_LIKELY(!run->is_held)) {
        return plan_next_call(run);
    }
    /* A paused run goes on, or ends, a tick after its resume, at the same time on its clock. */
    tkwi_action_unlist_eases(run, run->now + 1);
    return run->is_halted ? 1 : TKW_STOP;
}

TKWI_INLINE tkw_ticks ticks_ahead_of(const action_run *run) {
    const tkwi_kernel *const kernel = run->actions->kernel;
    if (!run->once_per_advance) {
        return 0;
    }
    const uint64_t word = tkwi_word_load(&tkwi_timer_at(kernel, kernel->running)->word);
    return tkwi_own_horizon(kernel, kernel->running, word) - kernel->schedule.now;
}

tkw_ticks tkwi_action_on_timer(void *arg, const tkw_call *call) {
    action_run *const run = arg;
    if (TKWI_UNLIKELY(call->ended != TKW_END_NONE)) {
        return end_run(run, call->ended);
    }
    prefetch_walk(run);
    const action_run *const coming = tkwi_coming_arg(run->actions->kernel, tkwi_action_on_timer);
    if (coming != NULL) {
        prefetch_walk(coming);
    }
    return walk(run, ticks_ahead_of(run));
}

static TKWI_OUT_OF_LINE tkw_ticks wait_write_or_walk(action_run *run) {
    ease_head *const head = run->eases;
    const tkw_ticks ahead = ticks_ahead_of(run);
    if (head->calls == 0 || ahead > head->calls) {
        tkwi_action_drop_ease_calls(run);
        prefetch_walk(run);
        return walk(run, ahead);
    }
    run->ease_delay = (uint16_t)tkwi_max(ahead, 1);
    head->calls = (uint16_t)(head->calls - ahead);
    return ahead != 0 ? ahead : tkwi_action_write_eases(run);
}

/* The timer's callback from a walk that lists eases until the next. */
tkw_ticks tkwi_action_on_ease_timer(void *arg, const tkw_call *call) {
    ease_head *const head = arg;
    action_run *const run = run_of_eases(head);
    if (TKWI_UNLIKELY(call->ended != TKW_END_NONE)) {
        return end_run(run, call->ended);
    }
    if (head->is_quiet && head->calls != 0) {
        tkwi_write_short_eases(&arg, 1);
        return 1;
    }
    return head->calls != 0 && !run->once_per_advance ? tkwi_action_write_eases(run)
                                                      : wait_write_or_walk(run);
}

action_run *tkwi_action_run_of(const tkwi_record *timer) {
    return timer->fn == tkwi_action_on_timer ? timer->arg : run_of_eases(timer->arg);
}
