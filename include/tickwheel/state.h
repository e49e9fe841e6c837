/* State: rolling a wheel back, hashing it, saving it, and moving a scope to another wheel.
 *
 *     static tkw_ticks hit(void *unit, const tkw_call *call) {
 *         printf("unit %d hits on tick %" PRIu64 "\n", (int)(uintptr_t)unit, call->tick);
 *         return TKW_CONTINUE;
 *     }
 *
 *     tkw_wheel *wheel = tkw_create(NULL);
 *     tkw_every(wheel, 3, hit, (void *)7);
 *     tkw_snapshot *snapshot = tkw_snapshot_create(wheel);
 *     tkw_snapshot_take(snapshot);
 *     tkw_advance(wheel, 3);              // hits on tick 3
 *     tkw_snapshot_restore(snapshot);
 *     tkw_advance(wheel, 3);              // and on tick 3 again
 *     tkw_snapshot_destroy(snapshot);
 *     tkw_destroy(wheel);
 *
 * A wheel's state includes that of the action stores and lens sets on it. A loop has calls of its
 * own in loop.h, and its wheels answer TKW_INVALID here.
 *
 * The calls that take a wheel, and a snapshot's take and restore, are Owner calls. They answer
 * TKW_BUSY in a callback or an open tick, and while a batch is open or waits. They run no callback,
 * notice or on_end, and one that fails changes nothing. They allocate, with the wheel's `allocate`
 * and `deallocate` if it has both, and answer TKW_FULL if that fails.
 *
 * During a take, a restore or a load, other threads make no call on the wheel. During the rest they
 * may make plain calls, but use no batch. docs/state.md has the full rules. */
#ifndef TICKWHEEL_STATE_H
#define TICKWHEEL_STATE_H

#include <tickwheel/tickwheel.h>

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Snapshots, for rollback ---- */

typedef struct tkw_snapshot tkw_snapshot;

/* A snapshot of this wheel that is not taken yet. There may be any number.
 * Any thread; not lock-free. O(1). NULL with errno EINVAL for a batch or a loop's wheel, or ENOMEM.
 */
TKW_API tkw_snapshot *tkw_snapshot_create(tkw_wheel *wheel);

/* NULL is ignored. Owner, or any thread once the wheel is destroyed. */
TKW_API void tkw_snapshot_destroy(tkw_snapshot *snapshot);

/* Replaces what the snapshot holds with the wheel's state. It allocates only to grow.
 * O(the most timers and scopes that were ever live). TKW_INVALID while the wheel has a tkw_owned
 * that cannot be rewound. */
TKW_API tkw_status tkw_snapshot_take(tkw_snapshot *snapshot);

/* Gives the wheel that state, silently. Every handle answers as it did at the take, and those that
 * were issued since are dead. The snapshot stays as it is.
 * Costs as a take does, and allocates nothing. TKW_INVALID if it was never taken; TKW_GONE if an
 * action store or lens set that it has was destroyed since. */
TKW_API tkw_status tkw_snapshot_restore(tkw_snapshot *snapshot);

/* ---- Names for callbacks, so that state means the same in another process ---- */

typedef struct tkw_names tkw_names;

/* `user` is the wheel's. False refuses the whole call. Neither may use the wheel, and `from_id`
 * only looks up, since the load may yet fail. */
typedef bool tkw_to_id_fn(void *user, void *arg, uint64_t *id);
typedef bool tkw_from_id_fn(void *user, uint64_t id, void **arg);

typedef struct {
    const char *name; /* copied */
    tkw_fn *fn;
    bool arg_is_number; /* or both of these */
    tkw_to_id_fn *to_id;
    tkw_from_id_fn *from_id;
    uint64_t reserved[4];
} tkw_name_spec;

/* One thread at a time fills a table. Once it is full, any wheels and threads may share it.
 * NULL for lack of memory; destroying NULL is ignored. */
