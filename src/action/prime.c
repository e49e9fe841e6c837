/* Priming sets the steps at the head of a tree going without running any of the user's code, so
 * that any thread may do it and their time counts from the start. A step that would take no time
 * is left due, for the run's timer. */
#include "action/store.h"

/* Gives the first of the step's own steps to prime, or 0. */
static uint32_t begin(tkw_actions *actions, action_step *step, tkw_ticks now) {
    step->wake = now;
    step->phase = PHASE_PRIMED;
    switch ((step_kind)step->kind) {
    case STEP_DELAY:
        if (step->ticks != 0) {
            step->phase = PHASE_RUNNING;
            step->wake = now + step->ticks;
        }
        return 0;
    case STEP_PROPERTY:
        detail_of(actions, step)->property.began = now;
        return 0;
    case STEP_CALL:
    case STEP_ROUTINE:
        return 0;
    case STEP_SEQUENCE:
    case STEP_PARALLEL:
        step->group.current = step->kind == STEP_SEQUENCE ? step->first : 0;
        break;
    case STEP_REPEAT:
    case STEP_FOREVER:
        step->repeat.left = step->repeat.rounds;
        step->repeat.round_began = now;
        if (step->kind == STEP_REPEAT && step->repeat.rounds == 0) {
            return 0;
        }
        break;
    }
    if (step->first != 0) {
        step->phase = PHASE_RUNNING;
    }
    return step->first;
}

/* Tells a primed step's parent of it, and gives the next step to prime beside it, or 0. */
static uint32_t report(tkw_actions *actions, uint32_t index) {
    const action_step *step = step_at(actions, index);
    action_step *parent = step_at(actions, step->parent);
    if (parent->kind != STEP_PARALLEL) {
        parent->wake = step->wake;
        return 0;
    }
    tkwi_action_heap_push(actions, parent, index);
    parent->wake = step_at(actions, parent->group.current)->wake;
    return step->next;
}

void tkwi_action_prime(tkw_actions *actions, uint32_t top, tkw_ticks now) {
    for (uint32_t index = top;;) {
        uint32_t next = begin(actions, step_at(actions, index), now);
        while (next == 0) {
            if (index == top) {
                return;
            }
            next = report(actions, index);
            index = step_at(actions, index)->parent;
        }
        index = next;
    }
}
