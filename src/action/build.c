/* Making steps, on any thread. */
#include "action/store.h"

#include <string.h>

#include "action/discard.h"
#include "base/reserved.h"

/* A handle with index 0 names no step, so its other bits can carry a status. */
static tkw_action failure(tkw_status reason) {
    return (tkw_action){(uint64_t)reason << 32};
}

tkw_action tkw_action_failed(tkw_status reason) {
    return failure(reason);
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
    const uint64_t key = tkwi_table_key(&actions->steps, draft.id);
    for (;;) {
        const uint32_t role = find_step(actions, draft, index);
        if (role != ROLE_DRAFT) {
            return role == ROLE_FREE ? tkwi_action_why_not_found(draft) : TKW_INVALID;
        }
        if (tkwi_table_change(&actions->steps, key, role, ROLE_PART)) {
            return TKW_OK;
        }
    }
}

void tkwi_action_return_draft(tkw_actions *actions, tkw_action draft) {
    (void)tkwi_table_change(&actions->steps, tkwi_table_key(&actions->steps, draft.id), ROLE_PART,
                            ROLE_DRAFT);
}

/* Takes a row and fills it from `model`, but for its word. Gives its index, or 0. */
TKWI_INLINE uint32_t take_row(tkwi_table *table, uint32_t state, const void *model, size_t size) {
    const uint32_t index = tkwi_table_low_bits(table, tkwi_table_take(table, state));
    if (index != 0) {
        memcpy((char *)tkwi_table_row(table, index) + sizeof(uint64_t),
               (const char *)model + sizeof(uint64_t), size - sizeof(uint64_t));
    }
    return index;
}

/* Only now may a save find it. Nobody else has its handle yet. */
static tkw_action publish_draft(const tkw_actions *actions, uint32_t index) {
    const tkw_action handle = step_handle(actions, index);
    publish_role(actions, index, ROLE_DRAFT);
    return handle;
}

static tkw_action make_leaf(tkw_actions *actions, const action_step *model, step_detail *detail) {
    if (actions == NULL) {
        return failure(TKW_INVALID);
    }
    const uint32_t index = take_row(&actions->steps, ROLE_NEW, model, sizeof *model);
    if (index == 0) {
        return failure(TKW_FULL);
    }
    if (detail != NULL) {
        detail->step = index;
        step_at(actions, index)->detail =
            take_row(&actions->details, DETAIL_IN_USE, detail, sizeof *detail);
        if (step_at(actions, index)->detail == 0) {
            tkwi_table_give(&actions->steps, index);
            return failure(TKW_FULL);
        }
    }
    return publish_draft(actions, index);
}

tkw_action tkw_action_delay(tkw_actions *actions, tkw_ticks ticks) {
    if (ticks > TKW_MAX_DELAY) {
        return failure(TKW_RANGE);
    }
    return make_leaf(actions, &(action_step){.kind = STEP_DELAY, .ticks = ticks}, NULL);
}

tkw_action tkw_action_call(tkw_actions *actions, tkw_action_fn *fn, void *arg) {
    if (fn == NULL) {
        return failure(TKW_INVALID);
    }
    return make_leaf(actions, &(action_step){.kind = STEP_CALL, .call = {fn, arg}}, NULL);
}

tkw_action tkw_action_routine(tkw_actions *actions, tkw_routine_fn *fn, void *arg) {
    if (fn == NULL) {
        return failure(TKW_INVALID);
    }
    step_detail detail = {.routine = {.fn = fn, .arg = arg}};
    return make_leaf(actions, &(action_step){.kind = STEP_ROUTINE}, &detail);
}

/* The caller has checked what its own kind of spec has. */
static tkw_action make_property(tkw_actions *actions, step_detail *detail, tkw_easing easing) {
    property_detail *const property = &detail->property;
    if ((uint32_t)easing > TKW_EASE_IN_OUT_BOUNCE ||
        (property->curve != NULL && easing != TKW_EASE_LINEAR)) {
        return failure(TKW_INVALID);
    }
    if (property->path.components > TKW_ACTION_MAX_COMPONENTS || property->ticks > TKW_MAX_DELAY ||
        !tkwi_value_target_is_in_range(&property->path)) {
        return failure(TKW_RANGE);
    }
    property->path.easing = (uint8_t)easing;
    return make_leaf(actions, &(action_step){.kind = STEP_PROPERTY}, detail);
}

tkw_action tkw_action_property(tkw_actions *actions, const tkw_property_spec *spec) {
    if (spec == NULL || (spec->get == NULL) != (spec->values != NULL) ||
        (spec->set == NULL) != (spec->values != NULL) || !TKWI_RESERVED_IS_ZERO(spec)) {
        return failure(TKW_INVALID);
    }
    step_detail detail = {
        .property = {.ticks = spec->ticks,
                     .path = {.type = VALUE_FLOATS,
                              .components = (uint8_t)tkwi_clamp(spec->components, 1, UINT8_MAX)},
                     .get = spec->get,
                     .curve = spec->curve,
                     .arg = spec->arg}};
    if (spec->values != NULL) {
        detail.property.target = spec->values;
    } else {
        detail.property.set = spec->set;
    }
    for (uint32_t i = 0; i < tkwi_min(detail.property.path.components, TKW_ACTION_MAX_COMPONENTS);
         i++) {
        detail.property.path.to.floats[i] = spec->to[i];
    }
    return make_property(actions, &detail, spec->easing);
}