TKW_API tkw_names *tkw_names_create(void);
TKW_API void tkw_names_destroy(tkw_names *names);

/* Names a timer's callback or an on_end. The layers have such a call for each of their types.
 * O(1) amortised. TKW_INVALID: a null or empty name, a null `fn`, not exactly one way to an id, or
 * a name or callback that the table has. TKW_FULL. */
TKW_API tkw_status tkw_names_add(tkw_names *names, const tkw_name_spec *spec);

/* ---- Hashes and saves ----
 * These answer TKW_UNNAMED for a callback with no name, a saved name that the table lacks, or an
 * argument or id that the name refuses. Null `names` are an empty table. */

/* Why a call failed, as a sentence; empty after a success. Every `problem` may be NULL. */
typedef struct {
    char text[256];
    uint64_t reserved[4];
} tkw_problem;

typedef bool tkw_write_fn(void *arg, const void *bytes, size_t size); /* false stops the call */

/* A hash of the state alone: the same for every history, capacity, platform and later release.
 * O(the most timers and scopes that were ever live). TKW_INVALID for a null `hash`. */
TKW_API tkw_status tkw_hash(tkw_wheel *wheel, const tkw_names *names, uint64_t *hash,
                            tkw_problem *problem);

/* Gives `write` a save, in pieces, once nothing else can fail. docs/format.md specifies it.
 * Costs as a hash does. TKW_INVALID if `write` is null or answers false. TKW_RANGE for an action
 * whose counted repeats could run over 2^20 steps within one tick. */
TKW_API tkw_status tkw_save(tkw_wheel *wheel, const tkw_names *names, tkw_write_fn *write,
                            void *arg, tkw_problem *problem);

/* Replaces the wheel's state with a save's, as a restore does. Every handle answers as it did at
 * the save.
 * O(size + the most timers and scopes that either wheel had). TKW_BAD_DATA, before any other fault
 * of the save, for anything but one whole, intact save. TKW_FULL or TKW_RANGE if the wheel lacks a
 * capacity, a group, an action store or a lens set that the save needs. */
TKW_API tkw_status tkw_load(tkw_wheel *wheel, const tkw_names *names, const void *bytes,
                            size_t size, tkw_problem *problem);

/* ---- Moving an entity: export, pause, import on the other side, and then drop ---- */

/* What an import made. */
typedef struct tkw_arrivals tkw_arrivals;

/* Writes a scope as tkw_save would, with its timers, actions, lenses and descendants. Waiting
 * notices stay behind. O(what it writes). TKW_GONE. */
TKW_API tkw_status tkw_scope_export(tkw_wheel *wheel, tkw_scope scope, const tkw_names *names,
                                    tkw_write_fn *write, void *arg, tkw_problem *problem);

/* Adds an export to the wheel, wholly or not at all, with new handles and last in the set order.
 * Its scope has no parent. `*arrivals` is yours to destroy, and null on failure; `arrivals` may be
 * NULL. O(size). It fails as a load does, and a whole save is TKW_BAD_DATA. */
TKW_API tkw_status tkw_scope_import(tkw_wheel *wheel, const tkw_names *names, const void *bytes,
                                    size_t size, tkw_arrivals **arrivals, tkw_problem *problem);

/* Ends a scope and all that it has, with no notice or on_end. O(what it has). TKW_GONE. */
TKW_API tkw_status tkw_scope_drop(tkw_wheel *wheel, tkw_scope scope);

/* The new handle for an old one; null for one that did not travel, or for null `arrivals`.
 * Any thread. O(log of what travelled). */
TKW_API tkw_scope tkw_arrived_scope(const tkw_arrivals *arrivals, tkw_scope old);
TKW_API tkw_timer tkw_arrived_timer(const tkw_arrivals *arrivals, tkw_timer old);

/* NULL is ignored. Any thread. */
TKW_API void tkw_arrivals_destroy(tkw_arrivals *arrivals);

#ifdef __cplusplus
}
#endif

#endif
