/* A naive wheel, written from the guarantees alone: arrays of timers, searched from end to end.
 *
 * It replays a trace. It makes each recorded call on itself and demands the recorded answer;
 * where it would run a callback, it demands that the trace has that callback next. Where the
 * guarantees leave a choice, such as the slack in a capacity, it checks that the recorded choice
 * is allowed, and follows it. */
#ifndef TICKWHEEL_TESTS_MODEL_MODEL_H
#define TICKWHEEL_TESTS_MODEL_MODEL_H

#include <setjmp.h>

#include "model/trace.h"

/* Sets `trace->fault` at the first event that breaks a guarantee, unless it has an earlier one. */
void model_judge(trace_log *trace);

/* ---- Shared by the model's own files ---- */

#define MODEL_NO_OWNER 2u
#define MODEL_OWNER_SET_ASIDE 3u /* during a parallel-for */
#define MODEL_SLACK 1024u

/* A scope's own time counts in parts, of which each of its ticks has this many. Every product of
 * the rates in a trace is a whole number of them. */
#define MODEL_PARTS ((int64_t)TRACE_DENOMINATOR * TRACE_DENOMINATOR * TRACE_DENOMINATOR)

/* A set of statuses. Where several errors apply, any of them will do. */
#define MAY(status) (1u << (status))

typedef enum {
    STAGE_IN_BATCH,
    STAGE_QUEUED,
    STAGE_PLACED
} model_stage;

/* What was done to a timer during its call. */
typedef struct {
    bool was_reset;
    tkw_ticks reset_at, reset_delay;
    tkw_ticks postponed;
} model_call;

typedef struct {
    model_stage stage;
    tkw_end ended;
    uint64_t place;
    tkw_ticks due;     /* while it is neither frozen nor in its call */
    int64_t overshoot; /* by how many parts that tick is past its exact time */
    int64_t remaining; /* in parts, while it is frozen */
    tkw_ticks period;
    uint32_t calls_left, group, flags, scope;
    bool paused, in_pass, owes_notice, holds_room;
    bool notice_is_due; /* in the intake under way */
    bool in_call;       /* until it is settled */
    model_call call;
    const trace_call *parallel_call; /* that waits to be settled */
} model_timer;

typedef struct {
    tkw_end ended;
    uint64_t pauses;
    uint32_t parent;
    tkw_rate rate;
    int64_t speed;  /* parts for each tick of the wheel */
    bool held;      /* by a pause or a rate of 0, its own or an ancestor's */
    bool is_linked; /* it has had a rate, a parent or a child */
    bool was_visited;
    uint32_t awaited_batch; /* that opened it as a child, until it is applied */
    uint64_t sibling_order;
    uint64_t close_order; /* 0: its on_end may come anywhere among the others */
    bool owes_on_end, holds_room;
    bool on_end_is_due, room_is_due; /* in the intake under way */
} model_scope;

/* A call that changes timers or scopes, and when it was made. */
typedef struct {
    const trace_op *op;
    uint32_t timer;
    uint32_t scope;
    tkw_ticks present;
    tkw_ticks pause_present;
} model_command;

typedef struct {
    uint64_t key;
    uint64_t submit_order; /* 0: it is not waiting for an intake */
    bool is_calls;         /* a parallel call's */
} model_batch;

/* Timers by place. */
typedef struct {
    uint32_t count;
    uint16_t names[TRACE_MAX_NAMES];
} model_line;

typedef struct {
    trace_log *trace;
    size_t cursor;  /* the next event */
    size_t current; /* the event that is being judged */
    uint32_t depth;
    jmp_buf *on_fault;

    tkw_ticks now, clock, horizon, advance_end;
    uint32_t owner, next_group, callbacks;
    bool tick_is_open, visiting, destroying, asleep, woken;
    tkw_ticks asleep_until;
    tkw_ticks last_set_due; /* as if its scope had no rate */
    uint32_t running;       /* the timer whose call is in progress on the owner */
    uint32_t parallel_groups;
    uint32_t passes;  /* of the group under way */
    model_line pass;  /* in progress, or stopped */
    uint32_t pass_at; /* how far it has come */
    uint64_t call_limit;
    uint64_t last_order; /* for places, closes and submits */
    uint64_t calls, full, errors, wake_ups, carried_over, key_collisions;
    bool has_had_haste;
    bool is_making_up; /* the pass has left a hastened repeat due on the same tick */

    /* Each array is indexed by serial number, or from 0 for commands. */
    uint32_t timer_count, scope_count, batch_count, batches_held, queued_count, recorded_count;
    model_timer *timers;
    model_scope *scopes;
    model_batch *batches;
    model_command *queued;   /* other threads' plain calls */
    model_command *recorded; /* all batches' calls */
} model_wheel;

