/* The loop's insides.
 *
 * A wheel runs its groups tick by tick, and a frame must run its groups across many ticks of
 * several clocks, to the nanosecond. So a loop timer waits on its clock's private wheel of alarms,
 * and for its last tick moves to a heap for its clock and group, from which the frame calls it.
 *
 * Only the owner touches alarms, heaps and lists. Other threads take a record and post the rest of
 * their call as a timer with no delay on one of two more wheels, which gives the calls the core's
 * order and its lock-freedom. Cancel and close also claim the record at once: see claim.h. */
#ifndef TICKWHEEL_LOOP_INTERNAL_H
#define TICKWHEEL_LOOP_INTERNAL_H

#include <tickwheel/loop.h>

#include "loop/claim.h"
#include "loop/heap.h"
#include "loop/list.h"
#include "loop/ranking.h"
#include "loop/stepper.h"

#define TKWI_LOOP_CLOCKS 4
#define TKWI_LOOP_DEFAULT_MAX_STEPS 8
#define TKWI_LOOP_NS_PER_TICK UINT64_C(1000000) /* on the public wheels of game and real time */
#define TKWI_LOOP_ALARM_SHIFT 20                /* on their alarms: about as long */

typedef struct tkwi_loop tkwi_loop;

/* What callers hold: the loop's own front, or a batch. */
struct tkw_loop {
    tkwi_loop *loop;
    tkw_wheel *batch; /* of `batch_post`; NULL in the loop's own */
    uint64_t key;
    tkw_wheel *wheel_batches[TKWI_LOOP_CLOCKS];
};

/* Times are in nanoseconds, steps or frames. */
typedef struct {
    tkw_wheel *wheel;
    tkw_wheel *alarms;
    /* What delays count from, without and with TKW_COUNT_THIS_FRAME. Relaxed throughout: a set
     * that is ordered with a frame sees its values, and one that races may take either. */
    _Atomic(uint64_t) origin;
    _Atomic(uint64_t) frame_start;
    uint64_t now;
    uint64_t frame_end; /* ahead of `now` while steps are left */
    bool is_time;       /* not steps or frames */
    bool open;          /* a step or frame is */
    uint32_t next_group;
    tkwi_heap_node *ready[TKW_MAX_GROUPS];
    tkwi_heap_node *fresh[TKW_MAX_GROUPS]; /* joins `ready` when a pass starts */
} tkwi_loop_clock;

/* A waiting notice or on_end, and the record to give back after it. */
typedef struct {
    tkwi_link link;
    tkw_loop_fn *fn;
    void *arg;
    tkw_end cause;
    bool of_object;
} tkwi_farewell;

typedef struct {
    /* Written by the opener. */
    tkwi_farewell farewell;
    _Atomic(uint64_t) scopes[TKWI_LOOP_CLOCKS];
    tkwi_loop *loop;
    uint64_t handle;
    uint32_t scopes_open;
    /* The owner's, and zero in a free record. */
    uint32_t pauses;
    tkwi_list timers;
    tkwi_list tickables;
} tkwi_object;

typedef enum {
    TKWI_HOLD_OWN = 1,
    TKWI_HOLD_OBJECT = 2,
    TKWI_HOLD_FRAME = 4
} tkwi_hold;

typedef struct {
    /* Written by the setter. Call n, from 0, is due `first + n * period` after `origin`. */
    tkwi_farewell farewell; /* has the callback; its link is in `skipping` under TKWI_HOLD_FRAME */
    uint64_t handle;
    _Atomic(uint64_t) object_handle;
    uint64_t origin;
    double first;
    double period;
    uint32_t calls_left;
    uint32_t flags;
    uint8_t clock;
    uint8_t group;
    /* The owner's. */
    bool live; /* its set is applied and it has not ended; else the rest may be being written */
    bool calling;
    bool was_reset; /* during the call */
    bool in_heap;
    uint8_t holds;
    uint64_t periods;     /* n */
    uint64_t counts_from; /* the clock's time before this has not counted for it */
    uint64_t held_at;     /* may be ahead of the clock, as `counts_from` may */
    tkwi_heap_node node;  /* the key is the due time */
    tkw_timer alarm;
    tkwi_object *object;
    tkwi_link of_object;
} tkwi_loop_timer;

