/* How a layer, such as an action store or a lens set, lives on a wheel.
 *
 * It sets timers with set.h, sends its other calls as posts (inbox.h), and has the user's callbacks
 * run from notices of its own. It attaches, so that it learns of the wheel's end. */
#ifndef TICKWHEEL_KERNEL_LAYER_H
#define TICKWHEEL_KERNEL_LAYER_H

#include "kernel/apply.h"
#include "kernel/order.h"
#include "kernel/paced.h"

/* All run on the owner. */
typedef struct {
    /* Applies a post, in order among the other calls. It must not run the user's code, since any
     * of the owner's calls may come here. The post may be sent again from now on. */
    void (*apply)(tkwi_layer *layer, tkwi_post *post);
    /* Applies a TKWI_LAYER_CHANGE to a live timer, under the same rule. */
    void (*change)(tkwi_layer *layer, uint32_t timer);
    /* Gives a notice, in an intake, by place among the timers' notices. */
    void (*notify)(tkwi_layer *layer, tkwi_notice *notice);
    /* The wheel is being destroyed, and has detached the layer. The timers have had their notices,
     * and the scopes' on_ends come next. */
    void (*wheel_ends)(tkwi_layer *layer);
    /* For snapshots and saves: see state/subject.h. Without it the wheel refuses those. */
    const struct tkwi_state_type *state;
} tkwi_layer_type;

struct tkwi_layer {
    const tkwi_layer_type *type;
    union {
        tkwi_post attachment; /* until it is applied */
        struct {
            uint64_t serial;     /* rises in the order of attaching; 0 once it is detached */
            tkwi_floors *floors; /* of its tables */
        };
    };
    tkwi_layer *next;
    tkwi_layer *previous;
};

/* Any thread. The layer is attached before any later call is applied. */
void tkwi_layer_attach(tkwi_kernel *kernel, tkwi_layer *layer, const tkwi_layer_type *type);

/* The rest is for the owner. */

/* Applies a post that has come through the inbox. */
void tkwi_layer_apply(tkwi_kernel *kernel, tkwi_post *post);

/* Catch up first. Its posts and notices are still delivered, so its memory must outlive those. */
void tkwi_layer_detach(tkwi_kernel *kernel, tkwi_layer *layer);

/* Queues a notice, which takes the last place in the order. */
void tkwi_notice_queue(tkwi_kernel *kernel, tkwi_layer *layer, tkwi_notice *notice);

/* Takes back one that is queued. */
void tkwi_notice_remove(tkwi_kernel *kernel, tkwi_notice *notice);

/* In a layer's notice. Calls an applied timer now, due or not, paused or not. It must return
 * TKW_STOP. */
void tkwi_call_from_notice(tkwi_kernel *kernel, uint32_t index);

/* Whether the due tick that a timer was last given, by its set, a reset or tkwi_retime, had just
 * closed, so that it moved one tick on. It lasts through pauses, until this is asked. */
static inline bool tkwi_take_deferred(tkwi_record *record) {
    const bool deferred = (record->timing & TKWI_DEFERRED) != 0;
    record->timing &= ~TKWI_DEFERRED;
    return deferred;
}

/* Its scope's ticks from `present` until an ARMED timer is due, or those that it has left if it is
 * frozen. Negative while the owner lags its clock. */
static inline int64_t tkwi_ticks_left(const tkwi_kernel *kernel, const tkwi_record *record,
                                      tkw_ticks present) {
    const uint64_t word = tkwi_word_load(&record->word);
    if (TKWI_UNLIKELY((word & TKWI_PACED) != 0)) {
        const uint32_t index = (uint32_t)(record - tkwi_timer_at(kernel, 0));
        return tkwi_time_left(kernel, index, tkwi_timer_pace(kernel, index, word), present).ticks;
    }
    return (int64_t)(tkwi_is_frozen(record) ? tkwi_frozen_ticks_of(record)
                                            : tkwi_due_of(record, kernel->schedule.now) - present);
}

/* The same, rounded down. */
static inline int64_t tkwi_whole_ticks_left(const tkwi_kernel *kernel, uint32_t index,
                                            tkw_ticks present) {
    const tkwi_record *const record = tkwi_timer_at(kernel, index);
    const uint64_t word = tkwi_word_load(&record->word);
    if (TKWI_LIKELY((word & TKWI_PACED) == 0)) {
        return tkwi_ticks_left(kernel, record, present);
    }
    const tkwi_span left =
        tkwi_time_left(kernel, index, tkwi_timer_pace(kernel, index, word), present);
    return left.ticks - (left.overshoot != 0 ? 1 : 0);
}

/* In a timer's call. Whether any thread has paused or ended it, or its scope. */
TKWI_INLINE bool tkwi_call_is_interrupted(tkwi_kernel *kernel) {
    tkwi_catch_up(kernel);
    const bool closing = tkwi_closes_are_pending(&kernel->claims);
    const uint64_t word = tkwi_word_load(&tkwi_timer_at(kernel, kernel->running)->word);
    if (TKWI_LIKELY(!closing && !kernel->in_call.any)) {
        return tkwi_cause_of(word) != TKW_END_NONE;
    }
    const uint64_t key = tkwi_timer_key(&kernel->claims.tables, word, kernel->running);
    return kernel->in_call.paused || kernel->in_call.held ||
           tkwi_live_word(&kernel->claims, key) == 0;
}

/* In a timer's call, to prefetch with. The argument of the timer that the pass will call a little
 * later, if its callback is `fn`; the pass has prefetched its first line. NULL on a wheel that fits
 * the cache. It finds its own way through the pass, so that other timers pay nothing. */
TKWI_INLINE void *tkwi_coming_arg(tkwi_kernel *kernel, tkw_fn *fn) {
    const ptrdiff_t ahead = 6;
    for (const uint64_t *item = kernel->seen_item; kernel->items_end - item > ahead;) {
        if (tkwi_item_index(*item++) == kernel->running) {
            kernel->seen_item = item;
            const tkwi_record *const coming =
                tkwi_timer_at(kernel, tkwi_item_index(item[ahead - 1]));
            /* The room of a timer that is not ARMED may be another thread's. */
            return tkwi_phase_of(tkwi_word_load(&coming->word)) == TKWI_ARMED && coming->fn == fn
                       ? coming->arg
                       : NULL;
        }
    }
    kernel->seen_item = kernel->items_end;
    return NULL;
}

#endif
