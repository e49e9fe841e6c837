/* The insides of actions.
 *
 * A started tree is a run, and a run is one timer. So the kernel pauses it, cancels it, binds it to
 * a scope and takes it from any thread. A run has a clock of its own, which counts only the ticks
 * that its timer waited, and each step knows when on that clock it next has work.
 *
 * Each running step of a parallel is a branch, and what lies outside all parallels is the trunk. A
 * call goes straight to the steps at which those wait, and never passes the steps above them.
 *
 * Rows name each other by index, and 0 is none. Nothing recurses, so a tree may be of any depth. */
#ifndef TICKWHEEL_ACTION_STORE_H
#define TICKWHEEL_ACTION_STORE_H

#include <tickwheel/action.h>
#include <tickwheel/owned.h>

#include "action/value.h"
#include "base/acyclic.h"
#include "base/heap.h"
#include "base/list.h"
#include "kernel/layer.h"

typedef enum {
    STEP_DELAY,
    /* These three call or write, which a pause holds back. */
    STEP_CALL,
    STEP_ROUTINE,
    STEP_PROPERTY,
    /* The rest hold steps, and the last two repeat them. */
    STEP_SEQUENCE,
    STEP_PARALLEL,
    STEP_REPEAT,
    STEP_FOREVER
} step_kind;

typedef enum {
    PHASE_IDLE,   /* not reached, or done; it begins no sooner than its `wake` */
    PHASE_BEGUN,  /* its time counts, but it has had no turn */
    PHASE_RUNNING /* a routine in this phase is owed a last call */
} step_phase;

/* How far a property's write has come. A callback may pause the run between two of these. */
typedef enum {
    WRITE_NOT_BEGUN,
    WRITE_HAS_CURVE,
    WRITE_HAS_READ
} write_stage;

/* The table's state for a step. A started root has ROLE_ROOT plus the index of its run. */
enum {
    ROLE_FREE,
    ROLE_NEW, /* its maker is filling it in */
    ROLE_PART,
    ROLE_DRAFT,     /* a root that is not started; whoever claims it makes it a part */
    ROLE_DISCARDED, /* as good as free: see discard.h */
    ROLE_DISCARDED_TOP,
    ROLE_ROOT
};

/* The table's state for a detail. A save reads this, since a draft's own flag may be changing. */
enum {
    DETAIL_IN_USE = 1,
    DETAIL_RELATIVE
};

typedef struct {
    alignas(8) _Atomic(uint64_t) word;
    tkw_ticks wake;
    tkwi_list children;
    tkwi_link siblings;
    uint32_t parent;
    uint32_t ancestor; /* any one: a short cut to the root */
    union {
        uint32_t branch; /* once it is reached; 0 in the trunk */
        uint32_t next_discarded;
    };
    uint8_t kind;
    uint8_t phase;
    bool is_kept; /* a repeat above it may run it again */
    uint8_t write_stage;
    union {
        struct {
            union {
                uint32_t detail; /* of a routine or property */
                /* A running sequence's step, a parallel's branches, or a repeat's rounds. */
                uint32_t unfinished;
            };
            union {
                uint32_t
                    endless_above;  /* the nearest endless repeat, or the root; 0 until needed */
                float curve_answer; /* a property's, kept in case the curve paused the run */
            };
            union {
                uint32_t rounds;
                tkw_ticks round_began;        /* of an endless repeat */
                uint64_t skipped_rounds;      /* whose amounts a relative property has yet to add */
                _Atomic(uint32_t) last_shown; /* a sequence's or parallel's last step, for a save */
            };
        };
        tkw_ticks ticks;
        struct {
            tkw_action_fn *fn;
            void *arg;
        } call;
    };
} action_step;

_Static_assert(sizeof(action_step) <= TKWI_CACHE_LINE, "a step fits one cache line");

/* What a run needs only at its end. */
typedef struct {
    tkwi_notice finish_notice;
    tkw_action_fn *on_finish;
    void *arg;
} run_ending;

