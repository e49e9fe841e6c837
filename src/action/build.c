/* Making steps. A draft is a tree that is not started; whoever claims it has it alone. */
#include "action/store.h"

#include <math.h>

#include "base/reserved.h"

/* A handle with index 0 names no step, so its other bits can carry a status. */
static tkw_action failure(tkw_status reason) {
    return (tkw_action){(uint64_t)reason << TKWI_SLAB_LOW_BITS};
}

tkw_status tkwi_action_why_not_found(tkw_action action) {
    static const tkw_status reasons[] = {TKW_FULL, TKW_RANGE, TKW_INVALID};
    for (size_t i = 0; i < sizeof reasons / sizeof reasons[0]; i++) {
        if (action.id == failure(reasons[i]).id) {
            return reasons[i];
        }
    }
    return TKW_GONE;
}

tkw_status tkwi_action_claim_draft(tkw_actions *actions, tkw_action draft, uint32_t *index) {
    *index = tkwi_slab_find(&actions->steps, draft.id, NULL);
    if (*index == 0) {
        return tkwi_action_why_not_found(draft);
    }
    return tkwi_slab_change(&actions->steps, draft.id, ROLE_DRAFT, ROLE_PART) ? TKW_OK
                                                                              : TKW_INVALID;
}

bool tkwi_action_discard_draft(tkw_actions *actions, tkw_action draft) {
    uint32_t index = 0;
    if (tkwi_action_claim_draft(actions, draft, &index) != TKW_OK) {
        return false;
    }
    tkwi_action_free_tree(actions, index);
    return true;
}

static uint32_t take_step(tkw_actions *actions, const action_step *model) {
    const uint32_t index = tkwi_slab_take(&actions->steps);
    if (index != 0) {
        *step_at(actions, index) = *model;
    }
    return index;
}

static tkw_action as_draft(tkw_actions *actions, uint32_t index) {
    const tkw_action draft = step_handle(actions, index);
    tkwi_slab_change(&actions->steps, draft.id, ROLE_PART, ROLE_DRAFT);
    return draft;
}

static tkw_action make_leaf(tkw_actions *actions, action_step model, const step_detail *detail) {
    if (actions == NULL) {
        return failure(TKW_INVALID);
    }
    const uint32_t index = take_step(actions, &model);
    if (index == 0) {
        return failure(TKW_FULL);
    }
    if (detail != NULL) {
        action_step *step = step_at(actions, index);
        step->detail = tkwi_slab_take(&actions->details);
        if (step->detail == 0) {
            tkwi_slab_give(&actions->steps, index);
            return failure(TKW_FULL);
        }
        *detail_of(actions, step) = *detail;
    }
    return as_draft(actions, index);
}

tkw_action tkw_action_delay(tkw_actions *actions, tkw_ticks ticks) {
    if (ticks > TKW_MAX_DELAY) {
        return failure(TKW_RANGE);
    }
    return make_leaf(actions, (action_step){.kind = STEP_DELAY, .ticks = ticks}, NULL);
}

tkw_action tkw_action_call(tkw_actions *actions, tkw_action_fn *fn, void *arg) {
    if (fn == NULL) {
        return failure(TKW_INVALID);
    }
    return make_leaf(actions, (action_step){.kind = STEP_CALL, .call = {fn, arg}}, NULL);
}

tkw_action tkw_action_routine(tkw_actions *actions, tkw_routine_fn *fn, void *arg) {
    if (fn == NULL) {
        return failure(TKW_INVALID);
    }
    const step_detail detail = {.routine = {.fn = fn, .arg = arg}};
    return make_leaf(actions, (action_step){.kind = STEP_ROUTINE}, &detail);
}

static bool is_well_formed(const tkw_property_spec *spec) {
    const bool is_direct = spec->values != NULL;
    return (spec->get == NULL) == is_direct && (spec->set == NULL) == is_direct &&
           (uint32_t)spec->easing <= TKW_EASE_IN_OUT_BOUNCE &&
           (spec->curve == NULL || spec->easing == TKW_EASE_LINEAR) && TKWI_RESERVED_IS_ZERO(spec);
}

tkw_action tkw_action_property(tkw_actions *actions, const tkw_property_spec *spec) {
    if (spec == NULL || !is_well_formed(spec)) {
        return failure(TKW_INVALID);
    }
    if (spec->components > TKW_ACTION_MAX_COMPONENTS || spec->ticks > TKW_MAX_DELAY) {
        return failure(TKW_RANGE);
    }
    step_detail detail = {
        .property = {.get = spec->get,
                     .curve = spec->curve,
                     .arg = spec->arg,
                     .ticks = spec->ticks,
                     .components = (uint8_t)(spec->components != 0 ? spec->components : 1),
                     .easing = (uint8_t)spec->easing}};
    if (spec->values != NULL) {
        detail.property.values = spec->values;
    } else {
        detail.property.set = spec->set;
    }
    for (uint32_t i = 0; i < detail.property.components; i++) {
        if (!isfinite(spec->to[i])) {
            return failure(TKW_RANGE);
        }
        detail.property.to[i] = spec->to[i];
    }
    return make_leaf(actions, (action_step){.kind = STEP_PROPERTY}, &detail);
}

tkw_action tkw_action_ease(tkw_actions *actions, float *value, float to, tkw_ticks ticks,
                           tkw_easing easing) {
    const tkw_property_spec spec = {.values = value, .to = {to}, .ticks = ticks, .easing = easing};
    return tkw_action_property(actions, &spec);
}

/* Takes over every step that it is given, whatever goes wrong. */
static tkw_action make_parent(tkw_actions *actions, action_step model, const tkw_action *steps,
                              size_t count) {
    if (actions == NULL || (steps == NULL && count != 0)) {
        return failure(TKW_INVALID);
    }
    const uint32_t parent = take_step(actions, &model);
    tkw_status status = parent != 0 ? TKW_OK : TKW_FULL;
    for (size_t i = 0; i < count; i++) {
        uint32_t child = 0;
        if (status != TKW_OK) {
            tkwi_action_discard_draft(actions, steps[i]);
        } else if ((status = tkwi_action_claim_draft(actions, steps[i], &child)) == TKW_OK) {
            tkwi_action_attach(actions, parent, child);
        }
    }
    if (status == TKW_OK) {
        return as_draft(actions, parent);
    }
    if (parent != 0) {
        tkwi_action_free_tree(actions, parent);
    }
    return failure(status);
}

tkw_action tkw_action_sequence(tkw_actions *actions, const tkw_action *steps, size_t count) {
    return make_parent(actions, (action_step){.kind = STEP_SEQUENCE}, steps, count);
}

tkw_action tkw_action_parallel(tkw_actions *actions, const tkw_action *steps, size_t count) {
    return make_parent(actions, (action_step){.kind = STEP_PARALLEL}, steps, count);
}

tkw_action tkw_action_repeat(tkw_actions *actions, uint32_t rounds, tkw_action step) {
    const action_step model = {.kind = STEP_REPEAT, .repeat = {.rounds = rounds}};
    return make_parent(actions, model, &step, 1);
}

tkw_action tkw_action_forever(tkw_actions *actions, tkw_action step) {
    return make_parent(actions, (action_step){.kind = STEP_FOREVER}, &step, 1);
}
