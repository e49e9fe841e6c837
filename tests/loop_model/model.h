/* A naive loop: arrays that are searched from end to end, and whole numbers for every time. */
#ifndef TICKWHEEL_TESTS_LOOP_MODEL_MODEL_H
#define TICKWHEEL_TESTS_LOOP_MODEL_MODEL_H

#include "loop_model/subject.h"

#define MODEL_CLOCKS 4
#define MODEL_MAX_QUEUED 4096
#define NS_PER_UNIT UINT64_C(100000)
#define NS_PER_MS UINT64_C(1000000)

/* Times are in nanoseconds, steps or frames. */
typedef struct {
    uint64_t now;
    uint64_t frame_start, frame_end;
    bool open; /* a step or frame is */
    uint32_t next_group;
} model_clock;

typedef enum {
    THING_NONE, /* or one whose room is free again */
    THING_TIMER,
    THING_OBJECT,
    THING_TICKABLE,
    THING_WHEEL_TIMER
} thing_kind;

typedef struct {
    thing_kind kind;
    loop_op spec;
    tkw_end ended;
    uint64_t place; /* in the set order; for an object, in the order of closing */
    /* A timer's. Call n, from 0, is due `first + n * period` of its own time after `origin`. Those
     * two are in parts: see parts_per_tick. */
    bool applied;
    uint64_t origin;
    int64_t first, period;
    int64_t rate;        /* its object's, in parts of one */
    bool keeps_its_turn; /* and so is due at `turn` */
    uint64_t turn;
    uint64_t periods;
    uint32_t calls;
    bool paused, skipping, frozen; /* frozen: by either of those, or by its object */
    uint64_t frozen_at;
    uint64_t counts_from; /* the clock's time before this has not counted for it */
    bool in_pass, was_reset;
    /* An object's. */
    uint32_t pauses;
    uint64_t seniority; /* among its siblings */
    uint64_t awaited;   /* until the batch that opened it is applied, its key and 1 */
    /* A tickable's. */
    bool ticking;
    bool follows[NAME_COUNT];
    /* A wheel timer's. */
    uint64_t due_tick;
} model_thing;

/* A call that waits for the owner. */
typedef struct {
    loop_op op;
    uint64_t origin;
    uint32_t batch; /* its serial number; 0 for a plain call */
} model_call;

typedef struct {
    uint32_t serial;
    uint32_t key;
} model_batch;

typedef struct {
    bool held;
    uint32_t batch; /* the slot of the open batch that it waits in */
    int64_t scale;
} model_lens;

typedef struct {
    loop_setup setup;
    model_clock clocks[MODEL_CLOCKS];
    model_thing things[NAME_COUNT];
    uint32_t names; /* all that are in use are below this */
    uint64_t last_place;
    uint32_t running; /* the timer or tickable that is in its call */
    uint32_t running_object;
    bool in_callback, destroying;
    model_call queued[MODEL_MAX_QUEUED];
    uint32_t queued_count;
    model_batch open_batches[BATCH_SLOTS], submitted[MODEL_MAX_QUEUED];
    uint32_t submitted_count, last_batch;
    bool paused;
    int64_t scale;
    model_lens lenses[LENS_SLOTS];
    uint64_t scaled_ns; /* all that the frames brought, what was dropped included */
    uint64_t due_steps; /* likewise */
    uint64_t game_lead;
    bool discards;
    double game_residue, real_residue;
    double behind, average; /* of the smoothing */
    uint32_t averaged;
    tkw_loop_info info;
} model;

#define FOR_EACH_THING(m, thing, of_kind)                                                          \
    for (model_thing * (thing) = (m)->things; (thing) < (m)->things + (m)->names; (thing)++)       \
        if ((thing)->kind == (of_kind))

static inline bool model_is_time(uint32_t clock) {
    return clock == TKW_GAME_TIME || clock == TKW_REAL_TIME;
}

static inline bool model_alive(const model_thing *thing) {
    return thing->kind != THING_NONE && thing->ended == TKW_END_NONE;
}

/* ---- model_objects.c ---- */

/* These take NAME_NULL for no object. */
bool loop_model_is_within(const model *m, uint32_t object, uint32_t ancestor);
bool loop_model_object_is_held(const model *m, uint32_t object);
int64_t loop_model_parts_in_one(const model *m);
int64_t loop_model_rate(const model *m, uint32_t object);

void loop_model_close_object(model *m, uint32_t name);

/* For an open object: a pause, a resume, a new rate, or the open that a batch has recorded. */
tkw_status loop_model_change_object(model *m, const loop_op *op);

void loop_model_visit(model *m, uint32_t object, loop_answer *answer);
void loop_model_visit_objects(model *m, loop_answer *answer);

/* ---- model_time.c ---- */

/* Moves the clocks' ends, and fills in the info. */
void loop_model_measure_frame(model *m, int64_t elapsed);
void loop_model_stop_steps(model *m, tkw_steps_left left);

/* ---- model_timers.c ---- */

void loop_model_call_back(model *m, const model_thing *thing, loop_event_kind kind, double value);

/* What a delay counts from, for a timer that is set or reset now. */
uint64_t loop_model_origin(const model *m, const model_thing *timer);

double loop_model_remaining(const model *m, const model_thing *timer);

/* Gives a timer its object's rate, and freezes or thaws it, by its own pause, its skip and its
 * object. */
void loop_model_follow_pauses(model *m, model_thing *timer);

/* Makes a set or change take effect. */
tkw_status loop_model_apply(model *m, const model_call *call);

void loop_model_apply_plain_calls(model *m);

/* Both tell whether they ran a callback. */
bool loop_model_intake(model *m);
bool loop_model_pass(model *m, uint32_t clock, uint32_t group);

/* ---- model_frames.c ---- */

/* Any of the calls that a callback may not make. */
tkw_status loop_model_run(model *m, const loop_op *op);

#endif
