/* The state of a wheel, and the questions that every part of the kernel asks of it.
 *
 * A timer's way: set.h, inbox.h, intake.c, admit.h, schedule.h, pass.c, call.h, and end.h. */
#ifndef TICKWHEEL_KERNEL_KERNEL_H
#define TICKWHEEL_KERNEL_KERNEL_H

#include "base/marks.h"
#include "base/numbers.h"
#include "kernel/claims.h"
#include "kernel/command.h"
#include "kernel/schedule.h"
#include "kernel/sleeper.h"
#include "platform/thread.h"

/* The memory-model checker sets smaller ones. */
#ifndef TKWI_FITS_IN_CACHE
#define TKWI_FITS_IN_CACHE 32768 /* with no more timers than this, prefetching is only a cost */
#define TKWI_MOST_CANCELLED 32   /* see tkwi_cancel_and_reap_later */
#endif

/* How many of a coming tick's records are prefetched: about half of a second-level cache. */
#define TKWI_MOST_UPCOMING 4096

/* How many links a layer can follow ahead of a call: one in each round of quiet calls. */
#define TKWI_FORESIGHT_ROUNDS 4
#define TKWI_FORESEEN_PER_ROUND 4

/* For a kernel that does not tick. It keeps the records, claims, scopes, places and inbox, and the
 * layer above says when a timer is due. None of these runs the user's code, but for `tell_end`. */
typedef struct {
    /* A set is applied: the timer has its place and has joined its scope. */
    void (*admit)(tkwi_kernel *kernel, uint32_t index, bool scope_is_paused);
    /* An admitted timer ends outside its call. */
    void (*remove)(tkwi_kernel *kernel, uint32_t index);
    /* Its scope has its first pause, or its last resume. */
    void (*hold)(tkwi_kernel *kernel, uint32_t index, bool held);
    /* A scope is about to have its own first pause, last resume or new rate. False refuses a rate
     * for lack of room. */
    bool (*change_scope)(tkwi_kernel *kernel, const tkwi_command *command);
    /* Its scope's rate, or an ancestor's, has changed. A speed of 0 also holds it. */
    void (*change_pace)(tkwi_kernel *kernel, uint32_t index, tkwi_pace before, tkwi_pace after);
    /* A command from TKWI_FIRST_POLICY_VERB on, for a live timer that is applied. */
    tkw_status (*apply)(tkwi_kernel *kernel, const tkwi_command *command);
    /* A scope's timers have ended. It stays until the policy calls tkwi_scope_finish. */
    void (*scope_emptied)(tkwi_kernel *kernel, uint32_t scope_index);
    /* Makes a notice or an on_end, whose `fn` the kernel never calls. */
    void (*tell_end)(tkwi_kernel *kernel, tkw_fn *fn, void *arg, tkw_timer timer, tkw_end cause);
} tkwi_policy;

typedef struct {
    tkw_config config;         /* with its defaults filled in */
    const tkwi_policy *policy; /* or NULL */
    bool exact;                /* no slack in the capacities, at the cost of the caches */
    /* For one of several in an object. It trades a little speed for room, with scopes of half the
     * size. The caller gives it `scratch` and `items` of tkwi_scratch_size each,
     * which the object's kernels may share, since their passes never nest. */
    bool compact;
    uint32_t spares; /* for tests of retirement; 0: what the generations call for */
} tkwi_kernel_shape;

/* A layer's notice, which has no timer: see layer.h. */
typedef struct tkwi_notice {
    struct tkwi_notice *next;
    struct tkwi_notice *previous;
    tkwi_layer *layer;
    uint64_t place;
} tkwi_notice;

/* What was done to a timer during its own call. */
typedef struct {
    bool any;
    bool reset;
    bool paused;
    bool held; /* its scope is paused */
    tkw_ticks reset_due;
    tkw_ticks reset_at; /* the present, then */
    tkw_ticks postponed;
} tkwi_changes_in_call;

/* A timer's neighbours in its scope's list. */
typedef union {
    struct {
        uint32_t next;
        uint32_t previous;
    };
    tkw_ticks set_at; /* before that: the present at a scoped or paused set */
} tkwi_member_links;

typedef struct {
    _Atomic(uint64_t) value;
    _Atomic(uint64_t) most;
} tkwi_gauge;

