/* When the model's steps run. Each call of a tree's timer polls the tree from its root. */
#include "action_model/action_model.h"

#define EACH_CHILD(step) for (naive_step *child = (step)->first; child != NULL; child = child->next)

typedef enum {
    WAITS,
    DONE,
    HELD, /* its tree was paused or ended, and what comes next could be seen */
    GOES_ON
} outcome;

static bool is_repeat(const naive_step *step) {
    return step->recipe.kind == KIND_REPEAT || step->recipe.kind == KIND_FOREVER;
}

/* When the step next has work. */
static tkw_ticks due_of(const naive_step *step) {
    tkw_ticks earliest = TKW_NEVER;
    bool has_children = false;
    EACH_CHILD(step) {
        if (step->has_begun && !step->is_at_head && !child->is_done &&
            (!has_children || step->recipe.kind == KIND_PARALLEL)) {
            const tkw_ticks due = due_of(child);
            earliest = due < earliest ? due : earliest;
            has_children = true;
        }
    }
    return has_children ? earliest : step->wake;
}

static void begin(naive_step *step, tkw_ticks now) {
    step->has_begun = true;
    step->began = now;
    step->wake = now + (step->recipe.kind == KIND_DELAY ? step->recipe.amount : 0);
    step->rounds = step->skipping_calls = 0;
    step->routine = (tkw_routine){0};
    EACH_CHILD(step) {
        child->is_done = child->is_freed;
    }
}

tkw_ticks action_model_begin_head(naive_step *step, tkw_ticks now) {
    begin(step, now);
    const bool is_empty =
        step->first == NULL || (step->recipe.kind == KIND_REPEAT && step->recipe.amount == 0);
    step->is_at_head = is_empty && step->wake == now;
    EACH_CHILD(step) {
        if (!is_empty && (child == step->first || step->recipe.kind == KIND_PARALLEL)) {
            action_model_begin_head(child, now);
        }
    }
    return due_of(step);
}

/* ---- A tree's clock ---- */

/* If the timer had to wait for a tick to open, that tick passes on the tree's clock too. */
static void count_deferral(naive_step *tree) {
    if (tree->has_timer_moved) {
        tree->deferral = tree->timer->was_deferred ? 1 : 0;
        tree->planned += tree->deferral;
        tree->has_timer_moved = false;
    }
}

tkw_ticks action_model_present(naive_step *tree) {
    const naive_wheel *wheel = tree->model->wheel;
    if (tree->timer == wheel->running || tree->is_held) {
        return tree->now;
    }
    count_deferral(tree);
    const int64_t remaining = naive_remaining(wheel, tree->timer);
    const int64_t counted = (int64_t)tree->planned - remaining;
    return counted > (int64_t)tree->now ? (tkw_ticks)counted : tree->now;
}

void action_model_wake_by(naive_step *tree, tkw_ticks wake) {
    naive_wheel *wheel = tree->model->wheel;
    if (tree->is_skipping || wake >= tree->planned - tree->deferral) {
        return;
    }
    naive_bring_forward(wheel, tree->timer, tree->planned - wake);
    tree->planned = wake;
    tree->has_timer_moved = true;
}

/* ---- Polling ---- */

static outcome poll_step(naive_step *tree, naive_step *step);

static bool is_halted(const naive_step *tree) {
    return tree->timer->ended != TKW_END_NONE ||
           (!tree->is_skipping && naive_is_paused(tree->model->wheel, tree->timer));
}

static tkw_action_event event_of(const naive_step *tree, tkw_end ended) {
    const action_model *model = tree->model;
    return (tkw_action_event){.action = {(uint64_t)(tree - model->steps)},
                              .tick = model->wheel->now,
                              .ended = ended,
                              .flags = tree->is_skipping ? TKW_ACTION_SKIPPING : 0};
}

static bool may_run_again(const naive_step *step) {
    const naive_step *parent = step->parent;
    return parent != NULL && parent->recipe.kind != KIND_ROUTINE &&
           (is_repeat(parent) || may_run_again(parent));
}

static outcome poll_child(naive_step *tree, naive_step *child) {
    const outcome result = poll_step(tree, child);
    if (result != DONE) {
        return result;
    }
    child->has_begun = false;
    child->is_done = !is_repeat(child->parent);
    if (!may_run_again(child)) {
        action_model_free(child);
    }
    return GOES_ON;
}

