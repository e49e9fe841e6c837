/* The state of a loop.
 *
 * A loop is five kernels in one block. Four are the clocks' wheels. The fifth does not tick: its
 * timers are the loop's timers, its scopes are the objects, and its inbox carries every call from
 * another thread or a batch. The loop's policy says when those timers are due (schedule.h), and a
 * frame calls them (frame.c and pass.c).
 *
 * A `tkw_loop *` is that kernel's handle, or one of its batches. */
#ifndef TICKWHEEL_LOOP_STATE_H
#define TICKWHEEL_LOOP_STATE_H

#include <tickwheel/loop.h>

#include "base/list.h"
#include "base/ranking.h"
#include "kernel/layer.h"
#include "loop/arithmetic.h"
#include "loop/smoother.h"
#include "loop/stepper.h"
#include "state/owned.h"

#define TKWI_LOOP_CLOCKS 4
#define TKWI_LOOP_DEFAULT_MAX_STEPS 8
#define TKWI_LOOP_NS_PER_TICK UINT64_C(1000000) /* on the wheels of game and real time */
#define TKWI_LOOP_TIME_SHIFT 20                 /* a tick of their schedules is about as long */

typedef struct tkwi_loop tkwi_loop;
typedef struct tkwi_loop_timer tkwi_loop_timer;
typedef struct tkwi_object tkwi_object;
typedef struct tkwi_tickable tkwi_tickable;
typedef struct tkwi_dependency tkwi_dependency;

/* Times are in nanoseconds, steps or frames. */
typedef struct {
    tkwi_loop *loop;
    tkwi_kernel *wheel; /* NULL once the loop's destruction has ended it */
    /* What delays count from, without and with TKW_COUNT_THIS_FRAME. Relaxed throughout: a set
     * that is ordered with a frame sees its values, and one that races may take either. */
    _Atomic(uint64_t) origin;
    _Atomic(uint64_t) frame_start;
    uint32_t shift; /* from a time to a tick of the schedule; 0 for steps and frames */

    /* The owner's. */
    bool open; /* a step or frame is */
    uint32_t next_group;
    uint64_t now;
    uint64_t frame_end;                /* ahead of `now` while steps are left */
    uint64_t next_due[TKW_MAX_GROUPS]; /* no timer of the group is due before this */
    uint32_t heaps[TKW_MAX_GROUPS];    /* what a slot is too coarse for: see pass.c */
    tkwi_schedule schedule;            /* it catches up with `now` when a pass needs it */
} tkwi_loop_clock;

typedef struct {
    tkwi_table table;
    tkwi_rank *ranks; /* by tickable */
    tkwi_dependency *dependencies;
    uint32_t max_dependencies;
    uint32_t touched_dependencies;
    uint32_t dependency_count;
    uint32_t free_dependency;
    uint32_t next_in_round;
    _Atomic(uint32_t) count; /* relaxed: other threads only show it */
    uint64_t last_serial;
    tkwi_list rounds[TKW_MAX_GROUPS]; /* each group's tickables, in calling order */
    bool unsorted[TKW_MAX_GROUPS];
    tkw_owned *unheld; /* of those that have ended, until the user's code may run */
} tkwi_tickables;

struct tkwi_loop {
    /* Written at creation. */
    tkwi_layer layer; /* of its kernel: see saved.h */
    tkwi_kernel *kernel;
    tkwi_loop_timer *timers; /* by the kernel's timer */
    tkwi_object *objects;    /* by its scope */
    uint32_t *wheel_batches; /* by its batch: see batches.c */
    tkw_lens_set *pause_lenses;
    tkw_lens_set *scale_lenses;
    uint32_t max_open_batches;
    uint32_t configured_max_steps;
    double max_elapsed; /* 0: none */
    double smoothing;   /* likewise */
    tkwi_block block;

    /* Written by every thread. All are relaxed: they guard nothing. */
    _Atomic(bool) paused;
    _Atomic(bool) discards_next_frame;
    _Atomic(double) scale;
    _Atomic(uint32_t) open_batches;
    _Atomic(uint32_t) closes; /* of objects, so far; it wraps */

    /* Written by the owner, for tkw_loop_get_counters. Likewise relaxed. */
    struct {
        _Atomic(uint64_t) owed_steps;
        _Atomic(double) dropped;
        _Atomic(double) discarded;
    } shown;

