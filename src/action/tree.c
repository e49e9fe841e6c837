/* A tree's links. */
#include "action/store.h"

void tkwi_action_attach(tkw_actions *actions, uint32_t parent_index, uint32_t index) {
    action_step *parent = step_at(actions, parent_index);
    action_step *step = step_at(actions, index);
    step->parent = parent_index;
    if (parent->first == 0) {
        parent->first = index;
    } else {
        action_step *last = step_at(actions, parent->group.last);
        last->next = index;
        step->previous = parent->group.last;
        step->rank = last->rank + 1;
    }
    if (step_is_group(parent)) {
        parent->group.last = index;
    }
}

void tkwi_action_remove(tkw_actions *actions, uint32_t index) {
    const action_step *step = step_at(actions, index);
    action_step *parent = step_at(actions, step->parent);
    *(step->previous != 0 ? &step_at(actions, step->previous)->next : &parent->first) = step->next;
    if (step->next != 0) {
        step_at(actions, step->next)->previous = step->previous;
    } else if (step_is_group(parent)) {
        parent->group.last = step->previous;
    }
    tkwi_action_free_tree(actions, index);
}

uint32_t tkwi_action_first_below(const tkw_actions *actions, uint32_t top) {
    while (step_at(actions, top)->first != 0) {
        top = step_at(actions, top)->first;
    }
    return top;
}

uint32_t tkwi_action_next_below(const tkw_actions *actions, uint32_t top, uint32_t index) {
    if (index == top) {
        return 0;
    }
    const action_step *step = step_at(actions, index);
    return step->next != 0 ? tkwi_action_first_below(actions, step->next) : step->parent;
}

void tkwi_action_free_tree(tkw_actions *actions, uint32_t top) {
    for (uint32_t index = tkwi_action_first_below(actions, top); index != 0;) {
        const uint32_t next = tkwi_action_next_below(actions, top, index);
        const action_step *step = step_at(actions, index);
        if (step->kind == STEP_ROUTINE || step->kind == STEP_PROPERTY) {
            tkwi_slab_give(&actions->details, step->detail);
        }
        tkwi_slab_give(&actions->steps, index);
        index = next;
    }
}

uint32_t tkwi_action_root_of(const tkw_actions *actions, uint32_t index) {
    while (step_at(actions, index)->parent != 0) {
        index = step_at(actions, index)->parent;
    }
    return index;
}

action_run *tkwi_action_run_of(const tkw_actions *actions, uint32_t root) {
    uint32_t role = ROLE_PART;
    tkwi_slab_find(&actions->steps, step_handle(actions, root).id, &role);
    return role > ROLE_ROOT ? run_at(actions, role - ROLE_ROOT) : NULL;
}
