/* Prefetching for the walks that come among quiet calls. An ease that ends needs its run, and then
 * what that leads to. All of it is out of the cache, so each round of quiet calls before it follows
 * one more link. */
#ifndef TICKWHEEL_ACTION_FORESIGHT_H
#define TICKWHEEL_ACTION_FORESIGHT_H

#include "action/store.h"

#include <string.h>

/* Those that one round has found. Any more go without. */
typedef struct {
    const tkwi_record *records;
    uint32_t count;
    uint32_t timers[TKWI_FORESEEN_PER_ROUND];
} coming_walks;

/* A tkwi_foresee_fn. */
TKWI_INLINE void foresee_walk(void *arg, const tkwi_record *timer) {
    coming_walks *const walks = arg;
    ease_head *const head = timer->arg;
    if (timer->fn != tkwi_action_on_ease_timer) {
        return;
    }
    if (TKWI_UNLIKELY(head->calls == 0)) {
        tkwi_prefetch(run_of_eases(head));
        tkwi_prefetch(&run_of_eases(head)->now);
        walks->timers[walks->count++ % TKWI_FORESEEN_PER_ROUND] =
            (uint32_t)(timer - walks->records);
    } else if (TKWI_UNLIKELY(head->short_count > 1)) {
        tkwi_prefetch_to_read(second_ease_of(head));
    }
}

/* The detail, then its step, and then, if the ease ends, the steps around that and their detail. */
TKWI_INLINE void prefetch_for_ease(const action_run *run, uint32_t detail_index, uint32_t round) {
    const tkw_actions *const actions = run->actions;
    if (round == 0) {
        prefetch_detail(actions, detail_index);
        return;
    }
    const step_detail *const detail = detail_at(actions, detail_index);
    const action_step *const step = step_at(actions, detail->step);
    if (round == 1) {
        tkwi_prefetch(step);
        return;
    }
    const action_step *const parent = step_at(actions, step->parent);
    const action_step *const sibling =
        step_at(actions, tkwi_or_default(step->siblings.next, step->siblings.previous));
    if (round == 2) {
        tkwi_prefetch(&actions->branches[step->branch]);
        tkwi_prefetch(&actions->branches[step->branch].is_passed);
    }
    if (detail->property.began + detail->property.ticks != run->planned) {
        return;
    }
    if (round == 2) {
        tkwi_prefetch(parent);
        tkwi_prefetch(sibling);
    } else {
        tkwi_prefetch(step_at(actions, parent->parent));
        prefetch_detail(actions, step_has_detail(sibling) ? sibling->detail : 0);
    }
}

/* The timer may have ended or walked since it was noted. */
TKWI_INLINE void prefetch_for_walk(const tkwi_record *timer, uint32_t round) {
    if (tkwi_phase_of(tkwi_word_load(&timer->word)) != TKWI_ARMED ||
        timer->fn != tkwi_action_on_ease_timer) {
        return;
    }
    ease_head *const head = timer->arg;
    const action_run *const run = run_of_eases(head);
    /* A second short ease lies where the run would note its likely steps. */
    if (head->short_count > 1) {
        prefetch_for_ease(run, run->first_ease, round);
        prefetch_for_ease(run, run->last_ease, round);
    } else if (round == 0) {
        prefetch_walk(run);
        prefetch_detail(run->actions, run->likely.next_detail);
    }
}

/* After each round. */
static inline void prefetch_coming_walks(tkwi_kernel *kernel, const coming_walks *found) {
    TKWI_UNROLL(4)
    for (uint32_t round = 0; round < TKWI_FORESIGHT_ROUNDS; round++) {
        const uint32_t *const timers = kernel->foreseen[round];
        for (uint32_t i = 0; i < TKWI_FORESEEN_PER_ROUND && timers[i] != 0; i++) {
            prefetch_for_walk(tkwi_timer_at(kernel, timers[i]), round);
        }
    }
    for (uint32_t round = TKWI_FORESIGHT_ROUNDS - 1; round != 0; round--) {
        memcpy(kernel->foreseen[round], kernel->foreseen[round - 1], sizeof found->timers);
    }
    memcpy(kernel->foreseen[0], found->timers, sizeof found->timers);
}

#endif
