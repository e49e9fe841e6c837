/* A pairing heap, so that a wide parallel pays only for the steps that are due. `heap_back` is a
 * step's elder sibling in the heap, or its parent there if it has none. */
#include "action/store.h"

static bool comes_before(const action_step *one, const action_step *other) {
    return one->wake != other->wake ? one->wake < other->wake : one->rank < other->rank;
}

/* Joins two heaps, either of which may be empty. */
static uint32_t meld(tkw_actions *actions, uint32_t one, uint32_t other) {
    if (one == 0 || other == 0) {
        return one | other;
    }
    const bool one_wins = comes_before(step_at(actions, one), step_at(actions, other));
    const uint32_t winner = one_wins ? one : other;
    const uint32_t loser = one_wins ? other : one;
    action_step *top = step_at(actions, winner);
    step_at(actions, loser)->heap_back = winner;
    step_at(actions, loser)->heap_next = top->heap_child;
    if (top->heap_child != 0) {
        step_at(actions, top->heap_child)->heap_back = loser;
    }
    top->heap_child = loser;
    return winner;
}

void tkwi_action_heap_push(tkw_actions *actions, action_step *parallel, uint32_t index) {
    step_at(actions, index)->heap_child = 0;
    parallel->group.current = meld(actions, parallel->group.current, index);
}

uint32_t tkwi_action_heap_pop(tkw_actions *actions, action_step *parallel) {
    const uint32_t top = parallel->group.current;
    uint32_t pairs = 0;
    for (uint32_t one = step_at(actions, top)->heap_child; one != 0;) {
        const uint32_t other = step_at(actions, one)->heap_next;
        const uint32_t rest = other != 0 ? step_at(actions, other)->heap_next : 0;
        const uint32_t pair = meld(actions, one, other);
        step_at(actions, pair)->heap_next = pairs;
        pairs = pair;
        one = rest;
    }
    uint32_t heap = 0;
    while (pairs != 0) {
        const uint32_t rest = step_at(actions, pairs)->heap_next;
        heap = meld(actions, heap, pairs);
        pairs = rest;
    }
    parallel->group.current = heap;
    return top;
}

void tkwi_action_heap_raise(tkw_actions *actions, action_step *parallel, uint32_t index) {
    if (index == parallel->group.current) {
        return;
    }
    const action_step *step = step_at(actions, index);
    action_step *back = step_at(actions, step->heap_back);
    *(back->heap_child == index ? &back->heap_child : &back->heap_next) = step->heap_next;
    if (step->heap_next != 0) {
        step_at(actions, step->heap_next)->heap_back = step->heap_back;
    }
    parallel->group.current = meld(actions, parallel->group.current, index);
}
