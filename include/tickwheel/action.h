/* Actions: "wait, call, fade, then do both of these", as a tree of steps that a wheel runs.
 *
 *     static void say(void *line, const tkw_action_event *event) {
 *         printf("%" PRIu64 ": %s\n", event->tick, (const char *)line);
 *     }
 *
 *     tkw_wheel *wheel = tkw_create(NULL);
 *     tkw_actions *a = tkw_actions_create(wheel, NULL);
 *     float light = 0, door = 0;
 *
 *     tkw_action scene = TKW_SEQUENCE(a,
 *         tkw_action_delay(a, 30),
 *         tkw_action_call(a, say, "Who is there?"),
 *         TKW_PARALLEL(a,
 *             tkw_action_ease(a, &light, 1, 20, TKW_EASE_IN_SINE),
 *             tkw_action_ease(a, &door, 90, 45, TKW_EASE_OUT_BOUNCE)));
 *     tkw_action_start(a, scene, NULL);
 *     tkw_advance(wheel, 75);
 *
 *     tkw_actions_destroy(a);
 *     tkw_destroy(wheel);
 *
 * In C++ the macros work too, and so does tkw_action_sequence(a, {first, second}).
 *
 * A started action is one timer of the wheel, so "Owner" and "Any thread" mean what they do in
 * tickwheel.h. Steps run on the owner, inside ticks. Actions go in the order they were started, and
 * the branches of a parallel in the order they are written.
 *
 * Every call answers TKW_INVALID (or false) for a null `actions`, and an Owner call answers
 * TKW_NOT_OWNER on another thread. Unlike the core's, a call that fails may change something: it
 * frees the steps that it was given. docs/actions.md has the full rules. */
#ifndef TICKWHEEL_ACTION_H
#define TICKWHEEL_ACTION_H

#include <stddef.h>
#include <tickwheel/state.h>
#include <tickwheel/tickwheel.h>

