/* The wheel's state, and what the core's files ask of each other.
 *
 * A timer's way: set.c, intake.c, levels.c, pass.c, call.c, and at last end.c. */
#ifndef TICKWHEEL_CORE_WHEEL_H
#define TICKWHEEL_CORE_WHEEL_H

#include "core/claims.h"
#include "core/dirty.h"
#include "core/levels.h"
#include "core/purse.h"
#include "core/sleeper.h"
#include "platform/thread.h"

#include <stdalign.h>

/* Records that stand by to replace those whose generations are used up. */
#define TKWI_SPARE_RECORDS 65536

/* With no more timers than this, prefetching the next tick is only a cost. */
#define TKWI_FITS_IN_CACHE 8192

/* How many of the next tick's records are prefetched: about half of a second-level cache. */
#define TKWI_MOST_UPCOMING 6000

typedef struct tkwi_wheel tkwi_wheel;

/* What a caller holds: the start of a wheel, or of a batch. */
struct tkw_wheel {
    _Atomic(uintptr_t) owner; /* 0 for nobody, and so always on a batch */
    tkwi_wheel *wheel;        /* NULL once a batch is submitted */
};

typedef enum {
    TKWI_RESET,
    TKWI_POSTPONE,
    TKWI_PAUSE,
    TKWI_RESUME,
    TKWI_CANCEL,
    TKWI_SCOPE_PAUSE,
    TKWI_SCOPE_RESUME,
    TKWI_SCOPE_CLOSE
} tkwi_verb;

/* A call on a timer or a scope, as data. */
typedef struct {
    uint64_t key;
    tkw_ticks ticks;
    tkw_ticks present; /* when it was made */
    tkwi_verb verb;
} tkwi_change;

/* A queued change, or a batch. One line each, because neighbours have different writers. */
typedef struct {
    alignas(TKWI_CACHE_LINE) tkw_wheel handle;
    tkwi_node node;
    union {
        tkwi_change change;
        struct {
            uint64_t key;
            tkwi_node *first;
            tkwi_node *last;
            tkwi_purse *purse; /* or NULL */
        } batch;
    };
} tkwi_command;

/* What was done to a timer during its own call. */
typedef struct {
    bool any;
    bool reset;
    bool paused;
    tkw_ticks reset_due;
    tkw_ticks reset_at; /* the present, then */
    tkw_ticks postponed;
} tkwi_changes_in_call;

struct tkwi_wheel {
    /* Written at creation, or seldom. */
    tkw_wheel handle;
    tkwi_tables tables;
    uint64_t timer_salt;
    uint64_t scope_salt;
    uint32_t last_timer; /* the highest index */
    uint32_t last_scope;
    uint32_t max_passes;
    bool no_shortcuts; /* it has hooks, or is dying */
    bool dying;
    tkwi_command *commands;
    tkwi_purse *purses;
    uint32_t purse_count;
    uint32_t command_purses; /* the first so many may hold commands too */
    uint32_t *long_periods;
    tkw_ticks *set_at; /* with a clock: the present at a set that may start frozen */
    uint64_t first_timer_word;
    uint64_t first_scope_word;
    void *user;
    tkw_clock_fn *clock;
    tkw_wake_fn *wake;
    void *hook_arg;
    size_t bytes;

    /* Written by the owner, and read by every thread. */
    alignas(TKWI_CACHE_LINE) _Atomic(uint64_t) shared_now;
    tkwi_sleeper sleeper;
    alignas(TKWI_CACHE_LINE) _Atomic(uint64_t) announced;
    _Atomic(uint64_t) quick_call;

    /* Written by every thread. */
    alignas(TKWI_CACHE_LINE) tkwi_queue plain_calls;
    tkwi_queue batches;
    _Atomic(uint64_t) refused;
    alignas(TKWI_CACHE_LINE) tkwi_dirty ended_timers;
    alignas(TKWI_CACHE_LINE) tkwi_dirty closed_scopes;

    /* The owner's alone. */
    alignas(TKWI_CACHE_LINE) tkwi_levels levels;
    tkw_ticks plain_until; /* a tick before this needs only tick.c's short way; 0 while busy */
    uint64_t next_place;
    uint32_t first_notice;
    uint32_t first_emptied;
    uint32_t last_emptied;
    uint32_t running; /* the timer whose call is in progress */
    uint32_t next_group;
    bool tick_open;
    bool busy; /* a callback or a visitor may be running */
    bool visiting;
    tkwi_changes_in_call in_call;
    tkw_ticks advance_end;
    tkw_ticks horizon;
    uint64_t calls;
    uint64_t recent_calls; /* a decaying sum over passes */
    uint64_t carried_over;
    uint64_t key_collisions;
    uint64_t *items; /* of the pass, or the notices, in progress */
    uint64_t *visit_items;
    void *scratch;      /* as large as `items`, and never in use across a callback */
    uint32_t *upcoming; /* the next tick's, to prefetch */

