/* The record of one run of a loop: every call made on it, its answer, and every callback. */
#ifndef TICKWHEEL_TESTS_LOOP_MODEL_TRACE_H
#define TICKWHEEL_TESTS_LOOP_MODEL_TRACE_H

#include <stddef.h>
#include <stdio.h>
#include <tickwheel/loop.h>

/* Timers, objects and tickables go by serial numbers from 1, which are never reused. */
#define NAME_NULL 0u
#define NAME_FORGED 255u
#define NAME_COUNT 256u

/* Times and scales are whole ten-thousandths, so that the model needs no floating point. */
#define UNIT INT64_C(10000)
#define NOT_A_NUMBER INT64_MIN

/* The driver's objects are at most this deep, so that their rates are whole parts of one. */
#define MOST_DEPTH 3
#define RATE_DENOMINATOR 6
#define RATE_PARTS (RATE_DENOMINATOR * RATE_DENOMINATOR * RATE_DENOMINATOR)

#define BATCH_SLOTS 3 /* 0 is the loop itself */
#define PAUSE_LENSES 2
#define LENS_SLOTS 5 /* the pause lenses, and then the scale lenses */

typedef enum {
    /* Any thread's calls that a batch records. */
    OP_SET,
    OP_CANCEL,
    OP_RESET,
    OP_PAUSE,
    OP_RESUME,
    OP_SET_PERIOD,
    OP_SET_COUNT,
    OP_SKIP,
    OP_OBJECT_CLOSE,
    OP_OBJECT_PAUSE,
    OP_OBJECT_RATE,
    OP_OBJECT_RESUME,
    OP_HOLD,
    /* Any thread's calls that act at once. */
    OP_OBJECT_OPEN,
    OP_SET_PAUSED,
    OP_DISCARD,
    OP_SET_SCALE,
    OP_ALIVE,
    OP_OBJECT_ALIVE,
    OP_COUNTERS,
    OP_FINISH_LENS,
    OP_WHEEL_SET, /* a plain timer on a clock's wheel */
    OP_BATCH_BEGIN,
    OP_BATCH_SUBMIT,
    /* The owner's calls. */
    OP_REMAINING,
    OP_INFO,
    OP_VISIT, /* of one object, or of the loop */
    OP_VISIT_OBJECTS,
    OP_STOP_STEPS,
    OP_SET_MAX_STEPS,
    OP_TICKABLE_ADD,
    OP_TICKABLE_REMOVE,
    OP_TICKABLE_TICKING,
    OP_TICKABLE_ALIVE,
    OP_TICKABLE_ORDER,
    /* The owner's calls that a callback may not make. */
    OP_FRAME,
    OP_BEGIN,
    OP_NEXT_STEP,
    OP_THROUGH,
    OP_END,
    OP_SYNC,
    OP_HAND_OVER, /* a disown, and an own on the other thread */
    OP_DESTROY,
    OP_KINDS
} loop_op_kind;

typedef enum {
    FLAW_NONE,
    FLAW_NULL_LOOP,
    FLAW_NULL_POINTER, /* the spec of a timer or tickable, or the result of a question */
    FLAW_RESERVED
} loop_flaw;

typedef struct {
    loop_op_kind kind;
    loop_flaw flaw;
    bool on_worker;
    uint32_t batch; /* the slot of the batch that the call is made on, begins or submits */
    uint32_t name;  /* what the call is about or makes, or a lens's slot */
    uint32_t other; /* the object or parent of what it makes, or the later tickable */
    int64_t time;   /* a delay, a frame's length or a scale */
    int64_t period;
    uint32_t number; /* a count, key, cap or truth */
    tkw_rate rate;
    uint32_t clock;
    uint32_t group;
    uint32_t flags; /* a timer's; otherwise a bit for each loop_event_kind that has a callback */
} loop_op;

typedef enum {
    EVENT_OP,
    EVENT_TIMER,
    EVENT_NOTICE,
    EVENT_ON_END,
    EVENT_PROCESS_TICK,
    EVENT_INTERPOLATE,
    EVENT_ADVANCE_TIME,
    EVENT_WHEEL_TIMER,
    EVENT_KINDS
} loop_event_kind;

typedef struct {
    loop_event_kind kind;
    uint32_t name;
    tkw_end ended;
    double value;  /* a tickable's, or a timer's missed periods */
    uint64_t step; /* the open or last one; both are 0 while the loop is being destroyed */
    uint64_t frame;
} loop_callback;

typedef struct {
    tkw_status status;  /* TKW_FULL for a null handle, and TKW_GONE for false */
    double remaining;   /* in a visit, the sum of the loop timers' */
    double period;      /* likewise */
    uint64_t digest;    /* of the rest that a visit was told */
    tkw_loop_info info; /* also for the counters */
} loop_answer;

/* Adds a number to a digest. */
static inline uint64_t loop_digest(uint64_t digest, uint64_t number) {
    digest = (digest + number + 1) * UINT64_C(0x9e3779b97f4a7c15);
    return digest ^ digest >> 31;
}

/* Add what a visit is told to its answer. Objects may come in any order. */
void loop_answer_add_timer(loop_answer *answer, uint32_t name, uint32_t object,
                           const tkw_loop_timer_info *info);
void loop_answer_add_object(loop_answer *answer, uint32_t name, uint32_t parent,
                            const tkw_object_info *info);

/* What happens inside an event follows it, one deeper. */
typedef struct {
    uint32_t depth;
    loop_callback callback; /* or, if its kind is EVENT_OP, the next two */
    loop_op op;
    loop_answer answer;
} loop_event;

typedef struct {
    loop_event *events;
    size_t length;
    size_t room;
    uint32_t detours; /* a bit for each loop_detour that was taken */
} loop_trace;

#define TRACES_AGREE SIZE_MAX

/* Gives the position of the new event. It moves the earlier ones. */
size_t loop_trace_append(loop_trace *trace, loop_event event);

void loop_trace_free(loop_trace *trace);

/* Keeps the callbacks and what they do, and with `frames` false forgets which frame that was in. */
void loop_trace_keep_timeline(loop_trace *trace, bool frames);

/* The position of the first event that differs, or TRACES_AGREE. */
size_t loop_trace_compare(const loop_trace *one, const loop_trace *other);

/* The events from `first` to before `end`, as far as there are any, a line each. */
void loop_trace_print(const loop_trace *trace, size_t first, size_t end, FILE *to);

#endif
