/* Properties. A turn makes at most one of the user's calls, since each may halt the run. */
#include "action/store.h"

#include <string.h>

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

step_turn tkwi_action_property_turn(action_run *run, action_step *step) {
    if (run->is_halted) {
        return TURN_HELD;
    }
    property_detail *property = &detail_of(run->actions, step)->property;
    if (step->phase != PHASE_RUNNING) {
        read_start(run, step, property);
        return TURN_AGAIN;
    }
    const tkw_ticks elapsed = run->now - property->began;
    if (elapsed >= property->ticks) {
        write_values(run, property, property->to);
        return TURN_DONE;
    }
    /* A float cannot tell the last ticks of a very long step from its end. */
    const float just_below_one = 0x1.fffffep-1F;
    const float exact = (float)((double)elapsed / (double)property->ticks);
    const float t = exact < just_below_one ? exact : just_below_one;
    if (property->curve == NULL) {
        property->progress = tkw_easing_at((tkw_easing)property->easing, t);
    } else if (!property->has_progress) {
        property->progress = property->curve(property->arg, t);
        property->has_progress = true;
        tkwi_action_after_callback(run);
        return TURN_AGAIN;
    }
    property->has_progress = false;
    float values[TKW_ACTION_MAX_COMPONENTS] = {0};
    for (uint32_t i = 0; i < property->components; i++) {
        /* In doubles, where the distance between two floats cannot overflow. */
        const double from = property->from[i];
        values[i] = (float)(from + ((double)property->to[i] - from) * property->progress);
    }
    write_values(run, property, values);
    step->wake = run->now + 1;
    return TURN_WAITS;
}