    tkwi_loop_clock clocks[TKWI_LOOP_CLOCKS];

    /* The owner's, but for the stepper's length, which never changes. */
    tkwi_stepper stepper;
    tkwi_smoother smoother;
    double real_residue;
    double game_residue;
    uint64_t game_lead; /* game time that has passed for steps that a stop then left out */
    uint32_t max_steps;
    tkw_loop_info info;    /* the fields that a frame's beginning fixes, or a stop */
    tkwi_list skipping;    /* timers that are held for this frame */
    bool was_reset;        /* the running timer, in its call */
    uint32_t first_closed; /* objects whose scopes on the wheels may not have ended yet */
    tkwi_tickables tickables;
};

extern const tkwi_layer_type tkwi_loop_layer;

static inline tkw_wheel *tkwi_loop_handle(tkw_loop *loop_or_batch) {
    return (tkw_wheel *)loop_or_batch;
}

static inline tkw_loop *tkwi_loop_public(const tkwi_loop *loop) {
    return (tkw_loop *)&loop->kernel->handle;
}

static inline tkwi_loop *tkwi_loop_over(const tkwi_kernel *kernel) {
    return kernel->hook_arg;
}

/* NULL for a null loop or a submitted batch. */
static inline tkwi_loop *tkwi_loop_of(const tkw_loop *loop_or_batch) {
    const tkwi_kernel *const kernel = tkwi_kernel_of((const tkw_wheel *)loop_or_batch);
    return kernel != NULL ? tkwi_loop_over(kernel) : NULL;
}

static inline bool tkwi_loop_is_batch(tkw_loop *loop_or_batch) {
    return tkwi_loop_of(loop_or_batch) != NULL && tkwi_is_batch(tkwi_loop_handle(loop_or_batch));
}

static inline bool tkwi_loop_is_time(tkw_loop_clock clock) {
    return clock == TKW_GAME_TIME || clock == TKW_REAL_TIME;
}

/* Checks an Owner call, and applies what other threads did before it, their batches aside. */
static inline tkw_status tkwi_loop_enter(tkw_loop *front) {
    const tkw_status status = tkwi_check_owner(tkwi_loop_handle(front));
    if (status == TKW_OK) {
        tkwi_catch_up_fully(tkwi_loop_handle(front)->kernel);
    }
    return status;
}

/* Checks an Owner call that a callback may not make. */
static inline tkw_status tkwi_loop_check_idle(tkw_loop *front) {
    const tkw_status status = tkwi_check_idle_owner(tkwi_loop_handle(front));
    if (status != TKW_OK) {
        return status;
    }
    /* A wheel's visitor and a lens's callback can run outside the loop's own calls. */
    const tkwi_loop_clock *const clocks = tkwi_loop_of(front)->clocks;
    return tkwi_in_callback(clocks[TKW_GAME_TIME].wheel) ||
                   tkwi_in_callback(clocks[TKW_REAL_TIME].wheel) ||
                   tkwi_in_callback(clocks[TKW_STEPS].wheel) ||
                   tkwi_in_callback(clocks[TKW_FRAMES].wheel)
               ? TKW_BUSY
               : TKW_OK;
}

/* A pace as a factor. */
static inline double tkwi_loop_rate(tkwi_pace pace) {
    return tkwi_quotient((double)pace.speed, (double)pace.unit);
}

/* The steps in TKW_LOOP_MAX_ELAPSED. No more are owed, so that no frame outruns its wheels. */
static inline uint64_t tkwi_loop_most_owed(const tkwi_loop *loop) {
    return (uint64_t)tkwi_quotient(TKW_LOOP_MAX_ELAPSED, loop->stepper.length);
}

/* Between frames. Brings all that follows from the clocks' `now`, the stepper and the debt up to
 * date, after those were replaced. */
void tkwi_loop_show_time(tkwi_loop *loop);

/* Fixes a new frame's end on each clock, and `info`: see game_time.c. */
void tkwi_loop_measure_frame(tkwi_loop *loop, double elapsed);

/* The kernel keeps a loop's callbacks under its own type, and never calls them. */
typedef union {
    tkw_loop_fn *fn;
    tkw_fn *stored;
} tkwi_loop_callback;

#endif
