/* Routines: their calls, and their waits for other runs. */
#include "action/discard.h"
#include "action/store.h"

static routine_detail *routine_at(const tkw_actions *actions, uint32_t detail) {
    return &detail_at(actions, detail)->routine;
}

static tkwi_links wait_links(const tkw_actions *actions, size_t end) {
    return tkwi_links_at(actions->details.rows, sizeof(step_detail),
                         offsetof(step_detail, routine.links) + end * sizeof(tkwi_link));
}

static void stop_waiting(const tkw_actions *actions, uint32_t detail) {
    routine_detail *const routine = routine_at(actions, detail);
    for (size_t end = WAITER; end <= AWAITED; end++) {
        tkwi_list_remove(waits_of(&actions->runs[routine->runs[end]], end),
                         wait_links(actions, end), detail);
        routine->runs[end] = 0;
    }
}

/* For a routine that waited for a run, and no longer does. */
void tkwi_action_wake_routine(action_run *run, uint32_t index) {
    action_step *const step = step_at(run->actions, index);
    if (run_live_word(run) != 0) {
        step->wake = tkwi_action_present(run);
        tkwi_action_wait_at(run, index);
        tkwi_action_wake_by(run, step->wake);
    }
}

static void end_wait(const tkw_actions *actions, uint32_t detail) {
    action_run *const waiter = &actions->runs[routine_at(actions, detail)->runs[WAITER]];
    stop_waiting(actions, detail);
    tkwi_action_wake_routine(waiter, detail_at(actions, detail)->step);
}

void tkwi_action_wake_waiters(action_run *run, tkw_end cause) {
    for (uint32_t detail; (detail = waits_of(run, AWAITED)->first) != 0;) {
        routine_at(run->actions, detail)->awaited = cause;
        tkwi_catch_up(run->actions->kernel);
        end_wait(run->actions, detail);
    }
}

/* For a run that leaves silently. Those that wait for it cannot learn how it ends. */
void tkwi_action_drop_waits(action_run *run) {
    for (uint32_t detail; (detail = waits_of(run, WAITER)->first) != 0;) {
        stop_waiting(run->actions, detail);
    }
    for (uint32_t detail; (detail = waits_of(run, AWAITED)->first) != 0;) {
        routine_at(run->actions, detail)->status = TKW_GONE;
        end_wait(run->actions, detail);
    }
}

void tkwi_action_link_wait(action_run *waiter, action_step *routine, action_run *awaited) {
    action_run *const ends[2] = {waiter, awaited};
    for (size_t end = WAITER; end <= AWAITED; end++) {
        routine_at(waiter->actions, routine->detail)->runs[end] = run_index(ends[end]);
        tkwi_list_append(waits_of(ends[end], end), wait_links(waiter->actions, end),
                         routine->detail);
    }
    routine->wake = TKW_NEVER;
}

/* No other run moves while this one is being finished. */
void tkwi_action_give_up_waits(action_run *run) {
    const tkw_actions *const actions = run->actions;
    for (uint32_t detail; (detail = waits_of(run, WAITER)->first) != 0;) {
        const uint32_t index = detail_at(actions, detail)->step;
        routine_at(actions, detail)->status = TKW_BUSY;
        stop_waiting(actions, detail);
        step_at(actions, index)->wake = run->now;
        tkwi_action_wait_at(run, index);
    }
}

static uint32_t next_wait(const void *store, uint32_t run, uint32_t end, uint32_t after) {
    const tkw_actions *const actions = store;
    return after != 0 ? routine_at(actions, after)->links[end].next
                      : actions->waits[run].waits[end].first;
}

/* A run that has ended holds nobody up. */
static uint32_t live_run_at(const void *store, uint32_t wait, uint32_t end) {
    const tkw_actions *const actions = store;
    const uint32_t run = routine_at(actions, wait)->runs[end];
    return run_live_word(&actions->runs[run]) != 0 ? run : 0;
}

static bool *marks_of_run(const void *store, uint32_t run) {
    return ((const tkw_actions *)store)->runs[run].is_found;
}

/* False if `awaited` already waits for `waiter`, through any live runs. */
bool tkwi_action_may_wait(const action_run *waiter, const action_run *awaited) {
    const tkw_actions *const actions = waiter->actions;
    const tkwi_graph graph = {.edge = next_wait,
                              .node_at = live_run_at,
                              .marks = marks_of_run,
                              .context = actions,
                              .ranks = actions->ranks,
                              .searches = actions->waits,
                              .stride = sizeof(run_waits)};
    return run_live_word(waiter) == 0 || run_live_word(awaited) == 0 ||
           tkwi_graph_admit(&graph, run_index(waiter), run_index(awaited));
}