/* Written by the owner, for tkw_get_counters: see counters.h. */
typedef struct {
    tkwi_gauge timers;
    tkwi_gauge scopes;
    tkwi_gauge commands;
    tkwi_gauge lag;
    _Atomic(uint64_t) calls;
    _Atomic(uint64_t) errors;
    _Atomic(uint64_t) carried_over;
    _Atomic(uint64_t) key_collisions;
} tkwi_shown_counters;

/* Plain calls that have left the queue, and wait to be applied. */
typedef struct {
    tkwi_node *oldest;
    tkwi_node *newest;
} tkwi_backlog;

typedef struct tkwi_parallel tkwi_parallel;

struct tkwi_kernel {
    /* Written at creation, or seldom. */
    tkw_wheel handle;
    tkw_clock_fn *clock;
    tkw_wake_fn *wake;
    const tkwi_policy *policy;
    void *user;
    void *hook_arg;
    uint32_t groups;
    bool dying;
    bool hooked_or_dying;
    bool sync_wakes; /* for an event loop, which begins a new sleep only once it is woken */
    uint32_t max_passes;
    uint32_t scope_cells;
    uint32_t most_credits;
    uint32_t credits_per_cache;
    uint32_t commands_that_wake;
    uint32_t cancels_that_wake;
    uint32_t batch_cache_count;
    tkwi_batch_cache *batch_caches;
    tkwi_member_links *member_links; /* by timer */
    uint64_t *overshoots;            /* by timer: see paced.h */
    tkwi_table messages;
    tkwi_table arrays;
    _Atomic(tkwi_parallel *) parallel; /* NULL until a group is made parallel: see parallel.h */
    tkwi_kernel *next_in_object;       /* a ring of kernels that have one owner, or NULL */
    uint32_t parallel_groups;          /* a bit for each */
    uint32_t scope_weight; /* in the cache, as so many timers; 0 with no room to prefetch */

    tkwi_claims claims;

    /* Written by the owner, and read by every thread. */
    alignas(TKWI_CACHE_LINE) _Atomic(uint64_t) shared_now;
    tkwi_sleeper sleeper;

    /* Written by every thread. */
    alignas(TKWI_CACHE_LINE) tkwi_queue plain_calls;
    tkwi_queue batches;
    _Atomic(uint64_t) refused; /* for lack of room */
    _Atomic(uint64_t) wake_ups;
    _Atomic(uint32_t) credits_taken; /* one for each batch and each command that counts */
    _Atomic(uint32_t) open_batches;  /* relaxed: whoever asks is ordered after the batches */
    _Atomic(uint32_t) unreaped;      /* other threads' cancels, on a wheel that can sleep */
    alignas(TKWI_CACHE_LINE) tkwi_marks ends; /* timers by index, and after them the scopes */
    alignas(TKWI_CACHE_LINE) tkwi_pool timer_pool;
    tkwi_pool scope_pool;
    _Atomic(bool) counters_are_behind; /* see counters.h */
    alignas(TKWI_CACHE_LINE) tkwi_pool message_pool;
    tkwi_pool array_pool;

