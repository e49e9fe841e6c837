/* tickwheel's core: timers that any thread sets and that one thread fires, in the order
 * they were set.
 *
 *     static tkw_ticks greet(void *name, const tkw_call *call) {
 *         printf("hello, %s, on tick %" PRIu64 "\n", (const char *)name, call->tick);
 *         return TKW_CONTINUE;
 *     }
 *
 *     tkw_wheel *wheel = tkw_create(NULL);
 *     tkw_after(wheel, 3, greet, "world");    // from any thread
 *     tkw_advance(wheel, 3);                  // on the owner: the thread that made the wheel
 *     tkw_destroy(wheel);
 *
 * Which calls may overlap, and their progress:
 *
 *   marked        may be made by                    overlaps with         progress
 *   Any thread    every thread, on a wheel          all but tkw_destroy   lock-free
 *                 one thread at a time, on a batch  all but tkw_destroy   lock-free
 *   Owner         the wheel's owner                 "Any thread" calls    waits for nobody
 *
 * Lock-free means no lock, no malloc and no waiting for another thread. On the owner, a call
 * first applies what other threads have queued, which the costs below leave out.
 *
 * An intake is where the owner applies queued calls and batches, and then gives the waiting notices
 * (see TKW_NOTIFY_END) and scopes' on_ends. Every tick has several, and tkw_sync is one.
 *
 * Every call answers TKW_INVALID (or NULL, a null handle, false or 0) for a null wheel. An Owner
 * call answers TKW_NOT_OWNER on another thread and TKW_INVALID on a batch. A call that fails
 * changes nothing. Start every struct from zero: zero means the default, and reserved room that is
 * not zero is refused as malformed. docs/guarantees.md has the full rules, and docs/platforms.md
 * the smaller default capacities of WebAssembly. */
#ifndef TICKWHEEL_TICKWHEEL_H
#define TICKWHEEL_TICKWHEEL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Only the build of a DLL defines TKW_BUILD_DLL. Its users define nothing. */
#if defined(_WIN32) && defined(TKW_BUILD_DLL)
#define TKW_API __declspec(dllexport)
#elif defined(__GNUC__) && !defined(_WIN32)
#define TKW_API __attribute__((visibility("default")))
#else
#define TKW_API
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Version and status ---- */

#define TKW_VERSION_MAJOR 1
#define TKW_VERSION_MINOR 1
#define TKW_VERSION_PATCH 0
#define TKW_VERSION_NUMBER (TKW_VERSION_MAJOR * 10000 + TKW_VERSION_MINOR * 100 + TKW_VERSION_PATCH)

/* The linked library's version, as "1.2.3" and as TKW_VERSION_NUMBER.
 * Any thread. O(1). They cannot fail. */
TKW_API const char *tkw_version(void);
TKW_API uint32_t tkw_version_number(void);

typedef enum {
    TKW_OK = 0,
    TKW_RUNNING,   /* cancelled or closed, but a call is still in progress */
    TKW_GONE,      /* a null, ended or stale handle */
    TKW_FULL,      /* a capacity from the config is used up */
    TKW_RANGE,     /* a number is past its limit */
    TKW_INVALID,   /* a malformed argument, or a call out of sequence */
    TKW_NOT_OWNER, /* an Owner call on another thread */
    TKW_BUSY,      /* not possible just now, such as a tick from a callback */
    TKW_MORE,      /* the budget is spent, and calls remain */
    TKW_BAD_DATA,  /* saved state is damaged, or of an unknown format */
    TKW_UNNAMED    /* a callback has no name, or a name no callback */
} tkw_status;

/* A short static text for a status, an unknown one included. Any thread. O(1). Cannot fail. */
TKW_API const char *tkw_status_text(tkw_status status);

/* ---- Ticks, handles and callbacks ---- */

/* You decide what a tick is: a frame, a simulation step, a millisecond. */
typedef uint64_t tkw_ticks;

#define TKW_MAX_DELAY ((UINT64_C(1) << 40) - 1)
#define TKW_MAX_PERIOD ((UINT64_C(1) << 32) - 1)
#define TKW_MAX_TICK (UINT64_C(1) << 62)
#define TKW_MAX_CAPACITY (UINT32_C(1) << 28)
#define TKW_MAX_GROUPS 8
#define TKW_NEVER UINT64_MAX

