/* The driver leaves out the few sequences of calls for which the manual allows more than one
 * outcome. So two runs can be compared event by event. */
#include "loop_model/driver.h"

#include <stdlib.h>

#include "support/harness.h"

enum {
    MAX_REACTIONS = 500,
    REACTIONS_A_FRAME = 40, /* enough to use up a frame's passes */
    REACTIONS_A_STEP = 5,   /* too few to use up a step's: what is left then waits for a frame */
    SETUP_LINES = 100,
    RUN_LENGTH = 4800 /* 24 steps of 20 ms */
};

typedef struct {
    loop_op spec;
    uint8_t reaction;
    uint32_t calls;
    bool closed;
    uint32_t ancestors;
} driven;

typedef struct {
    const loop_script *script;
    loop_run_kind kind;
    const loop_subject *subject;
    void *loop;
    loop_trace trace;
    uint32_t depth;
    bool small; /* the capacities are */
    /* Nothing shows when a closed object's parts end, or the order of one intake's notices. */
    bool plain_endings;
    bool has_controls;
    driven things[NAME_COUNT];
    uint32_t names;
    bool batch_open[BATCH_SLOTS], lens_held[LENS_SLOTS];
    bool queued;        /* a worker's call may be waiting */
    uint32_t awaited;   /* on_ends of closed objects */
    bool awaited_alone; /* a worker may have closed that one, so it has no order with others */
    bool just_begun;    /* a frame, of which nothing has run */
    bool reset, closed; /* since batches were last sure to be applied */
    bool finishing;
    bool frame_open, batch_may_wait;
    uint32_t reactions, recent_reactions;
    uint64_t recent; /* the frame or step that those were in */
} driver;

static bool by_one_route(const driver *d) {
    return d->kind >= RUN_BY_OWNER && d->kind <= RUN_BY_BATCH;
}

static bool on_steps(const driver *d) {
    return d->kind >= RUN_1_STEP_A_FRAME;
}

static bool makes_a_thing(loop_op_kind kind) {
    return kind == OP_SET || kind == OP_OBJECT_OPEN || kind == OP_TICKABLE_ADD ||
           kind == OP_WHEEL_SET;
}

/* ---- Making calls ---- */

static tkw_status perform(driver *d, loop_op op) {
    const size_t at = loop_trace_append(&d->trace, (loop_event){.depth = d->depth++, .op = op});
    const bool batch_waited = d->batch_may_wait;
    d->batch_may_wait &= op.kind != OP_FRAME && op.kind != OP_SYNC;
    loop_answer answer = d->subject->call(d->loop, &op);
    d->batch_may_wait |= op.kind == OP_BATCH_SUBMIT || (batch_waited && answer.status != TKW_OK);
    if (answer.status == TKW_OK && (op.kind == OP_BEGIN || op.kind == OP_END)) {
        d->frame_open = op.kind == OP_BEGIN;
    }
    d->depth--;
    for (uint32_t name = 1; d->plain_endings && op.kind == OP_INFO && name <= d->names; name++) {
        if (d->things[name].closed) {
            answer.info.pending = answer.info.refused = 0;
        }
    }
    d->trace.events[at].answer = answer;
    return answer.status;
}

static void submit(driver *d, uint32_t slot, bool on_worker) {
    if (slot == 0 || d->batch_open[slot]) {
        d->batch_open[slot] = false;
        (void)perform(d, (loop_op){.kind = OP_BATCH_SUBMIT, .batch = slot, .on_worker = on_worker});
    }
}

static void submit_all(driver *d) {
    for (uint32_t slot = 1; slot < BATCH_SLOTS; slot++) {
        if (d->batch_open[slot]) {
            submit(d, slot, false);
        }
    }
}

static void apply_queued_calls(driver *d) {
    d->queued = false;
    (void)perform(d, (loop_op){.kind = OP_INFO});
}

/* An owner's call that fails, or that another thread makes at once, need not apply the queued
 * calls first. So one that surely does goes before it, or after it where the order cannot show. */
