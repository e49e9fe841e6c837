/* An ease is a property that calls none of the user's code. A walk lists those that are under way.
 * Until one of them ends or the run has other work, a call writes them and walks nowhere. */
#include "action/foresight.h"

#include <string.h>

#include "kernel/quiet.h"

#define SHORT_TICKS_MASK ((UINT32_C(1) << 24) - 1)

/* For a property that waits. False if it is no ease that writes on the next tick. */
bool tkwi_action_list_ease(action_run *run, const action_step *step) {
    step_detail *const detail = detail_at(run->actions, step->detail);
    if (run->is_skipping || !is_listable_ease(run, step, &detail->property)) {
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

/* One that has none will be called next, by itself. */
TKWI_INLINE bool has_quiet_call(const tkwi_record *timer) {
    ease_head *const head = timer->arg;
    if (TKWI_UNLIKELY(timer->fn != tkwi_action_on_ease_timer)) {
        return false;
    }
    if (TKWI_UNLIKELY(head->calls == 0 || !head->is_quiet)) {
        tkwi_prefetch(run_of_eases(head));
        tkwi_prefetch(&run_of_eases(head)->now);
        return false;
    }
    tkwi_prefetch(head->first.value);
    return true;
}

static uint32_t write_quiet_eases(tkwi_kernel *kernel, const uint64_t *items, uint32_t count) {
    coming_walks walks = {.records = tkwi_timer_at(kernel, 0)};
    const uint32_t made = tkwi_make_quiet_calls(kernel, items, count, has_quiet_call,
                                                tkwi_write_short_eases, foresee_walk, &walks);
    prefetch_coming_walks(kernel, &walks);
    return made;
}

static void set_callback(const action_run *run, tkw_fn *fn, void *arg) {
    tkwi_record *const timer = tkwi_timer_at(run->actions->kernel, run_timer_index(run));
    timer->fn = fn;
    timer->arg = arg;
}

static void copy_short_eases(action_run *run, ease_head *head) {
    for (run->more_eases = run->first_ease; run->more_eases != 0 && head->short_count < 2;) {
        const step_detail *const detail = detail_at(run->actions, run->more_eases);
        const property_detail *const property = &detail->property;
        if (!is_short_ease(property)) {
            return;
        }
        *(head->short_count++ == 0 ? &head->first : &run->second_ease) =
            (short_ease){.value = property->target,
                         .from = property->path.from.floats[0],
                         .to = property->path.to.floats[0],
                         .elapsed = (uint32_t)(run->planned - property->began),
                         .ticks = property->ticks & SHORT_TICKS_MASK,
                         .easing = property->path.easing};
        run->more_eases = detail->next_ease;
    }
}

/* After a walk that listed some. `other_work` is when any other step is due. */
void tkwi_action_plan_eases(action_run *run, tkw_ticks other_work) {
    tkw_ticks next_walk = other_work;
    for (uint32_t index = run->first_ease; index != 0;) {
        const step_detail *const detail = detail_at(run->actions, index);
        next_walk = tkwi_min(next_walk, detail->property.began + detail->property.ticks);
        index = detail->next_ease;
    }
    ease_head *const head = &run->actions->ease_heads[run_index(run)];
    *head = (ease_head){.calls = (uint16_t)tkwi_min(next_walk - (run->now + 1), UINT16_MAX),
                        .run_offset = (uint32_t)((ease_head *)(void *)run - head)};
    run->eases = head;
    run->planned = run->now + 1 + head->calls;
    run->ease_delay = 1;
    copy_short_eases(run, head);
    if (head->short_count == 0) {
        head->longer.actions = run->actions;
        head->longer.detail = run->first_ease;
    }
    head->is_quiet = run->more_eases == 0 && !run->once_per_advance;
    if (head->is_quiet && run->actions->kernel->claims.lists != NULL) {
        run->actions->kernel->claims.quiet_calls = write_quiet_eases;
    }
    set_callback(run, tkwi_action_on_ease_timer, head);
}

/* Makes the timer's next call, or the one in progress, a walk. */
void tkwi_action_drop_ease_calls(action_run *run) {
    run->planned -= run->eases->calls;
    if (run->eases->short_count > 1) {
        memset(&run->likely, 0, sizeof run->likely);
    }
    run->eases = NULL;
    set_callback(run, tkwi_action_on_timer, run);
}

/* The same between calls, for a run whose branches are about to change. */
void tkwi_action_stop_eases(action_run *run) {
    tkwi_action_drop_ease_calls(run);
    run->now = run->planned - run->ease_delay;
    tkwi_action_unlist_eases(run, run->planned);
}

static void write_more_eases(const action_run *run, uint32_t calls_left) {
    for (uint32_t index = run->more_eases; index != 0;) {
        step_detail *const detail = detail_at(run->actions, index);
        property_detail *const property = &detail->property;
        const tkw_ticks elapsed = run->planned - calls_left - property->began;
        if (property->path.type == VALUE_FLOATS && !property->path.is_relative) {
            tkwi_value_write_floats(&property->path, elapsed, property->ticks, property->target);
        } else {
            tkwi_action_write_ease(property, elapsed);
        }
        index = detail->next_ease;
    }
}

/* The kernel has prefetched its head. */
static void prefetch_coming_run(const action_run *run) {
    ease_head *const coming = tkwi_coming_arg(run->actions->kernel, tkwi_action_on_ease_timer);
    if (coming != NULL) {
        tkwi_prefetch(run_of_eases(coming));
        tkwi_prefetch(&run_of_eases(coming)->planned);
        if (coming->short_count == 0) {
            prefetch_detail(coming->longer.actions, coming->longer.detail);
        }
    }
}

/* A whole call of the run, while its head has `calls`. */
tkw_ticks tkwi_action_write_eases(action_run *run) {
    const uint32_t calls_left = run->eases->calls;
    void *const head = run->eases;
    prefetch_coming_run(run);
    if (run->eases->short_count != 0) {
        tkwi_write_short_eases(&head, 1);
    } else {
        run->eases->calls--;
    }
    write_more_eases(run, calls_left);
    return 1;
}
