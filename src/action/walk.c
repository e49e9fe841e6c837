/* One call of a run: each step that is due gets turns until it waits or is done.
 *
 * A halted run still passes through what nobody can see, such as the start of a delay, and is held
 * before the first thing that somebody could. A held step has its turn again later. */
#include "action/store.h"

/* Lets a step's time count, with none of the user's code. Gives its first own step, or 0. */
TKWI_INLINE uint32_t begin(const tkw_actions *actions, action_step *step, tkw_ticks now) {
    uint32_t child = step->children.first;
    step->wake = now;
    if (step->kind == STEP_DELAY) {
        step->wake += step->ticks;
    } else if (step->kind == STEP_SEQUENCE) {
        step->unfinished = child;
    } else if (step->kind == STEP_PROPERTY) {
        detail_at(actions, step->detail)->property.began = now;
    } else if (step->kind == STEP_FOREVER) {
        step->round_began = now;
    } else if (step->kind == STEP_REPEAT) {
        step->unfinished = step->rounds;
        child = step->rounds != 0 ? child : 0;
    }
    step->phase = child != 0 || step->wake != now ? PHASE_RUNNING : PHASE_BEGUN;
    return child;
}

/* Reaches one of a step's own steps, and gives it. */
TKWI_INLINE uint32_t enter(action_run *run, action_step *steps, action_step *parent,
                           uint32_t index) {
    action_step *const step = &steps[index];
    step->is_kept =
        parent->kind >= STEP_REPEAT || (parent->is_kept && parent->kind != STEP_ROUTINE);
    step->branch = parent->branch;
    if (parent->kind == STEP_PARALLEL) {
        tkwi_action_open_branch(run, parent->branch, index);
        step->branch = index;
        parent->unfinished++;
    }
    return index;
}

/* For a step that is appended or loaded, and that its parent is now at. */
void tkwi_action_enter(action_run *run, uint32_t index) {
    action_step *const parent = step_at(run->actions, step_at(run->actions, index)->parent);
    if (parent->kind == STEP_SEQUENCE) {
        parent->unfinished = index;
    }
    (void)enter(run, step_at(run->actions, 0), parent, index);
}

/* The step's branch, or the trunk, waits at it until its `wake`. */
void tkwi_action_wait_at(action_run *run, uint32_t index) {
    const action_step *const step = step_at(run->actions, index);
    if (step->branch == 0) {
        run->focus = index;
        return;
    }
    run->actions->branches[step->branch].step = index;
    if (step->wake != TKW_NEVER) {
        tkwi_action_queue_branch(run, step->branch, step->wake);
    }
}

/* Begins the steps at the head of a tree, so any thread may do it. Gives when they have work. */
tkw_ticks tkwi_action_begin_head(action_run *run, uint32_t top, tkw_ticks now) {
    const tkw_actions *const actions = run->actions;
    tkw_ticks earliest = TKW_NEVER;
    for (uint32_t index = top;;) {
        action_step *step = step_at(actions, index);
        uint32_t next = begin(actions, step, now);
        if (next == 0) {
            tkwi_action_wait_at(run, index);
            earliest = tkwi_min(earliest, step->wake);
        }
        while (next == 0) {
            if (step == step_at(actions, top)) {
                return earliest;
            }
            next = step->siblings.next;
            step = step_at(actions, step->parent);
            next = step->kind == STEP_PARALLEL ? next : 0;
        }
        index = enter(run, step_at(actions, 0), step, next);
    }
}