static tkw_status call(driver *d, loop_op op, const uint8_t *line) {
    const bool by_owner = !op.on_worker && op.batch == 0;
    const bool ends = op.kind == OP_CANCEL || op.kind == OP_OBJECT_CLOSE;
    if ((d->queued && by_owner && ends) || (d->small && makes_a_thing(op.kind))) {
        apply_queued_calls(d);
    }
    if (op.batch != 0 && !d->batch_open[op.batch]) {
        d->batch_open[op.batch] = true;
        (void)perform(d, (loop_op){.kind = OP_BATCH_BEGIN,
                                   .batch = op.batch,
                                   .on_worker = op.on_worker,
                                   .number = by_one_route(d) ? 0 : line[BYTE_NUMBER] % 3u});
    }
    const tkw_status status = perform(d, op);
    d->queued |= op.on_worker;
    if (d->queued && by_owner) {
        apply_queued_calls(d);
    }
    if (op.batch != 0 && !by_one_route(d) && line[BYTE_ROUTE] / 32 % 2 == 0) {
        submit(d, op.batch, op.on_worker);
    }
    return status;
}

/* ---- Choosing calls ---- */

/* One of the things that `maker` made, mostly a recent one; in a callback, often its own. */
static uint32_t pick(const driver *d, loop_op_kind maker, uint8_t byte, uint32_t self) {
    if (byte >= 250) {
        return byte % 2 == 0 ? NAME_NULL : NAME_FORGED;
    }
    const uint32_t own = maker == OP_OBJECT_OPEN ? d->things[self].spec.other : self;
    if (byte < 80 && own != NAME_NULL && d->things[own].spec.kind == maker) {
        return own;
    }
    uint32_t back = byte % (byte >= 220 ? 24u : maker == OP_OBJECT_OPEN ? 3 : 6);
    uint32_t found = NAME_NULL;
    for (uint32_t name = d->names; name > 0; name--) {
        if (d->things[name].spec.kind == maker) {
            found = name;
            if (back-- == 0) {
                break;
            }
        }
    }
    return found;
}

static void choose_names(const driver *d, loop_op *op, const uint8_t *line, uint32_t self) {
    const loop_op_kind kind = op->kind;
    if (makes_a_thing(kind)) {
        const bool bound = d->has_controls ? kind != OP_WHEEL_SET && line[BYTE_NAME] % 4 != 0
                                           : (kind == OP_SET || kind == OP_TICKABLE_ADD) &&
                                                 line[BYTE_NAME] % 2 == 1;
        op->name = d->names + 1;
        op->other = bound ? pick(d, OP_OBJECT_OPEN, line[BYTE_OTHER], self) : NAME_NULL;
        if (kind == OP_OBJECT_OPEN && d->things[op->other].ancestors == MOST_DEPTH - 1) {
            op->other = d->things[op->other].spec.other;
        }
    } else if (kind <= OP_SKIP || kind == OP_ALIVE || kind == OP_REMAINING) {
        op->name = pick(d, OP_SET, line[BYTE_NAME], self);
    } else if (kind <= OP_OBJECT_RESUME || kind == OP_OBJECT_ALIVE ||
               (kind == OP_VISIT && line[BYTE_OTHER] % 2 == 0)) {
        op->name = pick(d, OP_OBJECT_OPEN, line[BYTE_NAME], self);
    } else if (kind >= OP_TICKABLE_REMOVE && kind <= OP_TICKABLE_ORDER) {
        op->name = pick(d, OP_TICKABLE_ADD, line[BYTE_NAME], self);
        op->other = kind == OP_TICKABLE_ORDER ? pick(d, OP_TICKABLE_ADD, line[BYTE_OTHER], 0) : 0;
    }
}

/* Times that depend on what the call is about. In parts of a rate, the longest would overflow the
 * model's numbers. */
static void choose_times(const driver *d, loop_op *op, const uint8_t *line) {
    const loop_op *spec = &d->things[op->name].spec;
    if (op->kind == OP_RESET) {
        op->time = loop_script_delay(line, spec->clock, spec->flags);
    } else if (op->kind == OP_SET_PERIOD) {
        op->period = loop_script_period(line, spec->clock, spec->flags);
    }
    if (d->has_controls) {
        op->time = op->time == 1000000000 * UNIT ? 20000 * UNIT : op->time;
        op->period = op->period == 1000000000 * UNIT ? 20000 * UNIT : op->period;
    }
}

