/* Routines: their calls, and their waits for other runs. */
#include "action/store.h"

static routine_detail *routine_at(const tkw_actions *actions, uint32_t index) {
    return &detail_of(actions, step_at(actions, index))->routine;
}

static void watch(tkw_actions *actions, uint32_t index, action_run *watched) {
    routine_detail *routine = routine_at(actions, index);
    const uint32_t last = watched->last_watcher;
    routine->watched_run = tkwi_slab_index_of(&actions->runs, watched);
    routine->previous_watcher = last;
    routine->next_watcher = 0;
    *(last != 0 ? &routine_at(actions, last)->next_watcher : &watched->first_watcher) = index;
    watched->last_watcher = index;
    step_at(actions, index)->wake = TKW_NEVER;
}

static void stop_watching(tkw_actions *actions, routine_detail *routine) {
    action_run *watched = run_at(actions, routine->watched_run);
    const uint32_t previous = routine->previous_watcher;
    const uint32_t next = routine->next_watcher;
    *(previous != 0 ? &routine_at(actions, previous)->next_watcher : &watched->first_watcher) =
        next;
    *(next != 0 ? &routine_at(actions, next)->previous_watcher : &watched->last_watcher) = previous;
    routine->watched_run = 0;
}

void tkwi_action_wake_watchers(action_run *run, tkw_end cause) {
    tkw_actions *actions = run->actions;
    while (run->first_watcher != 0) {
        const uint32_t index = run->first_watcher;
        routine_detail *routine = routine_at(actions, index);
        stop_watching(actions, routine);
        routine->awaited = cause;
        action_run *watcher = tkwi_action_run_of(actions, tkwi_action_root_of(actions, index));
        if (tkw_alive(actions->wheel, run_timer(watcher))) {
            tkwi_action_hasten(watcher, index, tkwi_action_present(watcher));
        }
    }
}

static tkw_yield call_routine(const action_run *run, routine_detail *routine, tkw_end ended) {
    tkw_routine view = {run_event(run, ended), routine->resume_at, routine->status,
                        routine->awaited};
    tkw_routine_fn *const fn = routine->fn;
    const tkw_yield next = fn(routine->arg, &view);
    routine->resume_at = view.resume_at;
    routine->status = TKW_OK;
    routine->awaited = TKW_END_NONE;
    return next;
}

static tkw_status await(action_run *run, uint32_t index, tkw_action action) {
    tkw_actions *actions = run->actions;
    uint32_t other = 0;
    const tkw_status status = tkwi_action_claim_draft(actions, action, &other);
    if (status == TKW_OK) {
        tkwi_action_attach(actions, index, other);
        return TKW_OK;
    }
    action_run *watched = other != 0 ? tkwi_action_run_of(actions, other) : NULL;
    if (watched == NULL || watched == run) {
        return status;
    }
    watch(actions, index, watched);
    return TKW_OK;
}

static tkw_status begin_wait(action_run *run, uint32_t index, tkw_yield next) {
    if (next.kind == TKW_YIELD_ACTION) {
        return await(run, index, (tkw_action){next.value});
    }
    if (next.kind != TKW_YIELD_TICKS) {
        return TKW_INVALID;
    }
    if (next.value > TKW_MAX_DELAY) {
        return TKW_RANGE;
    }
    step_at(run->actions, index)->wake = run->now + next.value;
    return TKW_OK;
}

step_turn tkwi_action_routine_turn(action_run *run, uint32_t index) {
    if (run->is_halted) {
        return TURN_HELD;
    }
    action_step *step = step_at(run->actions, index);
    routine_detail *routine = routine_at(run->actions, index);
    if (step->phase != PHASE_RUNNING) {
        step->phase = PHASE_RUNNING;
        *routine = (routine_detail){.fn = routine->fn, .arg = routine->arg};
    }
    routine->chain = routine->chain_time == run->now ? routine->chain + 1 : 1;
    routine->chain_time = run->now;
    if (routine->chain > TKW_ACTION_MAX_CHAIN) {
        step->wake = run->now + 1;
        return TURN_WAITS;
    }
    const tkw_yield next = call_routine(run, routine, TKW_END_NONE);
    tkwi_action_after_callback(run);
    if (next.kind == TKW_YIELD_DONE) {
        step->phase = PHASE_IDLE;
        return TURN_DONE;
    }
    routine->status = begin_wait(run, index, next);
    return TURN_AGAIN;
}

void tkwi_action_end_routines(action_run *run, tkw_end cause) {
    tkw_actions *actions = run->actions;
    for (uint32_t index = tkwi_action_first_below(actions, run->root); index != 0;
         index = tkwi_action_next_below(actions, run->root, index)) {
        const action_step *step = step_at(actions, index);
        if (step->kind != STEP_ROUTINE || step->phase != PHASE_RUNNING) {
            continue;
        }
        routine_detail *routine = routine_at(actions, index);
        if (routine->watched_run != 0) {
            stop_watching(actions, routine);
        }
        const tkw_yield next = call_routine(run, routine, cause);
        if (next.kind == TKW_YIELD_ACTION) {
            tkwi_action_discard_draft(actions, (tkw_action){next.value});
        }
    }
}
