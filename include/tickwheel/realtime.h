/* Real time: a wheel that follows a system clock, and whose owner sleeps until a timer is due.
 *
 *     static tkw_ticks ring(void *rang, const tkw_call *call) {
 *         *(bool *)rang = true;
 *         return TKW_STOP;
 *     }
 *
 *     bool rang = false;
 *     tkw_realtime *time = tkw_realtime_create(NULL);
 *     tkw_wheel *wheel = tkw_realtime_wheel(time);
 *     tkw_after(wheel, tkw_realtime_ticks(time, 0.25), ring, &rang);    // from any thread
 *     while (!rang) {
 *         tkw_realtime_wait(time, TKW_NO_TIMEOUT, NULL);
 *     }
 *     tkw_realtime_destroy(time);
 *
 * In an event loop, watch tkw_realtime_fd and call tkw_realtime_dispatch instead of waiting.
 *
 * A delay counts from the real present, rounded up to a tick, however long the owner has slept.
 * Only in a timer's own call does it count from the tick that the call was due on, so that chains
 * of timers do not drift. The first call that may need a sleeping owner sooner wakes it, with one
 * system call; no other makes any. The library starts no thread.
 *
 * "Any thread" and "Owner" mean what they do in tickwheel.h: the owner is the wheel's. Every call
 * answers TKW_INVALID, or what its comment says, for a null `realtime`. See docs/servers.md. */
#ifndef TICKWHEEL_REALTIME_H
#define TICKWHEEL_REALTIME_H

#include <tickwheel/tickwheel.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct tkw_realtime tkw_realtime;

/* Neither follows changes of the date. docs/platforms.md has what they are outside Linux. */
typedef enum {
    TKW_REALTIME_MONOTONIC = 0, /* CLOCK_MONOTONIC: stands still while the machine is suspended */
    TKW_REALTIME_BOOTTIME       /* CLOCK_BOOTTIME: counts that time too */
} tkw_realtime_clock;

typedef struct {
    double tick_length; /* seconds, from 1e-6 to 3600, in whole nanoseconds; default 0.001 */
    tkw_config wheel;   /* without `clock`, `wake` and `hook_arg`; its `memory` serves it all */
    tkw_realtime_clock clock;
    uint64_t reserved[3];
} tkw_realtime_config;

/* The bytes that it takes with this config, its wheel included. `config` may be NULL.
 * Any thread. O(1). 0 for a config that tkw_realtime_create refuses as malformed or too large. */
TKW_API size_t tkw_realtime_size(const tkw_realtime_config *config);

/* Makes a wheel that the calling thread owns, and its descriptor. `config` may be NULL.
 * Any thread; not lock-free. Costs as tkw_create does. NULL with errno EINVAL for a field past its
 * limit or a hook in `wheel`, ENOMEM, the system's reason for giving no descriptor (EMFILE), or as
 * tkw_memory says. */
TKW_API tkw_realtime *tkw_realtime_create(const tkw_realtime_config *config);

/* Destroys the wheel as tkw_destroy does, and closes the descriptor.
 * Owner. O(timers + scopes). TKW_BUSY from a callback. */
TKW_API tkw_status tkw_realtime_destroy(tkw_realtime *realtime);

/* For a child of fork, before any other call: gives it a descriptor of its own under the same
 * number, which is readable at once. Until then, parent and child overwrite each other's wake-ups.
 * The child keeps a copy of every timer. No other thread may have been in a call at the fork.
 * Owner, which is the thread that forked. O(1). TKW_FULL, with errno, if the system gives no
 * descriptor; then nothing has changed. */
TKW_API tkw_status tkw_realtime_after_fork(tkw_realtime *realtime);

/* The wheel, for every call of the core but those that tick, sleep or destroy. Its tkw_disown and
 * tkw_own hand the whole `realtime` over.
 * Any thread. O(1). NULL for a null `realtime`. */
