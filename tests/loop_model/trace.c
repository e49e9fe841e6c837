#include "loop_model/trace.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "support/harness.h"

size_t loop_trace_append(loop_trace *trace, loop_event event) {
    if (trace->length == trace->room) {
        trace->room = 2 * trace->room + 256;
        loop_event *const events = realloc(trace->events, trace->room * sizeof *events);
        harness_require(events != NULL, "memory for a trace");
        trace->events = events;
    }
    trace->events[trace->length] = event;
    return trace->length++;
}

static uint64_t digest_of(uint64_t digest, const uint32_t *numbers, size_t count) {
    for (size_t i = 0; i < count; i++) {
        digest = loop_digest(digest, numbers[i]);
    }
    return digest;
}

void loop_answer_add_timer(loop_answer *answer, uint32_t name, uint32_t object,
                           const tkw_loop_timer_info *info) {
    const uint32_t numbers[] = {name,        object,      (uint32_t)info->clock, info->calls_left,
                                info->group, info->flags, info->paused,          info->own_pause,
                                info->layer};
    answer->digest = digest_of(answer->digest, numbers, COUNT_OF(numbers));
    answer->remaining += info->wheel_timer.id == 0 ? info->remaining : 0;
    answer->period += info->period;
}

void loop_answer_add_object(loop_answer *answer, uint32_t name, uint32_t parent,
                            const tkw_object_info *info) {
    const uint32_t numbers[] = {
        name,         parent,       info->rate.numerator, info->rate.denominator,
        info->pauses, info->timers, info->tickables,      info->paused};
    answer->digest += digest_of(0, numbers, COUNT_OF(numbers));
}

void loop_trace_free(loop_trace *trace) {
    free(trace->events);
    *trace = (loop_trace){0};
}

void loop_trace_keep_timeline(loop_trace *trace, bool frames) {
    size_t kept = 0;
    for (size_t i = 0; i < trace->length; i++) {
        loop_event event = trace->events[i];
        event.callback.frame = frames ? event.callback.frame : 0;
        if (event.depth > 0 && (event.callback.kind != EVENT_OP || event.op.kind != OP_INFO)) {
            trace->events[kept++] = event;
        }
    }
    trace->length = kept;
}

/* Tight enough to show one nanosecond in a run's few seconds. */
static bool near(double one, double other) {
    return fabs(one - other) <= 1e-12 * (1 + fabs(one));
}

static bool same_info(const tkw_loop_info *a, const tkw_loop_info *b) {
    return near(a->step_length, b->step_length) && near(a->step_rate, b->step_rate) &&
           a->steps == b->steps && a->frames == b->frames && a->frame_steps == b->frame_steps &&
           near(a->fraction, b->fraction) && near(a->real_time, b->real_time) &&
           near(a->game_time, b->game_time) && near(a->real_elapsed, b->real_elapsed) &&
           near(a->game_elapsed, b->game_elapsed) && near(a->dropped, b->dropped) &&
           near(a->total_dropped, b->total_dropped) && near(a->scale, b->scale) &&
           a->paused == b->paused && a->pending == b->pending && a->refused == b->refused &&
           a->key_collisions == b->key_collisions && a->owed_steps == b->owed_steps &&
           near(a->discarded, b->discarded);
}

static bool same_callback(const loop_callback *a, const loop_callback *b) {
    return a->kind == b->kind && a->name == b->name && a->ended == b->ended &&
           near(a->value, b->value) && a->step == b->step && a->frame == b->frame;
}

/* The rest of an op follows from the script and the events before it. */
static bool same_event(const loop_event *a, const loop_event *b) {
    return a->depth == b->depth && same_callback(&a->callback, &b->callback) &&
           a->op.kind == b->op.kind && a->op.name == b->op.name &&
           a->answer.status == b->answer.status && near(a->answer.remaining, b->answer.remaining) &&
           near(a->answer.period, b->answer.period) && a->answer.digest == b->answer.digest &&
           same_info(&a->answer.info, &b->answer.info);
}

size_t loop_trace_compare(const loop_trace *one, const loop_trace *other) {
    size_t at = 0;
    while (at < one->length && at < other->length &&
           same_event(&one->events[at], &other->events[at])) {
        at++;
    }
    return at == one->length && at == other->length ? TRACES_AGREE : at;
}

static void print_field(FILE *to, const char *name, double value) {
    if (value != 0) {
        fprintf(to, " %s=%.15g", name, value);
    }
}