static inline tkw_ticks model_later(tkw_ticks a, tkw_ticks b) {
    return a > b ? a : b;
}

static inline tkw_ticks model_until(tkw_ticks tick, tkw_ticks from) {
    return tick > from ? tick - from : 0;
}

/* model_replay.c: reading the trace. */
void model_expect(model_wheel *model, const char *what, uint64_t recorded, uint64_t expected);
void model_expect_between(model_wheel *model, const char *what, uint64_t recorded, uint64_t least,
                          uint64_t most);
void model_expect_status(model_wheel *model, tkw_status recorded, uint32_t allowed);
void model_expect_info(model_wheel *model, const trace_info *recorded, trace_info expected);
/* The callback that the trace has next, or NULL. */
const trace_call *model_peek(const model_wheel *model);
/* Demands this callback, replays what it did, and gives what it returned. */
tkw_ticks model_run_callback(model_wheel *model, trace_call expected);

static inline uint32_t model_error_if(bool applies, tkw_status status) {
    return applies ? MAY(status) : 0;
}

/* Whether the call goes on. With an error in `errors` it must not; with one in `optional` it
 * need not. */
static inline bool model_admit(model_wheel *model, const trace_answer *answer, uint32_t errors,
                               uint32_t optional) {
    model_expect_status(model, answer->status, (errors != 0 ? errors : MAY(TKW_OK)) | optional);
    return answer->status == TKW_OK;
}

static inline bool model_acts_at_once(const model_wheel *model, const trace_op *op) {
    return op->thread == model->owner && op->batch == 0;
}

static inline bool model_is_stopped(const model_wheel *model) {
    return model->pass_at < model->pass.count;
}

/* model_calls.c and model_owner.c: what each call answers. */
void model_perform(model_wheel *model, const trace_op *op, const trace_answer *answer);
void model_perform_as_owner(model_wheel *model, const trace_op *op, const trace_answer *answer);

/* model_timers.c: what calls do to timers. */
tkw_ticks model_first_open_tick(const model_wheel *model);
tkw_ticks model_present(const model_wheel *model, uint32_t thread);
tkw_ticks model_horizon(const model_wheel *model);
bool model_timer_alive(const model_wheel *model, uint32_t name);
bool model_scope_alive(const model_wheel *model, uint32_t name);
bool model_is_frozen(const model_wheel *model, const model_timer *timer);
bool model_is_counting(const model_wheel *model, uint32_t name);
/* The scope's ticks that TKW_ONCE_PER_ADVANCE passes over, for a timer in its call. */
tkw_ticks model_skipped(const model_wheel *model, uint32_t name);
/* The scope's ticks to the next call if the one in progress returns `returned`, or TKW_NEVER. */
tkw_ticks model_next_delay(const model_wheel *model, uint32_t name, tkw_ticks returned);
/* For a timer whose call has returned. */
void model_rearm(model_wheel *model, uint32_t name, tkw_ticks delay);
trace_info model_describe(const model_wheel *model, uint32_t name, tkw_ticks present);
tkw_status model_apply(model_wheel *model, const model_command *command);
/* For a timer whose scope was `before`, and has another speed or hold now. */
void model_follow_scope(model_wheel *model, uint32_t name, const model_scope *before,
                        const model_command *command);

/* model_scopes.c: families, pauses and rates. */
bool model_is_within(const model_wheel *model, uint32_t name, uint32_t ancestor);
void model_open(model_wheel *model, const trace_op *op);
void model_close(model_wheel *model, uint32_t name, tkw_end cause, bool in_order);
tkw_status model_apply_to_scope(model_wheel *model, const model_command *command);
trace_info model_describe_scope(const model_wheel *model, uint32_t name);
void model_visit_scopes(model_wheel *model);

/* model_passes.c: the passes of a group, or with `groups` of the closing. False at a stop. */
bool model_run_group(model_wheel *model, uint32_t group);

/* model_ticks.c: intakes and ticks. */
void model_join_line(const model_wheel *model, model_line *line, uint32_t name);
void model_apply_batch(model_wheel *model, uint32_t name);
void model_give_notice(model_wheel *model, uint32_t name);
void model_apply_queued(model_wheel *model);
void model_intake(model_wheel *model);
void model_tick_begin(model_wheel *model);
void model_tick_through(model_wheel *model, uint32_t group);
void model_tick_end(model_wheel *model);
/* Gives what tkw_tick_some answers. */
tkw_status model_tick_some(model_wheel *model, uint32_t most_calls);
void model_advance(model_wheel *model, tkw_ticks ticks);
void model_visit(model_wheel *model, uint32_t scope);
void model_destroy(model_wheel *model);
/* The first tick on which the owner has something to do, or TKW_NEVER. */
tkw_ticks model_next_work(const model_wheel *model);

#endif