typedef enum {
    TKWI_UNREACHED,
    TKWI_FORWARD,
    TKWI_BACKWARD
} tkwi_direction;

typedef struct {
    tkw_tickable_spec spec;
    bool ticking;
    tkwi_heap_node node; /* the place is the order of registration */
    tkwi_link of_group;
    tkwi_object *object;
    tkwi_link of_object;
    tkwi_list leaders; /* of tkwi_dependency */
    tkwi_list followers;
    tkwi_rank rank;        /* in `ranking`, from its first dependency on */
    uint32_t leaders_left; /* during a sort */
    /* During a search for a cycle, which also borrows the node. */
    tkwi_direction reached_by;
    tkwi_link *next_to_follow;
    tkwi_link of_search;
} tkwi_tickable;

typedef struct {
    tkwi_tickable *leader;
    tkwi_tickable *follower;
    tkwi_link of_leader;
    tkwi_link of_follower;
} tkwi_dependency;

typedef enum {
    TKWI_LOOP_CANCEL,
    TKWI_LOOP_RESET,
    TKWI_LOOP_PAUSE,
    TKWI_LOOP_RESUME,
    TKWI_LOOP_SKIP,
    TKWI_LOOP_CLOSE_OBJECT,
    TKWI_LOOP_PAUSE_OBJECT,
    TKWI_LOOP_RESUME_OBJECT
} tkwi_loop_verb;

typedef struct {
    tkwi_loop_verb verb;
    uint64_t handle;
    uint64_t origin; /* these two are a reset's */
    double first;
} tkwi_loop_command;

struct tkwi_loop {
    tkw_loop front;
    tkw_wheel *post;       /* plain calls from other threads; its owner is the loop's */
    tkw_wheel *batch_post; /* apart, so that the owner's own calls do not apply batches */
    void *user;
    uint32_t groups;
    bool dying;
    _Atomic(bool) paused; /* relaxed, as are the next two: they guard nothing */
    _Atomic(double) scale;
    _Atomic(uint64_t) refused;
    tkw_lens_set *pause_lenses, *scale_lenses;
    tkwi_slab timers, objects, commands, batches, tickables, dependencies;
    tkwi_loop_clock clocks[TKWI_LOOP_CLOCKS];

    /* The owner's, but for the stepper's length, which never changes. */
    tkwi_stepper stepper;
    double real_residue, game_residue;
    uint32_t max_steps;
    bool busy; /* inside a call that runs callbacks */
    uint64_t last_place;
    tkw_loop_info info; /* the fields that a frame's beginning fixes, and `pending` */
    tkwi_list skipping;
    tkwi_list notices, on_ends;       /* of tkwi_farewell */
    tkwi_list rounds[TKW_MAX_GROUPS]; /* each group's tickables, in calling order */
    bool unsorted[TKW_MAX_GROUPS];
    tkwi_link *next_in_round;
    tkwi_rank ranking; /* of tickables: every leader is before its followers */
};

static inline tkwi_loop *tkwi_loop_of(const tkw_loop *front) {
    return front != NULL ? front->loop : NULL;
}

/* The record behind a handle, dead or not; NULL for a stale one. */
static inline void *tkwi_loop_record(const tkwi_slab *slab, uint64_t handle) {
    const uint32_t index = tkwi_slab_find(slab, handle, NULL);
    return index != 0 ? tkwi_slab_at(slab, index) : NULL;
}

static inline void tkwi_loop_count_refusal(tkwi_loop *loop) {
    atomic_fetch_add_explicit(&loop->refused, 1, memory_order_relaxed);
}