/* A wheel, or a batch that stands in for one. */
typedef struct tkw_wheel tkw_wheel;

/* Handles go stale safely: one never comes to mean another timer or scope. Id 0 is null. */
typedef struct {
    uint64_t id;
} tkw_timer;

typedef struct {
    uint64_t id;
} tkw_scope;

typedef enum {
    TKW_END_NONE = 0, /* an ordinary call */
    TKW_END_DONE,     /* by its return value, its count, or having no repeat */
    TKW_END_CANCELLED,
    TKW_END_SCOPE_CLOSED,
    TKW_END_DESTROYED
} tkw_end;

/* What a callback is told. It is valid until the callback returns. Only the library makes one,
 * so a later release may add fields at its end. */
typedef struct {
    tkw_wheel *wheel;
    void *user;      /* the config's */
    tkw_timer timer; /* dead in a notice; null in a scope's on_end */
    tkw_ticks tick;  /* the tick that the call was due on */
    uint64_t missed; /* periods skipped under TKW_ONCE_PER_ADVANCE */
    tkw_end ended;   /* the cause, in a notice or an on_end */
} tkw_call;

/* A callback runs on the owner, unless its group is parallel, and must return. It may call
 * anything, but ticking, syncing, sleeping, disowning and destroying answer TKW_BUSY. It returns
 * TKW_CONTINUE, TKW_STOP, or the ticks until its next call. */
typedef tkw_ticks tkw_fn(void *arg, const tkw_call *call);
#define TKW_CONTINUE UINT64_C(0) /* repeat if there is a period, or else end */
#define TKW_STOP UINT64_MAX

/* ---- Memory ---- */

#define TKW_MEMORY_ALIGNMENT 64

/* NULL refuses. */
typedef void *tkw_allocate_fn(void *arg, size_t size, size_t alignment);
typedef void tkw_deallocate_fn(void *arg, void *bytes, size_t size);

/* Your own memory for one object, which then calls no allocator and maps nothing. Each kind of
 * object has a call that tells its size. Creation clears the memory, so it costs O(capacity).
 *
 * A create gives NULL with errno ENOBUFS if `size` is too small, EFAULT if the memory is not
 * aligned to TKW_MEMORY_ALIGNMENT, ENOMEM if `allocate` refuses, and EINVAL unless there is exactly
 * one of `bytes` and `allocate`. Your `bytes` are then still yours. */
typedef struct {
    void *bytes; /* this block, */
    size_t size;
    tkw_allocate_fn *allocate;     /* or one call of this, and one for tkw_set_parallel */
    tkw_deallocate_fn *deallocate; /* called when the object is done with either; may be NULL */
    void *arg;
    uint64_t reserved[4];
} tkw_memory;

/* ---- The wheel ---- */

/* The present as a tick of the wheel, rounded up. It is called on any thread. */
typedef tkw_ticks tkw_clock_fn(void *arg);

/* Wakes the owner: see tkw_sleep_begin. It is called on any thread, and must not use the wheel. */
typedef void tkw_wake_fn(void *arg);

typedef struct {
    uint32_t max_timers;   /* default 2^20; each capacity is at most TKW_MAX_CAPACITY */
    uint32_t max_scopes;   /* default max_timers */
    uint32_t max_commands; /* batches, and queued calls other than sets; default the larger of
                            * max_timers and 1024 */
    uint32_t groups;       /* tick groups; default 1, at most TKW_MAX_GROUPS */
    uint32_t max_passes;   /* how often a group calls what is due, in one tick; default 8 */
    tkw_ticks start;       /* the first value of tkw_now */
    void *user;            /* handed to every tkw_fn, in `call->user` */
    bool prefault;         /* commit all memory at creation, not as it is first used */
    /* For a wheel whose `now` goes stale while the owner sleeps: delays count from this
     * clock when it is ahead, except in a timer's ordinary call. A pause counts from the tick
     * before the clock's, so that its rounding never makes a timer early. Sets and changes answer
     * TKW_RANGE while it is over TKW_MAX_DELAY ahead. */
    tkw_clock_fn *clock;
    tkw_wake_fn *wake;
    void *hook_arg;           /* handed to `clock` and `wake` */
    const tkw_memory *memory; /* copied; NULL: the wheel maps its own */
    /* Scopes that have or have had a rate, a parent or a child; default max_scopes. */
    uint32_t max_linked_scopes;
    uint32_t reserved_half;
    uint64_t reserved[6];
} tkw_config;

