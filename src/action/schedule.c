/* A run and its timer: the run's clock, its calls and its end. */
#include "action/store.h"

void tkwi_action_release_run(action_run *run) {
    /* Acquire and release, with the other holder's release. */
    if (atomic_fetch_sub_explicit(&run->holders, 1, memory_order_acq_rel) == 1) {
        tkwi_slab_give(&run->actions->runs, tkwi_slab_index_of(&run->actions->runs, run));
    }
}

/* A start with delay 0 cannot know whether a tick was open. If the first call is due just one tick
 * later, none was, and that tick has passed on the run's clock too. Any other gap is a pause or a
 * late start, and does not count. */
static void settle_first_call(action_run *run, tkw_ticks due) {
    if (run->planned == TKW_NEVER) {
        run->planned = due - run->started_on == 1 ? 1 : 0;
    }
}

static tkw_ticks ticks_remaining(const action_run *run) {
    tkw_info info = {0};
    tkw_query(run->actions->wheel, run_timer(run), &info);
    return info.remaining;
}

tkw_ticks tkwi_action_present(action_run *run) {
    if (run->is_walking || run->is_held || run->is_done) {
        return run->now;
    }
    const tkw_ticks remaining = ticks_remaining(run);
    settle_first_call(run, tkw_now(run->actions->wheel) + remaining);
    if (run->planned > run->now + remaining) {
        run->now = run->planned - remaining;
    }
    return run->now;
}

/* On a wheel that lags its clock hook, a callback's present may be earlier than one that the run
 * has seen. The timer must come forward by no more than the plan does, or every step is early. */
static tkw_ticks delay_until(const action_run *run, tkw_ticks wake) {
    const tkw_ticks remaining = ticks_remaining(run);
    const bool is_ahead = remaining > run->planned - run->now;
    return is_ahead ? remaining - (run->planned - wake) : wake - run->now;
}

static void bring_timer_forward(action_run *run, tkw_ticks wake) {
    const tkw_ticks delay = delay_until(run, wake);
    if (tkw_reset(run->actions->wheel, run_timer(run), delay) == TKW_OK) {
        /* Delay 0 is one tick if none is open. Longer than that is a wheel's clock hook. */
        const bool waits_for_a_tick = delay == 0 && ticks_remaining(run) == 1;
        run->planned = waits_for_a_tick ? wake + 1 : wake;
    }
}

void tkwi_action_hasten(action_run *run, uint32_t index, tkw_ticks wake) {
    tkw_actions *actions = run->actions;
    /* The steps that a walk is inside of are due, so this stops before it touches one. */
    while (index != 0) {
        action_step *step = step_at(actions, index);
        if (step->wake <= wake) {
            return;
        }
        step->wake = wake;
        if (step->parent != 0 && step_at(actions, step->parent)->kind == STEP_PARALLEL) {
            tkwi_action_heap_raise(actions, step_at(actions, step->parent), index);
        }
        index = index != run->focus ? step->parent : 0;
    }
    if (wake < run->planned) {
        bring_timer_forward(run, wake);
    }
}

static void finish(action_run *run, tkw_end cause) {
    tkwi_action_end_routines(run, cause);
    tkwi_action_wake_watchers(run, cause);
    const tkw_action_event event = run_event(run, cause);
    tkw_action_fn *on_finish = run->on_finish;
    void *arg = run->arg;
    /* Freed first, so that the callback has their room. */
    tkwi_action_free_tree(run->actions, run->root);
    tkwi_action_release_run(run);
    if (on_finish != NULL) {
        on_finish(arg, &event);
    }
}

static TKWI_OUT_OF_LINE tkw_ticks call_in_general(action_run *run, const tkw_call *call) {
    if (call->ended != TKW_END_NONE) {
        finish(run, run->is_destroyed ? TKW_END_DESTROYED : call->ended);
        return TKW_STOP;
    }
    if (run->is_done) {
        return TKW_STOP;
    }
    run_set_timer(run, call->timer); /* another thread's start may not have got so far */
    settle_first_call(run, call->tick);
    run->now = run->planned;
    run->appends = 0;
    run->is_halted = false;
    run->is_walking = true;
    run->is_done = !tkwi_action_walk(run);
    run->is_walking = false;
    if (run->is_done || run->is_held) {
        /* A paused run goes on, or ends, a tick after its resume, at the same time on its clock. */
        return run->is_halted ? 1 : TKW_STOP;
    }
    const tkw_ticks delay = step_at(run->actions, run->focus)->wake - run->now;
    run->planned = run->now + (delay < TKW_MAX_DELAY ? delay : TKW_MAX_DELAY);
    return run->planned - run->now;
}

tkw_ticks tkwi_action_on_timer(void *arg, const tkw_call *call) {
    action_run *run = arg;
    const property_detail *glide = run->glide;
    if (glide == NULL || call->ended != TKW_END_NONE ||
        run->planned - glide->began >= glide->ticks) {
        return call_in_general(run, call);
    }
    run->now = run->planned++;
    tkwi_action_glide(glide, run->now);
    return 1;
}