TKW_API tkw_wheel *tkw_realtime_wheel(const tkw_realtime *realtime);

/* Seconds as ticks, rounded up.
 * Any thread. O(1). TKW_NEVER, which every delay and period refuses with TKW_RANGE, for a time
 * that is negative, NaN or past TKW_MAX_DELAY ticks, and for a null `realtime`. */
TKW_API tkw_ticks tkw_realtime_ticks(const tkw_realtime *realtime, double seconds);

/* The real present as a tick, rounded up; tkw_now lags while the owner sleeps or catches up.
 * Any thread, but not during a restore or a load. O(1). 0 for a null `realtime`. */
TKW_API tkw_ticks tkw_realtime_now(const tkw_realtime *realtime);

/* Puts the clock forward, as if this much more time had passed. A load or a restore (state.h) sets
 * the clock back to its reading at the save or take, so add the time since then if it should count.
 * Owner. O(1). TKW_RANGE for a time that is negative or NaN, or for over 146 years in all; TKW_BUSY
 * from a callback. */
TKW_API tkw_status tkw_realtime_add_time(tkw_realtime *realtime, double seconds);

/* ---- Blocking ---- */

#define TKW_NO_TIMEOUT 1e9 /* a time-out of this many seconds, or more, is none */

/* Sleeps until the wheel has work or `timeout` seconds have passed, then runs all that is due.
 * Signals neither shorten nor lengthen the sleep. The work may call nothing, as when a new timer
 * is filed, so wait in a loop. `*timed_out` tells whether the time-out had passed on waking;
 * `timed_out` may be NULL. It usually leaves the descriptor readable; only a dispatch arms it.
 * Owner. Costs the timers that it meets. TKW_RANGE for a negative or NaN time-out; TKW_BUSY from a
 * callback; TKW_INVALID if the descriptor was closed. */
TKW_API tkw_status tkw_realtime_wait(tkw_realtime *realtime, double timeout, bool *timed_out);

/* ---- In an event loop ---- */

/* A descriptor that is readable when it is time to dispatch, for epoll (level- or edge-triggered),
 * poll or libuv. Do not read or close it.
 * Any thread. O(1). -1 for a null `realtime`, and on Windows and WebAssembly. */
TKW_API int tkw_realtime_fd(const tkw_realtime *realtime);

/* What Windows has in place of the descriptor: a HANDLE that is signalled when it is time to
 * dispatch, for WaitForMultipleObjects or MsgWaitForMultipleObjects. Do not set or close it.
 * Any thread. O(1). NULL for a null `realtime`, and on every other system. */
TKW_API void *tkw_realtime_handle(const tkw_realtime *realtime);

/* Runs all that is due, and arms the descriptor for what comes next. It never blocks, and may be
 * called at any time.
 * Owner. Costs the timers that it meets and one system call. TKW_BUSY from a callback;
 * TKW_INVALID if the descriptor was closed. */
TKW_API tkw_status tkw_realtime_dispatch(tkw_realtime *realtime);

/* The same within a budget, so that a burst cannot starve the loop's other work. Where
 * tkw_tick_some would stop, it answers TKW_MORE and leaves the descriptor readable. Any later
 * dispatch or wait goes on from there.
 * Owner. TKW_RANGE for 0 calls; otherwise as tkw_realtime_dispatch. */
TKW_API tkw_status tkw_realtime_dispatch_some(tkw_realtime *realtime, uint32_t most_calls);

/* For an event loop that takes a time-out and no descriptor: the milliseconds until it is time to
 * dispatch, rounded up, or -1 if there is nothing to do. Other threads cannot wake such a loop.
 * In a timer's call it gives 0.
 * Owner. O(1). TKW_INVALID for a null `milliseconds`. */
TKW_API tkw_status tkw_realtime_timeout_ms(tkw_realtime *realtime, int *milliseconds);

#ifdef __cplusplus
}
#endif

#endif