static tkw_yield call_routine(const naive_step *tree, naive_step *step, tkw_end ended) {
    step->routine.event = event_of(tree, ended);
    const tkw_yield next = step->recipe.routine(step->recipe.property.arg, &step->routine);
    step->routine = (tkw_routine){.resume_at = step->routine.resume_at};
    return next;
}

static void make_last_call(const naive_step *tree, naive_step *step, tkw_end cause) {
    if (step->rounds != 0) {
        step->rounds = 0;
        step->watched = NULL;
        const tkw_yield next = call_routine(tree, step, cause);
        if (next.kind == TKW_YIELD_ACTION) {
            action_model_discard(tree->model, (tkw_action){next.value});
        }
    }
}

/* Here `rounds` tells whether it waits. */
static outcome poll_routine(naive_step *tree, naive_step *step) {
    naive_step *counter = step->counts_in != NULL ? step->counts_in : step;
    if (tree->is_skipping && counter->skipping_calls++ >= TKW_ACTION_MAX_CHAIN) {
        make_last_call(tree, step, TKW_END_CANCELLED);
        return DONE;
    }
    const tkw_yield next = call_routine(tree, step, TKW_END_NONE);
    step->rounds = next.kind != TKW_YIELD_DONE ? 1 : 0;
    if (next.kind == TKW_YIELD_DONE) {
        return DONE;
    }
    if (next.kind == TKW_YIELD_ACTION) {
        step->routine.status = action_model_await(step, (tkw_action){next.value});
    } else if (next.kind != TKW_YIELD_TICKS) {
        step->routine.status = TKW_INVALID;
    } else if (next.value > TKW_MAX_DELAY) {
        step->routine.status = TKW_RANGE;
    } else {
        step->wake = tree->now + next.value;
    }
    return GOES_ON;
}

static naive_step *first_unfinished(const naive_step *step) {
    EACH_CHILD(step) {
        if (!child->is_done) {
            return child;
        }
    }
    return NULL;
}

/* Of the branches that are due, the first one written runs until it waits or ends. */
static outcome poll_parallel(naive_step *tree, naive_step *step) {
    EACH_CHILD(step) {
        if (step->branch == NULL && !child->is_done && due_of(child) <= tree->now) {
            step->branch = child;
        }
    }
    if (step->branch == NULL) {
        return DONE;
    }
    if (poll_child(tree, step->branch) == HELD) {
        return HELD;
    }
    step->branch = NULL;
    return GOES_ON;
}

static outcome poll_repeat(naive_step *tree, naive_step *step) {
    if (step->recipe.kind == KIND_REPEAT && step->rounds == step->recipe.amount) {
        return DONE;
    }
    const outcome result = poll_child(tree, step->first);
    if (result != GOES_ON) {
        return result;
    }
    if (step->recipe.kind == KIND_REPEAT) {
        step->rounds++;
        step->rounds +=
            action_model_skip_rounds(tree, step->first, step->recipe.amount - step->rounds);
    } else if (tree->is_skipping) {
        return DONE;
    } else {
        step->first->wake = tree->now + (step->began == tree->now ? 1 : 0);
        action_model_skip_rounds(tree, step->first, TKW_NEVER);
        step->began = step->first->wake;
    }
    return GOES_ON;
}

static outcome poll_once(naive_step *tree, naive_step *step) {
    naive_step *child = first_unfinished(step);
    const tkw_action_event event = event_of(tree, TKW_END_NONE);
    switch (step->recipe.kind) {
    case KIND_DELAY:
        return DONE;
    case KIND_CALL:
        step->recipe.call(step->recipe.property.arg, &event);
        return DONE;
    case KIND_PROPERTY:
        return action_model_poll_property(tree, step) ? DONE : GOES_ON;
    case KIND_ROUTINE:
        if (child != NULL) {
            const outcome result = poll_child(tree, child);
            step->routine.awaited = child->is_done ? TKW_END_DONE : TKW_END_NONE;
            return result;
        }
        return poll_routine(tree, step);
    case KIND_SEQUENCE:
        return child != NULL ? poll_child(tree, child) : DONE;
    case KIND_PARALLEL:
        return poll_parallel(tree, step);
    default:
        return poll_repeat(tree, step);
    }
}