static void count_calls_in(const tkw_actions *actions, uint32_t top, uint32_t detail) {
    for (uint32_t index = top; index != 0; index = tkwi_action_next_down(actions, top, index)) {
        if (step_at(actions, index)->kind == STEP_ROUTINE) {
            routine_at(actions, step_at(actions, index)->detail)->counts_in =
                tkwi_or_default(routine_at(actions, detail)->counts_in, detail);
        }
    }
}

static tkw_status await(action_run *run, uint32_t index, tkw_action action) {
    tkw_actions *const actions = run->actions;
    action_step *const step = step_at(actions, index);
    uint32_t other = 0;
    const tkw_status status = tkwi_action_claim_draft(actions, action, &other);
    if (status == TKW_OK) {
        tkwi_action_attach(actions, index, other);
        if (run->is_skipping) {
            count_calls_in(actions, other, step->detail);
        }
        return TKW_OK;
    }
    action_run *const awaited = run_of_role(actions, find_step(actions, action, &other));
    if (awaited == NULL || awaited == run) {
        return status;
    }
    if (run_live_word(awaited) == 0) {
        return TKW_GONE;
    }
    if (!tkwi_action_may_wait(run, awaited)) {
        return TKW_INVALID;
    }
    if (run->is_skipping) {
        return TKW_BUSY;
    }
    tkwi_action_link_wait(run, step, awaited);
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

static void make_last_call(const action_run *run, routine_detail *routine, tkw_end cause) {
    const tkw_yield next = call_routine(run, routine, cause);
    if (next.kind == TKW_YIELD_ACTION) {
        (void)tkwi_action_discard_draft(run->actions, (tkw_action){next.value});
    }
}

/* While its run is being finished. Cuts a routine short that has used its calls up. */
static bool may_call_again(action_run *run, action_step *step, routine_detail *routine) {
    routine_detail *const counter =
        routine->counts_in != 0 ? routine_at(run->actions, routine->counts_in) : routine;
    if (counter == routine && step->phase != PHASE_RUNNING) {
        counter->skipping_calls = 0;
    }
    if (counter->skipping_calls < TKW_ACTION_MAX_CHAIN) {
        counter->skipping_calls++;
        return true;
    }
    if (step->phase == PHASE_RUNNING) {
        make_last_call(run, routine, TKW_END_CANCELLED);
        run_after_callback(run);
    }
    step->phase = PHASE_IDLE;
    return false;
}

bool tkwi_action_routine_turn(action_run *run, uint32_t index) {
    action_step *const step = step_at(run->actions, index);
    routine_detail *const routine = routine_at(run->actions, step->detail);
    if (TKWI_UNLIKELY(run->is_skipping) && !may_call_again(run, step, routine)) {
        return true;
    }
    if (step->phase != PHASE_RUNNING) {
        step->phase = PHASE_RUNNING;
        routine->chain = routine->resume_at = 0;
    }
    routine->chain = routine->chain_time == run->now ? routine->chain + 1 : 1;
    routine->chain_time = run->now;
    if (routine->chain > TKW_ACTION_MAX_CHAIN && !run->is_skipping) {
        step->wake = run->now + 1;
        return false;
    }
    const tkw_yield next = call_routine(run, routine, TKW_END_NONE);
    run_after_callback(run);
    if (next.kind == TKW_YIELD_DONE) {
        step->phase = PHASE_IDLE;
        return true;
    }
    routine->status = begin_wait(run, index, next);
    return false;
}

void tkwi_action_end_routines(action_run *run, tkw_end cause) {
    tkw_actions *const actions = run->actions;
    for (uint32_t index = tkwi_action_first_below(actions, run->root); index != 0;
         index = tkwi_action_next_below(actions, run->root, index)) {
        const action_step *const step = step_at(actions, index);
        if (step->kind != STEP_ROUTINE || step->phase != PHASE_RUNNING) {
            continue;
        }
        routine_detail *const routine = routine_at(actions, step->detail);
        if (routine->runs[AWAITED] != 0) {
            stop_waiting(actions, step->detail);
        }
        make_last_call(run, routine, cause);
    }
}
