/* A pass on many threads. The owner takes and sorts it as ever, and then:
 *
 *   1. divides it into units: a scope's timers, or one timer with no scope;
 *   2. stops being the owner, while the user's threads claim and call them (parallel_call.c);
 *   3. settles the calls in set order.
 *
 * From its claim until it is settled a timer's phase is RUNNING, so many are in their calls at
 * once. A layer's timers are in no unit: the owner calls them in step 3, in their turn. */
#ifndef TICKWHEEL_KERNEL_PARALLEL_H
#define TICKWHEEL_KERNEL_PARALLEL_H

#include "kernel/kernel.h"

/* `first` and `last` are positions in the pass. */
typedef struct {
    uint32_t first;
    uint32_t last;
    uint32_t scope; /* an index, or 0 */
} tkwi_unit;

typedef struct {
    tkw_ticks returned;
    tkwi_node *recorded; /* the oldest of its batch's calls, or NULL */
} tkwi_call_result;

/* What the owner has learnt of a timer that waits to be settled. Otherwise it is all zero. */
typedef struct {
    tkwi_changes_in_call changes;
    bool ended;
} tkwi_unsettled;

struct tkwi_parallel {
    struct {
        tkw_parallel_for_fn *parallel_for;
        void *arg;
    } groups[TKW_MAX_GROUPS];
    tkwi_kernel *kernel;
    tkwi_block block;

    /* Of the pass in progress. */
    const uint64_t *items;
    tkwi_unit *units;
    uint32_t *next_in_unit;    /* by position */
    tkwi_call_result *results; /* by position */
    uint32_t *unit_of_scope;   /* stale unless that unit names the scope */
    tkwi_unsettled *unsettled; /* by timer */
    /* The calls' commands, so that threads seldom meet at the pool. They still count towards
     * `max_commands`, and all are free again after the pass. */
    tkwi_message *messages;
    uint32_t message_count;
    uint32_t unit_count;
    uint32_t noted; /* how many of `unsettled` are not zero, */
    uint32_t ended; /* and how many of those have ended */

    /* Positions are also numbered from 1 through all the passes, so that these need no clearing. */
    uint64_t first_number;
    _Atomic(uint64_t) *scope_gates; /* by scope: see parallel_call.c */
    alignas(TKWI_CACHE_LINE) _Atomic(uint64_t) last_settled;
    _Atomic(uint64_t) messages_taken;
};

/* For the owner and its parallel calls. Relaxed: only an owner writes it. */
static inline tkwi_parallel *tkwi_parallel_of(const tkwi_kernel *kernel) {
    return atomic_load_explicit(&kernel->parallel, memory_order_relaxed);
}

/* Owner, outside ticks. False if there is no memory. */
bool tkwi_parallel_set(tkwi_kernel *kernel, uint32_t group, tkw_parallel_for_fn *parallel_for,
                       void *arg);

/* Owner, at the wheel's end. */
void tkwi_parallel_release(tkwi_kernel *kernel);

/* Owner. Makes and settles the calls of items that a pass of the open stage has taken. */
void tkwi_parallel_pass(tkwi_kernel *kernel, const uint64_t *items, uint32_t count);

/* The tkw_range_fn, for a tkwi_parallel. */
void tkwi_call_units(void *parallel_arg, uint32_t first, uint32_t end);

/* For a parallel call's batch. NULL if they are used up. */
tkwi_message *tkwi_take_pass_message(tkw_wheel *handle);

static inline bool tkwi_is_pass_message(const tkwi_parallel *parallel, const tkwi_node *node) {
    return (uintptr_t)node - (uintptr_t)parallel->messages <
           parallel->message_count * sizeof(tkwi_message);
}

/* Any thread, after tkwi_stop_calls_in, and the same for parallel calls. */
bool tkwi_stop_parallel_calls_in(const tkwi_kernel *kernel, uint64_t scope_key);

/* ---- The owner's view of a timer in its call: the running one, or one that waits to be settled */

static inline bool tkwi_is_in_call(const tkwi_kernel *kernel, uint32_t index, uint64_t word) {
    return index == kernel->running || tkwi_phase_of(word) == TKWI_RUNNING;
}

static inline const tkwi_changes_in_call *tkwi_changes_of(const tkwi_kernel *kernel,
                                                          uint32_t index) {
    return index == kernel->running || !kernel->settling
               ? &kernel->in_call
               : &tkwi_parallel_of(kernel)->unsettled[index].changes;
}

/* The same, for the caller to add to. */
tkwi_changes_in_call *tkwi_change_in_call(tkwi_kernel *kernel, uint32_t index);

/* For one that waits to be settled, and has a cause: it no longer counts as pending. */
void tkwi_note_unsettled_end(const tkwi_kernel *kernel, uint32_t index);

#endif
