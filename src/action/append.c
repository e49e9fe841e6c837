/* Adding a step to a sequence or parallel, which may be running. */
#include "action/store.h"

/* Finds the group, and the root above it, if this thread may change them. */
static tkw_status find_group(const tkw_actions *actions, tkw_action parent, uint32_t *group,
                             uint32_t *root) {
    uint32_t role = ROLE_PART;
    *group = tkwi_slab_find(&actions->steps, parent.id, &role);
    if (*group == 0) {
        return tkwi_action_why_not_found(parent);
    }
    if (role != ROLE_DRAFT && actions->wheel != NULL && !tkw_is_owner(actions->wheel)) {
        return TKW_NOT_OWNER;
    }
    *root = tkwi_action_root_of(actions, *group);
    if (!step_is_group(step_at(actions, *group))) {
        return TKW_INVALID;
    }
    const action_run *run = tkwi_action_run_of(actions, *root);
    tkw_info info = {0};
    return run != NULL ? tkw_query(actions->wheel, run_timer(run), &info) : TKW_OK;
}

static void join_run(action_run *run, uint32_t group_index, uint32_t index) {
    tkw_actions *actions = run->actions;
    action_step *group = step_at(actions, group_index);
    action_step *step = step_at(actions, index);
    const bool must_wait = run->is_walking && run->appends >= TKW_ACTION_MAX_CHAIN;
    run->has_appended = run->is_walking;
    if (must_wait) {
        step->wake = run->now + 1;
    }
    if (group->phase == PHASE_IDLE || (group->kind == STEP_SEQUENCE && group->group.current != 0)) {
        return; /* a walk will come to it */
    }
    const tkw_ticks now = tkwi_action_present(run);
    if (!must_wait) {
        tkwi_action_prime(actions, index, now);
    }
    if (group->kind == STEP_SEQUENCE) {
        group->group.current = index;
    } else {
        tkwi_action_heap_push(actions, group, index);
    }
    group->phase = PHASE_RUNNING;
    run->is_done = false;
    tkwi_action_hasten(run, group_index, step->wake);
}

tkw_status tkw_action_append(tkw_actions *actions, tkw_action parent, tkw_action step) {
    if (actions == NULL) {
        return TKW_INVALID;
    }
    uint32_t group = 0;
    uint32_t root = 0;
    tkw_status status = find_group(actions, parent, &group, &root);
    if (root != 0 && step_handle(actions, root).id == step.id) {
        return TKW_INVALID;
    }
    if (status != TKW_OK) {
        tkwi_action_discard_draft(actions, step);
        return status;
    }
    uint32_t index = 0;
    status = tkwi_action_claim_draft(actions, step, &index);
    if (status != TKW_OK) {
        return status;
    }
    tkwi_action_attach(actions, group, index);
    action_run *run = tkwi_action_run_of(actions, root);
    if (run != NULL) {
        join_run(run, group, index);
    }
    return TKW_OK;
}