/* It has the index of its outermost step. Row 0 stands for every trunk, and stays zero. */
typedef union {
    struct {
        tkw_ticks wake;
        uint64_t rank; /* rises along the branches of one parallel */
        tkwi_heap_links links;
        uint32_t step;  /* at which it waits */
        uint32_t outer; /* the branch that its parallel is in */
        uint32_t jump;  /* one further out: see branch.c */
        uint32_t depth;
        bool is_passed; /* which of its run's heaps it is in */
    };
    run_ending ending; /* a root is no branch, so its run keeps this here */
} action_branch;

/* The two ends of a routine's wait for another run. */
typedef enum {
    WAITER = TKWI_TAIL,
    AWAITED = TKWI_HEAD
} wait_end;

typedef struct {
    tkw_routine_fn *fn;
    void *arg;
    tkw_ticks chain_time; /* it was called `chain` times at this time */
    uint32_t chain;
    uint32_t resume_at;
    tkw_status status;
    tkw_end awaited;
    uint32_t runs[2];   /* by wait_end; 0 unless it waits for a run */
    tkwi_link links[2]; /* in those runs' `waits` */
    /* While its run is being finished. A routine that another has awaited meanwhile counts its
     * calls in that one's detail, or else they could breed for ever. */
    uint32_t skipping_calls;
    uint32_t counts_in;
} routine_detail;

typedef struct {
    union {
        void *target;
        tkw_setter_fn *set;
        tkw_number_setter_fn *set_number;
    };
    tkw_ticks began;
    tkw_ticks ticks;
    value_path path;
    union {
        tkw_getter_fn *get; /* NULL with a `target` */
        tkw_number_getter_fn *get_number;
    };
    tkw_curve_fn *curve;
    void *arg;
} property_detail;

/* What a routine or a property has no room for in its step. */
typedef struct {
    alignas(8) _Atomic(uint64_t) word;
    uint32_t step;
    uint32_t next_ease; /* in its run's list */
    union {
        routine_detail routine;
        property_detail property;
    };
} step_detail;

typedef struct {
    /* The kernel prefetches this cache line. */
    union {
        short_ease second_ease;
        struct {
            uint32_t steps[4];
            uint32_t detail;
            uint32_t next_detail; /* of steps[1], while eases are listed */
        } likely;                 /* what the next walk will read, to prefetch */
    };
    tkw_actions *actions;
    ease_head *eases;    /* NULL, or else it is the timer's argument in the run's place */
    uint32_t more_eases; /* the rest of the list, after the short ones */
    uint32_t last_ease;
    uint64_t next_rank;
    uint32_t root;
    uint16_t ease_delay; /* what its last call gave, while eases are listed */
    bool is_found[2];    /* by each side of a search for a circle */

    alignas(TKWI_CACHE_LINE) tkw_ticks now; /* its clock at the last walk */
    tkw_ticks planned; /* and at the next, which comes after the eases' calls */
    /* The timer's key. Threads with a stale handle may read it, so it is never written plainly. */
    _Atomic(uint64_t) timer;
    tkw_action handle;
    uint32_t focus;      /* the step at which the trunk waits, or a walk was held */
    uint32_t branch;     /* the one that a walk is in, or was held in */
    uint32_t waiting;    /* a heap of branches, by wake and then as written */
    uint32_t passed;     /* a heap of those that came due before `branch`, the last written first */
    uint32_t first_ease; /* a list of details, as written; their branches are in no heap */
    uint16_t appends;    /* callbacks that appended in this call, up to the limit */
    bool has_appended;
    bool is_walking;
    bool is_halted;       /* paused or ended by a callback of this walk */
    bool is_held;         /* that stopped the walk, and the clock with it */
    bool is_done;         /* its steps are, but a pause keeps it from ending */
    bool may_be_deferred; /* its timer was set with no delay, and the kernel has not been asked */
    bool is_deferred;     /* its work was due a tick before `planned`, which had closed */
    bool once_per_advance;
    bool is_skipping;        /* tkw_action_finish is at work */
    bool is_asked_to_finish; /* and before that, its notice waits */
} action_run;

