/* Properties. A turn makes at most one of the user's calls, since each may halt the run. */
#include "action/store.h"

#include <string.h>

#include "action/rounding.h"

static void read_start(action_run *run, action_step *step, property_detail *property) {
    if (step->phase == PHASE_IDLE) {
        property->began = run->now;
    }
    step->phase = PHASE_RUNNING;
    step->wake = property->ticks != 0 ? property->began + 1 : run->now;
    if (property->get == NULL) {
        memcpy(property->from, property->values, property->components * sizeof(float));
    } else {
        property->get(property->arg, property->from);
        tkwi_action_after_callback(run);
    }
}

static void write_values(action_run *run, const property_detail *property, const float *values) {
    if (property->get != NULL) {
        property->set(property->arg, values);
        tkwi_action_after_callback(run);
        return;
    }
    for (uint32_t i = 0; i < property->components; i++) {
        property->values[i] = values[i];
    }
}

static float fraction_at(const property_detail *property, tkw_ticks now) {
    /* A float cannot tell the last ticks of a very long step from its end. */
    const float just_below_one = 0x1.fffffep-1F;
    /* Both fit a signed number, which converts in one instruction. */
    const int64_t elapsed = (int64_t)(now - property->began);
    const float exact = (float)((double)elapsed / (double)(int64_t)property->ticks);
    return exact < just_below_one ? exact : just_below_one;
}

static void blend(const property_detail *property, float progress, float *values) {
    for (uint32_t i = 0; i < property->components; i++) {
        /* In doubles, where the distance between two floats cannot overflow. */
        const double from = property->from[i];
        values[i] = (float)(from + ((double)property->to[i] - from) * progress);
    }
}

step_turn tkwi_action_property_turn(action_run *run, action_step *step) {
    if (run->is_halted) {
        return TURN_HELD;
    }
    property_detail *property = &detail_of(run->actions, step)->property;
    if (step->phase != PHASE_RUNNING) {
        read_start(run, step, property);
        return TURN_AGAIN;
    }
    if (run->now - property->began >= property->ticks) {
        write_values(run, property, property->to);
        return TURN_DONE;
    }
    const float t = fraction_at(property, run->now);
    if (property->curve == NULL) {
        property->progress = tkw_easing_at((tkw_easing)property->easing, t);
    } else if (!property->has_progress) {
        property->progress = property->curve(property->arg, t);
        property->has_progress = true;
        tkwi_action_after_callback(run);
        return TURN_AGAIN;
    }
    property->has_progress = false;
    if (property->get == NULL) {
        blend(property, property->progress, property->values);
    } else {
        float values[TKW_ACTION_MAX_COMPONENTS] = {0};
        blend(property, property->progress, values);
        write_values(run, property, values);
    }
    step->wake = run->now + 1;
    return TURN_WAITS;
}

const property_detail *tkwi_action_as_glide(const tkw_actions *actions, const action_step *step) {
    if (step->kind != STEP_PROPERTY || step->phase != PHASE_RUNNING) {
        return NULL;
    }
    const property_detail *property = &detail_of(actions, step)->property;
    return property->get == NULL && property->curve == NULL ? property : NULL;
}

void tkwi_action_glide(const property_detail *property, tkw_ticks now) {
    const float t = fraction_at(property, now);
    blend(property, tkw_easing_at((tkw_easing)property->easing, t), property->values);
}
