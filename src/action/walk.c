/* One call of a run: each step that is due gets turns until it waits or is done.
 *
 * A halted run still passes through what nobody can see, such as the start of a delay, and is held
 * before the first thing that somebody could. A held step has its turn again later. */
#include "action/store.h"

void tkwi_action_after_callback(action_run *run) {
    tkw_info info = {0};
    run->is_halted = tkw_query(run->actions->wheel, run_timer(run), &info) != TKW_OK || info.paused;
    if (run->has_appended) {
        run->has_appended = false;
        run->appends = (uint16_t)(run->appends + (run->appends < TKW_ACTION_MAX_CHAIN));
    }
}

static step_turn delay_turn(const action_run *run, action_step *step) {
    if (step->phase == PHASE_RUNNING || step->ticks == 0) {
        return TURN_DONE;
    }
    step->phase = PHASE_RUNNING;
    step->wake = run->now + step->ticks;
    return TURN_WAITS;
}

static step_turn call_turn(action_run *run, const action_step *step) {
    if (run->is_halted) {
        return TURN_HELD;
    }
    const tkw_action_event event = run_event(run, TKW_END_NONE);
    step->call.fn(step->call.arg, &event);
    tkwi_action_after_callback(run);
    return TURN_DONE;
}

static step_turn sequence_turn(action_step *step, uint32_t *child) {
    if (step->phase == PHASE_IDLE) {
        step->group.current = step->first;
    }
    step->phase = PHASE_RUNNING;
    *child = step->group.current;
    return *child != 0 ? TURN_DESCENDS : TURN_DONE;
}

static step_turn parallel_turn(const action_run *run, action_step *step, uint32_t *child) {
    tkw_actions *actions = run->actions;
    if (step->phase == PHASE_IDLE) {
        for (uint32_t index = step->first; index != 0; index = step_at(actions, index)->next) {
            action_step *branch = step_at(actions, index);
            branch->wake = branch->wake > run->now ? branch->wake : run->now;
            tkwi_action_heap_push(actions, step, index);
        }
    }
    step->phase = PHASE_RUNNING;
    if (step->group.current == 0) {
        return TURN_DONE;
    }
    const tkw_ticks earliest = step_at(actions, step->group.current)->wake;
    if (earliest > run->now) {
        step->wake = earliest;
        return TURN_WAITS;
    }
    *child = tkwi_action_heap_pop(actions, step);
    return TURN_DESCENDS;
}

static step_turn repeat_turn(const action_run *run, action_step *step, uint32_t *child) {
    if (step->phase == PHASE_IDLE) {
        step->repeat.left = step->repeat.rounds;
        step->repeat.round_began = run->now;
    }
    step->phase = PHASE_RUNNING;
    *child = step->first;
    return step->kind == STEP_FOREVER || step->repeat.left != 0 ? TURN_DESCENDS : TURN_DONE;
}

/* A primed step that takes no time may have waited for a tick to open. That wait is not its own,
 * so it must not buy an endless repeat a second round in this tick. */
static void restart_rounds_above(const action_run *run, const action_step *step) {
    const tkw_actions *actions = run->actions;
    if (step->kind == STEP_PROPERTY && detail_of(actions, step)->property.ticks != 0) {
        return;
    }
    for (uint32_t index = step->parent; index != 0; index = step_at(actions, index)->parent) {
        action_step *above = step_at(actions, index);
        if (above->kind == STEP_FOREVER && above->repeat.round_began == step->wake) {
            above->repeat.round_began = run->now;
        }
    }
}