    alignas(TKWI_CACHE_LINE) tkwi_pool timer_pool;
    alignas(TKWI_CACHE_LINE) tkwi_pool scope_pool;
    alignas(TKWI_CACHE_LINE) tkwi_pool command_pool;
};

/* ---- Who is calling ---- */

/* Relaxed: a thread finds its own id only if it stored it, and then it has acquired the wheel. */
static inline bool tkwi_owns(const tkw_wheel *handle) {
    return atomic_load_explicit(&handle->owner, memory_order_relaxed) == tkwi_thread_id();
}

static inline tkwi_wheel *tkwi_wheel_behind(const tkw_wheel *handle) {
    return handle == NULL ? NULL : handle->wheel;
}

static inline bool tkwi_is_batch(const tkw_wheel *handle) {
    return handle != &handle->wheel->handle;
}

static inline tkw_status tkwi_check_owner(const tkw_wheel *handle) {
    if (TKWI_LIKELY(handle != NULL && tkwi_owns(handle))) {
        return TKW_OK;
    }
    return tkwi_wheel_behind(handle) == NULL || tkwi_is_batch(handle) ? TKW_INVALID : TKW_NOT_OWNER;
}

/* For the calls that a callback may not make. */
static inline tkw_status tkwi_check_idle_owner(const tkw_wheel *handle) {
    const tkw_status status = tkwi_check_owner(handle);
    return status == TKW_OK && handle->wheel->busy ? TKW_BUSY : status;
}

static inline void tkwi_begin_callbacks(tkwi_wheel *wheel) {
    wheel->busy = true;
    wheel->plain_until = 0;
}

/* Whether the caller is the owner, and needs no clock, no wake-up and no look at the queue. */
TKWI_INLINE bool tkwi_can_act_at_once(const tkw_wheel *handle) {
    const tkwi_wheel *const wheel = (const tkwi_wheel *)handle;
    return handle != NULL && tkwi_owns(handle) && !wheel->no_shortcuts &&
           tkwi_queue_is_empty(&wheel->plain_calls);
}

static inline tkw_status tkwi_refuse(tkwi_wheel *wheel) {
    (void)atomic_fetch_add_explicit(&wheel->refused, 1, memory_order_relaxed);
    return TKW_FULL;
}

/* ---- Handles ---- */

/* A made-up index becomes the key of record 0, which is always free. */
static inline uint64_t tkwi_timer_key(const tkwi_wheel *wheel, tkw_timer timer) {
    return tkwi_index_of(timer.id) <= wheel->last_timer ? timer.id ^ wheel->timer_salt : 0;
}

static inline uint64_t tkwi_scope_key(const tkwi_wheel *wheel, tkw_scope scope) {
    return (uint32_t)scope.id <= wheel->last_scope ? scope.id ^ wheel->scope_salt : 0;
}

static inline tkw_timer tkwi_timer_handle(const tkwi_wheel *wheel, uint64_t word, uint32_t index) {
    return (tkw_timer){tkwi_key_of(word, index) ^ wheel->timer_salt};
}

/* ---- Time ---- */

static inline tkw_ticks tkwi_later(tkw_ticks a, tkw_ticks b) {
    return a > b ? a : b;
}

static inline tkw_ticks tkwi_ticks_until(tkw_ticks due, tkw_ticks from) {
    return due > from ? due - from : 0;
}

/* Relaxed: it is only a number, and a later call reads a later one. */
static inline tkw_ticks tkwi_shared_now(const tkwi_wheel *wheel) {
    return atomic_load_explicit(&wheel->shared_now, memory_order_relaxed);
}

/* Any thread. The tick that a delay counts from. */
static inline tkw_ticks tkwi_present(const tkwi_wheel *wheel) {
    const tkw_ticks now = tkwi_shared_now(wheel);
    if (TKWI_LIKELY(wheel->clock == NULL) || (tkwi_owns(&wheel->handle) && wheel->running != 0)) {
        return now;
    }
    return tkwi_later(now, wheel->clock(wheel->hook_arg));
}

/* Any thread. A clock that is further ahead would make due ticks that a record cannot hold. */
static inline bool tkwi_present_in_range(const tkwi_wheel *wheel, tkw_ticks present) {
    return wheel->clock == NULL ||
           tkwi_ticks_until(present, tkwi_shared_now(wheel)) <= TKW_MAX_DELAY;
}

/* Moves a due tick off the ticks that are closed. */
static inline tkw_ticks tkwi_reachable(const tkwi_wheel *wheel, tkw_ticks due) {
    return tkwi_later(due, wheel->levels.now + (wheel->tick_open ? 0 : 1));
}