/* The bytes that a wheel with this config takes, all told. `config` may be NULL.
 * Any thread. O(1). 0 for a config that tkw_create refuses as malformed or too large. */
TKW_API size_t tkw_size(const tkw_config *config);

/* Makes a wheel that the calling thread owns, and reserves all the memory that it will use.
 * `config` may be NULL.
 * Any thread; not lock-free. O(1), or O(capacity) with `prefault`.
 * NULL with errno EINVAL for a field past its limit, ENOMEM, or as tkw_memory says. */
TKW_API tkw_wheel *tkw_create(const tkw_config *config);

/* Ends every timer and scope, gives the notices and then the on_ends, and frees the wheel.
 * Other threads must be done with the wheel, and their batches submitted.
 * Owner. O(timers + scopes). TKW_BUSY from a callback. */
TKW_API tkw_status tkw_destroy(tkw_wheel *wheel);

/* Gives the wheel up, so that another thread can take it. A thread must do this before it
 * exits if the wheel lives on.
 * Owner. O(1). TKW_BUSY from a callback. */
TKW_API tkw_status tkw_disown(tkw_wheel *wheel);

/* Makes the calling thread the owner. TKW_OK if it already is.
 * Any thread. O(1). TKW_BUSY while another thread owns the wheel; TKW_INVALID on a batch. */
TKW_API tkw_status tkw_own(tkw_wheel *wheel);

/* Whether the calling thread owns the wheel; false on a batch. Any thread. O(1). */
TKW_API bool tkw_is_owner(const tkw_wheel *wheel);

/* The open tick, or the last one. Any thread. O(1). */
TKW_API tkw_ticks tkw_now(const tkw_wheel *wheel);

/* ---- Timers ----
 * Off the owner and on a batch, TKW_OK from a change other than a cancel means queued, and
 * TKW_FULL that `max_commands` are waiting. A queued call is dropped if its timer ends first, and
 * counts in the stats' `refused` if it proves an error. Made on the wheel, such a change answers
 * TKW_BUSY for a timer whose set still waits in a batch. */

#define TKW_ONCE_PER_ADVANCE 1u /* skip the repeats that an advance passes over */
#define TKW_NOTIFY_END 2u       /* a notice: a last call, with `ended` set, however it ends */
#define TKW_START_NOW 4u        /* a repeat's first call has delay 0, not one period */
#define TKW_START_PAUSED 8u

typedef struct {
    tkw_fn *fn;
    void *arg;
    tkw_ticks delay;  /* to the first call: 1 is the next tick, 0 the open one if there is one */
    tkw_ticks at;     /* or the first call's absolute tick */
    tkw_ticks period; /* 0: does not repeat by itself */
    uint32_t count;   /* most calls; 0: no limit */
    uint32_t group;
    uint32_t flags;
    tkw_scope scope; /* the timer pauses and ends with it */
    uint64_t reserved[2];
} tkw_spec;

/* Sets a timer, last in the set order. `*out` is written before the timer can fire, and is null
 * on failure; `out` may be NULL.
 * Any thread. O(1). TKW_INVALID: a null spec or `fn`, an unknown flag, or more than one of
 * `delay`, `at` and TKW_START_NOW. TKW_RANGE: a delay, `at`, period or group past its limit.
 * TKW_GONE: the scope is closed, or the wheel is being destroyed. TKW_FULL. */
TKW_API tkw_status tkw_set(tkw_wheel *wheel, const tkw_spec *spec, tkw_timer *out);

/* tkw_set with just a delay, or just a period, which must not be 0.
 * Any thread. O(1). The null handle on failure. */
