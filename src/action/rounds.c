/* Skipping a repeat's rounds, so that a looping ease costs little however long an advance is.
 *
 * Rounds of nothing but properties and delays all take the same time. They leave nothing behind
 * that a later round does not overwrite, but for what relative properties add. Those make it up in
 * the next round, and one more whole round puts right what that adds to a value that is also set.
 *
 * Between rounds no step of the body runs, so their branches' rows are free to count in. */
#include "action/store.h"

#include "base/wide.h"

#define WHOLE_ROUNDS_KEPT 2

static uint64_t saturating_product(uint64_t one, uint64_t other, uint64_t addend) {
    return tkwi_multiply_divide(one, other, addend, 1).quotient;
}

/* Its own steps have their lengths. */
static tkw_ticks length_of_step(const tkw_actions *actions, const action_step *step) {
    if (step->kind == STEP_DELAY) {
        return step->ticks;
    }
    if (step->kind == STEP_PROPERTY) {
        return detail_at(actions, step->detail)->property.ticks;
    }
    tkw_ticks length = 0;
    for (uint32_t child = step->children.first; child != 0;
         child = step_at(actions, child)->siblings.next) {
        const tkw_ticks own = actions->branches[child].wake;
        length =
            step->kind == STEP_PARALLEL
                ? tkwi_max(length, own)
                : saturating_product(own, step->kind == STEP_REPEAT ? step->rounds : 1, length);
    }
    return length;
}

/* 0 if its rounds must all run. */
static tkw_ticks length_of_round(const tkw_actions *actions, uint32_t body) {
    for (uint32_t index = tkwi_action_first_below(actions, body); index != 0;
         index = tkwi_action_next_below(actions, body, index)) {
        const action_step *const step = step_at(actions, index);
        if (step->kind == STEP_CALL || step->kind == STEP_ROUTINE || step->kind == STEP_FOREVER) {
            return 0;
        }
        actions->branches[index].wake = length_of_step(actions, step);
    }
    return actions->branches[body].wake;
}

/* A step under counted repeats would have run so many times more often. */
static void note_skipped_rounds(const tkw_actions *actions, uint32_t body, uint64_t rounds) {
    for (uint32_t index = body; index != 0; index = tkwi_action_next_down(actions, body, index)) {
        action_step *const step = step_at(actions, index);
        const uint64_t runs = index == body ? rounds : actions->branches[step->parent].rank;
        actions->branches[index].rank =
            saturating_product(runs, step->kind == STEP_REPEAT ? step->rounds : 1, 0);
        if (step->kind == STEP_PROPERTY &&
            detail_at(actions, step->detail)->property.path.is_relative) {
            step->skipped_rounds = saturating_product(runs, 1, step->skipped_rounds);
        }
    }
}

/* For a repeat's step that has just ended a round, and has `rounds_left`. Puts its `wake` off by
 * the rounds that it can skip before the run's horizon, and gives how many. */
uint64_t tkwi_action_skip_rounds(action_run *run, uint32_t body, uint64_t rounds_left) {
    const tkw_ticks length =
        rounds_left > WHOLE_ROUNDS_KEPT ? length_of_round(run->actions, body) : 0;
    const uint64_t fitting = length != 0 ? (run->actions->horizon - run->now) / length : 0;
    const uint64_t rounds = tkwi_excess(tkwi_min(fitting, rounds_left), WHOLE_ROUNDS_KEPT);
    if (rounds != 0) {
        note_skipped_rounds(run->actions, body, rounds);
        step_at(run->actions, body)->wake = run->now + rounds * length;
    }
    return rounds;
}
