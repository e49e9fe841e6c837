/* A tree's links. */
#include "action/store.h"

static tkwi_links sibling_links(const tkw_actions *actions) {
    return TKWI_LINKS(actions->steps.rows, action_step, siblings);
}

void tkwi_action_link(tkw_actions *actions, uint32_t parent, uint32_t index) {
    step_at(actions, index)->parent = step_at(actions, index)->ancestor = parent;
    tkwi_list_append(&step_at(actions, parent)->children, sibling_links(actions), index);
}

/* The same, and a save shows it. */
void tkwi_action_attach(tkw_actions *actions, uint32_t parent, uint32_t index) {
    action_step *const step = step_at(actions, parent);
    tkwi_action_link(actions, parent, index);
    if (step->kind == STEP_SEQUENCE || step->kind == STEP_PARALLEL) {
        /* Releases the link, and the step, to last_child_shown. */
        atomic_store_explicit(&step->last_shown, index, memory_order_release);
    }
}

uint32_t tkwi_action_first_below(const tkw_actions *actions, uint32_t top) {
    while (step_at(actions, top)->children.first != 0) {
        top = step_at(actions, top)->children.first;
    }
    return top;
}

uint32_t tkwi_action_next_below(const tkw_actions *actions, uint32_t top, uint32_t index) {
    if (index == top) {
        return 0;
    }
    const action_step *const step = step_at(actions, index);
    const uint32_t next = step->siblings.next;
    return next != 0 ? tkwi_action_first_below(actions, next) : step->parent;
}

uint32_t tkwi_action_next_down(const tkw_actions *actions, uint32_t top, uint32_t index) {
    if (step_at(actions, index)->children.first != 0) {
        return step_at(actions, index)->children.first;
    }
    while (index != top && step_at(actions, index)->siblings.next == 0) {
        index = step_at(actions, index)->parent;
    }
    return index != top ? step_at(actions, index)->siblings.next : 0;
}

/* The step's argument if it owns that, or else NULL. */
tkw_owned *tkwi_action_owned_by(const tkw_actions *actions, uint32_t index,
                                const tkw_owned_fns *owning) {
    const action_step *const step = step_at(actions, index);
    if (!step_has_detail(step)) {
        return step->kind == STEP_CALL && step->call.fn == owning->action ? step->call.arg : NULL;
    }
    const step_detail *const detail = detail_at(actions, step->detail);
    if (step->kind == STEP_ROUTINE) {
        return detail->routine.fn == owning->routine ? detail->routine.arg : NULL;
    }
    const property_detail *const property = &detail->property;
    const bool by_setter =
        property_has_accessors(property) &&
        (property->path.type == VALUE_FLOATS ? property->set == owning->setter
                                             : property->set_number == owning->number_setter);
    return by_setter || property->curve == owning->curve ? property->arg : NULL;
}

tkw_owned *tkwi_action_add_owned(const tkw_actions *actions, uint32_t index,
                                 const tkw_owned_fns *owning, tkw_owned *list) {
    tkw_owned *const owned = tkwi_action_owned_by(actions, index, owning);
    if (owned == NULL) {
        return list;
    }
    owned->next = list;
    return owned;
}

/* Owner. Frees a run's steps, and adds what they own to a list, since releasing that runs the
 * user's code. */
tkw_owned *tkwi_action_unlink_tree(tkw_actions *actions, uint32_t top, tkw_owned *owned) {
    const tkw_owned_fns *const owning = tkw_owned_callbacks();
    const uint32_t parent = step_at(actions, top)->parent;
    if (parent != 0) {
        tkwi_list_remove(&step_at(actions, parent)->children, sibling_links(actions), top);
    }
    for (uint32_t index = tkwi_action_first_below(actions, top); index != 0;) {
        const uint32_t next = tkwi_action_next_below(actions, top, index);
        owned = tkwi_action_add_owned(actions, index, owning, owned);
        free_step(actions, index);
        index = next;
    }
    return owned;
}

void tkwi_action_release_all(tkw_owned *owned) {
    while (owned != NULL) {
        tkw_owned *const next = owned->next;
        tkw_owned_release(owned);
        owned = next;
    }
}

/* Each search halves the path, so that appends deep in a tree do not each cost its depth. A short
 * cut stays good, since a step is freed before all that is above it. */
uint32_t tkwi_action_root_of(tkw_actions *actions, uint32_t index) {
    for (action_step *step; (step = step_at(actions, index))->ancestor != 0;) {
        const uint32_t further = step_at(actions, step->ancestor)->ancestor;
        index = step->ancestor = further != 0 ? further : step->ancestor;
    }
    return index;
}
