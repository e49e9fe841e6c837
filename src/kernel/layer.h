/* How a layer, such as an action store or a lens set, lives on a wheel.
 *
 * It sets timers with set.h, sends its other calls as posts (inbox.h), and has the user's callbacks
 * run from notices of its own. It attaches, so that it learns of the wheel's end. */
#ifndef TICKWHEEL_KERNEL_LAYER_H
#define TICKWHEEL_KERNEL_LAYER_H

#include "kernel/apply.h"

/* All run on the owner. */
typedef struct {
    /* Applies a post, in order among the other calls. It must not run the user's code, since any
     * of the owner's calls may come here. The post may be sent again from now on. */
    void (*apply)(tkwi_layer *layer, tkwi_post *post);
    /* Gives a notice, in an intake, by place among the timers' notices. */
    void (*notify)(tkwi_layer *layer, tkwi_notice *notice);
    /* The wheel is being destroyed, and has detached the layer. The timers have had their notices,
     * and the scopes' on_ends come next. */
    void (*wheel_ends)(tkwi_layer *layer);
} tkwi_layer_type;

struct tkwi_layer {
    const tkwi_layer_type *type;
    tkwi_post attachment;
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

/* Whether the due tick that a timer was last given, by its set, a reset or tkwi_retime, had just
 * closed, so that it moved one tick on. It lasts through pauses, until this is asked. */
static inline bool tkwi_take_deferred(tkwi_record *record) {
    const bool deferred = (record->timing & TKWI_DEFERRED) != 0;
    record->timing &= ~TKWI_DEFERRED;
    return deferred;
}

/* The ticks from `present` until an ARMED timer is due, or those that it has left if it is frozen.
 * Negative while the owner lags its clock. */
static inline int64_t tkwi_ticks_left(const tkwi_kernel *kernel, const tkwi_record *record,
                                      tkw_ticks present) {
    return (int64_t)(tkwi_is_frozen(record) ? tkwi_frozen_ticks_of(record)
                                            : tkwi_due_of(record, kernel->schedule.now) - present);
}

/* In the call of the key's timer. Whether any thread has paused or ended it, or its scope. */
TKWI_INLINE bool tkwi_call_is_interrupted(tkwi_kernel *kernel, uint64_t key) {
    tkwi_catch_up(kernel);
    return kernel->in_call.paused || kernel->in_call.held ||
           tkwi_live_word(&kernel->claims, key) == 0;
}

#endif
