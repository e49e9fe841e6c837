/* The insides of actions.
 *
 * A started tree is a run, and a run is one timer. So the core pauses it, cancels it, binds it to a
 * scope and takes it from any thread. A run has a clock of its own, which counts only the ticks
 * that its timer waited, and each step knows when on that clock it next has work. The timer's call
 * walks down to the steps that are due, and returns the delay to the earliest of the rest.
 *
 * The walk begins at the run's focus: the one step that waits, or the outermost parallel if several
 * do. The steps above it stay due, and are not touched until it is done.
 *
 * Nothing here recurses, so a tree may be as deep as the store is large. */
#ifndef TICKWHEEL_ACTION_STORE_H
#define TICKWHEEL_ACTION_STORE_H

#include <tickwheel/action.h>

#include "platform/compiler.h"
#include "support/slab.h"

typedef enum {
    STEP_DELAY,
    STEP_CALL,
    STEP_ROUTINE,
    STEP_PROPERTY,
    STEP_SEQUENCE,
    STEP_PARALLEL,
    STEP_REPEAT,
    STEP_FOREVER
} step_kind;

typedef enum {
    PHASE_IDLE,    /* not reached, or done; it begins no sooner than its `wake` */
    PHASE_PRIMED,  /* reached by a start or an append, which run none of the user's code */
    PHASE_RUNNING, /* a routine in this phase is owed a last call */
} step_phase;

/* The slab's state for a step. A started root has ROLE_ROOT plus the index of its run. */
enum {
    ROLE_PART,
    ROLE_DRAFT,
    ROLE_ROOT
};

/* Steps refer to each other by index, and 0 is none. */
typedef struct {
    tkw_ticks wake; /* on the run's clock */
    uint64_t rank;  /* rises along its siblings */
    uint32_t parent, previous, next, first;
    uint32_t heap_child, heap_next, heap_back; /* in its parent's heap, if that is a parallel */
    uint8_t kind;
    uint8_t phase;
    bool is_kept;        /* a repeat above it may run it again */
    bool is_in_parallel; /* at any depth */
    union {
        tkw_ticks ticks;
        uint32_t detail; /* of a routine or property */
        struct {
            tkw_action_fn *fn;
            void *arg;
        } call;
        struct {
            uint32_t last;
            uint32_t current; /* a sequence's step, or the top of a parallel's heap */
        } group;
        struct {
            tkw_ticks round_began;
            uint32_t rounds, left;
        } repeat;
    };
} action_step;

_Static_assert(sizeof(action_step) <= 64, "a step fits one cache line");

typedef struct {
    tkw_routine_fn *fn;
    void *arg;
    tkw_ticks chain_time; /* it was called `chain` times at this time */
    uint32_t chain;
    uint32_t resume_at;
    tkw_status status;
    tkw_end awaited;
    uint32_t watched_run;
    uint32_t previous_watcher, next_watcher;
} routine_detail;

/* What each tick of a plain property reads comes first. */
typedef struct {
    union {
        float *values;
        tkw_setter_fn *set;
    };
    tkw_ticks began;
    tkw_ticks ticks;
    uint8_t components;
    uint8_t easing;
    bool has_progress;
    float progress; /* the curve's answer, kept in case the curve paused the run */
    float from[TKW_ACTION_MAX_COMPONENTS];
    float to[TKW_ACTION_MAX_COMPONENTS];
    tkw_getter_fn *get; /* NULL with `values` */
    tkw_curve_fn *curve;
    void *arg;
} property_detail;

typedef union {
    routine_detail routine;
    property_detail property;
} step_detail;

/* What every call reads fills the first cache line. */
typedef struct {
    _Alignas(TKWI_CACHE_LINE) tkw_ticks now; /* on its own clock */
    tkw_ticks planned; /* what that clock will read at the timer's next call; or TKW_NEVER */
    const property_detail *glide; /* the focus, if that is a property that calls nobody */
    tkw_actions *actions;
    /* Threads with a stale handle may read the timer, so it is never written plainly. */
    _Atomic(uint64_t) timer;
    uint32_t root;
    uint32_t focus;                    /* where the next walk begins */
    uint32_t focus_parent, focus_next; /* only to prefetch */
    uint16_t appends;                  /* callbacks that appended in this call, up to the limit */
    bool has_appended;
    bool is_walking;
    bool is_held;      /* a pause stopped the walk at the focus */
    bool is_done;      /* its steps are, but a pause keeps it from ending */
    bool is_halted;    /* paused or ended by a callback of this walk */
    bool is_destroyed; /* cancelled by tkw_actions_destroy */
    tkw_action handle;
    tkw_ticks started_on;
    tkw_action_fn *on_finish;
    void *arg;
    uint32_t first_watcher, last_watcher;
    _Atomic(uint32_t) holders; /* its timer, and its start until that returns */
    bool is_owed_notice;       /* tkw_actions_destroy found it ended */
} action_run;

