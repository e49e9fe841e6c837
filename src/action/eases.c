/* An ease is a property that calls none of the user's code. A walk lists those that are under way.
 * Until one of them ends or the run has other work, a call writes them and walks nowhere. */
#include "action/store.h"

#define SHORT_TICKS_MASK ((UINT32_C(1) << 24) - 1)

/* For a property that waits. False if it is no ease that writes on the next tick. */
bool tkwi_action_list_ease(action_run *run, const action_step *step) {
    step_detail *const detail = detail_at(run->actions, step->detail);
    if (step->phase != PHASE_RUNNING || step->wake != run->now + 1 || run->is_skipping ||
        property_has_accessors(&detail->property) || detail->property.curve != NULL) {
        return false;
    }
    detail->next_ease = 0;
    *(run->first_ease != 0 ? &detail_at(run->actions, run->last_ease)->next_ease
                           : &run->first_ease) = step->detail;
    run->last_ease = step->detail;
    return true;
}

static bool is_short_ease(const property_detail *property) {
    return property->path.type == VALUE_FLOATS && property->path.components == 1 &&
           !property->path.is_relative && property->ticks <= SHORT_TICKS_MASK;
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
    run->ease_delay = 1;
    for (run->more_eases = run->first_ease; run->more_eases != 0 && run->short_eases < 2;) {
        const step_detail *const detail = detail_at(run->actions, run->more_eases);
        const property_detail *const property = &detail->property;
        if (!is_short_ease(property)) {
            return;
        }
        *(run->short_eases++ == 0 ? &run->first_short : &run->second_short) =
            (short_ease){.value = property->target,
                         .from = property->path.from.floats[0],
                         .to = property->path.to.floats[0],
                         .elapsed = (uint32_t)(run->planned - property->began),
                         .ticks = property->ticks & SHORT_TICKS_MASK,
                         .easing = property->path.easing};
        run->more_eases = detail->next_ease;
    }
}

/* Makes the timer's next call a walk. */
void tkwi_action_stop_eases(action_run *run) {
    run->planned -= run->ease_calls;
    run->ease_calls = 0;
    run->now = run->planned - run->ease_delay;
    tkwi_action_unlist_eases(run, run->planned);
}

static TKWI_OUT_OF_LINE void write_more_eases(const action_run *run, uint32_t calls_left) {
    const action_run *const coming = tkwi_coming_arg(run->actions->kernel, tkwi_action_on_timer);
    if (coming != NULL) {
        tkwi_prefetch(&coming->planned);
        prefetch_detail(coming->actions, coming->more_eases);
    }
    for (uint32_t index = run->more_eases; index != 0;) {
        step_detail *const detail = detail_at(run->actions, index);
        tkwi_action_write_ease(&detail->property, run->planned - calls_left);
        index = detail->next_ease;
    }
}

/* A whole call of the run, while it has `ease_calls`. */
tkw_ticks tkwi_action_write_eases(action_run *run) {
    const uint32_t calls_left = run->ease_calls--;
    if (run->short_eases > 0) {
        tkwi_write_short_ease(&run->first_short, calls_left);
    }
    if (run->short_eases > 1) {
        tkwi_write_short_ease(&run->second_short, calls_left);
    }
    if (run->more_eases != 0) {
        write_more_eases(run, calls_left);
    }
    return 1;
}
