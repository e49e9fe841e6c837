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
    } else if (step->kind >= STEP_REPEAT) {
        step->repeat.left = step->repeat.rounds;
        step->repeat.round_began = now;
        child = step->kind == STEP_FOREVER || step->repeat.left != 0 ? child : 0;
    }
    step->phase = child != 0 || step->wake != now ? PHASE_RUNNING : PHASE_BEGUN;
    return child;
}

/* Reaches one of a step's own steps, and gives it. */
TKWI_INLINE uint32_t enter(action_run *run, action_step *parent, uint32_t index) {
    action_step *const step = step_at(run->actions, index);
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
        index = enter(run, step, next);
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
    if (group->kind == STEP_SEQUENCE) {
        group->unfinished = index;
    }
    (void)enter(run, group, index);
    if (must_wait) {
        tkwi_action_wait_at(run, index);
    } else {
        tkwi_action_wake_by(run, tkwi_action_begin_head(run, index, now));
    }
}

/* Begins a step in a walk. Gives the step to go on with, or 0 for the next branch. */
TKWI_INLINE uint32_t descend(action_run *run, action_step *step, uint32_t index) {
    uint32_t child = begin(run->actions, step, run->now);
    if (step->kind != STEP_PARALLEL || child == 0) {
        return child != 0 ? enter(run, step, child) : index;
    }
    for (; child != 0; child = step_at(run->actions, child)->siblings.next) {
        tkwi_action_wait_at(run, enter(run, step, child));
    }
    return 0;
}

/* Leaves a step that is done, and is no root. Gives the same as descend. */
TKWI_INLINE uint32_t ascend(action_run *run, action_step *step, uint32_t index) {
    const uint32_t parent_index = step->parent;
    action_step *const parent = step_at(run->actions, parent_index);
    uint32_t next = parent_index;
    step->phase = PHASE_IDLE;
    if (parent->kind == STEP_SEQUENCE) {
        parent->unfinished = step->siblings.next;
        next = parent->unfinished != 0 ? enter(run, parent, parent->unfinished) : next;
    } else if (parent->kind == STEP_FOREVER) {
        step->wake = parent->repeat.round_began == run->now ? run->now + 1 : run->now;
        parent->repeat.round_began = step->wake;
        next = index;
    } else if (parent->kind == STEP_REPEAT) {
        next = --parent->repeat.left != 0 ? index : next;
    } else if (parent->kind == STEP_PARALLEL) {
        run->branch = parent->branch;
        next = --parent->unfinished != 0 ? 0 : next;
    } else {
        detail_at(run->actions, parent->detail)->routine.awaited = TKW_END_DONE;
    }
    if (!step->is_kept) {
        tkwi_action_free_tree(run->actions, index);
    }
    return next;
}

/* A step that takes no time has waited for a tick to open. That wait is not its own, so it must not
 * buy an endless repeat a second round in this tick. `wake` marks the steps that have been seen. */
static TKWI_OUT_OF_LINE void discount_wait(const action_run *run, const action_step *step) {
    const tkw_actions *const actions = run->actions;
    if (step->kind == STEP_PROPERTY && detail_at(actions, step->detail)->property.ticks != 0) {
        return;
    }
    for (uint32_t index = step->parent; index != 0 && step_at(actions, index)->wake != run->now;
         index = step_at(actions, index)->parent) {
        action_step *const above = step_at(actions, index);
        above->wake = run->now;
        if (above->kind == STEP_FOREVER && above->repeat.round_began == step->wake) {
            above->repeat.round_began = run->now;
        }
    }
}

static bool calls_or_writes(const action_step *step) {
    return step->kind == STEP_CALL || step->kind == STEP_ROUTINE || step->kind == STEP_PROPERTY;
}

/* Gives true if the step is done. A step that has steps of its own gets a turn only after them. */
TKWI_INLINE bool take_turn(action_run *run, action_step *step, uint32_t index) {
    if (step->kind == STEP_CALL) {
        const tkw_action_event event = run_event(run, TKW_END_NONE);
        step->call.fn(step->call.arg, &event);
        run_after_callback(run);
        return true;
    }
    return step->kind == STEP_PROPERTY  ? tkwi_action_property_turn(run, step)
           : step->kind == STEP_ROUTINE ? tkwi_action_routine_turn(run, index)
                                        : true;
}

/* Afterwards the run is done or held, or nothing in it is due. */
void tkwi_action_walk(action_run *run) {
    const tkw_actions *const actions = run->actions;
    const tkw_ticks now = run->now;
    uint32_t index = run->focus;
    run->focus = 0;
    while (index != 0 || (index = tkwi_action_next_due(run)) != 0) {
        action_step *const step = step_at(actions, index);
        TKWI_ASSERT(step->branch == run->branch);
        if (step->wake > now) {
            const bool is_listed = step->kind == STEP_PROPERTY && tkwi_action_list_ease(run, step);
            if (step->branch == 0) {
                run->focus = index;
                return;
            }
            actions->branches[step->branch].step = index;
            if (!is_listed) {
                tkwi_action_wait_at(run, index);
            }
            index = 0;
            continue;
        }
        if (step->phase == PHASE_IDLE) {
            index = descend(run, step, index);
            continue;
        }
        if (TKWI_UNLIKELY(step->phase == PHASE_BEGUN && step->wake < now)) {
            discount_wait(run, step);
        }
        if (TKWI_UNLIKELY(run->is_halted) && calls_or_writes(step)) {
            break;
        }
        if (!take_turn(run, step, index)) {
            index = step->children.first != 0 ? enter(run, step, step->children.first) : index;
        } else if (step->parent != 0) {
            index = ascend(run, step, index);
        } else {
            run->is_done = true;
            break;
        }
    }
    run->focus = index;
    run->is_held = index != 0;
}