TKW_API tkw_timer tkw_after(tkw_wheel *wheel, tkw_ticks delay, tkw_fn *fn, void *arg);
TKW_API tkw_timer tkw_every(tkw_wheel *wheel, tkw_ticks period, tkw_fn *fn, void *arg);

/* Ends a timer at once. After TKW_OK, or TKW_GONE if it had ended, no call is in progress and
 * only the notice can follow. TKW_RUNNING: a call is in progress and no other will start.
 * On a batch the cancel is only recorded, and may answer TKW_FULL.
 * Any thread. O(1). */
TKW_API tkw_status tkw_cancel(tkw_wheel *wheel, tkw_timer timer);

/* Sets the delay to the next call and moves the timer to the end of the set order. It keeps its
 * period, its calls left and its pause.
 * Any thread. O(1). TKW_GONE, also during the last counted call; TKW_RANGE. */
TKW_API tkw_status tkw_reset(tkw_wheel *wheel, tkw_timer timer, tkw_ticks delay);

/* Adds to the ticks remaining, and keeps the timer's place in the order.
 * Any thread. O(1). TKW_GONE; TKW_RANGE if more than TKW_MAX_DELAY would remain. */
TKW_API tkw_status tkw_postpone(tkw_wheel *wheel, tkw_timer timer, tkw_ticks extra);

/* Freezes the ticks remaining, and counts them from now again. Both are idempotent.
 * Any thread. O(1). TKW_GONE. */
TKW_API tkw_status tkw_pause(tkw_wheel *wheel, tkw_timer timer);
TKW_API tkw_status tkw_resume(tkw_wheel *wheel, tkw_timer timer);

/* Change the period, or with 0 take it away, and the calls that are still to begin, or with 0 lift
 * the limit. The next call stays where it is; the timer's own call can change what follows it.
 * Any thread. O(1). TKW_GONE; TKW_RANGE past TKW_MAX_PERIOD, or for 2^32 - 1 calls during one. */
TKW_API tkw_status tkw_set_period(tkw_wheel *wheel, tkw_timer timer, tkw_ticks period);
TKW_API tkw_status tkw_set_count(tkw_wheel *wheel, tkw_timer timer, uint32_t count);

/* Gives the timer another `arg` for its later calls and its notice, so that a callback can keep a
 * little state there. It acts at once, in a parallel group too.
 * In the timer's own call, with that `call`. O(1). TKW_INVALID in a notice or an on_end. */
TKW_API tkw_status tkw_set_next_arg(const tkw_call *call, void *arg);

/* Whether the timer has not ended. Any thread. O(1). */
TKW_API bool tkw_alive(const tkw_wheel *wheel, tkw_timer timer);

/* tkw_set, tkw_reset and tkw_cancel for each element in turn. On a large wheel they are faster than
 * single calls, because their cache misses overlap. An element that fails does not stop the rest.
 * `statuses`, which may be NULL, gets each answer, and the result is the first that is not TKW_OK.
 * Any thread. O(count). TKW_INVALID, and nothing is written, for a null array of inputs. */
TKW_API tkw_status tkw_set_many(tkw_wheel *wheel, const tkw_spec *specs, size_t count,
                                tkw_timer *out, tkw_status *statuses);
TKW_API tkw_status tkw_reset_many(tkw_wheel *wheel, const tkw_timer *timers,
                                  const tkw_ticks *delays, size_t count, tkw_status *statuses);
TKW_API tkw_status tkw_cancel_many(tkw_wheel *wheel, const tkw_timer *timers, size_t count,
                                   tkw_status *statuses);

/* ---- Scopes: the lifetime of something that has timers ---- */

/* A scope's ticks for each of its parent's, or the wheel's: {1, 2} is half speed, {3, 2} haste,
 * and {0, 1} a standstill. A scope's delays, periods and ticks remaining are in its own ticks. */
typedef struct {
    uint32_t numerator;
    uint32_t denominator;
} tkw_rate;

#define TKW_MAX_RATE 1000u /* also of the product of a scope's and its ancestors' */
#define TKW_MAX_RATE_DENOMINATOR 65536u