static void print_info(const tkw_loop_info *info, FILE *to) {
    print_field(to, "steps", (double)info->steps);
    print_field(to, "frames", (double)info->frames);
    print_field(to, "frame_steps", (double)info->frame_steps);
    print_field(to, "fraction", info->fraction);
    print_field(to, "real_time", info->real_time);
    print_field(to, "game_time", info->game_time);
    print_field(to, "real_elapsed", info->real_elapsed);
    print_field(to, "game_elapsed", info->game_elapsed);
    print_field(to, "dropped", info->dropped);
    print_field(to, "total_dropped", info->total_dropped);
    print_field(to, "scale", info->scale);
    print_field(to, "paused", info->paused);
    print_field(to, "pending", (double)info->pending);
    print_field(to, "refused", (double)info->refused);
    print_field(to, "key_collisions", (double)info->key_collisions);
    print_field(to, "owed_steps", (double)info->owed_steps);
    print_field(to, "discarded", info->discarded);
}

static void print_op(const loop_op *op, const loop_answer *answer, FILE *to) {
    static const char *const names[] = {"set",
                                        "cancel",
                                        "reset",
                                        "pause",
                                        "resume",
                                        "set_period",
                                        "set_count",
                                        "skip_frame",
                                        "object_close",
                                        "object_pause",
                                        "object_set_rate",
                                        "object_resume",
                                        "hold",
                                        "object_open",
                                        "set_paused",
                                        "discard_hitch",
                                        "set_scale",
                                        "alive",
                                        "object_alive",
                                        "get_counters",
                                        "finish_lens",
                                        "wheel_set",
                                        "batch_begin",
                                        "batch_submit",
                                        "remaining",
                                        "get_info",
                                        "visit",
                                        "visit_objects",
                                        "stop_steps",
                                        "set_max_steps",
                                        "tickable_add",
                                        "tickable_remove",
                                        "tickable_set_ticking",
                                        "tickable_alive",
                                        "tickable_order",
                                        "frame",
                                        "begin",
                                        "next_step",
                                        "through",
                                        "end",
                                        "sync",
                                        "hand_over",
                                        "destroy"};
    _Static_assert(COUNT_OF(names) == OP_KINDS, "a name for each kind of call");
    static const char *const flaws[] = {"", " null_loop", " null_pointer", " reserved"};
    static const char *const statuses[] = {"OK",    "RUNNING", "GONE",      "FULL",
                                           "RANGE", "INVALID", "NOT_OWNER", "BUSY"};
    fprintf(to, "%s%s%s", op->on_worker ? "worker: " : "", names[op->kind], flaws[op->flaw]);
    print_field(to, "batch", op->batch);
    print_field(to, "name", op->name);
    print_field(to, "other", op->other);
    print_field(to, "time", op->time == NOT_A_NUMBER ? (double)NAN : (double)op->time / UNIT);
    print_field(to, "period", op->period == NOT_A_NUMBER ? (double)NAN : (double)op->period / UNIT);
    print_field(to, "number", op->number);
    print_field(to, "numerator", op->rate.numerator);
    print_field(to, "denominator", op->rate.denominator);
    print_field(to, "clock", op->clock);
    print_field(to, "group", op->group);
    if (op->flags != 0) {
        fprintf(to, " flags=%#" PRIx32, op->flags);
    }
    fprintf(to, " -> %s", answer->status < COUNT_OF(statuses) ? statuses[answer->status] : "?");
    print_field(to, "remaining", answer->remaining);
    print_field(to, "period", answer->period);
    print_field(to, "digest", (uint32_t)answer->digest);
    print_info(&answer->info, to);
}

static void print_callback(const loop_callback *callback, FILE *to) {
    static const char *const names[EVENT_KINDS] = {
        "",           "TIMER", "NOTICE", "ON_END", "PROCESS_TICK", "INTERPOLATE", "ADVANCE_TIME",
        "WHEEL_TIMER"};
    fprintf(to, "%s %" PRIu32, names[callback->kind], callback->name);
    print_field(to, "ended", callback->ended);
    print_field(to, "value", callback->value);
    print_field(to, "step", (double)callback->step);
    print_field(to, "frame", (double)callback->frame);
}

void loop_trace_print(const loop_trace *trace, size_t first, size_t end, FILE *to) {
    for (size_t at = first; at < end && at < trace->length; at++) {
        const loop_event *const event = &trace->events[at];
        fprintf(to, "%*s", 2 * (int)event->depth, "");
        if (event->callback.kind == EVENT_OP) {
            print_op(&event->op, &event->answer, to);
        } else {
            print_callback(&event->callback, to);
        }
        fputc('\n', to);
    }
}
