/* An object is a scope of the loop's kernel, and one more on each clock's wheel.
 *
 * Closing any of the five closes the rest. The kernel ends the object's timers, and the object
 * then waits in the loop's list until an intake has let the wheels give their notices. */
#ifndef TICKWHEEL_LOOP_OBJECTS_H
#define TICKWHEEL_LOOP_OBJECTS_H

#include "kernel/intake.h"
#include "loop/state.h"

/* Beside the kernel's scope, which has the pauses and the on_end. */
struct tkwi_object {
    _Atomic(uint64_t) scopes[TKWI_LOOP_CLOCKS]; /* keys; 0 where a wheel had no room */
    /* The loop's `closes` at its close, or 0. Relaxed: it only orders the on_ends. */
    _Atomic(uint32_t) closed_at;
    uint32_t first_tickable; /* the owner's */
};

/* These two are the policy's: see tkwi_policy. */
void tkwi_object_hold(tkwi_kernel *kernel, uint32_t index, bool held);
void tkwi_object_emptied(tkwi_kernel *kernel, uint32_t index);

/* Queues the on_ends of a list of closed objects whose scopes on the wheels have ended. */
void tkwi_objects_finish(tkwi_loop *loop, uint32_t first);

/* That sorts them, with an item and a spare for each. */
static inline uint64_t tkwi_objects_scratch_size(const tkwi_loop *loop) {
    return (uint64_t)loop->kernel->claims.tables.scopes.last_index * 2 * sizeof(uint64_t);
}

void tkwi_loop_run_intake(tkwi_loop *loop);

/* Applies what waits, and gives the notices and then the on_ends. False if nothing waited. */
TKWI_INLINE bool tkwi_loop_intake(tkwi_loop *loop) {
    const bool has_work = tkwi_intake_has_work(loop->kernel) || loop->first_closed != 0;
    if (TKWI_UNLIKELY(has_work)) {
        tkwi_loop_run_intake(loop);
    }
    return has_work;
}

#endif
