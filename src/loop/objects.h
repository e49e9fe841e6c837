/* An object is a scope of the loop's kernel, and one more on each clock's wheel.
 *
 * Each of the five has the object's rate and pause, and its parent's scope for a parent. So a close
 * from any thread stops a descendant's calls on every wheel at once.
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

static inline uint64_t tkwi_object_scope_on(const tkwi_object *object, int clock) {
    /* Acquires from tkw_object_open: whoever reads a later object's key sees this one gone. */
    return atomic_load_explicit(&object->scopes[clock], memory_order_acquire);
}

/* False while another thread is still opening it, and for good if that fails. */
static inline bool tkwi_object_is_complete(const tkwi_object *object) {
    return tkwi_object_scope_on(object, TKWI_LOOP_CLOCKS - 1) != 0;
}

/* These two are the policy's: see tkwi_policy. */
bool tkwi_object_change(tkwi_kernel *kernel, const tkwi_command *command);
void tkwi_object_emptied(tkwi_kernel *kernel, uint32_t index);

/* With this for no on_end, every object keeps its room until after its timers' notices. */
tkw_loop_fn tkwi_object_no_on_end;

/* The on_end of an object's scope on a wheel. Its argument is the object. */
tkw_fn tkwi_object_close_with_scope;

/* The object that a wheel's scope stands for, or NULL. */
const tkwi_object *tkwi_object_of_scope(const tkwi_scope *scope);

/* The key of the object that has a wheel's open scope, or else the nearest of its ancestors. 0 for
 * none, or for the key 0. */
uint64_t tkwi_object_around(const tkwi_kernel *wheel, uint64_t scope_key);

/* Puts a list of closed objects into the scratch as items, the last to close first, and gives how
 * many. */
uint32_t tkwi_objects_sort_closed(const tkwi_loop *loop, uint32_t first);

/* Queues the on_ends of a list of closed objects whose scopes on the wheels have ended. */
void tkwi_objects_finish(tkwi_loop *loop, uint32_t first);

/* After a drop, so that it leaves nothing in the state and gives its room back at once.
 * `closed_before` is what `first_closed` was. */
void tkwi_objects_free_dropped(tkwi_loop *loop, uint32_t closed_before);

/* That sorts them, with an item and a spare for each. */
static inline uint64_t tkwi_objects_scratch_size(const tkwi_loop *loop) {
    return (uint64_t)loop->kernel->claims.tables.scopes.last_index * 2 * sizeof(uint64_t);
}

void tkwi_loop_run_intake(tkwi_loop *loop);

/* Applies what waits, and gives the notices and then the on_ends. False if nothing waited. */
TKWI_INLINE bool tkwi_loop_intake(tkwi_loop *loop) {
    const bool has_work = tkwi_intake_has_work(loop->kernel) ||
                          (loop->first_closed | (uintptr_t)loop->tickables.unheld) != 0;
    if (TKWI_UNLIKELY(has_work)) {
        tkwi_loop_run_intake(loop);
    }
    return has_work;
}

#endif