    /* The owner's alone. */
    alignas(TKWI_CACHE_LINE) tkwi_schedule schedule;
    tkw_ticks first_open; /* the open tick, or else the next */
    uint64_t next_place;
    uint64_t calls;
    uint32_t pending;
    uint32_t running; /* the timer whose call is in progress */
    tkwi_index_cache free_timers;
    tkwi_changes_in_call in_call;
    bool busy; /* a callback or a visitor may be running */
    bool visiting;
    bool calling_from_notice; /* `running` was not due, so the clock may be ahead of it */
    bool has_endings;         /* a notice or an on_end may wait */
    uint32_t cancelled_count;
    uint32_t most_cancelled;
    uint32_t stage; /* of the open tick: a group, or after those the closing */
    uint32_t first_notice;
    uint32_t first_emptied;
    uint32_t last_emptied;
    tkwi_notice *first_layer_notice;
    tkwi_notice *last_layer_notice;
    uint64_t notices_before; /* the layers' notices with lower places are being given */
    tkwi_layer *first_layer;
    tkwi_layer *last_layer;
    uint64_t last_layer_serial;
    tkwi_floors *floors;         /* of its tables */
    uint32_t embedded_callbacks; /* in progress, of the layers that lie in the kernel's block */
    uint32_t pass_sorted; /* how many items of a pass that may be made in parts are in order */
    tkw_ticks advance_end;
    tkw_ticks horizon;
    uint64_t recent_calls; /* a decaying sum over passes */
    uint64_t most_rate;    /* that any scope has had, rounded up */
    bool had_member_list;  /* a snapshot needs `member_links` only then */
    bool made_up;          /* the pass has re-armed a hastened timer for the same tick */
    bool settling;         /* a parallel pass's calls */
    uint8_t unsorted_bits; /* of the keys of the items from `pass_sorted` on */
    uint32_t passes;       /* that the stage had made before the pass that a budget has stopped */
    uint32_t pass_size;    /* of a pass that may be made in parts, */
    uint32_t pass_left;    /* and how many of its items are still to come */
    tkwi_shown_counters shown;
    uint64_t carried_over;
    uint64_t key_collisions;
    tkwi_index_cache free_scopes;
    tkwi_index_cache free_messages;
    tkwi_index_cache free_arrays;
    uint64_t *items; /* of the pass, or the notices, in progress */
    uint64_t *visit_items;
    uint64_t *notice_items_end; /* where a compact wheel lists its notices instead: see intake.c */
    const uint64_t *seen_item;  /* and the end of the pass's, for tkwi_coming_arg */
    const uint64_t *items_end;
    void *scratch;      /* as large as `items`, and never in use across a callback */
    uint32_t *upcoming; /* a coming tick's timers, to prefetch */
    uint32_t foreseen[TKWI_FORESIGHT_ROUNDS]
                     [TKWI_FORESEEN_PER_ROUND]; /* timers or 0: a quiet layer's, to prefetch for */
    uint32_t cancelled[TKWI_MOST_CANCELLED];    /* by the owner, and not yet reaped */
    tkwi_backlog *backlog; /* if not NULL, catching up only links new scopes: see state/cut.h */
    tkwi_block block;      /* in a larger object, only where that came from */
};

/* Lays a kernel out, for the calling thread to own. NULL while the arena measures. */
tkwi_kernel *tkwi_kernel_lay_out(tkwi_arena *arena, const tkwi_kernel_shape *shape);

/* The same, but while the arena measures it fills in and gives `*stand_in`, which starts as zero.
 * So a layer can add columns to its tables. */
tkwi_kernel *tkwi_kernel_lay_out_or(tkwi_arena *arena, const tkwi_kernel_shape *shape,
                                    tkwi_kernel *stand_in);

static inline uint64_t tkwi_scratch_size(const tkwi_kernel *kernel) {
    return ((uint64_t)kernel->claims.tables.timers.last_index + TKWI_LARGEST_CHUNK) *
           sizeof(uint64_t);
}

/* A kernel in a block of its own, or NULL with errno. */
tkwi_kernel *tkwi_kernel_create(const tkwi_kernel_shape *shape);
size_t tkwi_kernel_size(const tkwi_kernel_shape *shape);

/* False for a field past its limit. `config` may be NULL. */
bool tkwi_kernel_shape_for(const tkw_config *config, tkwi_kernel_shape *shape);

/* ---- Who is calling ---- */

/* Relaxed: a thread finds its own id only if it stored it, and then it has acquired the wheel. */
static inline bool tkwi_owns(const tkw_wheel *handle) {
    return atomic_load_explicit(&handle->owner, memory_order_relaxed) == tkwi_thread_id();
}

/* The kernel if the caller owns it and `handle` is no batch, or else NULL. */
TKWI_INLINE tkwi_kernel *tkwi_owned(tkw_wheel *handle) {
    return TKWI_LIKELY(handle != NULL && tkwi_owns(handle)) ? (tkwi_kernel *)handle : NULL;
}

static inline tkwi_kernel *tkwi_kernel_of(const tkw_wheel *handle) {
    return handle == NULL ? NULL : handle->kernel;
}

static inline bool tkwi_is_batch(const tkw_wheel *handle) {
    return handle != &handle->kernel->handle;
}

static inline tkw_status tkwi_check_owner(const tkw_wheel *handle) {
    if (TKWI_LIKELY(handle != NULL && tkwi_owns(handle))) {
        return TKW_OK;
    }
    return tkwi_kernel_of(handle) == NULL || tkwi_is_batch(handle) ? TKW_INVALID : TKW_NOT_OWNER;
}