/* A round that only waited for a tick to open took no time, so the next waits for a tick. */
static void discount_the_wait(const naive_step *tree, const naive_step *step) {
    if (step->recipe.kind == KIND_PROPERTY && step->recipe.amount != 0) {
        return;
    }
    for (naive_step *above = step->parent; above != NULL; above = above->parent) {
        if (above->recipe.kind == KIND_FOREVER && above->began == step->wake) {
            above->began = tree->now;
        }
    }
}

static outcome poll_step(naive_step *tree, naive_step *step) {
    const action_kind kind = step->recipe.kind;
    if (!step->has_begun && step->wake <= tree->now) {
        begin(step, tree->now);
    }
    outcome result = GOES_ON;
    while (result == GOES_ON && due_of(step) <= tree->now) {
        if (step->is_at_head) {
            discount_the_wait(tree, step);
            step->is_at_head = false;
        }
        const bool is_seen = kind == KIND_CALL || kind == KIND_PROPERTY ||
                             (kind == KIND_ROUTINE && first_unfinished(step) == NULL);
        result = is_seen && is_halted(tree) ? HELD : poll_once(tree, step);
    }
    return result == GOES_ON ? WAITS : result;
}

/* ---- A tree's timer ---- */

static void tell_routines(const naive_step *tree, naive_step *step, tkw_end cause) {
    EACH_CHILD(step) {
        tell_routines(tree, child, cause);
    }
    if (step->recipe.kind == KIND_ROUTINE) {
        make_last_call(tree, step, cause);
    }
}

static void finish(naive_step *tree, tkw_end cause) {
    action_model *model = tree->model;
    tell_routines(tree, tree, cause);
    for (naive_step *step = model->steps; step <= model->steps + model->step_count; step++) {
        if (step->watched != tree) {
            continue;
        }
        naive_step *watcher = action_model_root(step);
        step->watched = NULL;
        step->routine.awaited = cause;
        if (watcher->timer->ended == TKW_END_NONE) {
            step->wake = action_model_present(watcher);
            action_model_wake_by(watcher, step->wake);
        }
    }
    action_model_free(tree);
    model->live_trees--;
    const tkw_action_event event = event_of(tree, cause);
    tree->spec.on_finish(tree->spec.arg, &event);
}

void action_model_before_finish(void *arg) {
    naive_step *tree = arg;
    action_model *model = tree->model;
    const tkw_ticks present = action_model_present(tree);
    tree->now = present < tree->planned ? present : tree->planned;
    tree->is_skipping = true;
    for (naive_step *step = model->steps; step <= model->steps + model->step_count; step++) {
        if (step->watched != NULL && action_model_root(step) == tree) {
            step->watched = NULL;
            step->routine.status = TKW_BUSY;
            step->wake = tree->now;
        }
    }
}

static tkw_ticks skip_to_the_end(naive_step *tree) {
    tree->horizon = tree->now + TKW_MAX_TICK;
    while (!tree->is_finished && poll_step(tree, tree) == WAITS) {
        tree->now = due_of(tree);
    }
    return TKW_STOP;
}

tkw_ticks action_model_on_timer(void *arg, const tkw_call *call) {
    naive_step *tree = arg;
    if (call->ended != TKW_END_NONE) {
        finish(tree, call->ended);
        return TKW_STOP;
    }
    if (tree->is_skipping) {
        return skip_to_the_end(tree);
    }
    count_deferral(tree);
    tree->now = tree->planned;
    tree->horizon = tree->now + (tree->spec.flags != 0 ? naive_ticks_ahead(tree->model->wheel) : 0);
    tree->deferral = 0;
    const outcome result = tree->is_finished ? DONE : poll_step(tree, tree);
    tree->is_finished = result == DONE;
    tree->is_held = result != WAITS;
    if (tree->is_held) {
        return is_halted(tree) ? 1 : TKW_STOP;
    }
    const tkw_ticks delay = due_of(tree) - tree->now;
    tree->planned = tree->now + (delay < TKW_MAX_DELAY ? delay : TKW_MAX_DELAY);
    return tree->planned - tree->now;
}
