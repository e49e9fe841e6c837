/* Which of a run's branches goes next.
 *
 * Of a parallel's branches that are due, the first one written runs until nothing in it is due. One
 * heap for the whole run gives that order at any depth. The exception is a branch that comes due in
 * a part of the tree that the walk has passed. It waits in a second heap until the walk is back in
 * the parallel that holds them both. */
#include "action/store.h"

/* The jumps have the lengths of skew binary digits, so a climb to any depth takes O(log depth). */
void tkwi_action_open_branch(action_run *run, uint32_t outer, uint32_t index) {
    action_branch *const all = run->actions->branches;
    const action_branch *const far = &all[all[outer].jump];
    const bool doubles = all[outer].depth - far->depth == far->depth - all[far->jump].depth;
    all[index] = (action_branch){.rank = run->next_rank++,
                                 .outer = outer,
                                 .jump = doubles ? far->jump : outer,
                                 .depth = all[outer].depth + 1};
}

static uint32_t climb_to(const action_branch *all, uint32_t branch, uint32_t depth) {
    while (all[branch].depth > depth) {
        branch = all[all[branch].jump].depth >= depth ? all[branch].jump : all[branch].outer;
    }
    return branch;
}

/* Moves both outward, until they are branches of one parallel. If one holds the other they meet. */
static void climb_to_siblings(const action_branch *all, uint32_t *one, uint32_t *other) {
    uint32_t a = climb_to(all, *one, all[*other].depth);
    uint32_t b = climb_to(all, *other, all[a].depth);
    while (all[a].outer != all[b].outer) {
        const bool can_jump = all[a].jump != all[b].jump;
        a = can_jump ? all[a].jump : all[a].outer;
        b = can_jump ? all[b].jump : all[b].outer;
    }
    *one = a;
    *other = b;
}

/* The depth of the innermost branch that holds both. */
static uint32_t shared_depth(const action_branch *all, uint32_t one, uint32_t other) {
    climb_to_siblings(all, &one, &other);
    return all[one].depth - (one != other ? 1 : 0);
}

static bool is_written_later(const void *branches, uint32_t one, uint32_t other) {
    const action_branch *const all = branches;
    if (all[one].outer != all[other].outer) {
        climb_to_siblings(all, &one, &other);
    }
    return all[one].rank > all[other].rank;
}

static bool wakes_first(const void *branches, uint32_t branch, uint32_t rival) {
    const action_branch *const all = branches;
    return all[branch].wake != all[rival].wake ? all[branch].wake < all[rival].wake
                                               : is_written_later(all, rival, branch);
}

TKWI_INLINE tkwi_heap_rows heap_rows(action_branch *all, tkwi_heap_before_fn *before) {
    return (tkwi_heap_rows){&all->links, sizeof *all, before, all};
}

static void push_waiting(action_run *run, uint32_t branch, tkw_ticks wake) {
    action_branch *const all = run->actions->branches;
    all[branch].wake = wake;
    all[branch].is_passed = false;
    tkwi_heap_push(heap_rows(all, wakes_first), &run->waiting, branch);
}

void tkwi_action_queue_passed(action_run *run, uint32_t branch) {
    action_branch *const all = run->actions->branches;
    all[branch].is_passed = true;
    tkwi_heap_push(heap_rows(all, is_written_later), &run->passed, branch);
}

void tkwi_action_queue_branch(action_run *run, uint32_t branch, tkw_ticks wake) {
    const action_branch *const all = run->actions->branches;
    if (wake <= run->now && run->branch != 0 && is_written_later(all, run->branch, branch)) {
        tkwi_action_queue_passed(run, branch);
    } else {
        push_waiting(run, branch, tkwi_max(wake, run->now));
    }
}

void tkwi_action_unqueue_branch(action_run *run, uint32_t branch) {
    action_branch *const all = run->actions->branches;
    if (all[branch].is_passed) {
        tkwi_heap_remove(heap_rows(all, is_written_later), &run->passed, branch);
        all[branch].is_passed = false;
    } else {
        tkwi_heap_remove(heap_rows(all, wakes_first), &run->waiting, branch);
    }
}

/* Empties the run's list of eases, whose branches then wait as any other does. */
void tkwi_action_unlist_eases(action_run *run, tkw_ticks wake) {
    const tkw_actions *const actions = run->actions;
    for (uint32_t ease = run->first_ease; ease != 0; ease = detail_at(actions, ease)->next_ease) {
        action_step *const step = step_at(actions, detail_at(actions, ease)->step);
        step->wake = wake;
        if (step->branch != 0) {
            push_waiting(run, step->branch, wake);
        }
    }
    run->first_ease = 0;
}

static bool has_due_branch(const action_run *run) {
    return run->waiting != 0 && run->actions->branches[run->waiting].wake <= run->now;
}

static void return_to_passed(action_run *run) {
    const action_branch *const all = run->actions->branches;
    const uint32_t depth = shared_depth(all, run->passed, run->branch);
    if (has_due_branch(run) && shared_depth(all, run->waiting, run->branch) > depth) {
        return;
    }
    tkwi_action_unlist_eases(run, run->now + 1); /* the list would be out of order */
    while (run->passed != 0 && shared_depth(all, run->passed, run->branch) == depth) {
        const uint32_t branch = run->passed;
        tkwi_action_unqueue_branch(run, branch);
        push_waiting(run, branch, run->now);
    }
}

/* Takes the walk to the next branch that is due, and gives its step, or 0. */
uint32_t tkwi_action_next_due(action_run *run) {
    const action_branch *const all = run->actions->branches;
    if (TKWI_UNLIKELY(run->passed != 0)) {
        return_to_passed(run);
    }
    while (has_due_branch(run)) {
        run->branch = run->waiting;
        tkwi_action_unqueue_branch(run, run->branch);
        if (all[run->branch].wake == run->now) {
            return all[run->branch].step;
        }
        /* It had to wait for this tick to open, which gives it no right to go first. */
        push_waiting(run, run->branch, run->now);
    }
    run->branch = 0;
    return 0;
}