/* Starts a step that was just appended, unless a walk will come to it. */
void tkwi_action_join(action_run *run, uint32_t group_index, uint32_t index) {
    action_step *const group = step_at(run->actions, group_index);
    const bool must_wait = run->is_walking && run->appends >= TKW_ACTION_MAX_CHAIN;
    run->has_appended = run->is_walking;
    if (must_wait) {
        step_at(run->actions, index)->wake = run->now + 1;
    }
    if (group->phase == PHASE_IDLE || (group->kind == STEP_SEQUENCE && group->unfinished != 0)) {
        return;
    }
    const tkw_ticks now = tkwi_action_present(run);
    /* A group with nothing to do was itself the step at which its branch waited. */
    if (group->unfinished == 0 && group->branch != 0) {
        tkwi_action_unqueue_branch(run, group->branch);
    } else if (group->unfinished == 0) {
        run->focus = 0;
        run->is_done = false;
    }
    group->phase = PHASE_RUNNING;
    tkwi_action_enter(run, index);
    if (must_wait) {
        tkwi_action_wait_at(run, index);
    } else {
        tkwi_action_wake_by(run, tkwi_action_begin_head(run, index, now));
    }
}

/* Begins a step in a walk. Gives the step to go on with, or 0 for the next branch. */
TKWI_INLINE uint32_t descend(action_run *run, action_step *steps, uint32_t index, tkw_ticks now) {
    action_step *const step = &steps[index];
    uint32_t child = begin(run->actions, step, now);
    if (step->kind != STEP_PARALLEL || child == 0) {
        return child != 0 ? enter(run, steps, step, child) : index;
    }
    for (; child != 0; child = steps[child].siblings.next) {
        tkwi_action_wait_at(run, enter(run, steps, step, child));
    }
    return 0;
}

TKWI_INLINE uint32_t begin_endless_round(action_run *run, action_step *repeat, action_step *body,
                                         uint32_t index) {
    body->wake = repeat->round_began == run->now ? run->now + 1 : run->now;
    if (TKWI_UNLIKELY(run->actions->horizon > run->now)) {
        (void)tkwi_action_skip_rounds(run, index, UINT64_MAX);
    }
    repeat->round_began = body->wake;
    return index;
}

/* Leaves a step that is done, and is no root. Gives the same as descend. */
TKWI_INLINE uint32_t ascend(action_run *run, action_step *steps, uint32_t index, tkw_ticks now) {
    action_step *const step = &steps[index];
    uint32_t next = step->parent;
    action_step *const parent = &steps[next];
    step->phase = PHASE_IDLE;
    if (parent->kind == STEP_SEQUENCE) {
        parent->unfinished = step->siblings.next;
        next = parent->unfinished != 0 ? enter(run, steps, parent, parent->unfinished) : next;
    } else if (parent->kind == STEP_FOREVER) {
        next = run->is_skipping ? next : begin_endless_round(run, parent, step, index);
    } else if (parent->kind == STEP_REPEAT) {
        parent->unfinished--;
        if (TKWI_UNLIKELY(run->actions->horizon > now)) {
            parent->unfinished -= (uint32_t)tkwi_action_skip_rounds(run, index, parent->unfinished);
        }
        next = parent->unfinished != 0 ? index : next;
    } else if (parent->kind == STEP_PARALLEL) {
        run->branch = parent->branch;
        step->branch = 0; /* which tells a save that it is done */
        next = --parent->unfinished != 0 ? 0 : next;
    } else {
        detail_at(run->actions, parent->detail)->routine.awaited = TKW_END_DONE;
    }
    if (!step->is_kept) {
        run->actions->released =
            tkwi_action_unlink_tree(run->actions, index, run->actions->released);
    }
    return next;
}

/* The nearest endless repeat at or above a step that has steps, or else the root. The answer is
 * kept along the way, so that appends deep in a tree do not each cost its depth. */
static action_step *endless_repeat_around(action_step *steps, uint32_t from) {
    uint32_t found = from;
    while (steps[found].kind != STEP_FOREVER && steps[found].parent != 0) {
        found = tkwi_or_default(steps[found].endless_above, steps[found].parent);
    }
    for (; from != found && steps[from].endless_above == 0; from = steps[from].parent) {
        steps[from].endless_above = found;
    }
    return &steps[found];
}