/* A record from one of the loop's slabs, or NULL, which counts as a refusal. */
static inline void *tkwi_loop_take(tkwi_loop *loop, tkwi_slab *slab) {
    const uint32_t index = tkwi_slab_take(slab);
    if (index == 0) {
        tkwi_loop_count_refusal(loop);
        return NULL;
    }
    return tkwi_slab_at(slab, index);
}

static inline void tkwi_loop_give(tkwi_slab *slab, const void *record) {
    tkwi_slab_give(slab, tkwi_slab_index_of(slab, record));
}

static inline uint64_t tkwi_loop_handle(const tkwi_slab *slab, const void *record) {
    return tkwi_slab_handle(slab, tkwi_slab_index_of(slab, record));
}

/* ---- post.c ---- */

/* Checks an Owner call, and applies the plain calls that came before it. */
tkw_status tkwi_loop_enter(tkw_loop *front);

/* The same, for a call that a callback may not make. */
tkw_status tkwi_loop_enter_idle(tkw_loop *front);

/* Delivers `record` to the owner: now if this is the owner's plain call. False if there is no
 * room. `deliver` finds the loop in its call's `user`. */
bool tkwi_loop_post(tkw_loop *front, tkw_fn *deliver, void *record);

/* Performs a command, or queues it. */
tkw_status tkwi_loop_send(tkw_loop *front, tkwi_loop_command command);

/* Applies the plain calls and then the batches, and gives the waiting notices and on_ends. */
void tkwi_loop_intake(tkwi_loop *loop);

void tkwi_loop_say_farewell(tkwi_loop *loop, tkwi_farewell *farewell);

/* ---- schedule.c: the owner's side of timers ---- */

tkw_fn tkwi_loop_admit; /* applies a set */
tkw_fn tkwi_loop_reap;  /* ends a cancelled timer, unless that has been done or must wait */
tkw_status tkwi_loop_change(tkwi_loop *loop, const tkwi_loop_command *command);
void tkwi_loop_hold(tkwi_loop *loop, tkwi_loop_timer *timer, tkwi_hold hold);
void tkwi_loop_release(tkwi_loop *loop, tkwi_loop_timer *timer, tkwi_hold hold);

/* A cancel or a close that came first replaces `cause`. In its call, a timer ends after that. */
void tkwi_loop_end_timer(tkwi_loop *loop, tkwi_loop_timer *timer, tkw_end cause);

/* Calls what is due, and tells whether anything was. */
bool tkwi_loop_pass(tkwi_loop *loop, tkw_loop_clock which, uint32_t group);

/* ---- objects.c ---- */

tkw_status tkwi_object_change(tkwi_loop *loop, const tkwi_loop_command *command);

/* Brackets a call on behalf of an object, or of none (0). False if the object is closed. */
bool tkwi_object_enter(tkwi_loop *loop, uint64_t handle);
void tkwi_object_leave(tkwi_loop *loop, uint64_t handle);

/* Whether there is an object, and it is closed. */
static inline bool tkwi_object_closed(const tkwi_loop *loop, uint64_t handle) {
    return handle != 0 && !tkwi_claim_alive(&loop->objects, handle);
}

/* ---- tickables.c and dependencies.c ---- */

typedef enum {
    TKWI_PROCESS_TICK,
    TKWI_INTERPOLATE,
    TKWI_ADVANCE_TIME
} tkwi_round;

void tkwi_tickables_run(tkwi_loop *loop, uint32_t group, tkwi_round round, double value);
tkwi_tickable *tkwi_tickable_find(const tkwi_loop *loop, tkw_tickable tickable);
void tkwi_tickable_drop(tkwi_loop *loop, tkwi_tickable *tickable);
void tkwi_dependencies_drop(tkwi_loop *loop, tkwi_tickable *tickable);
void tkwi_dependencies_sort(tkwi_list *round);

/* ---- game_time.c ---- */

/* Fixes the new frame's times, its steps and `info`. */
void tkwi_loop_measure_frame(tkwi_loop *loop, double elapsed);

#endif