/* A run's place among the routines' waits for other runs. */
typedef struct {
    tkwi_node_search search; /* for a circle */
    tkwi_list waits[2];      /* details of the waits of which it is that wait_end */
} run_waits;

struct tkw_actions {
    tkwi_kernel *kernel; /* NULL once the wheel is destroyed */
    action_branch *branches;
    action_run *runs;
    ease_head *ease_heads; /* by run */
    run_waits *waits;      /* by run */
    tkwi_rank *ranks;      /* by run: waiters come first */
    tkw_ticks horizon; /* on the clock of the run that walks: no value need be written before it */
    bool is_closed;
    tkwi_table steps;
    tkwi_table details;
    tkwi_table run_words;      /* apart, so that a run's first line has no word */
    _Atomic(uint64_t) reading; /* see discard.c */
    uint64_t id;
    tkw_owned *released; /* a list of those whose steps the walk in progress has freed */
    tkwi_layer layer;
    tkwi_block block;
};

static inline action_step *step_at(const tkw_actions *actions, uint32_t index) {
    return (action_step *)(void *)actions->steps.rows + index;
}

static inline step_detail *detail_at(const tkw_actions *actions, uint32_t index) {
    return (step_detail *)(void *)actions->details.rows + index;
}

static inline bool step_has_detail(const action_step *step) {
    return step->kind == STEP_ROUTINE || step->kind == STEP_PROPERTY;
}

TKWI_INLINE void prefetch_detail(const tkw_actions *actions, uint32_t index) {
    const char *const start = (const char *)detail_at(actions, index);
    tkwi_prefetch(start);
    tkwi_prefetch(start + TKWI_CACHE_LINE);
    tkwi_prefetch(start + sizeof(step_detail) - 1);
}

/* A run that has waited is out of the cache. Its lines are fetched together, not link by link. */
TKWI_INLINE void prefetch_walk(const action_run *run) {
    tkwi_prefetch(&run->now);
    const tkw_actions *const actions = run->actions;
    tkwi_prefetch(step_at(actions, run->likely.steps[0]));
    tkwi_prefetch(step_at(actions, run->likely.steps[1]));
    tkwi_prefetch(step_at(actions, run->likely.steps[2]));
    tkwi_prefetch(step_at(actions, run->likely.steps[3]));
    if (run->likely.detail != 0) {
        prefetch_detail(actions, run->likely.detail);
    }
}

static inline action_run *run_of_eases(ease_head *head) {
    return (action_run *)(void *)second_ease_of(head);
}

static inline bool property_has_accessors(const property_detail *property) {
    return property->path.type == VALUE_FLOATS ? property->get != NULL
                                               : property->get_number != NULL;
}

/* Whether a property is an ease under way that writes on the tick after the last walk. */
static inline bool is_listable_ease(const action_run *run, const action_step *step,
                                    const property_detail *property) {
    return step->phase == PHASE_RUNNING && step->wake == run->now + 1 &&
           !property_has_accessors(property) && property->curve == NULL;
}

static inline uint32_t run_index(const action_run *run) {
    return (uint32_t)(run - run->actions->runs);
}

static inline run_ending *ending_of(const action_run *run) {
    return &run->actions->branches[run->root].ending;
}

static inline tkwi_list *waits_of(const action_run *run, size_t end) {
    return &run->actions->waits[run_index(run)].waits[end];
}

static inline void free_run(action_run *run) {
    tkwi_rank_remove(run->actions->ranks, run_index(run));
    tkwi_table_give(&run->actions->run_words, run_index(run));
}