/* A step that takes no time has waited for a tick to open. That wait is not its own, so it must not
 * buy an endless repeat a second round in this tick. Only the nearest one can end its round. */
static TKWI_OUT_OF_LINE void discount_wait(const action_run *run, const action_step *step) {
    const tkw_actions *const actions = run->actions;
    if (step->parent == 0 ||
        (step->kind == STEP_PROPERTY && detail_at(actions, step->detail)->property.ticks != 0)) {
        return;
    }
    action_step *const above = endless_repeat_around(step_at(actions, 0), step->parent);
    if (above->kind == STEP_FOREVER && above->round_began == step->wake) {
        above->round_began = run->now;
    }
}

/* For a step that calls or writes. Gives true if it is done. */
TKWI_INLINE bool take_turn(action_run *run, action_step *step, uint32_t index) {
    if (step->kind == STEP_CALL) {
        const tkw_action_event event = run_event(run, TKW_END_NONE);
        step->call.fn(step->call.arg, &event);
        run_after_callback(run);
        return true;
    }
    return step->kind == STEP_PROPERTY ? tkwi_action_property_turn(run, step)
                                       : tkwi_action_routine_turn(run, index);
}

/* A listed ease's branch is in no heap. */
TKWI_INLINE void wait_in_walk(action_run *run, const action_step *step, uint32_t index) {
    if (step->kind == STEP_PROPERTY && tkwi_action_list_ease(run, step) && step->branch != 0) {
        run->actions->branches[step->branch].step = index;
    } else {
        tkwi_action_wait_at(run, index);
    }
}

/* Goes on from a step until its branch waits, splits or ends. Gives the step at which that stopped
 * the whole run, or 0. A step that has steps of its own is done when the walk is back at it. */
TKWI_INLINE uint32_t walk_branch(action_run *run, uint32_t index) {
    action_step *const steps = step_at(run->actions, 0);
    const tkw_ticks now = run->now;
    while (index != 0) {
        action_step *const step = &steps[index];
        TKWI_ASSERT(step->branch == run->branch);
        if (step->wake > now) {
            wait_in_walk(run, step, index);
            return 0;
        }
        if (step->phase == PHASE_IDLE && step->kind != STEP_CALL) {
            index = descend(run, steps, index, now);
            continue;
        }
        if (TKWI_UNLIKELY(step->phase == PHASE_BEGUN && step->wake < now)) {
            discount_wait(run, step);
        }
        if (step->kind >= STEP_CALL && step->kind <= STEP_PROPERTY) {
            if (TKWI_UNLIKELY(run->is_halted)) {
                return index;
            }
            if (!take_turn(run, step, index)) {
                const uint32_t awaited = step->children.first;
                index = awaited != 0 ? enter(run, steps, step, awaited) : index;
                continue;
            }
        }
        if (TKWI_UNLIKELY(step->parent == 0)) {
            run->is_done = true;
            return index;
        }
        index = ascend(run, steps, index, now);
    }
    return 0;
}

TKWI_INLINE void walk_all_due(action_run *run) {
    uint32_t index = run->focus;
    run->focus = 0;
    do {
        index = walk_branch(run, index);
        if (index != 0) {
            run->focus = index;
            run->is_held = true;
        }
    } while (run->focus == 0 && (index = tkwi_action_next_due(run)) != 0);
}

/* Afterwards the run is held, or nothing in it is due. */
void tkwi_action_walk(action_run *run) {
    for (;;) {
        if (TKWI_LIKELY(!run->is_done)) {
            run->is_held = false;
            walk_all_due(run);
        }
        tkw_owned *const released = run->actions->released;
        if (TKWI_LIKELY(released == NULL)) {
            return;
        }
        /* Their destructors may do what any callback may, such as append. */
        run->actions->released = NULL;
        tkwi_action_unlist_eases(run, run->now + 1);
        tkwi_action_release_all(released);
        run_after_callback(run);
    }
}
