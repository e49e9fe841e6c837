/* Properties.
 *
 * An ease is a property that calls none of the user's code. A walk lists those that are under way.
 * Until one of them ends or the run has other work, a call writes them and walks nowhere. */
#include "action/store.h"

#include <string.h>

#include "action/rounding.h"

#define SHORT_TICKS_MASK ((UINT32_C(1) << 24) - 1)

static property_detail *property_of(const action_run *run, const action_step *step) {
    return &detail_at(run->actions, step->detail)->property;
}

TKWI_INLINE float fraction(tkw_ticks elapsed, tkw_ticks ticks) {
    /* A float cannot tell the last ticks of a very long step from its end. */
    const float just_below_one = 0x1.fffffep-1F;
    /* Both fit a signed number, which converts in one instruction. */
    const float exact = (float)((double)(int64_t)elapsed / (double)(int64_t)ticks);
    return exact < just_below_one ? exact : just_below_one;
}

/* In doubles, where the distance between two floats cannot overflow. */
TKWI_INLINE float blend(double from, double to, float progress) {
    return (float)(from + (to - from) * progress);
}

static void blend_all(const property_detail *property, float progress, float *values) {
    for (uint32_t i = 0; i < property->components; i++) {
        values[i] = blend(property->from[i], property->to[i], progress);
    }
}

static void read_values(action_run *run, property_detail *property) {
    if (property->get != NULL) {
        property->get(property->arg, property->from);
        run_after_callback(run);
    } else {
        memcpy(property->from, property->values, property->components * sizeof(float));
    }
}

static void write_values(action_run *run, const property_detail *property, const float *values) {
    if (property->get != NULL) {
        property->set(property->arg, values);
        run_after_callback(run);
        return;
    }
    for (uint32_t i = 0; i < property->components; i++) {
        property->values[i] = values[i];
    }
}

bool tkwi_action_property_turn(action_run *run, action_step *step) {
    property_detail *const property = property_of(run, step);
    const tkw_ticks elapsed = run->now - property->began;
    if (step->phase != PHASE_RUNNING) {
        step->phase = PHASE_RUNNING;
        step->wake = property->ticks != 0 ? property->began + 1 : run->now;
        read_values(run, property);
        return false;
    }
    if (elapsed >= property->ticks) {
        write_values(run, property, property->to);
        return true;
    }
    const float t = fraction(elapsed, property->ticks);
    if (property->curve == NULL) {
        property->progress = tkw_easing_at((tkw_easing)property->easing, t);
    } else if (!property->has_progress) {
        property->progress = property->curve(property->arg, t);
        property->has_progress = true;
        run_after_callback(run);
        return false;
    }
    property->has_progress = false;
    float values[TKW_ACTION_MAX_COMPONENTS] = {0};
    blend_all(property, property->progress, values);
    write_values(run, property, values);
    step->wake = run->now + 1;
    return false;
}

/* For a property that waits. False if it is no ease under way. */
bool tkwi_action_list_ease(action_run *run, const action_step *step) {
    step_detail *const detail = detail_at(run->actions, step->detail);
    if (step->phase != PHASE_RUNNING || detail->property.get != NULL ||
        detail->property.curve != NULL) {
        return false;
    }
    detail->next_ease = 0;
    *(run->first_ease != 0 ? &detail_at(run->actions, run->last_ease)->next_ease
                           : &run->first_ease) = step->detail;
    run->last_ease = step->detail;
    return true;
}

/* After a walk that listed some. `other_work` is when any other step is due. */
void tkwi_action_plan_eases(action_run *run, tkw_ticks other_work) {
    tkw_ticks next_walk = other_work;
    for (uint32_t index = run->first_ease; index != 0;) {
        const step_detail *const detail = detail_at(run->actions, index);
        next_walk = tkwi_min(next_walk, detail->property.began + detail->property.ticks);
        index = detail->next_ease;
    }
    run->ease_calls = (uint16_t)tkwi_min(next_walk - (run->now + 1), UINT16_MAX);
    run->planned = run->now + 1 + run->ease_calls;
    for (run->more_eases = run->first_ease; run->more_eases != 0 && run->short_eases < 2;) {
        const step_detail *const detail = detail_at(run->actions, run->more_eases);
        const property_detail *const property = &detail->property;
        if (property->components != 1 || property->ticks > SHORT_TICKS_MASK) {
            return;
        }
        *(run->short_eases++ == 0 ? &run->first_short : &run->second_short) =
            (short_ease){.value = property->values,
                         .from = property->from[0],
                         .to = property->to[0],
                         .elapsed = (uint32_t)(run->planned - property->began),
                         .ticks = property->ticks & SHORT_TICKS_MASK,
                         .easing = property->easing};
        run->more_eases = detail->next_ease;
    }
}

/* Floats hold these ticks exactly, and their quotient is that of `fraction`, to the bit. */
TKWI_INLINE void write_short_ease(const short_ease *ease, uint32_t calls_left) {
    const float t = (float)(int32_t)(ease->elapsed - calls_left) / (float)(int32_t)ease->ticks;
    const float progress = tkw_easing_at((tkw_easing)ease->easing, t);
    *ease->value = blend(ease->from, ease->to, progress);
}

static TKWI_OUT_OF_LINE void write_more_eases(const action_run *run, uint32_t calls_left) {
    const action_run *const coming = tkwi_coming_arg(run->actions->kernel, tkwi_action_on_timer);
    if (coming != NULL) {
        tkwi_prefetch(&coming->planned);
        prefetch_detail(coming->actions, coming->more_eases);
    }
    for (uint32_t index = run->more_eases; index != 0;) {
        const step_detail *const detail = detail_at(run->actions, index);
        const property_detail *const property = &detail->property;
        const float t = fraction(run->planned - calls_left - property->began, property->ticks);
        blend_all(property, tkw_easing_at((tkw_easing)property->easing, t), property->values);
        index = detail->next_ease;
    }
}

/* A whole call of the run, while it has `ease_calls`. */
tkw_ticks tkwi_action_write_eases(action_run *run) {
    const uint32_t calls_left = run->ease_calls--;
    if (run->short_eases > 0) {
        write_short_ease(&run->first_short, calls_left);
    }
    if (run->short_eases > 1) {
        write_short_ease(&run->second_short, calls_left);
    }
    if (run->more_eases != 0) {
        write_more_eases(run, calls_left);
    }
    return 1;
}