/* A handle's step and its role, which is ROLE_FREE if the handle is stale. */
static inline uint32_t find_step(const tkw_actions *actions, tkw_action action, uint32_t *index) {
    const uint64_t key = tkwi_table_key(&actions->steps, action.id);
    *index = tkwi_table_low_bits(&actions->steps, key);
    const uint32_t role = tkwi_table_state(&actions->steps, key);
    return role == ROLE_DISCARDED || role == ROLE_DISCARDED_TOP ? ROLE_FREE : role;
}

/* For a step that no other thread can claim. */
static inline void publish_role(const tkw_actions *actions, uint32_t index, uint32_t role) {
    tkwi_word_publish(
        &step_at(actions, index)->word,
        tkwi_table_with(&actions->steps, tkwi_table_key_at(&actions->steps, index), role));
}

static inline void free_step(tkw_actions *actions, uint32_t index) {
    if (step_has_detail(step_at(actions, index))) {
        tkwi_table_give(&actions->details, step_at(actions, index)->detail);
    }
    tkwi_table_give(&actions->steps, index);
}

static inline uint32_t role_at(const tkw_actions *actions, uint32_t index) {
    return tkwi_table_low_bits(&actions->steps, tkwi_word_load(&step_at(actions, index)->word));
}

static inline tkw_action step_handle(const tkw_actions *actions, uint32_t index) {
    return (tkw_action){
        tkwi_table_handle(&actions->steps, tkwi_table_key_at(&actions->steps, index))};
}

/* NULL for a step that is not the root of a run. */
static inline action_run *run_of_role(const tkw_actions *actions, uint32_t role) {
    return role > ROLE_ROOT ? &actions->runs[role - ROLE_ROOT] : NULL;
}

static inline tkwi_notice *run_finish_notice(const action_run *run) {
    return &ending_of(run)->finish_notice;
}

static inline action_run *run_of_notice(const tkw_actions *actions, const tkwi_notice *notice) {
    const action_branch *const row = (const action_branch *)(const void *)notice;
    return run_of_role(actions, role_at(actions, (uint32_t)(row - actions->branches)));
}

static inline uint64_t run_timer(const action_run *run) {
    /* Acquires from the start's store: whoever reads a later run's timer then finds the earlier
     * run's handle stale. */
    return atomic_load_explicit(&run->timer, memory_order_acquire);
}

static inline uint32_t run_timer_index(const action_run *run) {
    return tkwi_timer_index(&run->actions->kernel->claims.tables, run_timer(run));
}

/* Its timer's word, or 0 if it has ended. */
static inline uint64_t run_live_word(const action_run *run) {
    return tkwi_live_word(&run->actions->kernel->claims, run_timer(run));
}

static inline tkw_action_event run_event(const action_run *run, tkw_end ended) {
    tkwi_kernel *const kernel = run->actions->kernel;
    return (tkw_action_event){.actions = run->actions,
                              .wheel = &kernel->handle,
                              .action = run->handle,
                              .tick = tkwi_shared_now(kernel),
                              .ended = ended,
                              .flags = run->is_skipping ? TKW_ACTION_SKIPPING : 0};
}

/* Follows each of the user's callbacks in a walk. */
TKWI_INLINE void run_after_callback(action_run *run) {
    /* A pause does not hold up a run that is being finished. */
    run->is_halted = tkwi_call_is_interrupted(run->actions->kernel) &&
                     (!run->is_skipping || run_live_word(run) == 0);
    if (run->has_appended) {
        run->has_appended = false;
        run->appends = (uint16_t)(run->appends + (run->appends < TKW_ACTION_MAX_CHAIN));
    }
}

/* build.c */
tkw_status tkwi_action_why_not_found(tkw_action action);
tkw_status tkwi_action_claim_draft(tkw_actions *actions, tkw_action draft, uint32_t *index);
void tkwi_action_return_draft(tkw_actions *actions, tkw_action draft);

/* control.c */
void tkwi_action_clear_run(action_run *run, tkw_actions *actions);

/* state.c */
extern const struct tkwi_state_type tkwi_action_state;