tkw_action tkw_action_number(tkw_actions *actions, const tkw_number_spec *spec) {
    if (spec == NULL || (spec->get == NULL) != (spec->value != NULL) ||
        (spec->set == NULL) != (spec->value != NULL) || (uint32_t)spec->type > TKW_NUMBER_INT64 ||
        !TKWI_RESERVED_IS_ZERO(spec)) {
        return failure(TKW_INVALID);
    }
    step_detail detail = {
        .property = {
            .ticks = spec->ticks,
            .path = {.type = (uint8_t)spec->type, .components = 1, .to = {.number = spec->to}},
            .get_number = spec->get,
            .curve = spec->curve,
            .arg = spec->arg}};
    if (spec->value != NULL) {
        detail.property.target = spec->value;
    } else {
        detail.property.set_number = spec->set;
    }
    return make_property(actions, &detail, spec->easing);
}

tkw_action tkw_action_ease(tkw_actions *actions, float *value, float to, tkw_ticks ticks,
                           tkw_easing easing) {
    const tkw_property_spec spec = {.values = value, .to = {to}, .ticks = ticks, .easing = easing};
    return tkw_action_property(actions, &spec);
}

static tkw_action ease_number(tkw_actions *actions, tkw_number_type type, void *value,
                              tkw_number to, tkw_ticks ticks, tkw_easing easing) {
    const tkw_number_spec spec = {
        .type = type, .easing = easing, .value = value, .to = to, .ticks = ticks};
    return tkw_action_number(actions, &spec);
}

tkw_action tkw_action_ease_double(tkw_actions *actions, double *value, double to, tkw_ticks ticks,
                                  tkw_easing easing) {
    return ease_number(actions, TKW_NUMBER_DOUBLE, value, (tkw_number){.real = to}, ticks, easing);
}

tkw_action tkw_action_ease_int32(tkw_actions *actions, int32_t *value, int32_t to, tkw_ticks ticks,
                                 tkw_easing easing) {
    return ease_number(actions, TKW_NUMBER_INT32, value, (tkw_number){.integer = to}, ticks,
                       easing);
}

tkw_action tkw_action_ease_int64(tkw_actions *actions, int64_t *value, int64_t to, tkw_ticks ticks,
                                 tkw_easing easing) {
    return ease_number(actions, TKW_NUMBER_INT64, value, (tkw_number){.integer = to}, ticks,
                       easing);
}

tkw_action tkw_action_relative(tkw_actions *actions, tkw_action property) {
    uint32_t index = 0;
    const tkw_status status =
        actions != NULL ? tkwi_action_claim_draft(actions, property, &index) : TKW_INVALID;
    if (status != TKW_OK) {
        return failure(status);
    }
    const action_step *const step = step_at(actions, index);
    if (step->kind != STEP_PROPERTY) {
        tkwi_action_discard_tree(actions, index);
        return failure(TKW_INVALID);
    }
    step_detail *const detail = detail_at(actions, step->detail);
    detail->property.path.is_relative = true;
    tkwi_change_word(&detail->word, actions->details.index_mask, DETAIL_RELATIVE);
    tkwi_action_return_draft(actions, property);
    return property;
}

/* Takes over every step that it is given, whatever goes wrong. */
static tkw_action make_parent(tkw_actions *actions, const action_step *model,
                              const tkw_action *steps, size_t count) {
    if (actions == NULL || (steps == NULL && count != 0)) {
        return failure(TKW_INVALID);
    }
    uint32_t top = take_row(&actions->steps, ROLE_NEW, model, sizeof *model);
    tkw_status status = top != 0 ? TKW_OK : TKW_FULL;
    for (size_t i = 0; i < count; i++) {
        uint32_t child = 0;
        const tkw_status claimed = tkwi_action_claim_draft(actions, steps[i], &child);
        if (claimed != TKW_OK) {
            status = status == TKW_OK ? claimed : status;
        } else if (top == 0) {
            top = child; /* it gathers the rest, so that they are discarded as one */
        } else {
            (status == TKW_OK ? tkwi_action_attach : tkwi_action_link)(actions, top, child);
        }
    }
    if (status == TKW_OK) {
        return publish_draft(actions, top);
    }
    if (top != 0) {
        tkwi_action_discard_tree(actions, top);
    }
    return failure(status);
}

tkw_action tkw_action_sequence(tkw_actions *actions, const tkw_action *steps, size_t count) {
    return make_parent(actions, &(action_step){.kind = STEP_SEQUENCE}, steps, count);
}

tkw_action tkw_action_parallel(tkw_actions *actions, const tkw_action *steps, size_t count) {
    return make_parent(actions, &(action_step){.kind = STEP_PARALLEL}, steps, count);
}

tkw_action tkw_action_repeat(tkw_actions *actions, uint32_t rounds, tkw_action step) {
    const action_step model = {.kind = STEP_REPEAT, .rounds = rounds};
    return make_parent(actions, &model, &step, 1);
}

tkw_action tkw_action_forever(tkw_actions *actions, tkw_action step) {
    return make_parent(actions, &(action_step){.kind = STEP_FOREVER}, &step, 1);
}
