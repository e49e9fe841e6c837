/* The frame loop: a fixed step, tickables, and timers in frames or seconds, from one call a frame.
 *
 *     static void explode(void *name, const tkw_loop_call *call) {
 *         printf("%s explodes\n", (const char *)name);
 *     }
 *
 *     tkw_loop *loop = tkw_loop_create(&(tkw_loop_config){.step_rate = 60});
 *     tkw_loop_set(loop, &(tkw_loop_spec){.fn = explode, .arg = "a bomb", .delay = 1.5}, NULL);
 *     for (int frame = 0; frame < 100; frame++) {
 *         tkw_loop_frame(loop, 0.016);    // the seconds since the last frame
 *     }
 *     tkw_loop_destroy(loop);
 *
 * A frame runs, in this order:
 *
 *   if it has steps    every tickable's interpolate, with 0
 *   for each step      for each group: the timers on steps, then process_tick
 *   for each group     the timers on frames, game time and real time, then interpolate, then
 *                      advance_time
 *   the closing        what became due for a group that had already run
 *
 * "Any thread" and "Owner" mean what they do in tickwheel.h, and so do the answers to a null loop,
 * to another thread and to a batch. Callbacks run on the owner and may call anything, but running
 * a frame, disowning and destroying answer TKW_BUSY. docs/frame-loop.md has the full rules. */
#ifndef TICKWHEEL_LOOP_H
#define TICKWHEEL_LOOP_H

#include <tickwheel/lens.h>
#include <tickwheel/state.h>
#include <tickwheel/tickwheel.h>