/* tree.c. A subtree is listed with each step after its own steps, or by next_down before them. */
void tkwi_action_link(tkw_actions *actions, uint32_t parent, uint32_t index);
void tkwi_action_attach(tkw_actions *actions, uint32_t parent, uint32_t index);
tkw_owned *tkwi_action_owned_by(const tkw_actions *actions, uint32_t index,
                                const tkw_owned_fns *owning);
tkw_owned *tkwi_action_add_owned(const tkw_actions *actions, uint32_t index,
                                 const tkw_owned_fns *owning, tkw_owned *list);
tkw_owned *tkwi_action_unlink_tree(tkw_actions *actions, uint32_t top, tkw_owned *owned);
void tkwi_action_release_all(tkw_owned *owned);
uint32_t tkwi_action_first_below(const tkw_actions *actions, uint32_t top);
uint32_t tkwi_action_next_below(const tkw_actions *actions, uint32_t top, uint32_t index);
uint32_t tkwi_action_next_down(const tkw_actions *actions, uint32_t top, uint32_t index);
uint32_t tkwi_action_root_of(tkw_actions *actions, uint32_t index);

/* branch.c */
void tkwi_action_open_branch(action_run *run, uint32_t outer, uint32_t index);
void tkwi_action_queue_branch(action_run *run, uint32_t branch, tkw_ticks wake);
void tkwi_action_queue_passed(action_run *run, uint32_t branch);
void tkwi_action_unqueue_branch(action_run *run, uint32_t branch);
void tkwi_action_unlist_eases(action_run *run, tkw_ticks wake);
uint32_t tkwi_action_next_due(action_run *run);

/* walk.c */
void tkwi_action_enter(action_run *run, uint32_t index);
void tkwi_action_wait_at(action_run *run, uint32_t index);
tkw_ticks tkwi_action_begin_head(action_run *run, uint32_t top, tkw_ticks now);
void tkwi_action_join(action_run *run, uint32_t group_index, uint32_t index);
void tkwi_action_walk(action_run *run);

/* run.c */
tkw_ticks tkwi_action_on_timer(void *arg, const tkw_call *call);
tkw_ticks tkwi_action_on_ease_timer(void *arg, const tkw_call *call);
action_run *tkwi_action_run_of(const tkwi_record *timer);
tkw_ticks tkwi_action_present(action_run *run);
void tkwi_action_wake_by(action_run *run, tkw_ticks wake);

/* routine.c and property.c. A turn makes at most one of the user's calls, and gives true if the
 * step is done. */
bool tkwi_action_routine_turn(action_run *run, uint32_t index);
void tkwi_action_end_routines(action_run *run, tkw_end cause);
void tkwi_action_wake_waiters(action_run *run, tkw_end cause);
void tkwi_action_wake_routine(action_run *run, uint32_t index);
bool tkwi_action_may_wait(const action_run *waiter, const action_run *awaited);
void tkwi_action_link_wait(action_run *waiter, action_step *routine, action_run *awaited);
void tkwi_action_drop_waits(action_run *run);
void tkwi_action_give_up_waits(action_run *run);
bool tkwi_action_property_turn(action_run *run, action_step *step);
void tkwi_action_write_ease(property_detail *property, tkw_ticks elapsed);

/* eases.c */
bool tkwi_action_list_ease(action_run *run, const action_step *step);
void tkwi_action_plan_eases(action_run *run, tkw_ticks other_work);
void tkwi_action_drop_ease_calls(action_run *run);
void tkwi_action_stop_eases(action_run *run);
tkw_ticks tkwi_action_write_eases(action_run *run);

/* rounds.c */
uint64_t tkwi_action_skip_rounds(action_run *run, uint32_t body, uint64_t rounds_left);

/* finish.c */
void tkwi_action_ask_to_finish(tkwi_layer *layer, uint32_t timer);
void tkwi_action_finish_now(tkwi_layer *layer, tkwi_notice *notice);
tkw_ticks tkwi_action_skip_to_end(action_run *run);

#endif
