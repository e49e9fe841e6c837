/* The record of one run: every call made on a wheel, its answer, and every callback. The driver
 * writes it from the real wheel, and the model then judges it. */
#ifndef TICKWHEEL_TESTS_MODEL_TRACE_H
#define TICKWHEEL_TESTS_MODEL_TRACE_H

#include <stddef.h>
#include <stdio.h>
#include <tickwheel/tickwheel.h>

#include "support/round_trip.h"

/* Timers, scopes and batches go by serial numbers from 1, which are never reused. */
#define TRACE_NULL 0u
#define TRACE_FORGED UINT32_MAX
#define TRACE_MAX_NAMES 4096u
#define TRACE_FALSE_HANDLES 64u

/* A rate's denominator divides the first, and is 1 but in so many generations of a family. */
#define TRACE_DENOMINATOR 12u
#define TRACE_FRACTIONAL_DEPTH 3u

typedef enum {
    OP_SET,
    OP_AFTER,
    OP_EVERY,
    OP_CANCEL,
    OP_RESET,
    OP_POSTPONE,
    OP_PAUSE,
    OP_RESUME,
    OP_SET_PERIOD,
    OP_SET_COUNT,
    OP_SCOPE_CLOSE,
    OP_SCOPE_PAUSE,
    OP_SCOPE_RATE,
    OP_SCOPE_RESUME,
    OP_SCOPE_OPEN,
    OP_ALIVE,
    OP_SCOPE_ALIVE,
    OP_NOW,
    OP_COUNTERS,
    OP_IS_OWNER,
    OP_OWN,
    OP_BATCH_BEGIN,
    OP_BATCH_SUBMIT,
    OP_CLOCK, /* not a call: the clock hook's value moves */
    /* The owner's calls. */
    OP_SET_HORIZON,
    OP_NEXT_WAKE,
    OP_SLEEP_END,
    OP_QUERY,
    OP_VISIT,
    OP_SCOPE_QUERY,
    OP_VISIT_SCOPES,
    OP_STATS,
    /* The owner's calls that a callback may not make. */
    OP_SLEEP_BEGIN,
    OP_TICK,
    OP_ADVANCE,
    OP_TICK_BEGIN,
    OP_TICK_THROUGH,
    OP_TICK_END,
    OP_TICK_SOME,
    OP_SET_PARALLEL,
    OP_SYNC,
    OP_DISOWN,
    OP_DESTROY,
    OP_KINDS
} trace_op_kind;

typedef enum {
    FLAW_NONE,
    FLAW_NULL_POINTER, /* the spec, the callback or the result */
    FLAW_RESERVED
} trace_flaw;

typedef struct {
    trace_op_kind kind;
    trace_flaw flaw;
    uint32_t thread; /* 0 or 1 */
    uint32_t batch;  /* the stand-in that the call is made on */
    uint32_t timer;
    uint32_t scope; /* for a new scope, its parent */
    /* the delay, period, count, tick, group or key; whether there is an on_end or a parallel-for */
    uint64_t number;
    tkw_rate rate;
    tkw_ticks at;
    tkw_ticks period;
    uint32_t count;
    uint32_t group;
    uint32_t flags;
} trace_op;

/* Of a timer or of a scope. */
typedef struct {
    tkw_ticks remaining;
    tkw_ticks period;
    uint32_t calls_left;
    uint32_t scope; /* or the parent */
    uint32_t group, flags;
    uint32_t pauses; /* its own */
    uint32_t timers;
    tkw_rate rate;
    bool paused;
} trace_info;

typedef struct {
    tkw_status status; /* TKW_FULL for a null handle, whatever the reason */
    uint32_t wakes;    /* calls of the wake hook */
    uint64_t value;    /* the new serial number, the tick, or the truth */
    trace_info info;
    uint64_t pending, calls, refused, carried_over, key_collisions;
    uint64_t full, wake_ups;
} trace_answer;

typedef enum {
    EVENT_OP,
    EVENT_CALL, /* a notice too */
    EVENT_ON_END,
    EVENT_VISIT,
    EVENT_SCOPE_VISIT
} trace_event_kind;

typedef struct {
    trace_event_kind kind;
    uint32_t name;
    tkw_ticks tick;
    uint64_t missed;
    tkw_end ended;
    trace_info info;
    tkw_ticks returned; /* by a visitor: whether to go on */
    /* Of a parallel call. */
    uint32_t pass; /* a serial number */
    uint32_t units;
    uint32_t thread;
    uint32_t batch; /* 0 once the names are used up */
} trace_call;

/* What happens inside an event follows it, one deeper. */
typedef struct {
    uint32_t depth;
    trace_op op;
    trace_answer answer;
    trace_call call;
} trace_event;

typedef struct {
    tkw_config config; /* with no field left to its default */
    bool has_clock;
    bool has_wake;
    uint32_t uses_left; /* see insides_start_near_wraps; 0 if it is not used */
    uint32_t places_left;
    trace_event *events;
    size_t length;
    size_t room;
    const char *fault; /* NULL if all is well */
    size_t fault_at;
    char expected[200];
    char detour_fault[256];
    trip_counts detours;
} trace_log;

/* The position of a new, zeroed event. It moves the earlier ones. */
size_t trace_append(trace_log *trace, uint32_t depth);

void trace_free(trace_log *trace);

const char *trace_op_name(trace_op_kind kind);

/* The wheel's settings, the last `lines` events up to the fault, and the fault. */
void trace_print(const trace_log *trace, size_t lines, FILE *to);

#endif
