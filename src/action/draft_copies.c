/* Copies the trees that are not started, while other threads build, start and discard them.
 *
 * Each of their calls shows in one step, so it is in the copy or not:
 *
 *   a new step     when its row stops being ROLE_NEW
 *   an append      in its group's `last_shown`
 *   a relative     in its detail's word
 *   a discard      if the first pass finds its top marked: see discard.h
 *   a start        never, unless the owner has applied it before
 *
 * Which steps are roots is not read, but follows: those that no copied step holds. The fields that
 * are read do not change once a step is published. */
#include "action/discard.h"
#include "action/drafts.h"

#define STARTED UINT32_MAX

/* These name each other by number, from 1. */
typedef struct {
    uint64_t key;
    bool was_discarded_top; /* when it was first found */
    bool is_gone;
    uint32_t parent;
    uint32_t first_child;
    uint32_t next_sibling;
} found_step;

typedef struct {
    tkwi_job *job;
    const tkw_actions *actions;
    tkwi_numbering *numbers; /* by index */
    found_step *found;
    uint32_t count;
} draft_finder;

static found_step *found_at(const draft_finder *finder, uint32_t number) {
    return &finder->found[number - 1];
}

/* Gives its number, or 0 if there is no memory. */
static uint32_t add_found(draft_finder *finder, uint64_t key, bool is_discarded_top) {
    found_step *const found =
        tkwi_job_extend(finder->job, finder->found, finder->count, sizeof *found);
    if (found == NULL) {
        return 0;
    }
    finder->found = found;
    found[finder->count] = (found_step){.key = key, .was_discarded_top = is_discarded_top};
    return ++finder->count;
}

/* What the first pass found in a row, or NULL. */
static const found_step *found_in_row(const draft_finder *finder, uint32_t index) {
    const uint32_t number = tkwi_number_of(finder->numbers, index);
    return number - 1 < finder->count ? found_at(finder, number) : NULL;
}

/* ---- Which steps there are ---- */

void tkwi_action_note_started(const tkw_actions *actions, const listed_tree *tree,
                              tkwi_numbering *numbers) {
    for (uint32_t i = 0; i < tree->size; i++) {
        tkwi_numbering_put(numbers, tkwi_table_low_bits(&actions->steps, tree->steps[i].key),
                           STARTED);
    }
}

static void find_unstarted(draft_finder *finder) {
    const tkwi_table *const steps = &finder->actions->steps;
    /* Only now, so that it covers the top of every discard that is freeing rows. */
    const uint32_t touched = tkwi_table_touched(steps);
    for (uint32_t index = 1; index <= touched && !finder->job->stopped; index++) {
        if (tkwi_number_of(finder->numbers, index) == STARTED) {
            continue;
        }
        const uint64_t word = tkwi_word_load(tkwi_table_word(steps, index));
        const uint32_t role = tkwi_table_low_bits(steps, word);
        if (role != ROLE_FREE && role != ROLE_NEW &&
            add_found(finder, tkwi_table_with(steps, word, index), role == ROLE_DISCARDED_TOP) !=
                0) {
            tkwi_numbering_put(finder->numbers, index, finder->count);
        }
    }
}

static bool is_discarded(const draft_finder *finder, uint64_t key) {
    const tkwi_table *const steps = &finder->actions->steps;
    const uint32_t role = tkwi_table_state(steps, key);
    if (role != ROLE_DISCARDED && role != ROLE_DISCARDED_TOP) {
        return role == ROLE_FREE;
    }
    /* A top that has been freed, and may be another's by now, was freed after its steps. */
    const found_step *const top =
        found_in_row(finder, tkwi_table_note(steps, tkwi_table_low_bits(steps, key)));
    return (top != NULL && top->was_discarded_top &&
            tkwi_table_state(steps, top->key) != ROLE_FREE) ||
           tkwi_table_state(steps, key) == ROLE_FREE;
}

/* ---- Which holds which ---- */

static uint32_t last_child_shown(const action_step *step) {
    if (step->kind != STEP_SEQUENCE && step->kind != STEP_PARALLEL) {
        return step->kind >= STEP_REPEAT ? step->children.first : 0;
    }
    /* Acquires from tkwi_action_attach. */
    return atomic_load_explicit(&step->last_shown, memory_order_acquire);
}

/* The last one's link is not read, since an append may be writing it. */
static void find_children(draft_finder *finder, uint32_t parent) {
    const tkw_actions *const actions = finder->actions;
    const action_step *const step =
        step_at(actions, tkwi_table_low_bits(&actions->steps, found_at(finder, parent)->key));
    const uint32_t last = last_child_shown(step);
    for (uint32_t index = 0, previous = 0; index != last;) {
        index = index == 0 ? step->children.first : step_at(actions, index)->siblings.next;
        const uint64_t key = tkwi_table_key_at(&actions->steps, index);
        const found_step *const known = found_in_row(finder, index);
        const uint32_t child = known != NULL && known->key == key
                                   ? tkwi_number_of(finder->numbers, index)
                                   : add_found(finder, key, false);
        if (child == 0) {
            return;
        }
        found_at(finder, child)->parent = parent;
        *(previous != 0 ? &found_at(finder, previous)->next_sibling
                        : &found_at(finder, parent)->first_child) = child;
        previous = child;
    }
}