#ifdef __cplusplus
extern "C++" {
#include <initializer_list>
}
extern "C" {
#endif

/* The store and runner of one wheel's actions. */
typedef struct tkw_actions tkw_actions;

/* A step, or a whole tree by its outermost step. It goes stale safely. Id 0 is null. */
typedef struct {
    uint64_t id;
} tkw_action;

/* What a callback is told. It is valid until the callback returns. */
typedef struct {
    tkw_actions *actions;
    tkw_wheel *wheel;
    tkw_action action; /* the whole tree; dead once `ended` is set */
    tkw_ticks tick;
    tkw_end ended; /* TKW_END_NONE in a step; in `on_finish`, TKW_END_DONE or what cut it short */
    uint64_t flags;
    uint64_t reserved[1];
} tkw_action_event;

/* In an event's flags: tkw_action_finish is at work, so leave out sounds and the like. */
#define TKW_ACTION_SKIPPING 1u

/* It may call what a timer's callback may, and anything here but tkw_actions_destroy. */
typedef void tkw_action_fn(void *arg, const tkw_action_event *event);

/* ---- The store ---- */

typedef struct {
    uint32_t max_actions;     /* started at one time; default 2^16 */
    uint32_t max_steps;       /* of all actions, started or not; default 16 for each action. Each
                               * capacity is at most TKW_MAX_CAPACITY. */
    const tkw_memory *memory; /* copied; NULL: the store gets its own */
    uint64_t id; /* a load finds a wheel's stores by this, and then by their order of creation */
    uint64_t reserved[2];
} tkw_actions_config;

/* The bytes that a store with this config takes, all told. `config` may be NULL.
 * Any thread. O(1). 0 for a config that tkw_actions_create refuses as malformed or too large. */
TKW_API size_t tkw_actions_size(const tkw_actions_config *config);

/* Makes a store, and reserves all the memory that it will use. `config` may be NULL.
 * Any thread; not lock-free. O(1). NULL with errno EINVAL for a null wheel, a batch or a field past
 * its limit, ENOSPC if the wheel is being destroyed, ENOMEM, or as tkw_memory describes. */
TKW_API tkw_actions *tkw_actions_create(tkw_wheel *wheel, const tkw_actions_config *config);

/* Ends every action with TKW_END_DESTROYED, syncs the wheel so that they are told, and frees the
 * store. Other threads must be done with it. If the wheel was destroyed first, that ended the
 * actions, and this call only frees the store.
 * Owner. O(steps). TKW_BUSY from a callback, or while a start waits in an unsubmitted batch. */
TKW_API tkw_status tkw_actions_destroy(tkw_actions *actions);

/* ---- Routines ---- */

/* What a routine does next. Make one with the three functions below.
 * Any thread. O(1). They cannot fail, but the wait may be refused: see tkw_routine. */
typedef struct {
    uint32_t kind;
    uint64_t value;
} tkw_yield;

#define TKW_YIELD_DONE 0u
#define TKW_YIELD_TICKS 1u
#define TKW_YIELD_ACTION 2u

static inline tkw_yield tkw_yield_done(void) {
    const tkw_yield next = {TKW_YIELD_DONE, 0};
    return next;
}

/* Goes on after so many ticks; after 0, at once. */
static inline tkw_yield tkw_yield_ticks(tkw_ticks ticks) {
    const tkw_yield next = {TKW_YIELD_TICKS, ticks};
    return next;
}

/* Goes on when the action ends. One that is not started becomes part of the routine, and runs,
 * pauses and ends with it. One that is started is only watched. */
static inline tkw_yield tkw_yield_action(tkw_action action) {
    const tkw_yield next = {TKW_YIELD_ACTION, action.id};
    return next;
}

/* What a routine is told. It is valid until the routine returns. Only the library makes one, so a
 * later release may add fields at its end. */
typedef struct {
    /* `event.ended` is set in one last call if the tree ends while the routine waits. */
    tkw_action_event event;
    uint32_t resume_at; /* yours: 0 in the first call, and then what you left in it */
    /* If the last wait was refused, the routine goes on at once, and this says why: TKW_RANGE past
     * TKW_MAX_DELAY, TKW_GONE for an action that had ended, TKW_INVALID for its own tree, one
     * that waits for that, or a part of any; TKW_BUSY for a started action while this one is being
     * finished; or why the action could not be built. */
    tkw_status status;
    tkw_end awaited; /* how the action that it waited for ended; else TKW_END_NONE */
} tkw_routine;

typedef tkw_yield tkw_routine_fn(void *arg, tkw_routine *routine);

/* These let a routine read from top to bottom. Its local variables do not survive a wait, so keep
 * them in `arg`. Put at most one wait on a line, and none inside a `switch` of your own. The last
 * call of a routine that is cut short skips to TKW_ROUTINE_END. */
#define TKW_ROUTINE_BEGIN(routine)                                                                 \
    switch ((routine)->event.ended == TKW_END_NONE ? (routine)->resume_at : UINT32_MAX) {          \
    case 0:
#define TKW_ROUTINE_YIELD_AT(routine, point, next)                                                 \
    do {                                                                                           \
        (routine)->resume_at = (point);                                                            \
        return (next);                                                                             \
    case (point):;                                                                                 \
    } while (0)
#define TKW_ROUTINE_YIELD(routine, next) TKW_ROUTINE_YIELD_AT(routine, __LINE__, next)
#define TKW_WAIT(routine, ticks) TKW_ROUTINE_YIELD(routine, tkw_yield_ticks(ticks))
#define TKW_AWAIT(routine, action) TKW_ROUTINE_YIELD(routine, tkw_yield_action(action))
#define TKW_ROUTINE_END(routine)                                                                   \
    break;                                                                                         \
    default:                                                                                       \
        break;                                                                                     \
        }                                                                                          \
        return tkw_yield_done()

/* The same waits for a routine that is saved, where a line number would not outlive an edit. A
 * label is a constant from 0 to 2^31 - 2, which no other wait of the routine has or ever had. If
 * you set `resume_at` yourself, a save takes only 0 and the values of TKW_LABEL. */
#define TKW_LABEL(label) (UINT32_C(0x80000000) + (label))
#define TKW_WAIT_AT(routine, label, ticks)                                                         \
    TKW_ROUTINE_YIELD_AT(routine, TKW_LABEL(label), tkw_yield_ticks(ticks))
#define TKW_AWAIT_AT(routine, label, action)                                                       \
    TKW_ROUTINE_YIELD_AT(routine, TKW_LABEL(label), tkw_yield_action(action))

/* ---- Properties ---- */

typedef enum {
    TKW_EASE_LINEAR = 0,
    TKW_EASE_IN_QUAD,
    TKW_EASE_OUT_QUAD,
    TKW_EASE_IN_OUT_QUAD,
    TKW_EASE_IN_CUBIC,
    TKW_EASE_OUT_CUBIC,
    TKW_EASE_IN_OUT_CUBIC,
    TKW_EASE_IN_QUART,
    TKW_EASE_OUT_QUART,
    TKW_EASE_IN_OUT_QUART,
    TKW_EASE_IN_QUINT,
    TKW_EASE_OUT_QUINT,
    TKW_EASE_IN_OUT_QUINT,
    TKW_EASE_IN_SINE,
    TKW_EASE_OUT_SINE,
    TKW_EASE_IN_OUT_SINE,
    TKW_EASE_IN_EXPO,
    TKW_EASE_OUT_EXPO,
    TKW_EASE_IN_OUT_EXPO,
    TKW_EASE_IN_CIRC,
    TKW_EASE_OUT_CIRC,
    TKW_EASE_IN_OUT_CIRC,
    TKW_EASE_IN_BACK,
    TKW_EASE_OUT_BACK,
    TKW_EASE_IN_OUT_BACK,
    TKW_EASE_IN_ELASTIC,
    TKW_EASE_OUT_ELASTIC,
    TKW_EASE_IN_OUT_ELASTIC,
    TKW_EASE_IN_BOUNCE,
    TKW_EASE_OUT_BOUNCE,
    TKW_EASE_IN_OUT_BOUNCE
} tkw_easing;

/* How far along a curve is at `t`: exactly 0 up to t = 0, and exactly 1 from t = 1.
 * Any thread. O(1). NaN for an unknown easing or a NaN. */
TKW_API float tkw_easing_at(tkw_easing easing, float t);

#define TKW_ACTION_MAX_COMPONENTS 4

typedef float tkw_curve_fn(void *arg, float t); /* 0 < t < 1 */
typedef void tkw_getter_fn(void *arg, float *values);
typedef void tkw_setter_fn(void *arg, const float *values);

typedef struct {
    float *values;      /* the floats to ease, */
    tkw_getter_fn *get; /* or both of these */
    tkw_setter_fn *set;
    uint32_t components; /* default 1, at most TKW_ACTION_MAX_COMPONENTS */
    float to[TKW_ACTION_MAX_COMPONENTS];
    tkw_ticks ticks; /* 0: it jumps */
    tkw_easing easing;
    tkw_curve_fn *curve; /* your own, in place of `easing` */
    void *arg;           /* handed to `get`, `set` and `curve` */
    uint64_t reserved[4];
} tkw_property_spec;

typedef enum {
    TKW_NUMBER_DOUBLE = 0,
    TKW_NUMBER_INT32,
    TKW_NUMBER_INT64
} tkw_number_type;

typedef union {
    double real;     /* of a TKW_NUMBER_DOUBLE */
    int64_t integer; /* of the other two */
} tkw_number;

typedef tkw_number tkw_number_getter_fn(void *arg);
typedef void tkw_number_setter_fn(void *arg, tkw_number value);

/* A property that a float cannot hold. An integer is rounded to the nearest on its way, and stays
 * within its type where a curve overshoots. */
typedef struct {
    tkw_number_type type;
    tkw_easing easing;
    void *value;               /* the double, int32_t or int64_t to ease, */
    tkw_number_getter_fn *get; /* or both of these */
    tkw_number_setter_fn *set;
    tkw_number to;
    tkw_ticks ticks;     /* 0: it jumps */
    tkw_curve_fn *curve; /* your own, in place of `easing` */
    void *arg;           /* handed to `get`, `set` and `curve` */
    uint64_t reserved[4];
} tkw_number_spec;

/* ---- Building ----
 * Each of these makes one step, which serves once: give it to another step, to tkw_action_start or
 * to tkw_action_append, or cancel it. Whatever is given a step takes it over, and frees it if it
 * fails.
 *
 * One that fails gives a handle that is not alive and carries the reason, and so does all that is
 * built from it. So check only the start, which answers TKW_FULL if `max_steps` were in use,
 * TKW_RANGE for ticks past TKW_MAX_DELAY or a target that is not finite or past its type, TKW_GONE
 * for a null or stale step, and TKW_INVALID for a step given twice, a null pointer or a malformed
 * property.
 *
 * Any thread. O(1) for each step given. */

TKW_API tkw_action tkw_action_delay(tkw_actions *actions, tkw_ticks ticks);

/* Calls `fn`, and goes on within the tick. */
TKW_API tkw_action tkw_action_call(tkw_actions *actions, tkw_action_fn *fn, void *arg);

/* Calls `fn` again after each wait that it asks for, until it is done. */
TKW_API tkw_action tkw_action_routine(tkw_actions *actions, tkw_routine_fn *fn, void *arg);

/* Reads the value when the step starts, and writes it on each of the next `ticks` ticks: the last
 * time, exactly the target. tkw_action_ease is the short form for one float. */
TKW_API tkw_action tkw_action_property(tkw_actions *actions, const tkw_property_spec *spec);
TKW_API tkw_action tkw_action_ease(tkw_actions *actions, float *value, float to, tkw_ticks ticks,
                                   tkw_easing easing);

/* The same for a double or an integer, and their short forms. */
TKW_API tkw_action tkw_action_number(tkw_actions *actions, const tkw_number_spec *spec);
TKW_API tkw_action tkw_action_ease_double(tkw_actions *actions, double *value, double to,
                                          tkw_ticks ticks, tkw_easing easing);
TKW_API tkw_action tkw_action_ease_int32(tkw_actions *actions, int32_t *value, int32_t to,
                                         tkw_ticks ticks, tkw_easing easing);
TKW_API tkw_action tkw_action_ease_int64(tkw_actions *actions, int64_t *value, int64_t to,
                                         tkw_ticks ticks, tkw_easing easing);

/* Makes any of those properties move by its `to`, and gives it back. Each write reads the value and
 * adds to it, so several may move one value at once, and so may you. Any other step is malformed.
 *
 *     tkw_action_relative(a, tkw_action_ease(a, &x, +160, 16, TKW_EASE_LINEAR)) */
TKW_API tkw_action tkw_action_relative(tkw_actions *actions, tkw_action property);

/* One step after another, and all at once until the last has ended. `count` may be 0. */
TKW_API tkw_action tkw_action_sequence(tkw_actions *actions, const tkw_action *steps, size_t count);
TKW_API tkw_action tkw_action_parallel(tkw_actions *actions, const tkw_action *steps, size_t count);

/* Runs a step `rounds` times, which may be 0. */
TKW_API tkw_action tkw_action_repeat(tkw_actions *actions, uint32_t rounds, tkw_action step);

/* Runs a step again and again. After a round that took no time, the next waits for a tick. */
TKW_API tkw_action tkw_action_forever(tkw_actions *actions, tkw_action step);

/* A step that could not be built, for a builder of your own. A `reason` other than TKW_FULL,
 * TKW_RANGE or TKW_INVALID counts as TKW_GONE. */
TKW_API tkw_action tkw_action_failed(tkw_status reason);

#ifdef __cplusplus
#define TKW_SEQUENCE(actions, ...) tkw_action_sequence(actions, {__VA_ARGS__})
#define TKW_PARALLEL(actions, ...) tkw_action_parallel(actions, {__VA_ARGS__})
#else
/* For the two macros below, not for your own code. */
#define TKW_STEP_LIST(...)                                                                         \
    (const tkw_action[]){__VA_ARGS__},                                                             \
        sizeof((const tkw_action[]){__VA_ARGS__}) / sizeof(tkw_action)
#define TKW_SEQUENCE(actions, ...) tkw_action_sequence(actions, TKW_STEP_LIST(__VA_ARGS__))
#define TKW_PARALLEL(actions, ...) tkw_action_parallel(actions, TKW_STEP_LIST(__VA_ARGS__))
#endif

/* ---- Running ---- */

typedef struct {
    /* Runs once if the start answered TKW_OK, however the action ends, and after its routines were
     * told: the place to free what the steps use. It may be NULL. */
    tkw_action_fn *on_finish;
    void *arg;
    tkw_scope scope; /* the action pauses and ends with it */
    uint32_t group;  /* the tick group in which its steps run */
    /* TKW_ONCE_PER_ADVANCE: a property is written only on an advance's last tick and on its own,
     * and a repeat of nothing but properties and delays skips the rounds that an advance passes
     * over. Calls and routines keep their ticks. */
    uint64_t flags;
    uint64_t reserved[3];
} tkw_action_spec;

/* Starts an action, whose handle stays the same. A delay or property at its head counts from now.
 * A call or routine at its head runs as a timer with delay 0 does: in the open tick, or else the
 * next. Nothing runs inside this call. `spec` may be NULL.
 * Any thread. O(the steps at its head). The reason why the action could not be built; TKW_FULL: the
 * store or the wheel; TKW_GONE: the scope is closed or the store is ending; TKW_RANGE: a group that
 * the wheel lacks; TKW_INVALID: an unknown flag. These free the action. TKW_INVALID, and no change,
 * if it is in use already. */
TKW_API tkw_status tkw_action_start(tkw_actions *actions, tkw_action action,
                                    const tkw_action_spec *spec);

/* How often a routine may go on at once, and how many of an action's callbacks may append to it, in
 * one tick. What comes after waits for the next tick, so that none is endless. */
#define TKW_ACTION_MAX_CHAIN 1000u

/* Adds a last step to a sequence or parallel, at any depth. In a parallel that is running, the step
 * starts as tkw_action_start would start it.
 * Owner; or any thread for an outermost step that is not started. O(log steps) amortised, and a
 * start's cost. TKW_GONE if `parent` has ended; TKW_INVALID if it is no sequence or parallel;
 * TKW_BUSY while its start waits in a batch; and the errors of building. These free the step,
 * unless `parent` is a part of it. */
TKW_API tkw_status tkw_action_append(tkw_actions *actions, tkw_action parent, tkw_action step);

/* Ends a whole tree at once, and answers as tkw_cancel does. After a step that is in progress, no
 * other runs. Its routines and `on_finish` are told at the wheel's next intake. An action that is
 * not started is freed.
 * Any thread. O(1), and O(steps) to free them. TKW_INVALID for a part of a tree. */
TKW_API tkw_status tkw_action_cancel(tkw_actions *actions, tkw_action action);

/* Freeze a whole tree and let it go on, as tkw_pause and tkw_resume do; both are idempotent. A tree
 * that one of its own steps paused takes its next step on the tick after the resume.
 * Any thread. O(1). TKW_GONE; TKW_INVALID for a part of a tree, or one that is not started. */
TKW_API tkw_status tkw_action_pause(tkw_actions *actions, tkw_action action);
TKW_API tkw_status tkw_action_resume(tkw_actions *actions, tkw_action action);

/* Skips to the end of a whole tree, paused or not. At the wheel's next intake, with no tick, its
 * properties get their last values and its calls are made, in the order that time would have
 * brought. Then it ends as TKW_END_DONE. An endless repeat ends with its round. A routine's waits
 * take no time, and after TKW_ACTION_MAX_CHAIN calls it is cut short. A cancel still stops all
 * that. Any thread; queued as a pause is. O(1), and the steps' own cost for the owner. It fails as
 * tkw_action_pause does. */
TKW_API tkw_status tkw_action_finish(tkw_actions *actions, tkw_action action);

/* The same five, recorded in a batch of the store's wheel. Given the wheel itself, they are the
 * plain calls.
 * Any thread. They cost and fail as those do, and also answer TKW_INVALID for a null batch or
 * another wheel's, and TKW_FULL. */
TKW_API tkw_status tkw_action_start_in(tkw_actions *actions, tkw_wheel *batch, tkw_action action,
                                       const tkw_action_spec *spec);
TKW_API tkw_status tkw_action_cancel_in(tkw_actions *actions, tkw_wheel *batch, tkw_action action);
TKW_API tkw_status tkw_action_pause_in(tkw_actions *actions, tkw_wheel *batch, tkw_action action);
TKW_API tkw_status tkw_action_resume_in(tkw_actions *actions, tkw_wheel *batch, tkw_action action);
TKW_API tkw_status tkw_action_finish_in(tkw_actions *actions, tkw_wheel *batch, tkw_action action);

/* Whether the action was built and has not ended. A part of a tree counts until it is freed: when
 * it has run for the last time, or at the intake after the tree's end. Any thread. O(1). */
TKW_API bool tkw_action_alive(const tkw_actions *actions, tkw_action action);

/* ---- State ----
 * The calls of state.h cover the stores on a wheel, with their trees that are not started. These
 * name the callbacks and targets for a hash or a save, and answer as tkw_names_add does. The spec's
 * own `fn` is null. */

TKW_API tkw_status tkw_names_add_action(tkw_names *names, const tkw_name_spec *spec,
                                        tkw_action_fn *fn);
TKW_API tkw_status tkw_names_add_routine(tkw_names *names, const tkw_name_spec *spec,
                                         tkw_routine_fn *fn);
TKW_API tkw_status tkw_names_add_getter(tkw_names *names, const tkw_name_spec *spec,
                                        tkw_getter_fn *fn);
TKW_API tkw_status tkw_names_add_setter(tkw_names *names, const tkw_name_spec *spec,
                                        tkw_setter_fn *fn);
TKW_API tkw_status tkw_names_add_number_getter(tkw_names *names, const tkw_name_spec *spec,
                                               tkw_number_getter_fn *fn);
TKW_API tkw_status tkw_names_add_number_setter(tkw_names *names, const tkw_name_spec *spec,
                                               tkw_number_setter_fn *fn);
TKW_API tkw_status tkw_names_add_curve(tkw_names *names, const tkw_name_spec *spec,
                                       tkw_curve_fn *fn);

/* Name what properties write to directly: so many floats, or one number. The spec's `to_id` is
 * given the address, and answers false for one that is not of this name. TKW_INVALID also for
 * `arg_is_number`, or a count or type that no property can have. */
TKW_API tkw_status tkw_names_add_floats(tkw_names *names, const tkw_name_spec *spec,
                                        uint32_t components);
TKW_API tkw_status tkw_names_add_number(tkw_names *names, const tkw_name_spec *spec,
                                        tkw_number_type type);

/* As tkw_arrived_timer, for a tree or any part of it. */
TKW_API tkw_action tkw_arrived_action(const tkw_arrivals *arrivals, tkw_action old);

#ifdef __cplusplus
}

extern "C++" {
inline tkw_action tkw_action_sequence(tkw_actions *actions,
                                      std::initializer_list<tkw_action> steps) {
    return tkw_action_sequence(actions, steps.begin(), steps.size());
}

inline tkw_action tkw_action_parallel(tkw_actions *actions,
                                      std::initializer_list<tkw_action> steps) {
    return tkw_action_parallel(actions, steps.begin(), steps.size());
}
}
#endif

#endif