static bool is_closed_or_orphan(const driver *d, uint32_t object) {
    while (object != NAME_NULL && !d->things[object].closed) {
        object = d->things[object].spec.other;
    }
    return object != NAME_NULL;
}

static bool has_on_end(const driver *d, uint32_t object) {
    return (d->things[object].spec.flags >> EVENT_ON_END & 1) != 0;
}

static bool may_be_a_workers(const driver *d, const loop_op *op) {
    return (op->on_worker && op->batch == 0) || (by_one_route(d) && d->depth == 0);
}

static bool has_one_outcome(const driver *d, const loop_op *op) {
    switch (op->kind) {
    case OP_OBJECT_CLOSE:
        return !has_on_end(d, op->name) ||
               (!d->awaited_alone && (d->awaited == 0 || !may_be_a_workers(d, op)));
    case OP_HOLD:
        return !d->small && !d->lens_held[op->name];
    case OP_WHEEL_SET:
        return !d->small; /* a wheel's capacity has slack */
    case OP_OBJECT_OPEN:
        return !(d->small && d->plain_endings);
    case OP_TICKABLE_ORDER:
        return !d->plain_endings ||
               (d->things[op->name].spec.other == 0 && d->things[op->other].spec.other == 0);
    case OP_DESTROY:
        return d->depth > 0 || op->on_worker || op->batch != 0;
    default:
        return true;
    }
}

/* False for what the manual says differs by route: a batch's close has not happened yet, a queued
 * reset is dropped by a later end, and a frame's first interpolate comes before its batches. */
static bool suits_every_route(const driver *d, const loop_op *op) {
    const bool ends = op->kind == OP_CANCEL || op->kind == OP_OBJECT_CLOSE;
    const bool opens_a_child = op->kind == OP_OBJECT_OPEN && op->other != NAME_NULL;
    return !((op->kind <= OP_OBJECT_RESUME || opens_a_child) && d->just_begun) &&
           !(ends && d->reset) && !(op->kind == OP_TICKABLE_ORDER && d->closed) &&
           !(makes_a_thing(op->kind) && is_closed_or_orphan(d, op->other));
}

static bool suits_steps(const driver *d, loop_op_kind kind) {
    if (d->depth == 0) {
        return makes_a_thing(kind) || kind == OP_TICKABLE_ORDER;
    }
    return kind != OP_SKIP && kind != OP_HOLD && kind != OP_SET_PAUSED && kind != OP_SET_SCALE &&
           kind != OP_SET_MAX_STEPS && kind != OP_DISCARD && kind != OP_COUNTERS;
}

/* Fits the call to the kind of run. False if it has no place there. */
static bool adapt(const driver *d, loop_op *op) {
    const bool outside = d->depth == 0;
    if (by_one_route(d) || (on_steps(d) && outside)) {
        op->on_worker = outside && d->kind == RUN_BY_WORKER && op->kind <= OP_WHEEL_SET;
        op->batch = outside && d->kind == RUN_BY_BATCH && op->kind <= OP_SET_SCALE ? 1 : 0;
    }
    if (d->plain_endings && op->kind == OP_OBJECT_OPEN) {
        op->flags = 0;
    }
    if (d->plain_endings && op->kind == OP_SET && op->other != NAME_NULL) {
        op->flags &= ~TKW_NOTIFY_END;
    }
    return has_one_outcome(d, op) && !(makes_a_thing(op->kind) && op->name == NAME_FORGED) &&
           !(by_one_route(d) && outside && !suits_every_route(d, op)) &&
           !(on_steps(d) && !suits_steps(d, op->kind));
}

static void note_success(driver *d, const loop_op *op, const uint8_t *line) {
    if (makes_a_thing(op->kind)) {
        d->things[++d->names] =
            (driven){.spec = *op,
                     .reaction = line[BYTE_REACTION],
                     .ancestors = op->other != NAME_NULL ? d->things[op->other].ancestors + 1 : 0};
    } else if (op->kind == OP_OBJECT_CLOSE && has_on_end(d, op->name)) {
        d->awaited += !d->things[op->name].closed;
        d->awaited_alone = d->awaited > 0 && may_be_a_workers(d, op);
    } else if (op->kind == OP_HOLD || op->kind == OP_FINISH_LENS) {
        d->lens_held[op->name] = op->kind == OP_HOLD;
    } else if (op->kind >= OP_FRAME && op->kind <= OP_SYNC) {
        const bool applied_batches = op->kind != OP_NEXT_STEP && op->kind != OP_THROUGH;
        d->just_begun = op->kind == OP_BEGIN;
        d->reset &= !applied_batches;
        d->closed &= !applied_batches;
    }
    d->things[op->name].closed |= op->kind == OP_OBJECT_CLOSE;
}

