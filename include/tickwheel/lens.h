/* Lenses: shared control without a boss. Anyone acquires a lens on a set, holds it and finishes
 * it. The set's owner reads the live ones and decides.
 *
 *     tkw_wheel *wheel = tkw_create(NULL);
 *     tkw_lens_set *curtain = tkw_lens_set_create(wheel, NULL);
 *
 *     tkw_lens loading;
 *     tkw_lens_acquire(curtain, NULL, &loading);                       // until it is finished
 *     tkw_lens_acquire(curtain, &(tkw_lens_spec){.ticks = 30}, NULL);  // for 30 ticks
 *
 *     tkw_lens_finish(curtain, loading);
 *     puts(tkw_lens_any(curtain) ? "down" : "up");    // down
 *     tkw_advance(wheel, 30);
 *     puts(tkw_lens_any(curtain) ? "down" : "up");    // up
 *
 *     tkw_lens_set_destroy(curtain);
 *     tkw_destroy(wheel);
 *
 * A set's owner is its wheel's owner, and "Owner" and "Any thread" mean what they do in
 * tickwheel.h. Callbacks run on the owner. For its own acquire or finish they run inside the call.
 * For another thread's they run at the wheel's next intake, or inside the owner's next acquire,
 * finish, on_finish or visit if that comes first. Those reports come one after another, so a
 * callback may meet a lens whose report is still to come. The costs below leave callbacks out.
 *
 * Every call answers TKW_INVALID (or NULL, false or 0) for a null set, and an Owner call answers
 * TKW_NOT_OWNER on another thread. docs/lenses.md has the full rules. */
#ifndef TICKWHEEL_LENS_H
#define TICKWHEEL_LENS_H

#include <tickwheel/state.h>
#include <tickwheel/tickwheel.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct tkw_lens_set tkw_lens_set;

/* It goes stale safely. Id 0 is null. */
typedef struct {
    uint64_t id;
} tkw_lens;

typedef enum {
    TKW_LENS_ACQUIRED = 0,
    TKW_LENS_FINISHED, /* by tkw_lens_finish */
    TKW_LENS_EXPIRED,
    TKW_LENS_SCOPE_CLOSED,
    TKW_LENS_DESTROYED /* with its set or its wheel */
} tkw_lens_change;

/* What a callback is told. It and the payload are valid until the callback returns. Only the
 * library makes one, so a later release may add fields at its end. */
typedef struct {
    tkw_lens_set *set;
    tkw_wheel *wheel; /* the set's; NULL if that has been freed */
    tkw_lens lens;
    void *payload; /* NULL if the set has none */
    tkw_lens_change change;
} tkw_lens_event;

/* It may call anything on the set, but tkw_lens_set_destroy answers TKW_BUSY. */
typedef void tkw_lens_fn(void *arg, const tkw_lens_event *event);

/* ---- The set ---- */

#define TKW_LENS_MAX_PAYLOAD 65536u

typedef struct {
    uint32_t payload_size;  /* bytes that each lens carries, at most TKW_LENS_MAX_PAYLOAD */
    uint32_t max_lenses;    /* default 1024; each capacity is at most TKW_MAX_CAPACITY */
    uint32_t max_callbacks; /* waiting tkw_lens_on_finish callbacks, and finishes in batches;
                             * default four for each lens */
    uint32_t group;         /* the tick group in which lenses expire; an acquire checks it */
    tkw_lens_fn *on_change; /* told of each lens twice: acquired, then how it ended; may be NULL */
    void *arg;
    const tkw_memory *memory; /* copied; NULL: the set finds its own */
    uint64_t id; /* tells a load or an import which set is which; else the order of creation does */
    uint64_t reserved[2];
} tkw_lens_set_config;

/* The bytes that a set with this config takes, all told. `config` may be NULL.
 * Any thread. O(1). 0 for a config that tkw_lens_set_create refuses as malformed or too large. */
TKW_API size_t tkw_lens_set_size(const tkw_lens_set_config *config);

/* Makes a set, and reserves all the memory that it will use. `config` may be NULL.
 * Any thread; not lock-free. O(1). NULL with errno EINVAL for a null wheel, a batch or a field past
 * its limit, ENOSPC while the wheel is being destroyed, ENOMEM, or as tkw_memory says. */
TKW_API tkw_lens_set *tkw_lens_set_create(tkw_wheel *wheel, const tkw_lens_set_config *config);

/* Ends every lens, runs their callbacks and ends the set, whose memory is freed by the wheel's next
 * intake. Other threads must be done with the set. Lenses that wait in a batch end now too; submit
 * the batch as usual, and the memory goes after it. If the wheel was destroyed first, that ended
 * the lenses, and this call only frees the set.
 * Owner, the wheel's callbacks included. O(lenses). TKW_BUSY from the set's own callbacks;
 * TKW_INVALID for a frame loop's own set. */