static inline tkw_ticks tkwi_horizon(const tkwi_wheel *wheel) {
    return tkwi_later(wheel->levels.now, tkwi_later(wheel->advance_end, wheel->horizon));
}

/* Any thread, after its push or mark. A `needed` of 0 wakes the owner from any sleep. */
static inline void tkwi_wake_for(tkwi_wheel *wheel, tkw_ticks needed) {
    if (wheel->wake != NULL && tkwi_sleeper_claim_wake(&wheel->sleeper, needed)) {
        wheel->wake(wheel->hook_arg);
    }
}

/* ---- A timer, for the owner ---- */

static inline tkw_ticks tkwi_period_of(const tkwi_wheel *wheel, uint32_t index, uint64_t word) {
    const uint32_t period = tkwi_short_period_of(word);
    return TKWI_LIKELY(period != TKWI_LONG_PERIOD) ? period : wheel->long_periods[index];
}

static inline tkwi_scope *tkwi_scope_of(const tkwi_wheel *wheel, uint32_t index) {
    return &wheel->tables.scopes[tkwi_load_side(&wheel->tables.sides[index].scope)];
}

static inline bool tkwi_scope_holds(const tkwi_wheel *wheel, uint32_t index, uint64_t word) {
    return (word & TKWI_SCOPED) != 0 && tkwi_scope_of(wheel, index)->pauses != 0;
}

static inline bool tkwi_in_last_call(const tkwi_wheel *wheel, uint32_t index, uint64_t word) {
    return (word & TKWI_COUNTED) != 0 && wheel->tables.sides[index].calls_left == 1;
}

/* wheel.c */
void tkwi_wheel_renumber(tkwi_wheel *wheel);

static inline bool tkwi_has_place(const tkwi_wheel *wheel) {
    return wheel->next_place < TKWI_PLACE_LIMIT;
}

static inline uint64_t tkwi_take_place(tkwi_wheel *wheel) {
    if (TKWI_UNLIKELY(!tkwi_has_place(wheel))) {
        tkwi_wheel_renumber(wheel);
    }
    return wheel->next_place++;
}

static inline void tkwi_unfile(tkwi_wheel *wheel, const tkwi_record *record) {
    if (TKWI_LIKELY(tkwi_is_filed(record))) {
        tkwi_slots_remove(&wheel->levels.slots, record->where);
    }
}

static inline void tkwi_freeze(tkwi_record *record, tkw_ticks remaining, uint32_t why) {
    tkwi_set_ticks(record, remaining);
    record->where = why;
}

/* A pause counts from the tick before a clock's, which is rounded up. */
static inline tkw_ticks tkwi_pause_start(const tkwi_wheel *wheel, tkw_ticks present) {
    return present > wheel->levels.now ? present - 1 : wheel->levels.now;
}

/* ---- storage.c ---- */

/* A zeroed wheel with all its arrays, or NULL. The config has its defaults filled in. */
tkwi_wheel *tkwi_storage_reserve(const tkw_config *config);
void tkwi_storage_release(tkwi_wheel *wheel);

/* ---- set.c ---- */

#define TKWI_MOST_SETS_AT_ONCE 32

void tkwi_apply_sets(tkwi_wheel *wheel, tkwi_node *const *nodes, uint32_t count);

/* ---- change.c ---- */

/* For the owner. */
tkw_status tkwi_apply_change(tkwi_wheel *wheel, const tkwi_change *change);

/* Queues a change on the wheel, or records it in the batch. */
tkw_status tkwi_send_change(tkw_wheel *handle, const tkwi_change *change);

/* Take an ARMED timer out of its slot or pass, and put a frozen one back. */
void tkwi_stop_clock(tkwi_wheel *wheel, tkwi_record *record, tkw_ticks present, uint32_t why);
void tkwi_start_clock(tkwi_wheel *wheel, uint32_t index, tkw_ticks present);

/* ---- scope.c ---- */

static inline bool tkwi_has_scopes(const tkwi_wheel *wheel) {
    return tkwi_pool_touched(&wheel->scope_pool) != 0;
}

void tkwi_scope_join(tkwi_wheel *wheel, uint32_t index);
void tkwi_scope_leave(tkwi_wheel *wheel, uint32_t index);
tkw_status tkwi_apply_scope_change(tkwi_wheel *wheel, const tkwi_change *change);

/* Ends a CLOSED scope's timers, and queues its on_end. Any other scope is left alone. */
void tkwi_scope_empty(tkwi_wheel *wheel, uint32_t scope_index);

void tkwi_scopes_destroy_open(tkwi_wheel *wheel);
void tkwi_give_on_ends(tkwi_wheel *wheel, uint32_t first);