typedef struct {
    tkw_fn *on_end; /* runs once, after its timers' notices and its children's on_ends; or NULL */
    void *arg;
    tkw_scope parent; /* the scope pauses, ends and changes rate with it */
    tkw_rate rate;    /* default 1 */
    uint64_t reserved[2];
} tkw_scope_spec;

/* Opens a scope at once, on a batch too. `spec` may be NULL.
 * Any thread. O(1). The null handle if the wheel is full or being destroyed, the parent is closed,
 * or the spec is malformed. On a batch, a child takes one of `max_commands`. */
TKW_API tkw_scope tkw_scope_open(tkw_wheel *wheel, const tkw_scope_spec *spec);

/* Ends the scope, its timers and its descendants, and answers for all of them as tkw_cancel does.
 * On a batch the close is only recorded, and may answer TKW_FULL.
 * Any thread. O(1), and O(its timers) for the owner, now or at the next intake. */
TKW_API tkw_status tkw_scope_close(tkw_wheel *wheel, tkw_scope scope);

/* Pauses nest: the scope's timers run again after as many resumes.
 * Any thread; queued as a timer's pause is. O(its timers) for the owner.
 * TKW_GONE; TKW_INVALID for a resume of a scope that is not paused; TKW_RANGE past 2^32 - 1
 * pauses. */
TKW_API tkw_status tkw_scope_pause(tkw_wheel *wheel, tkw_scope scope);
TKW_API tkw_status tkw_scope_resume(tkw_wheel *wheel, tkw_scope scope);

/* Changes the scope's rate from now on. What its timers have waited so far counts, to the fraction
 * of a tick, so nothing drifts or is early, and a repeat that is faster than the wheel makes all
 * its calls.
 * Any thread; queued as a pause is. O(its and its descendants' timers) for the owner.
 * TKW_GONE; TKW_INVALID for a denominator of 0; TKW_RANGE past either limit; TKW_FULL if
 * `max_linked_scopes` are in use. */
TKW_API tkw_status tkw_scope_set_rate(tkw_wheel *wheel, tkw_scope scope, tkw_rate rate);

/* Whether the scope is open. Any thread. O(1). */
TKW_API bool tkw_scope_alive(const tkw_wheel *wheel, tkw_scope scope);

/* ---- Batches: one order for every thread count ---- */

/* Returns a stand-in for the wheel that records the calls made on it. An intake applies batches
 * by ascending key, each in recorded order. One thread at a time may use it, and every batch must
 * be submitted, an empty one too. Given a batch, it begins a separate one of the same wheel.
 * Any thread. O(1). NULL if `max_commands` are in use, or the wheel is being destroyed. */
TKW_API tkw_wheel *tkw_batch_begin(tkw_wheel *wheel, uint64_t key);

/* Hands the batch over with one queue operation, and ends it.
 * Any thread. O(1). TKW_INVALID if it is not a batch, or is a parallel call's. */
TKW_API tkw_status tkw_batch_submit(tkw_wheel *batch);

/* The wheel behind a batch, or the wheel itself. Any thread. O(1). */
TKW_API tkw_wheel *tkw_wheel_of(tkw_wheel *wheel_or_batch);

/* ---- Ticking ----
 * All of these answer TKW_BUSY from a callback, and TKW_INVALID out of sequence. Each costs the
 * timers that it meets. */

/* Runs one tick. Owner. TKW_RANGE past TKW_MAX_TICK. */
TKW_API tkw_status tkw_tick(tkw_wheel *wheel);

/* Runs `ticks` ticks, and skips the empty ones.
 * Owner. TKW_RANGE past TKW_MAX_DELAY or TKW_MAX_TICK. */
TKW_API tkw_status tkw_advance(tkw_wheel *wheel, tkw_ticks ticks);

/* One tick in parts, so that your own work runs between groups. Begin opens the next tick.
 * Through runs the groups up to and including `group` that have not run in it. End runs the rest
 * and closes the tick.
 * Owner. TKW_RANGE past TKW_MAX_TICK, or for a group that the wheel lacks. */
TKW_API tkw_status tkw_tick_begin(tkw_wheel *wheel);
TKW_API tkw_status tkw_tick_through(tkw_wheel *wheel, uint32_t group);
TKW_API tkw_status tkw_tick_end(tkw_wheel *wheel);