TKW_API tkw_status tkw_lens_set_destroy(tkw_lens_set *set);

/* ---- Holding a lens ---- */

typedef struct {
    const void *payload;    /* `payload_size` bytes, which are copied; NULL for zeros */
    tkw_ticks ticks;        /* it expires after so many; 0: never */
    tkw_scope scope;        /* it ends at the intake after the scope closes, and its ticks are
                             * the scope's: they pause and change rate with it */
    tkw_lens_fn *on_finish; /* its first on-finish callback; may be NULL */
    void *arg;
    uint64_t reserved[4];
} tkw_lens_spec;

/* Acquires a lens, last in the set's order. One with `ticks` or a scope takes one of the wheel's
 * timers. `*out` is written before any callback, and is null on failure. `spec` and `out` may be
 * NULL.
 * Any thread. O(1). TKW_RANGE: `ticks` past TKW_MAX_DELAY, or a group that the wheel lacks.
 * TKW_GONE: the scope is closed, or the set is ending. TKW_INVALID: a payload for a set that has
 * none. TKW_FULL: the set or the wheel. */
TKW_API tkw_status tkw_lens_acquire(tkw_lens_set *set, const tkw_lens_spec *spec, tkw_lens *out);

/* Ends a lens at once.
 * Any thread. O(1). TKW_GONE, which is harmless, if it had ended; never TKW_FULL. */
TKW_API tkw_status tkw_lens_finish(tkw_lens_set *set, tkw_lens lens);

/* The same two, recorded in a batch of the set's wheel. They take effect at the intake that applies
 * it, in the batches' order. Given the wheel itself, they are the plain calls.
 * Any thread. O(1). They also answer TKW_INVALID for a null batch or another wheel's, and a finish
 * answers TKW_FULL past `max_callbacks`. */
TKW_API tkw_status tkw_lens_acquire_in(tkw_lens_set *set, tkw_wheel *batch,
                                       const tkw_lens_spec *spec, tkw_lens *out);
TKW_API tkw_status tkw_lens_finish_in(tkw_lens_set *set, tkw_wheel *batch, tkw_lens lens);

/* Adds a callback that runs once, however the lens ends: after the set's `on_change` and after
 * those added before it. For a lens that has ended it runs at once, and is told TKW_LENS_FINISHED
 * with no payload, unless the report of that end is still to come: then it waits its turn.
 * Owner. O(1). TKW_INVALID for a null `fn`; TKW_FULL. */
TKW_API tkw_status tkw_lens_on_finish(tkw_lens_set *set, tkw_lens lens, tkw_lens_fn *fn, void *arg);

/* Whether the lens has not ended; true while it waits in a batch. Any thread. O(1). */
TKW_API bool tkw_lens_alive(const tkw_lens_set *set, tkw_lens lens);

/* The lens's own copy of its payload, to read or change until the lens ends.
 * Owner. O(1). NULL on another thread, for a lens that has ended, or if the set has none. */
TKW_API void *tkw_lens_payload(tkw_lens_set *set, tkw_lens lens);

/* ---- Deciding ---- */

/* Whether any lens lives, and how many do. A plain acquire or finish shows at once, and one in a
 * batch when that is applied. Any thread. O(1). */
TKW_API bool tkw_lens_any(const tkw_lens_set *set);
TKW_API uint32_t tkw_lens_count(const tkw_lens_set *set);

/* Returns false to end the visit. It may acquire, finish and visit. */
typedef bool tkw_lens_visit_fn(void *arg, tkw_lens lens, void *payload);

/* Visits the live lenses in the order of acquisition. It skips those that end meanwhile and those
 * that are acquired meanwhile.
 * Owner. O(lenses). TKW_INVALID for a null `visit`. */
TKW_API tkw_status tkw_lens_visit(tkw_lens_set *set, tkw_lens_visit_fn *visit, void *arg);

/* ---- State: a set is rolled back, hashed and saved with its wheel (see state.h) ---- */

/* Names an on-finish callback, and answers as tkw_names_add does. The spec's own `fn` is null. A
 * set's `on_change` is part of its config, and needs no name. */
TKW_API tkw_status tkw_names_add_lens(tkw_names *names, const tkw_name_spec *spec, tkw_lens_fn *fn);

/* As tkw_arrived_timer. */
TKW_API tkw_lens tkw_arrived_lens(const tkw_arrivals *arrivals, tkw_lens old);

#ifdef __cplusplus
}
#endif

#endif
