/* Seeded random runs of the wheel, judged by the model. MODEL_SEED and MODEL_RUNS in the
 * environment choose the first seed and the number of seeds. */
#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "model/model.h"
#include "model/verdict.h"
#include "support/testing.h"

enum {
    DEFAULT_RUNS = HARNESS_SANITIZED ? 150 : 600,
    SAMPLE_RUNS = 120,
    MAX_STEPS = 600
};

typedef struct {
    relay_pair relay;
    size_t size;
    uint8_t script[MAX_STEPS * DRIVER_STEP_BYTES];
} seeded_run;

static int start(void **state) {
    seeded_run *const run = harness_calloc(1, sizeof *run);
    relay_start(&run->relay);
    *state = run;
    return 0;
}

/* Empty between runs. It is global because signal handlers and sanitizers pass no argument. */
static char how_to_repeat[100];

static void say_how_to_repeat(void) {
    const ssize_t written = write(STDERR_FILENO, how_to_repeat, (uint16_t)strlen(how_to_repeat));
    (void)written;
}

/* A run that hangs is ended by the time-out's SIGTERM. */
static void on_termination(int signal_number) {
    say_how_to_repeat();
    _exit(128 + signal_number);
}

/* The sanitizers call these as they report. */
TKW_API void on_address_error(void) __asm__("__asan_on_error");
void on_address_error(void) {
    say_how_to_repeat();
}

TKW_API void on_undefined_behaviour(void) __asm__("__ubsan_on_report");
void on_undefined_behaviour(void) {
    say_how_to_repeat();
}

/* cmocka comes here after a failed assertion or a crash too. */
static int finish(void **state) {
    seeded_run *const run = *state;
    say_how_to_repeat();
    how_to_repeat[0] = '\0';
    relay_stop(&run->relay);
    free(run);
    return 0;
}

static void write_script(seeded_run *run, uint64_t seed) {
    seed *= UINT64_C(0x9e3779b97f4a7c15);
    run->size = (20 + harness_random(&seed, MAX_STEPS - 20)) * DRIVER_STEP_BYTES;
    for (size_t i = 0; i < run->size; i++) {
        run->script[i] = (uint8_t)harness_random(&seed, 256);
    }
}

static trace_log trace_of(seeded_run *run, uint64_t seed) {
    trace_log trace = {0};
    write_script(run, seed);
    driver_run(run->script, run->size, &run->relay, &trace);
    return trace;
}

static uint64_t number_from_environment(const char *name, uint64_t otherwise) {
    const char *const text = getenv(name);
    if (text == NULL) {
        return otherwise;
    }
    char *end = NULL;
    const uint64_t number = strtoull(text, &end, 10);
    if (*end != '\0' || number == 0 || *text == '-') {
        fail_msg("%s must be a positive number, not '%s'", name, text);
    }
    return number;
}

static void the_wheel_agrees_with_the_model(void **state) {
    seeded_run *const run = *state;
    const uint64_t first = number_from_environment("MODEL_SEED", 1);
    const uint64_t runs = number_from_environment("MODEL_RUNS", DEFAULT_RUNS);
    for (uint64_t i = 0; i < runs; i++) {
        (void)snprintf(how_to_repeat, sizeof how_to_repeat,
                       "To repeat: MODEL_SEED=%" PRIu64
                       " MODEL_RUNS=1 make test ONLY=tests/model\n",
                       first + i);
        write_script(run, first + i);
        assert_true(verdict_on(run->script, run->size, &run->relay));
    }
    how_to_repeat[0] = '\0';
}