/* ---- What they are ---- */

static void copy_property(property_detail *copy, const property_detail *property) {
    copy->ticks = property->ticks;
    copy->path.type = property->path.type;
    copy->path.components = property->path.components;
    copy->path.easing = property->path.easing;
    copy->path.to = property->path.to;
    copy->curve = property->curve;
    copy->arg = property->arg;
    if (!property_has_accessors(property)) {
        copy->target = property->target;
    } else if (property->path.type == VALUE_FLOATS) {
        copy->get = property->get;
        copy->set = property->set;
    } else {
        copy->get_number = property->get_number;
        copy->set_number = property->set_number;
    }
}

static const step_detail *copy_detail(const tkw_actions *actions, const action_step *step,
                                      step_detail *copy) {
    const step_detail *const detail = detail_at(actions, step->detail);
    if (step->kind == STEP_ROUTINE) {
        copy->routine.fn = detail->routine.fn;
        copy->routine.arg = detail->routine.arg;
    } else {
        copy_property(&copy->property, &detail->property);
        copy->property.path.is_relative =
            tkwi_table_low_bits(&actions->details, tkwi_word_load(&detail->word)) ==
            DETAIL_RELATIVE;
    }
    return copy;
}

typedef struct {
    action_step step;
    step_detail detail;
} step_copy;

/* `copy` starts as zero. */
static listed_step copy_step(const tkw_actions *actions, uint64_t key, step_copy *copy) {
    const action_step *const step = step_at(actions, tkwi_table_low_bits(&actions->steps, key));
    copy->step.kind = step->kind;
    if (step->kind == STEP_DELAY) {
        copy->step.ticks = step->ticks;
    } else if (step->kind == STEP_CALL) {
        copy->step.call = step->call;
    } else if (step->kind == STEP_REPEAT) {
        copy->step.rounds = step->rounds;
    }
    return (listed_step){.step = &copy->step,
                         .detail = step_has_detail(step) ? copy_detail(actions, step, &copy->detail)
                                                         : NULL,
                         .key = key};
}

/* Lists a tree from `steps` on, each step before its own. */
static listed_tree copy_tree(const draft_finder *finder, uint32_t root, listed_step *steps,
                             step_copy *copies) {
    listed_tree tree = {.steps = steps};
    uint32_t parent = 0;
    for (const found_step *own = found_at(finder, root);;) {
        steps[tree.size] = copy_step(finder->actions, own->key, &copies[tree.size]);
        steps[tree.size++].parent = parent;
        if (own->first_child != 0) {
            parent = tree.size;
            own = found_at(finder, own->first_child);
            continue;
        }
        for (; parent != 0 && own->next_sibling == 0; parent = steps[parent - 1].parent) {
            own = found_at(finder, own->parent);
        }
        if (parent == 0) {
            return tree;
        }
        own = found_at(finder, own->next_sibling);
    }
}

/* A cancel can overtake a start that is not applied, and then it is that of a draft. */
static bool is_cancelled(const tkw_actions *actions, uint64_t root_key) {
    const action_run *const run = run_of_role(actions, tkwi_table_state(&actions->steps, root_key));
    return run != NULL && tkwi_cause_of(tkwi_table_state(&actions->kernel->claims.tables.timers,
                                                         run_timer(run))) == TKW_END_CANCELLED;
}

static listed_tree *copy_trees(const draft_finder *finder, uint32_t *count) {
    listed_tree *const trees = tkwi_job_take_raw(finder->job, finder->count, sizeof *trees);
    listed_step *const steps = tkwi_job_take_raw(finder->job, finder->count, sizeof *steps);
    step_copy *const copies = tkwi_job_take(finder->job, finder->count, sizeof *copies);
    uint32_t used = 0;
    for (uint32_t number = 1; number <= finder->count && !finder->job->stopped; number++) {
        const found_step *const own = found_at(finder, number);
        if (!own->is_gone && own->parent == 0 && !is_cancelled(finder->actions, own->key)) {
            trees[*count] = copy_tree(finder, number, steps + used, copies + used);
            used += trees[(*count)++].size;
        }
    }
    return trees;
}

listed_tree *tkwi_action_copy_drafts(tkwi_job *job, tkw_actions *actions, tkwi_numbering *numbers,
                                     uint32_t *count) {
    draft_finder finder = {.job = job, .actions = actions, .numbers = numbers};
    *count = 0;
    tkwi_action_begin_reading(actions);
    find_unstarted(&finder);
    for (uint32_t number = 1; number <= finder.count && !job->stopped; number++) {
        found_at(&finder, number)->is_gone = is_discarded(&finder, found_at(&finder, number)->key);
        if (!found_at(&finder, number)->is_gone) {
            find_children(&finder, number);
        }
    }
    listed_tree *const trees = finder.count != 0 ? copy_trees(&finder, count) : NULL;
    tkwi_action_end_reading(actions);
    return trees;
}