/* ---- batch.c ---- */

static inline void tkwi_batch_record(tkw_wheel *batch_handle, tkwi_node *node) {
    tkwi_command *const command = (tkwi_command *)batch_handle;
    tkwi_node_link(node, NULL);
    if (command->batch.last == NULL) {
        command->batch.first = node;
    } else {
        tkwi_node_link(command->batch.last, node);
    }
    command->batch.last = node;
}

static inline tkwi_command *tkwi_command_of(tkwi_node *node) {
    return (tkwi_command *)((char *)node - offsetof(tkwi_command, node));
}

static inline tkwi_record *tkwi_record_of(tkwi_node *node) {
    return (tkwi_record *)((char *)node - offsetof(tkwi_record, node));
}

static inline bool tkwi_is_command(const tkwi_wheel *wheel, const tkwi_node *node) {
    /* The commands come after the records in the wheel's one mapping. */
    return (const char *)node >= (const char *)wheel->commands;
}

/* The batch's, or NULL. */
static inline tkwi_purse *tkwi_purse_of(const tkw_wheel *handle) {
    return tkwi_is_batch(handle) ? ((const tkwi_command *)handle)->batch.purse : NULL;
}

/* Any thread. `purse` may be NULL. NULL, and counted as refused, if there is no room. */
tkwi_command *tkwi_command_take(tkwi_wheel *wheel, tkwi_purse *purse);
void tkwi_command_give(tkwi_wheel *wheel, const tkwi_command *command);

/* `submitted` is in submission order. */
void tkwi_apply_batches(tkwi_wheel *wheel, tkwi_node *submitted);

/* ---- intake.c ---- */

typedef struct tkwi_scouts tkwi_scouts;

/* Applies a list of sets and changes, and frees the changes. `scouts` may be NULL. */
void tkwi_apply_calls(tkwi_wheel *wheel, tkwi_node *first, tkwi_scouts *scouts);
void tkwi_apply_plain_calls(tkwi_wheel *wheel);

/* Comes before each of the owner's own calls. */
static inline void tkwi_catch_up(tkwi_wheel *wheel) {
    if (TKWI_UNLIKELY(!tkwi_queue_is_empty(&wheel->plain_calls))) {
        tkwi_apply_plain_calls(wheel);
    }
}

/* The same, and collects what other threads have cancelled and closed. Calls nothing back. */
void tkwi_catch_up_fully(tkwi_wheel *wheel);

/* An intake, without its notices and on_ends. */
void tkwi_apply_all(tkwi_wheel *wheel);

void tkwi_intake(tkwi_wheel *wheel);

static inline bool tkwi_intake_has_work(const tkwi_wheel *wheel) {
    return ((uintptr_t)tkwi_queue_top(&wheel->plain_calls) |
            (uintptr_t)tkwi_queue_top(&wheel->batches) | tkwi_dirty_root(&wheel->ended_timers) |
            tkwi_dirty_root(&wheel->closed_scopes) |
            (wheel->first_notice | wheel->first_emptied)) != 0;
}

/* ---- pass.c ---- */

/* Calls, by place, what is due now in the groups whose bits are set. False if there was
 * nothing, because all that the slots held had been put off. */
bool tkwi_run_pass(tkwi_wheel *wheel, uint32_t groups);

/* The same for group 0, if its slot holds just the first entry of its cell. */
void tkwi_run_pass_of_one(tkwi_wheel *wheel);

/* Makes what is still due in those groups due on the next tick. */
void tkwi_carry_over(tkwi_wheel *wheel, uint32_t groups);

/* ---- end.c ---- */

/* `freed_word` is in the record already. */
static inline void tkwi_recycle(tkwi_wheel *wheel, uint32_t index, uint64_t freed_word) {
    if (TKWI_LIKELY(freed_word != 0)) {
        tkwi_pool_give(&wheel->timer_pool, index);
    } else {
        tkwi_pool_retire(&wheel->timer_pool);
    }
}

/* Frees a timer that has a cause and is in no slot or scope, or queues its notice. */
void tkwi_dispose(tkwi_wheel *wheel, uint32_t index, uint64_t word);

/* Disposes of an ARMED timer that has a cause and is not in its call. Any other is left alone. */
void tkwi_reap(tkwi_wheel *wheel, uint32_t index);

/* tkw_cancel for the owner, with any cause. */
tkw_status tkwi_end_timer(tkwi_wheel *wheel, uint64_t key, tkw_end cause);

void tkwi_give_notices(tkwi_wheel *wheel, uint32_t first);

/* Makes a notice or an on_end. */
void tkwi_tell_end(tkwi_wheel *wheel, tkw_fn *fn, void *arg, tkw_timer timer, tkw_end cause);

#endif