static void the_driver_reaches_every_call_status_ending_and_detour(void **state) {
    uint32_t statuses = 0;
    uint32_t endings = 0;
    uint32_t wakes = 0;
    trip_counts detours = {0};
    uint32_t routes[OP_KINDS] = {0};
    bool succeeded[OP_KINDS] = {0};
    for (uint64_t seed = 1; seed <= SAMPLE_RUNS; seed++) {
        trace_log trace = trace_of(*state, seed);
        for (const trace_event *event = trace.events; event < trace.events + trace.length;
             event++) {
            const trace_op *const op = &event->op;
            endings |= 1u << event->call.ended;
            if (event->call.kind == EVENT_OP) {
                statuses |= MAY(event->answer.status);
                wakes += event->answer.wakes;
                succeeded[op->kind] |= event->answer.status == TKW_OK;
                routes[op->kind] |=
                    1u << (op->thread + (op->batch != 0 ? 2 : 0) + (event->depth != 0 ? 4 : 0));
            }
        }
        trip_add(&detours, trace.detours);
        trace_free(&trace);
    }
    assert_true(detours.rollbacks > SAMPLE_RUNS / 2 && detours.loads > SAMPLE_RUNS / 2);
    assert_true(detours.exports > SAMPLE_RUNS / 4);
    assert_int_equal(statuses, MAY(TKW_MORE + 1) - 1);
    assert_int_equal(endings, (2u << TKW_END_DESTROYED) - 1);
    assert_true(wakes > 0);
    for (uint32_t kind = 0; kind < OP_KINDS; kind++) {
        assert_true(succeeded[kind]);
        assert_true(kind < OP_CANCEL || kind > OP_SCOPE_OPEN || routes[kind] == 0xff);
    }
}

/* Each falsifies an event, if it is of the right kind. */
typedef bool falsify_fn(trace_event *event);

static bool fire_early(trace_event *event) {
    event->call.tick--;
    return event->call.kind == EVENT_CALL;
}

static bool fire_another(trace_event *event) {
    event->call.name++;
    return event->call.kind == EVENT_CALL;
}

static bool give_another_cause(trace_event *event) {
    const bool is_ending = event->call.ended > TKW_END_DONE;
    event->call.ended = TKW_END_DONE;
    return is_ending;
}

static bool lose_a_timer(trace_event *event) {
    return event->answer.pending-- > 0;
}

static bool cancel_a_dead_timer(trace_event *event) {
    const bool was_gone = event->answer.status == TKW_GONE;
    event->answer.status = TKW_OK;
    return was_gone && event->op.kind == OP_CANCEL && event->op.timer == TRACE_FORGED;
}

static bool wake_twice(trace_event *event) {
    return event->answer.wakes++ == 1;
}

static bool miscount_units(trace_event *event) {
    return event->call.units++ != 0;
}

static bool stop_after_the_last_call(trace_event *event) {
    const bool closed_the_tick = event->op.kind == OP_TICK_SOME && event->answer.status == TKW_OK;
    event->answer.status = TKW_MORE;
    return closed_the_tick;
}

static void the_model_refuses_a_falsified_trace(void **state) {
    falsify_fn *const falsifiers[] = {
        fire_early,          fire_another, give_another_cause, lose_a_timer,
        cancel_a_dead_timer, wake_twice,   miscount_units,     stop_after_the_last_call};
    for (size_t i = 0; i < COUNT_OF(falsifiers); i++) {
        bool falsified = false;
        for (uint64_t seed = 1; seed <= SAMPLE_RUNS && !falsified; seed++) {
            trace_log trace = trace_of(*state, seed);
            for (size_t at = 0; at < trace.length && !falsified; at++) {
                trace_event event = trace.events[at];
                falsified = falsifiers[i](&event);
                if (falsified) {
                    trace.events[at] = event;
                    model_judge(&trace);
                    assert_non_null(trace.fault);
                    assert_int_equal(trace.fault_at, at);
                }
            }
            trace_free(&trace);
        }
        assert_true(falsified);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(the_wheel_agrees_with_the_model, start, finish),
        cmocka_unit_test_setup_teardown(the_driver_reaches_every_call_status_ending_and_detour,
                                        start, finish),
        cmocka_unit_test_setup_teardown(the_model_refuses_a_falsified_trace, start, finish),
    };
    harness_require(signal(SIGTERM, on_termination) != SIG_ERR, "a signal handler");
    return cmocka_run_group_tests_name("model", tests, NULL, NULL);
}
