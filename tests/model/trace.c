#include "model/trace.h"

#include <inttypes.h>
#include <stdlib.h>

#include "support/harness.h"

size_t trace_append(trace_log *trace, uint32_t depth) {
    if (trace->length == trace->room) {
        trace->room = trace->room * 2 + 256;
        trace_event *const grown = realloc(trace->events, trace->room * sizeof *grown);
        harness_require(grown != NULL, "memory");
        trace->events = grown;
    }
    trace->events[trace->length] = (trace_event){.depth = depth};
    return trace->length++;
}

void trace_free(trace_log *trace) {
    free(trace->events);
    *trace = (trace_log){0};
}

const char *trace_op_name(trace_op_kind kind) {
    static const char *const names[OP_KINDS] = {"set",
                                                "after",
                                                "every",
                                                "cancel",
                                                "reset",
                                                "postpone",
                                                "pause",
                                                "resume",
                                                "set_period",
                                                "set_count",
                                                "scope_close",
                                                "scope_pause",
                                                "scope_set_rate",
                                                "scope_resume",
                                                "scope_open",
                                                "alive",
                                                "scope_alive",
                                                "now",
                                                "get_counters",
                                                "is_owner",
                                                "own",
                                                "batch_begin",
                                                "batch_submit",
                                                "(the clock moves)",
                                                "set_horizon",
                                                "next_wake",
                                                "sleep_end",
                                                "query",
                                                "visit",
                                                "scope_query",
                                                "visit_scopes",
                                                "get_stats",
                                                "sleep_begin",
                                                "tick",
                                                "advance",
                                                "tick_begin",
                                                "tick_through",
                                                "tick_end",
                                                "tick_some",
                                                "set_parallel",
                                                "sync",
                                                "disown",
                                                "destroy"};
    return names[kind];
}

static void print_nonzero(const char *label, uint64_t value, FILE *to) {
    if (value != 0) {
        fprintf(to, " %s%" PRIu64, label, value);
    }
}

static void print_rate(tkw_rate rate, FILE *to) {
    if ((rate.numerator | rate.denominator) != 0) {
        fprintf(to, " rate=%" PRIu32 "/%" PRIu32, rate.numerator, rate.denominator);
    }
}

static void print_info(const trace_info *info, FILE *to) {
    print_nonzero("remaining=", info->remaining, to);
    print_nonzero("period=", info->period, to);
    print_nonzero("calls_left=", info->calls_left, to);
    print_nonzero("paused=", info->paused, to);
    print_nonzero("in=", info->scope, to);
    print_nonzero("pauses=", info->pauses, to);
    print_nonzero("timers=", info->timers, to);
    print_rate(info->rate, to);
}

static void print_op(const trace_op *op, const trace_answer *answer, FILE *to) {
    fprintf(to, "%s%s", op->thread != 0 ? "[thread 1] " : "", trace_op_name(op->kind));
    print_nonzero("batch=", op->batch, to);
    print_nonzero("timer=", op->timer, to);
    print_nonzero("scope=", op->scope, to);
    print_nonzero("", op->number, to);
    print_rate(op->rate, to);
    print_nonzero("at=", op->at, to);
    print_nonzero("period=", op->period, to);
    print_nonzero("count=", op->count, to);
    print_nonzero("group=", op->group, to);
    print_nonzero("flags=", op->flags, to);
    print_nonzero("flaw=", op->flaw, to);
    fprintf(to, " -> %s", tkw_status_text(answer->status));
    print_nonzero("", answer->value, to);
    print_info(&answer->info, to);
    print_nonzero("pending=", answer->pending, to);
    print_nonzero("calls=", answer->calls, to);
    print_nonzero("refused=", answer->refused, to);
    print_nonzero("carried_over=", answer->carried_over, to);
    print_nonzero("key_collisions=", answer->key_collisions, to);
    print_nonzero("wakes=", answer->wakes, to);
}

static void print_call(const trace_call *call, FILE *to) {
    static const char *const kinds[] = {"", "CALL timer", "ON_END scope", "VISIT timer",
                                        "VISIT scope"};
    fprintf(to, "%s=%" PRIu32, kinds[call->kind], call->name);
    print_nonzero("tick=", call->tick, to);
    print_nonzero("missed=", call->missed, to);
    print_nonzero("ended=", call->ended, to);
    print_nonzero("parallel_pass=", call->pass, to);
    print_nonzero("units=", call->units, to);
    print_nonzero("thread=", call->thread, to);
    print_nonzero("batch=", call->batch, to);
    print_info(&call->info, to);
    print_nonzero("returns ", call->returned, to);
}

void trace_print(const trace_log *trace, size_t lines, FILE *to) {
    const tkw_config *const config = &trace->config;
    fprintf(to, "wheel:");
    print_nonzero("max_timers=", config->max_timers, to);
    print_nonzero("max_scopes=", config->max_scopes, to);
    print_nonzero("max_commands=", config->max_commands, to);
    print_nonzero("max_linked_scopes=", config->max_linked_scopes, to);
    print_nonzero("clock=", trace->has_clock, to);
    print_nonzero("groups=", config->groups, to);
    print_nonzero("max_passes=", config->max_passes, to);
    print_nonzero("start=", config->start, to);
    print_nonzero("uses_left=", trace->uses_left, to);
    print_nonzero("places_left=", trace->places_left, to);
    const size_t end = trace->fault_at < trace->length ? trace->fault_at + 1 : trace->length;
    for (size_t i = end > lines ? end - lines : 0; i < end; i++) {
        const trace_event *const event = &trace->events[i];
        fprintf(to, "\n%6zu %*s", i, (int)event->depth * 2, "");
        if (event->call.kind == EVENT_OP) {
            print_op(&event->op, &event->answer, to);
        } else {
            print_call(&event->call, to);
        }
    }
    fprintf(to, "\nfault at %zu: %s%s\n%s\n", trace->fault_at, trace->fault, trace->expected,
            trace->detour_fault);
}