struct tkw_actions {
    tkw_wheel *wheel;   /* NULL once it is destroyed */
    tkw_scope sentinel; /* its on_end tells of the wheel's end */
    bool is_closed;
    tkwi_slab steps;
    tkwi_slab details;
    tkwi_slab runs;
};

static inline action_step *step_at(const tkw_actions *actions, uint32_t index) {
    return TKWI_SLAB_AT(action_step, &actions->steps, index);
}

static inline bool step_is_group(const action_step *step) {
    return step->kind == STEP_SEQUENCE || step->kind == STEP_PARALLEL;
}

static inline step_detail *detail_of(const tkw_actions *actions, const action_step *step) {
    return TKWI_SLAB_AT(step_detail, &actions->details, step->detail);
}

static inline action_run *run_at(const tkw_actions *actions, uint32_t index) {
    return TKWI_SLAB_AT(action_run, &actions->runs, index);
}

static inline tkw_action step_handle(const tkw_actions *actions, uint32_t index) {
    return (tkw_action){tkwi_slab_handle(&actions->steps, index)};
}

static inline tkw_timer run_timer(const action_run *run) {
    /* Acquire, with the release in run_set_timer: who reads a later run's timer then finds the
     * earlier run's handle stale. */
    return (tkw_timer){atomic_load_explicit(&run->timer, memory_order_acquire)};
}

static inline void run_set_timer(action_run *run, tkw_timer timer) {
    /* Release, with the acquire in run_timer. */
    atomic_store_explicit(&run->timer, timer.id, memory_order_release);
}

static inline tkw_action_event run_event(const action_run *run, tkw_end ended) {
    tkw_actions *actions = run->actions;
    return (tkw_action_event){.actions = actions,
                              .wheel = actions->wheel,
                              .action = run->handle,
                              .tick = tkw_now(actions->wheel),
                              .ended = ended};
}

/* What a step wants after a turn. */
typedef enum {
    TURN_WAITS, /* until its `wake` */
    TURN_DONE,
    TURN_DESCENDS, /* into one of its steps */
    TURN_AGAIN,
    TURN_HELD /* it has work that a halted run must not do */
} step_turn;

/* build.c */
tkw_status tkwi_action_why_not_found(tkw_action action);
tkw_status tkwi_action_claim_draft(tkw_actions *actions, tkw_action draft, uint32_t *index);
bool tkwi_action_discard_draft(tkw_actions *actions, tkw_action draft);

/* tree.c. A subtree is listed with each step after its own steps. */
void tkwi_action_attach(tkw_actions *actions, uint32_t parent_index, uint32_t index);
void tkwi_action_remove(tkw_actions *actions, uint32_t index);
void tkwi_action_free_tree(tkw_actions *actions, uint32_t top);
uint32_t tkwi_action_first_below(const tkw_actions *actions, uint32_t top);
uint32_t tkwi_action_next_below(const tkw_actions *actions, uint32_t top, uint32_t index);
uint32_t tkwi_action_root_of(const tkw_actions *actions, uint32_t index);
action_run *tkwi_action_run_of(const tkw_actions *actions, uint32_t root); /* NULL for a draft */

/* heap.c: a running parallel's waiting steps, by wake and then by rank. */
void tkwi_action_heap_push(tkw_actions *actions, action_step *parallel, uint32_t index);
uint32_t tkwi_action_heap_pop(tkw_actions *actions, action_step *parallel);
void tkwi_action_heap_raise(tkw_actions *actions, action_step *parallel, uint32_t index);

/* prime.c */
void tkwi_action_prime(tkw_actions *actions, uint32_t top, tkw_ticks now);

/* walk.c. The walk gives false once the root is done. */
bool tkwi_action_walk(action_run *run);
void tkwi_action_after_callback(action_run *run);

/* schedule.c */
tkw_ticks tkwi_action_on_timer(void *arg, const tkw_call *call);
tkw_ticks tkwi_action_present(action_run *run);
void tkwi_action_hasten(action_run *run, uint32_t index, tkw_ticks wake);
void tkwi_action_release_run(action_run *run);

/* routine.c */
step_turn tkwi_action_routine_turn(action_run *run, uint32_t index);
void tkwi_action_end_routines(action_run *run, tkw_end cause);
void tkwi_action_wake_watchers(action_run *run, tkw_end cause);

/* property.c */
step_turn tkwi_action_property_turn(action_run *run, action_step *step);
const property_detail *tkwi_action_as_glide(const tkw_actions *actions, const action_step *step);
void tkwi_action_glide(const property_detail *property, tkw_ticks now);

#endif