/* For the calls that a callback may not make. */
static inline tkw_status tkwi_check_idle_owner(const tkw_wheel *handle) {
    const tkw_status status = tkwi_check_owner(handle);
    return status == TKW_OK && handle->kernel->busy ? TKW_BUSY : status;
}

/* Owner. Whether the user's code is running, so that the kernel's block must not be freed. A lens's
 * callback can run outside the kernel's own calls. */
static inline bool tkwi_in_callback(const tkwi_kernel *kernel) {
    return kernel->busy || kernel->embedded_callbacks != 0;
}

static inline tkw_status tkwi_refuse(tkwi_kernel *kernel) {
    (void)atomic_fetch_add_explicit(&kernel->refused, 1, memory_order_relaxed);
    return TKW_FULL;
}

/* ---- Handles ---- */

static inline tkwi_record *tkwi_timer_at(const tkwi_kernel *kernel, uint32_t index) {
    return tkwi_record_at(&kernel->claims.tables, index);
}

static inline uint64_t tkwi_key_of_timer(const tkwi_kernel *kernel, tkw_timer timer) {
    return tkwi_table_key(&kernel->claims.tables.timers, timer.id);
}

static inline uint64_t tkwi_key_of_scope(const tkwi_kernel *kernel, tkw_scope scope) {
    return tkwi_table_key(&kernel->claims.tables.scopes, scope.id);
}

/* ---- Time ---- */

static inline bool tkwi_tick_is_open(const tkwi_kernel *kernel) {
    return kernel->first_open == kernel->schedule.now;
}

/* Outside callbacks. Whether a budget has stopped a pass, so that no intake may happen. */
static inline bool tkwi_is_stopped(const tkwi_kernel *kernel) {
    return kernel->pass_left != 0;
}

/* Relaxed: it is only a number, and a later call reads a later one. */
static inline tkw_ticks tkwi_shared_now(const tkwi_kernel *kernel) {
    return atomic_load_explicit(&kernel->shared_now, memory_order_relaxed);
}

/* Any thread. The tick that a delay counts from. */
TKWI_INLINE tkw_ticks tkwi_present(const tkwi_kernel *kernel) {
    const tkw_ticks now = tkwi_shared_now(kernel);
    if (TKWI_LIKELY(kernel->clock == NULL) ||
        (tkwi_owns(&kernel->handle) && kernel->running != 0 && !kernel->calling_from_notice)) {
        return now;
    }
    return tkwi_max(now, kernel->clock(kernel->hook_arg));
}

/* Any thread. False if the clock is so far ahead that a record could not hold the due tick. */
TKWI_INLINE bool tkwi_read_present(const tkwi_kernel *kernel, tkw_ticks *present) {
    if (TKWI_LIKELY(kernel->clock == NULL)) {
        *present = tkwi_shared_now(kernel);
        return true;
    }
    *present = tkwi_present(kernel);
    return tkwi_excess(*present, tkwi_shared_now(kernel)) <= TKW_MAX_DELAY;
}

static inline tkw_ticks tkwi_horizon(const tkwi_kernel *kernel) {
    return tkwi_max(kernel->schedule.now, tkwi_max(kernel->advance_end, kernel->horizon));
}

/* Any thread, after its push or mark. A `needed` of 0 wakes the owner from any sleep. */
TKWI_INLINE void tkwi_wake_for(tkwi_kernel *kernel, tkw_ticks needed) {
    if (kernel->wake != NULL && tkwi_sleeper_claim_wake(&kernel->sleeper, needed)) {
        (void)atomic_fetch_add_explicit(&kernel->wake_ups, 1, memory_order_relaxed);
        kernel->wake(kernel->hook_arg);
    }
}

/* The same for a due tick, which may have closed. */
TKWI_INLINE void tkwi_wake_for_due(tkwi_kernel *kernel, tkw_ticks due) {
    if (kernel->wake != NULL) {
        tkwi_wake_for(kernel, tkwi_max(due, tkwi_shared_now(kernel) + 1));
    }
}

static inline bool tkwi_outgrows_cache(const tkwi_kernel *kernel) {
    const uint64_t scopes = atomic_load_explicit(&kernel->shown.scopes.value, memory_order_relaxed);
    return kernel->pending + scopes * kernel->scope_weight > TKWI_FITS_IN_CACHE;
}

#endif