static void run_line(driver *d, size_t number, uint32_t self) {
    const uint8_t *const line = d->script->bytes + number * LOOP_LINE_BYTES;
    loop_op op = loop_script_op(d->script, line, on_steps(d));
    choose_names(d, &op, line, self);
    choose_times(d, &op, line);
    if (!adapt(d, &op)) {
        return;
    }
    if (op.kind == OP_BATCH_SUBMIT) {
        submit(d, op.batch, op.on_worker);
        return;
    }
    if (d->kind == RUN_BY_BATCH && op.kind >= OP_FRAME) {
        submit_all(d);
    }
    d->reset |= d->depth == 0 && op.kind == OP_RESET;
    d->closed |= d->depth == 0 && op.kind == OP_OBJECT_CLOSE;
    const tkw_status status = call(d, op, line);
    if (status == TKW_OK || status == TKW_RUNNING) {
        note_success(d, &op, line);
    }
}

/* ---- Callbacks ---- */

static bool may_react(driver *d, const loop_callback *callback) {
    const uint64_t when = on_steps(d) ? callback->step : callback->frame;
    d->recent_reactions = when == d->recent ? d->recent_reactions : 0;
    d->recent = when;
    return !d->finishing && callback->kind != EVENT_WHEEL_TIMER &&
           !(d->plain_endings && callback->kind == EVENT_NOTICE) && d->reactions < MAX_REACTIONS &&
           d->recent_reactions < (on_steps(d) ? REACTIONS_A_STEP : REACTIONS_A_FRAME);
}

/* A thing's callbacks do nothing, run the same line each time, or go through the script. */
static void on_callback(void *listener, loop_callback callback) {
    driver *d = listener;
    driven *thing = &d->things[callback.name];
    (void)loop_trace_append(&d->trace, (loop_event){.depth = d->depth++, .callback = callback});
    if (callback.kind == EVENT_ON_END && thing->closed) {
        d->awaited--;
        d->awaited_alone = false;
    }
    const uint32_t manner = thing->reaction % 4;
    const uint32_t lines = manner == 3 || callback.ended != TKW_END_NONE ? 2 : 1;
    for (uint32_t i = 0; manner != 0 && i < lines && may_react(d, &callback); i++) {
        d->reactions++;
        d->recent_reactions++;
        const size_t line = thing->reaction + (manner == 1 ? i : thing->calls++);
        run_line(d, 1 + line % (d->script->lines - 1), callback.name);
    }
    d->depth--;
}

/* ---- Detours ---- */

static bool is_at_rest(const driver *d) {
    return !d->frame_open && !d->batch_may_wait && !d->batch_open[1] && !d->batch_open[2];
}

static void come_to_rest(driver *d) {
    submit_all(d);
    d->finishing = true;
    (void)perform(d, (loop_op){.kind = OP_END});
    (void)perform(d, (loop_op){.kind = OP_SYNC});
    d->finishing = false;
}

/* The false future is some of the script's own lines. The driver rolls back with the loop. */
static void roll_back(driver *d, uint64_t *seed, loop_detour back) {
    driver *const before = harness_calloc(1, sizeof *before);
    *before = *d;
    d->subject->detour(d->loop, DETOUR_TAKE);
    for (uint32_t lines = harness_random(seed, 40); lines != 0; lines--) {
        run_line(d, 1 + harness_random(seed, (uint32_t)d->script->lines - 1), NAME_NULL);
    }
    if (!is_at_rest(d)) {
        come_to_rest(d);
    }
    d->subject->detour(d->loop, back);
    before->trace.events = d->trace.events;
    before->trace.room = d->trace.room;
    *d = *before;
    free(before);
}