#ifdef __cplusplus
extern "C" {
#endif

/* ---- The loop ---- */

/* A loop, or a batch that stands in for one. */
typedef struct tkw_loop tkw_loop;

typedef enum {
    TKW_GAME_TIME = 0, /* seconds that follow the pause and the time scale */
    TKW_REAL_TIME,     /* seconds, as given to the frames */
    TKW_STEPS,         /* simulation steps, which game time drives */
    TKW_FRAMES
} tkw_loop_clock;

#define TKW_NO_STEP_CAP UINT32_MAX
#define TKW_LOOP_MAX_CAPACITY (UINT32_C(1) << 24)
#define TKW_LOOP_MAX_ELAPSED 1e6 /* seconds in one frame */
#define TKW_LOOP_MAX_DELAY 1e9   /* a delay or period, in its own unit */
#define TKW_LOOP_MAX_SCALE 1e3

typedef struct {
    double step_rate;   /* steps a second, */
    double step_length; /* or seconds a step, from 1e-6 to 3600; default 0.032 */
    uint32_t max_steps; /* in one frame, past which time is dropped; default 8 */
    uint32_t groups;    /* tick groups; default 1, at most TKW_MAX_GROUPS */
    /* Each capacity is at most TKW_LOOP_MAX_CAPACITY. */
    uint32_t max_timers;       /* the loop's, and as many on each clock's wheel; default 2^18 */
    uint32_t max_objects;      /* default max_timers */
    uint32_t max_commands;     /* batches, and queued calls other than sets; default 2^18 */
    uint32_t max_tickables;    /* default 2^18 */
    uint32_t max_dependencies; /* between tickables; default 2^18 */
    uint32_t max_lenses;       /* pause lenses, and as many scale lenses; default 1024 */
    void *user;                /* in `call->user`, on the clocks' wheels too */
    const tkw_memory *memory;  /* copied; NULL: the loop maps its own */
    /* The most seconds that one frame counts for, on every clock; default no cap. */
    double max_elapsed;
    /* Evens out the noise in the frames' times, by letting the clocks lead or lag their sum by up
     * to this many seconds: 0.002 suits a display. At most 1; default off. */
    double smoothing;
    /* Objects that have or have had a rate, a parent or a child, and as many such scopes on each
     * clock's wheel, the objects' among them; default max_objects, up to 4096. */
    uint32_t max_linked_objects;
    uint32_t reserved_half;
    uint64_t reserved[4];
} tkw_loop_config;

/* The bytes that a loop with this config takes, with its wheels and its two lens sets. `config`
 * may be NULL.
 * Any thread. O(1). 0 for a config that tkw_loop_create refuses as malformed or too large. */
TKW_API size_t tkw_loop_size(const tkw_loop_config *config);

/* Makes a loop that the calling thread owns, and reserves all the memory that it will use.
 * `config` may be NULL.
 * Any thread; not lock-free. O(1). NULL with errno ENOMEM, EINVAL for a field past its limit or
 * for both a rate and a length, or as tkw_memory says. */
TKW_API tkw_loop *tkw_loop_create(const tkw_loop_config *config);

/* Ends every timer and object, gives the notices and then the on_ends, and frees the loop and its
 * wheels. Action stores and lens sets that you made on those are yours to destroy, before or after.
 * Other threads must be done with the loop, and their batches submitted.
 * Owner. O(timers + objects). TKW_BUSY from a callback, a pause or scale lens's included. */
TKW_API tkw_status tkw_loop_destroy(tkw_loop *loop);

/* Gives up the loop and all its wheels, as tkw_disown does.
 * Owner. O(1). TKW_BUSY from a callback. */
TKW_API tkw_status tkw_loop_disown(tkw_loop *loop);

/* Makes the calling thread their owner, as tkw_own does.
 * Any thread. O(1). TKW_BUSY while another thread owns the loop; TKW_INVALID on a batch. */
TKW_API tkw_status tkw_loop_own(tkw_loop *loop);

/* ---- Frames ----
 * All of these answer TKW_BUSY from a callback, and TKW_INVALID out of sequence. Each costs the
 * timers and tickables that it runs. */

/* Runs one frame, `elapsed` seconds after the last. If that adds exactly one step's length to game
 * time, the frame has exactly one step, besides any that are owed.
 * Owner. TKW_RANGE if `elapsed` is negative, NaN or past TKW_LOOP_MAX_ELAPSED, or once a clock
 * has passed 146 years. */
TKW_API tkw_status tkw_loop_frame(tkw_loop *loop, double elapsed);

/* One frame in parts, so that your own work runs between groups:
 *
 *     tkw_loop_begin(loop, elapsed);
 *     while (tkw_loop_next_step(loop) == TKW_OK) {    // optional
 *         tkw_loop_through(loop, BEFORE_PHYSICS);
 *         physics();
 *     }
 *     tkw_loop_through(loop, BEFORE_RENDER);
 *     render();
 *     tkw_loop_end(loop);
 *
 * Next-step finishes the open step and opens another, or answers TKW_GONE if the frame has no
 * more. Through runs the groups up to and including `group` that have not run: those of the open
 * step, or else, after the steps that are left, those of the frame. End runs all the rest.
 * Owner. TKW_RANGE as for tkw_loop_frame, or for a group that the loop lacks. */
TKW_API tkw_status tkw_loop_begin(tkw_loop *loop, double elapsed);
TKW_API tkw_status tkw_loop_next_step(tkw_loop *loop);
TKW_API tkw_status tkw_loop_through(tkw_loop *loop, uint32_t group);
TKW_API tkw_status tkw_loop_end(tkw_loop *loop);

/* Between frames, applies the waiting batches and gives the waiting notices and on_ends, on the
 * clocks' wheels too, as the next frame would first. No clock moves. Owner. */
TKW_API tkw_status tkw_loop_sync(tkw_loop *loop);

/* What becomes of the steps that a frame has left. */
typedef enum {
    TKW_OWE_STEPS = 0, /* later frames run them, in the room that `max_steps` leaves */
    TKW_DROP_STEPS     /* they never run, nor do those that were owed */
} tkw_steps_left;

/* Makes the open step the frame's last. Before its first step the frame gets none, and between
 * frames this can only drop what is owed.
 *
 *     if (!has_input_for(step + 1)) {
 *         tkw_loop_stop_steps(loop, TKW_OWE_STEPS);
 *     }
 *
 * Owner, and unlike the calls above from callbacks too, at any point. O(1). TKW_INVALID for an
 * unknown `left`. */
TKW_API tkw_status tkw_loop_stop_steps(tkw_loop *loop, tkw_steps_left left);

/* ---- Game time ----
 * A frame reads these settings when it begins. */

/* Stops or restarts game time, and with it the steps. Any thread, at once on a batch too. O(1). */
TKW_API tkw_status tkw_loop_set_paused(tkw_loop *loop, bool paused);

/* Sets the game seconds to a real second: 0.5 is slow motion.
 * Any thread, at once on a batch too. O(1). TKW_RANGE unless from 0 to TKW_LOOP_MAX_SCALE. */
TKW_API tkw_status tkw_loop_set_scale(tkw_loop *loop, double scale);

/* The same two, held as lenses by any number of holders: the game is also paused while any pause
 * lens lives, and each scale lens multiplies the scale, up to TKW_LOOP_MAX_SCALE. They acquire as
 * tkw_lens_acquire does, in a batch too. The spec has no payload. Its `ticks` are milliseconds of
 * real time, and its `scope` is one on that wheel: see tkw_object_scope. A lens with either takes
 * one of that wheel's `max_timers`.
 * Any thread. O(1). They fail as that call does; TKW_RANGE as for tkw_loop_set_scale. */
TKW_API tkw_status tkw_loop_hold_pause(tkw_loop *loop, const tkw_lens_spec *spec, tkw_lens *out);
TKW_API tkw_status tkw_loop_hold_scale(tkw_loop *loop, double scale, const tkw_lens_spec *spec,
                                       tkw_lens *out);

/* The sets of those lenses, to finish and read them. The loop destroys the sets: you must not. A
 * scale lens's payload is a double that you may change; frames leave out one that is no scale.
 * Any thread. O(1). NULL for a null loop. */
TKW_API tkw_lens_set *tkw_loop_pause_lenses(const tkw_loop *loop);
TKW_API tkw_lens_set *tkw_loop_scale_lenses(const tkw_loop *loop);

/* Makes the next frame that begins count for no time, on every clock. Call it after loading a
 * level, so that the load is not taken from what has been set or started since.
 * Any thread, at once on a batch too. O(1). */
TKW_API tkw_status tkw_loop_discard_hitch(tkw_loop *loop);

/* Changes the config's `max_steps`: TKW_NO_STEP_CAP lifts the cap, and 0 is the default.
 * Owner. O(1). */
TKW_API tkw_status tkw_loop_set_max_steps(tkw_loop *loop, uint32_t max_steps);

/* Times are in seconds. "The frame" is the open one, or the last. */
typedef struct {
    double step_length;
    double step_rate;
    uint64_t steps;       /* so far, the open one included */
    uint64_t frames;      /* likewise */
    uint64_t frame_steps; /* all of the frame's */
    double fraction;  /* of a step since the frame's last, from 0 up to 1; 1 while any is owed */
    double real_time; /* both clocks, at the frame's end */
    double game_time;
    double real_elapsed; /* what the frame added to each */
    double game_elapsed;
    double dropped; /* game time that the cap on steps, or a stop, cut from the frame */
    double total_dropped;
    double scale;            /* in force in the frame */
    bool paused;             /* likewise */
    uint64_t pending;        /* live timers, but not those still in a batch */
    uint64_t refused;        /* calls that found no room, and queued ones that proved errors */
    uint64_t key_collisions; /* batches that shared their key with another in one intake */
    uint64_t owed_steps;
    double discarded; /* real time that `max_elapsed` or a hitch cut from the frame */
    uint64_t reserved[6];
} tkw_loop_info;

/* Owner. O(1). TKW_INVALID for a null `info`. */
TKW_API tkw_status tkw_loop_get_info(tkw_loop *loop, tkw_loop_info *info);

/* For a dashboard. Each is read by itself. Those that the owner keeps, and their peaks, are as of
 * the end of its last frame. tkw_get_counters has those of each clock's wheel. */
typedef struct {
    uint64_t frames;
    uint64_t steps;
    uint64_t owed_steps;
    double real_time;
    double game_time;
    double dropped; /* in all frames */
    double discarded;
    uint64_t timers; /* as the info's `pending` */
    uint64_t most_timers;
    uint64_t objects; /* closed ones too, until their on_end */
    uint64_t most_objects;
    uint64_t tickables;
    uint64_t commands; /* how much of `max_commands` is in use: the depth of the queues */
    uint64_t most_commands;
    uint64_t calls;  /* of the loop's timers, without notices */
    uint64_t full;   /* calls that found no room */
    uint64_t errors; /* queued calls that proved errors */
    uint64_t key_collisions;
    uint64_t reserved[8];
} tkw_loop_counters;

/* Any thread, on a batch too. O(1). TKW_INVALID for a null `counters`. */
TKW_API tkw_status tkw_loop_get_counters(const tkw_loop *loop, tkw_loop_counters *counters);

/* ---- Handles and callbacks ---- */

/* Handles go stale safely, as the core's do. Id 0 is null. */
typedef struct {
    uint64_t id;
} tkw_loop_timer;

typedef struct {
    uint64_t id;
} tkw_object;

typedef struct {
    uint64_t id;
} tkw_tickable;

/* What a callback is told. It is valid until the callback returns. Only the library makes one,
 * so a later release may add fields at its end. */
typedef struct {
    tkw_loop *loop;
    void *user;           /* the config's */
    tkw_loop_timer timer; /* dead in a notice; null in an object's on_end */
    uint64_t missed;      /* periods skipped under TKW_ONCE_PER_FRAME */
    tkw_end ended;        /* the cause, in a notice or an on_end */
} tkw_loop_call;

/* To stop or to choose its next delay, a callback cancels or resets `call->timer`. */
typedef void tkw_loop_fn(void *arg, const tkw_loop_call *call);

/* ---- Timers ----
 * Off the owner and on a batch, TKW_OK from a change other than a cancel means queued, and
 * TKW_FULL that `max_commands` are waiting. Made on the loop, such a change answers TKW_BUSY for a
 * timer whose set still waits in a batch. */

/* A spec takes the core's TKW_NOTIFY_END, TKW_START_NOW and TKW_START_PAUSED, and these: */
#define TKW_ONCE_PER_FRAME TKW_ONCE_PER_ADVANCE /* do not make up a short period's calls */
#define TKW_IN_SECONDS 0x10000u                 /* on TKW_STEPS, times are seconds, not steps */
#define TKW_COUNT_THIS_FRAME 0x20000u /* delays count from the open frame's start, not its end */

/* Times are in the clock's unit, and may be fractions. Each call is rounded up by itself, so none
 * is early and a repeat does not drift. */
typedef struct {
    tkw_loop_fn *fn;
    void *arg;
    tkw_loop_clock clock;
    double delay;   /* to the first call. On TKW_FRAMES, 0 is this frame and 1 the next. */
    double period;  /* 0: does not repeat. With no delay, the first call waits one period. */
    uint32_t count; /* most calls; 0: no limit */
    uint32_t group;
    uint32_t flags;
    tkw_object object; /* the timer pauses, ends and changes rate with it */
    uint64_t reserved[4];
} tkw_loop_spec;

/* Sets a timer. A clock's timers in one group run by due time, and then in set order. `*out` is
 * written before the timer can fire, and is null on failure; `out` may be NULL.
 * Any thread. O(1). TKW_INVALID: a null spec or `fn`, an unknown clock or flag, seconds on
 * TKW_FRAMES, or a delay with TKW_START_NOW. TKW_RANGE: a time that is negative, NaN or past
 * TKW_LOOP_MAX_DELAY, a period under a microsecond or a thousandth of a step or frame, or a group
 * that the loop lacks. TKW_GONE: the object is closed, or the loop is being destroyed. TKW_FULL. */
TKW_API tkw_status tkw_loop_set(tkw_loop *loop, const tkw_loop_spec *spec, tkw_loop_timer *out);

/* Ends a timer at once, and answers as tkw_cancel does. On a batch the cancel is only recorded,
 * and may answer TKW_FULL. Any thread. O(1). */
TKW_API tkw_status tkw_loop_cancel(tkw_loop *loop, tkw_loop_timer timer);

/* Sets the delay to the next call, in the timer's unit, and moves it to the end of the set order.
 * It keeps its period, its calls left, its flags and its pause.
 * Any thread. O(1). TKW_GONE, also during the last counted call; TKW_RANGE. */
TKW_API tkw_status tkw_loop_reset(tkw_loop *loop, tkw_loop_timer timer, double delay);

/* Freezes one timer's time remaining, and counts it again. Both are idempotent. To pause the game,
 * see tkw_loop_set_paused.
 * Any thread. O(1). TKW_GONE. */
TKW_API tkw_status tkw_loop_pause(tkw_loop *loop, tkw_loop_timer timer);
TKW_API tkw_status tkw_loop_resume(tkw_loop *loop, tkw_loop_timer timer);

/* Pauses a timer for one frame: the open one, or else the next. It gets no more calls in that
 * frame, and none of that frame's time counts for it.
 * Any thread. O(1). TKW_GONE. */
TKW_API tkw_status tkw_loop_skip_frame(tkw_loop *loop, tkw_loop_timer timer);

/* Change the period, in the timer's unit, or with 0 take it away, and the calls that are still to
 * begin, or with 0 lift the limit. The next call stays where it is; the timer's own call can change
 * what follows it.
 * Any thread. O(1). TKW_GONE; TKW_RANGE as for a set's period, or for 2^32 - 1 calls during one. */
TKW_API tkw_status tkw_loop_set_period(tkw_loop *loop, tkw_loop_timer timer, double period);
TKW_API tkw_status tkw_loop_set_count(tkw_loop *loop, tkw_loop_timer timer, uint32_t count);

/* Whether the timer has not ended. Any thread. O(1). */
TKW_API bool tkw_loop_alive(const tkw_loop *loop, tkw_loop_timer timer);

/* The time to the next call, in the timer's unit and its object's own time; 0 if it is due, or in
 * a call with no repeat.
 * Owner. O(1). TKW_GONE; TKW_BUSY while its set waits in a batch; TKW_INVALID for a null
 * `remaining`. */
TKW_API tkw_status tkw_loop_remaining(tkw_loop *loop, tkw_loop_timer timer, double *remaining);

/* ---- Objects: one lifetime on every clock ---- */

typedef struct {
    tkw_loop_fn *on_end; /* runs once, after its timers' notices and its children's on_ends */
    void *arg;
    tkw_object parent; /* the object pauses, ends and changes rate with it */
    tkw_rate rate;     /* default 1 */
    uint64_t reserved[2];
} tkw_object_spec;

/* Opens an object at once, on a batch too. `spec` and its `on_end` may be NULL.
 * Any thread. O(1). The null handle if the loop is full or being destroyed, the parent is closed,
 * or the spec is malformed. */
TKW_API tkw_object tkw_object_open(tkw_loop *loop, const tkw_object_spec *spec);

/* Ends the object with its timers, tickables, scopes and descendants, and answers for all of them
 * as tkw_cancel does. Its on_end and its room follow by the end of the next frame. On a batch the
 * close is only recorded, and may answer TKW_FULL.
 * Any thread. O(1), and O(what it has) for the owner. */
TKW_API tkw_status tkw_object_close(tkw_loop *loop, tkw_object object);

/* Pauses nest: the object's timers, tickables and scopes run again after as many resumes.
 * Any thread; queued as a timer's pause is. O(its timers) for the owner.
 * TKW_GONE; TKW_INVALID for a resume of an object that is not paused; TKW_RANGE past 2^32 - 1
 * pauses. */
TKW_API tkw_status tkw_object_pause(tkw_loop *loop, tkw_object object);
TKW_API tkw_status tkw_object_resume(tkw_loop *loop, tkw_object object);

/* Slows or hastens the object and its descendants from now on, on every clock, as
 * tkw_scope_set_rate does a scope: their timers, all that is in their scopes, and the seconds that
 * their tickables are given.
 * Any thread; queued as a pause is. O(its and its descendants' timers) for the owner.
 * It fails as that call does, with TKW_FULL if `max_linked_objects` are in use. */
TKW_API tkw_status tkw_object_set_rate(tkw_loop *loop, tkw_object object, tkw_rate rate);

/* Whether the object is open. Any thread. O(1). */
TKW_API bool tkw_object_alive(const tkw_loop *loop, tkw_object object);

/* ---- Tickables ---- */

/* It runs on the owner. The spec says what `value` is. Keep the loop and the handle in `arg` if it
 * needs them. */
typedef void tkw_tickable_fn(void *arg, double value);

/* Each callback may be NULL. Seconds are multiplied by the object's rate. */
typedef struct {
    tkw_tickable_fn *process_tick; /* once a step, with the step's length in seconds */
    tkw_tickable_fn *interpolate;  /* once a frame, with the fraction of a step since the last;
                                    * and with 0 before a frame's steps */
    tkw_tickable_fn *advance_time; /* once a frame, with its real seconds, ticking or not */
    void *arg;
    uint32_t group;
    tkw_object object; /* the tickable pauses and ends with it */
    uint64_t reserved[4];
} tkw_tickable_spec;

/* Adds a tickable, last in its group. One that is added while its group's tickables are being
 * called waits for their next round. `*out` is null on failure; `out` may be NULL.
 * Owner. O(1). TKW_INVALID for a null spec; TKW_RANGE for a group that the loop lacks; TKW_GONE
 * for a closed object; TKW_FULL. */
TKW_API tkw_status tkw_tickable_add(tkw_loop *loop, const tkw_tickable_spec *spec,
                                    tkw_tickable *out);

/* Removes a tickable and its dependencies. It gets no further call.
 * Owner. O(its dependencies). TKW_GONE. */
TKW_API tkw_status tkw_tickable_remove(tkw_loop *loop, tkw_tickable tickable);

/* Turns process_tick and interpolate off or on. Owner. O(1). TKW_GONE. */
TKW_API tkw_status tkw_tickable_set_ticking(tkw_loop *loop, tkw_tickable tickable, bool ticking);

/* Whether the tickable is neither removed nor of a closed object.
 * Owner. O(1). False on another thread. */
TKW_API bool tkw_tickable_alive(tkw_loop *loop, tkw_tickable tickable);

/* Makes `before` run before `after`, from the next round of calls on.
 * Owner. Near O(1) for chains, trees and hubs, and O(sqrt(n) log n) amortised for any n
 * dependencies; then one sort of the group at that round. Refusing a cycle may search the group.
 * TKW_GONE; TKW_INVALID for a cycle, or if `before` is in a later group; TKW_FULL. */
TKW_API tkw_status tkw_tickable_order(tkw_loop *loop, tkw_tickable before, tkw_tickable after);

/* ---- Looking inside ---- */

/* Times are in the timer's unit, and its object's own time. */
typedef struct {
    tkw_loop_fn *fn; /* NULL for a timer on a clock's wheel */
    void *arg;
    tkw_loop_clock clock;
    double remaining;
    double period;
    uint32_t calls_left; /* 0: no limit. A call in progress counts until it returns. */
    uint32_t group;
    uint32_t flags; /* its spec's, but for TKW_START_NOW and TKW_START_PAUSED */
    tkw_object object;
    bool paused; /* by itself, by its object or for this frame */
    bool own_pause;
    /* Only a visit meets timers on the clocks' wheels. These three are as in tkw_info. */
    uint8_t layer;
    tkw_timer wheel_timer;
    tkw_fn *wheel_fn;
    uint64_t reserved[4];
} tkw_loop_timer_info;

/* Describes a timer. Owner. O(1). It fails as tkw_loop_remaining does. */
TKW_API tkw_status tkw_loop_query(tkw_loop *loop, tkw_loop_timer timer, tkw_loop_timer_info *info);

/* Returns false to end the visit. It may do what a callback may, except visit timers. `timer` is
 * null for one on a clock's wheel. */
typedef bool tkw_loop_visit_fn(void *arg, tkw_loop_timer timer, const tkw_loop_timer_info *info);

/* Visits all that is pending for one object, or for the loop if `object` is null: the loop's timers
 * in set order, and then those of each clock's wheel, which include actions and timed lenses. It
 * skips those that end meanwhile, and those that are set once their turn has begun.
 * Owner. O(the timers). TKW_GONE for a closed object; TKW_BUSY from a visitor of timers;
 * TKW_INVALID for a null `visit`. */
TKW_API tkw_status tkw_loop_visit(tkw_loop *loop, tkw_object object, tkw_loop_visit_fn *visit,
                                  void *arg);

typedef struct {
    tkw_loop_fn *on_end;
    void *arg; /* NULL if there is no on_end */
    tkw_object parent;
    tkw_rate rate;      /* its own, in lowest terms */
    uint32_t pauses;    /* its own */
    uint32_t timers;    /* its own, without those on the clocks' wheels */
    uint32_t tickables; /* its own */
    bool paused;        /* by a pause or a rate of 0, its own or an ancestor's */
    uint64_t reserved[4];
} tkw_object_info;

/* Describes an object. Owner. O(what it has). TKW_GONE; TKW_INVALID for a null `info`. */
TKW_API tkw_status tkw_object_query(tkw_loop *loop, tkw_object object, tkw_object_info *info);

/* Returns false to end the visit. It may do what a callback may, and visit timers. */
typedef bool tkw_object_visit_fn(void *arg, tkw_object object, const tkw_object_info *info);

/* Visits the open objects, in an order that differs between runs. One that is opened meanwhile may
 * be visited too.
 * Owner. O(the objects and what they have). TKW_INVALID for a null `visit`. */
TKW_API tkw_status tkw_loop_visit_objects(tkw_loop *loop, tkw_object_visit_fn *visit, void *arg);

/* ---- Batches: one order for every thread count ---- */

/* tkw_batch_begin and tkw_batch_submit, for a loop. Batches are applied by ascending key when a
 * frame begins, and before each group and closing.
 * Any thread. O(1). They fail as those do. */
TKW_API tkw_loop *tkw_loop_batch_begin(tkw_loop *loop, uint64_t key);
TKW_API tkw_status tkw_loop_batch_submit(tkw_loop *batch);

/* The loop behind a batch, or the loop itself: where a cancel or close cannot answer TKW_FULL.
 * Any thread. O(1). NULL for a null loop. */
TKW_API tkw_loop *tkw_loop_of(tkw_loop *loop_or_batch);

/* ---- The clocks' wheels, for actions, lenses and plain timers ---- */

/* The wheel that follows a clock. A tick is a step or a frame, with the loop's groups; or a
 * millisecond of game or real time, with one group that runs in the frame's first. The loop ticks,
 * hands over and destroys it: you must not. On a batch this gives a batch of that wheel, which has
 * the same key and is submitted with it.
 * Any thread. O(1). NULL for an unknown clock, or if no batch can begin. */
TKW_API tkw_wheel *tkw_loop_wheel(tkw_loop *loop, tkw_loop_clock clock);

/* The object's scope on that wheel. It pauses, closes and changes rate with the object, whose
 * on_end waits for it. Closing the scope closes the object, at that wheel's next intake.
 * Any thread. O(1). A scope that is not null and not alive, if the object is null or closed or the
 * clock unknown: so nothing that is bound to it can start. */
TKW_API tkw_scope tkw_object_scope(const tkw_loop *loop, tkw_object object, tkw_loop_clock clock);

/* ---- State: rollback, hashes, saves and moves ----
 * These are the calls of state.h for a whole loop: its clocks, timers, objects and tickables, and
 * its wheels with their action stores and lens sets. They follow the rules there, and fail as their
 * namesakes do. They answer TKW_BUSY in an open frame, and while a batch is open or waits:
 * tkw_loop_sync applies those. docs/frame-loop.md has the rest. */

/* tkw_names_add for a timer's callback or an on_end, and for one of a tickable's. The spec's own
 * `fn` is null. `to_id` and `from_id` get the config's `user`. */
TKW_API tkw_status tkw_names_add_loop(tkw_names *names, const tkw_name_spec *spec, tkw_loop_fn *fn);
TKW_API tkw_status tkw_names_add_tickable(tkw_names *names, const tkw_name_spec *spec,
                                          tkw_tickable_fn *fn);

/* Take, restore and destroy it as any other snapshot. */
TKW_API tkw_snapshot *tkw_loop_snapshot_create(tkw_loop *loop);

/* A load also answers TKW_RANGE if the loop has another step length. */
TKW_API tkw_status tkw_loop_hash(tkw_loop *loop, const tkw_names *names, uint64_t *hash,
                                 tkw_problem *problem);
TKW_API tkw_status tkw_loop_save(tkw_loop *loop, const tkw_names *names, tkw_write_fn *write,
                                 void *arg, tkw_problem *problem);
TKW_API tkw_status tkw_loop_load(tkw_loop *loop, const tkw_names *names, const void *bytes,
                                 size_t size, tkw_problem *problem);

/* An object travels with its timers, its tickables and the dependencies among them, all that is in
 * its scopes, and its descendants. An import also answers TKW_RANGE for a TKW_IN_SECONDS timer on
 * steps of another length. */
TKW_API tkw_status tkw_object_export(tkw_loop *loop, tkw_object object, const tkw_names *names,
                                     tkw_write_fn *write, void *arg, tkw_problem *problem);
TKW_API tkw_status tkw_object_import(tkw_loop *loop, const tkw_names *names, const void *bytes,
                                     size_t size, tkw_arrivals **arrivals, tkw_problem *problem);
TKW_API tkw_status tkw_object_drop(tkw_loop *loop, tkw_object object);

/* As tkw_arrived_timer, which serves the timers of the clocks' wheels. */
TKW_API tkw_object tkw_arrived_object(const tkw_arrivals *arrivals, tkw_object old);
TKW_API tkw_loop_timer tkw_arrived_loop_timer(const tkw_arrivals *arrivals, tkw_loop_timer old);
TKW_API tkw_tickable tkw_arrived_tickable(const tkw_arrivals *arrivals, tkw_tickable old);

#ifdef __cplusplus
}
#endif

#endif