/* A tick within a budget. Goes on with the open tick, or opens the next. After `most_calls` calls,
 * notices aside, it stops just before another and answers TKW_MORE; or else it closes the tick. The
 * calls and their order are those of tkw_tick. At a stop the owner may do what a callback may, and
 * tkw_tick_through and tkw_tick_end go on from there. A parallel pass is never cut.
 * Owner. TKW_RANGE for 0 calls, or past TKW_MAX_TICK. */
TKW_API tkw_status tkw_tick_some(tkw_wheel *wheel, uint32_t most_calls);

/* Applies the queued calls and batches and gives the waiting notices, with no tick.
 * Owner. TKW_BUSY at a stop of tkw_tick_some too. */
TKW_API tkw_status tkw_sync(tkw_wheel *wheel);

/* Makes TKW_ONCE_PER_ADVANCE treat the ticks up to `tick` as one advance.
 * Owner, callbacks included. O(1). TKW_RANGE if `tick` is over TKW_MAX_DELAY ahead. */
TKW_API tkw_status tkw_set_horizon(tkw_wheel *wheel, tkw_ticks tick);

/* ---- Firing on many threads ---- */

/* Your job system's parallel-for. It calls `run(pass, first, end)` for ranges that cover
 * [0, count) once, on any threads and in any order, and returns when they all have. */
typedef void tkw_range_fn(void *pass, uint32_t first, uint32_t end);
typedef void tkw_parallel_for_fn(void *arg, tkw_range_fn *run, void *pass, uint32_t count);

/* Makes a group's calls through `parallel_for`, or with NULL on the owner again. One scope's timers
 * are called on one thread, in set order. In such a call `call->wheel` is a batch that the library
 * submits, and no thread is the owner. Afterwards the owner applies each call's batch and return
 * value in set order, so the outcome is the same for every split. See docs/firing.md.
 * Owner. The first use allocates, as the wheel's `memory` says. TKW_BUSY in a callback or a tick;
 * TKW_RANGE for a group that the wheel lacks; TKW_FULL if there is no memory, as for a wheel that
 * was given `bytes` and no allocator. */
TKW_API tkw_status tkw_set_parallel(tkw_wheel *wheel, uint32_t group,
                                    tkw_parallel_for_fn *parallel_for, void *arg);

/* ---- Sleeping ---- */

/* Gives a tick no later than the earliest due one: the next tick if a batch, notice or on_end
 * waits, and TKW_NEVER if there is nothing to do.
 * Owner. O(1). TKW_INVALID for a null `tick`. */
TKW_API tkw_status tkw_next_wake(tkw_wheel *wheel, tkw_ticks *tick);

/* tkw_next_wake, for an owner that is about to sleep until `*tick`. From here to tkw_sleep_end or
 * the next tick, advance or sync, the first call that needs the owner sooner calls the config's
 * `wake`, once, whichever thread makes it. A set that is due at or after `*tick` does not. The
 * hook may run before this call returns, or just after the sleep ends, so it must leave a mark
 * that stays, such as a write to an eventfd.
 * Owner. O(1). TKW_INVALID for a null `tick`, no `wake` hook or an open tick; TKW_BUSY from a
 * callback. */
TKW_API tkw_status tkw_sleep_begin(tkw_wheel *wheel, tkw_ticks *tick);

/* Ends the sleep, if there is one. Owner. O(1). */
TKW_API tkw_status tkw_sleep_end(tkw_wheel *wheel);

/* ---- Looking inside ---- */

/* Whose timer it is. Change a layer's only through that layer. */
#define TKW_LAYER_NONE 0u
#define TKW_LAYER_ACTION 1u
#define TKW_LAYER_LENS 2u

typedef struct {
    tkw_ticks remaining; /* to the next call; in its own call, as if that returns TKW_CONTINUE */
    tkw_ticks period;
    uint32_t calls_left; /* 0: no limit. A call in progress counts until it returns. */
    bool paused;         /* by itself or by its scope */
    void *arg;
    tkw_fn *fn; /* NULL for a layer's timer, whose `arg` is the layer's too */
    tkw_scope scope;
    uint32_t flags; /* TKW_ONCE_PER_ADVANCE and TKW_NOTIFY_END */
    uint8_t group;
    uint8_t layer;
    bool own_pause;
    uint64_t reserved[1];
} tkw_info;