static void maybe_detour(driver *d, size_t number) {
    const uint8_t *const line = d->script->bytes + number * LOOP_LINE_BYTES;
    uint64_t seed = loop_digest(line[BYTE_REACTION], line[BYTE_ROUTE]);
    const uint32_t choice = harness_random(&seed, 24);
    if (choice < 2 && !is_at_rest(d)) {
        come_to_rest(d);
    }
    if (choice >= 8 || !is_at_rest(d)) {
        return;
    }
    if (d->subject->detour != NULL) {
        const loop_detour detour = DETOUR_RESTORE + harness_random(&seed, DETOURS - DETOUR_RESTORE);
        if (detour <= DETOUR_LOAD_BACK) {
            roll_back(d, &seed, detour);
        } else {
            d->subject->detour(d->loop, detour);
        }
        d->trace.detours |= 1u << detour;
    }
    apply_queued_calls(d); /* as a detour has */
}

/* ---- Runs ---- */

static void run_frames(driver *d) {
    static const int64_t lengths[][4] = {{200, 200, 200, 200},
                                         {400, 400, 400, 400},
                                         {1600, 1600, 1600, 1600},
                                         {70, 70, 90, 70},
                                         {130, 670, 0, 400}};
    for (int64_t time = 0, frame = 0; time < RUN_LENGTH; frame++) {
        const int64_t length = lengths[d->kind - RUN_1_STEP_A_FRAME][frame % 4];
        (void)perform(d, (loop_op){.kind = OP_FRAME, .time = length});
        time += length;
    }
    while (perform(d, (loop_op){.kind = OP_INFO}) == TKW_OK &&
           d->trace.events[d->trace.length - 1].answer.info.owed_steps != 0) {
        (void)perform(d, (loop_op){.kind = OP_FRAME});
    }
}

static bool is_unordered(const driver *d, const loop_callback *callback) {
    return callback->kind == EVENT_NOTICE
               ? d->plain_endings
               : callback->kind == EVENT_ON_END && callback->ended == TKW_END_DESTROYED;
}

/* Sorts each row of endings that may come in any order. None of them makes a call. */
static void sort_unordered_endings(driver *d) {
    loop_event *const events = d->trace.events;
    for (size_t i = 1; i < d->trace.length; i++) {
        for (size_t at = i; at > 0; at--) {
            const loop_callback one = events[at - 1].callback;
            const loop_callback next = events[at].callback;
            if (!is_unordered(d, &one) || !is_unordered(d, &next) || one.kind != next.kind ||
                one.name < next.name) {
                break;
            }
            events[at - 1].callback = next;
            events[at].callback = one;
        }
    }
}

loop_trace loop_drive(const loop_script *script, loop_run_kind kind, const loop_subject *subject,
                      relay_pair *relay) {
    driver d = {.script = script,
                .kind = kind,
                .subject = subject,
                .plain_endings = script->bytes[SETTING_ENDINGS] % 2 == 1};
    loop_setup setup = {loop_script_settings(script), relay, on_callback, &d};
    loop_settings *settings = &setup.settings;
    if (kind >= RUN_BY_OWNER) { /* room comes back at a time that differs by route */
        settings->max_timers = settings->max_objects = 1024;
        settings->max_tickables = settings->max_dependencies = 1024;
    }
    if (on_steps(&d)) {
        settings->steps = 1;
        settings->span_ns = 20000000;
        settings->max_steps = TKW_NO_STEP_CAP;
        settings->max_elapsed = settings->smoothing = 0;
    }
    d.has_controls = settings->has_controls;
    d.small = settings->max_timers < NAME_COUNT;
    d.loop = subject->create(&setup);
    for (size_t line = 1; line < script->lines && !(on_steps(&d) && line > SETUP_LINES); line++) {
        run_line(&d, line, NAME_NULL);
        if (kind == RUN_WITH_DETOURS) {
            maybe_detour(&d, line);
        }
    }
    if (on_steps(&d)) {
        run_frames(&d);
    }
    submit_all(&d);
    d.finishing = true;
    harness_require(perform(&d, (loop_op){.kind = OP_DESTROY}) == TKW_OK, "destroying the loop");
    subject->release(d.loop);
    sort_unordered_endings(&d);
    return d.trace;
}