static step_turn take_turn(action_run *run, uint32_t index, uint32_t *child) {
    action_step *step = step_at(run->actions, index);
    if (step->wake > run->now) {
        return TURN_WAITS;
    }
    if (step->phase == PHASE_PRIMED && step->wake < run->now) {
        restart_rounds_above(run, step);
    }
    switch ((step_kind)step->kind) {
    case STEP_DELAY:
        return delay_turn(run, step);
    case STEP_CALL:
        return call_turn(run, step);
    case STEP_PROPERTY:
        return tkwi_action_property_turn(run, step);
    case STEP_ROUTINE:
        *child = step->first;
        return *child != 0 ? TURN_DESCENDS : tkwi_action_routine_turn(run, index);
    case STEP_SEQUENCE:
        return sequence_turn(step, child);
    case STEP_PARALLEL:
        return parallel_turn(run, step, child);
    case STEP_REPEAT:
    case STEP_FOREVER:
        break;
    }
    return repeat_turn(run, step, child);
}

static bool is_repeat(const action_step *step) {
    return step->kind == STEP_REPEAT || step->kind == STEP_FOREVER;
}

static void note_waiting(tkw_actions *actions, action_step *parent, uint32_t index) {
    if (parent->kind == STEP_PARALLEL) {
        tkwi_action_heap_push(actions, parent, index);
    } else {
        parent->wake = step_at(actions, index)->wake;
    }
}

static void note_done(const action_run *run, action_step *parent, uint32_t index) {
    action_step *step = step_at(run->actions, index);
    step->phase = PHASE_IDLE;
    if (parent->kind == STEP_SEQUENCE) {
        parent->group.current = step->next;
    } else if (parent->kind == STEP_ROUTINE) {
        detail_of(run->actions, parent)->routine.awaited = TKW_END_DONE;
    } else if (parent->kind == STEP_REPEAT) {
        parent->repeat.left--;
    } else if (parent->kind == STEP_FOREVER) {
        step->wake = parent->repeat.round_began == run->now ? run->now + 1 : run->now;
        parent->repeat.round_began = step->wake;
    }
    if (!step->is_kept) {
        tkwi_action_remove(run->actions, index);
    }
}

static void enter(const action_step *parent, action_step *step) {
    step->is_kept = is_repeat(parent) || (parent->is_kept && parent->kind != STEP_ROUTINE);
    step->is_in_parallel = parent->is_in_parallel || parent->kind == STEP_PARALLEL;
}

static void set_focus(action_run *run, uint32_t index, bool is_held) {
    const action_step *step = step_at(run->actions, index);
    run->focus = index;
    run->focus_parent = step->parent != 0 ? step->parent : index;
    run->focus_next = step->next != 0 ? step->next : index;
    run->is_held = is_held;
    run->glide = is_held ? NULL : tkwi_action_as_glide(run->actions, step);
}

/* A run that has waited is out of the cache. Its lines are fetched together, not link by link. */
static void prefetch(const action_run *run) {
    tkwi_prefetch(step_at(run->actions, run->focus_next));
    tkwi_prefetch(step_at(run->actions, run->focus_parent));
    tkwi_prefetch(step_at(run->actions, run->root));
    tkwi_prefetch(&run->handle);
}

bool tkwi_action_walk(action_run *run) {
    tkw_actions *actions = run->actions;
    prefetch(run);
    uint32_t index = run->focus;
    run->focus = 0; /* it may be freed, and its room given to an appended step */
    for (;;) {
        uint32_t child = 0;
        const step_turn turn = take_turn(run, index, &child);
        const action_step *step = step_at(actions, index);
        const uint32_t parent = step->parent;
        if (turn == TURN_DESCENDS) {
            enter(step, step_at(actions, child));
            index = child;
        } else if (turn == TURN_HELD || (turn == TURN_WAITS && !step->is_in_parallel)) {
            set_focus(run, index, turn == TURN_HELD);
            return true;
        } else if (turn == TURN_WAITS) {
            note_waiting(actions, step_at(actions, parent), index);
            index = parent;
        } else if (turn == TURN_DONE && parent != 0) {
            note_done(run, step_at(actions, parent), index);
            index = parent;
        } else if (turn == TURN_DONE) {
            set_focus(run, index, false);
            return false;
        }
    }
}