/* Describes a timer. Owner. O(1). TKW_GONE; TKW_BUSY while its set waits in a batch;
 * TKW_INVALID for a null `info`. */
TKW_API tkw_status tkw_query(tkw_wheel *wheel, tkw_timer timer, tkw_info *info);

/* Returns false to end the visit. It may do what a callback may, except start another visit. */
typedef bool tkw_visit_fn(void *arg, tkw_timer timer, const tkw_info *info);

/* Visits the timers of one scope, or of the wheel if `scope` is null, in set order. It skips
 * those that end meanwhile and those that are set meanwhile.
 * Owner. O(the timers). TKW_GONE for a closed scope; TKW_BUSY from a visitor; TKW_INVALID for a
 * null `visit`. */
TKW_API tkw_status tkw_visit(tkw_wheel *wheel, tkw_scope scope, tkw_visit_fn *visit, void *arg);

typedef struct {
    tkw_fn *on_end;
    void *arg; /* NULL if there is no on_end */
    tkw_scope parent;
    tkw_rate rate;   /* its own, in lowest terms */
    uint32_t pauses; /* its own */
    uint32_t timers; /* its own */
    bool paused;     /* by a pause or a rate of 0, its own or an ancestor's */
    uint64_t reserved[4];
} tkw_scope_info;

/* Describes a scope. Owner. O(its timers). TKW_GONE; TKW_INVALID for a null `info`. */
TKW_API tkw_status tkw_scope_query(tkw_wheel *wheel, tkw_scope scope, tkw_scope_info *info);

/* It may do what a tkw_visit_fn may, and likewise returns false to end the visit. */
typedef bool tkw_scope_visit_fn(void *arg, tkw_scope scope, const tkw_scope_info *info);

/* Visits the open scopes, in an order that differs between runs. One that is opened meanwhile may
 * be visited too.
 * Owner. O(the scopes and their timers). It fails as tkw_visit does. */
TKW_API tkw_status tkw_visit_scopes(tkw_wheel *wheel, tkw_scope_visit_fn *visit, void *arg);

typedef struct {
    uint64_t pending;        /* live timers, paused ones too, but not those still in a batch */
    uint64_t calls;          /* without notices */
    uint64_t refused;        /* calls that found no room, and queued ones that proved errors */
    uint64_t carried_over;   /* times that `max_passes` moved a timer to the next tick */
    uint64_t key_collisions; /* batches that shared their key with an earlier one in an intake */
    uint64_t reserved[8];
} tkw_stats;

/* Owner. O(1). TKW_INVALID for a null `stats`. */
TKW_API tkw_status tkw_get_stats(tkw_wheel *wheel, tkw_stats *stats);

/* For a dashboard. Each is read by itself. Those that the owner keeps, and their peaks, are as of
 * the end of its last tick or sync, or the start of its sleep. */
typedef struct {
    uint64_t timers; /* as the stats' `pending` */
    uint64_t most_timers;
    uint64_t scopes; /* closed ones too, until their room comes back */
    uint64_t most_scopes;
    uint64_t commands; /* how much of `max_commands` is in use: the depth of the queues */
    uint64_t most_commands;
    tkw_ticks lag; /* whole ticks by which the last tick with a due timer was behind the clock */
    tkw_ticks most_lag;
    uint64_t calls;
    uint64_t wake_ups; /* calls of the `wake` hook */
    uint64_t full;     /* calls that found no room */
    uint64_t errors;   /* queued calls that proved errors */
    uint64_t carried_over;
    uint64_t key_collisions;
    uint64_t reserved[8];
} tkw_counters;

/* Any thread, on a batch too. O(1). TKW_INVALID for a null `counters`. */
TKW_API tkw_status tkw_get_counters(const tkw_wheel *wheel, tkw_counters *counters);

#ifdef __cplusplus
}
#endif

#endif
