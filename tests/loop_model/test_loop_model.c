/* Seeded random runs of the loop, judged by the model. MODEL_SEED and MODEL_RUNS in the
 * environment choose the first seed and the number of seeds. */
#include <inttypes.h>
#include <stdlib.h>

#include "loop_model/verdict.h"
#include "support/testing.h"

enum {
    SAMPLE_RUNS = 300
};

typedef struct {
    relay_pair relay;
    uint64_t seed; /* 0 between runs */
} fixture;

static int start(void **state) {
    fixture *const f = harness_calloc(1, sizeof *f);
    relay_start(&f->relay);
    *state = f;
    return 0;
}

/* cmocka comes here after a failed assertion or a crash too. */
static int finish(void **state) {
    fixture *const f = *state;
    if (f->seed != 0) {
        print_error("To repeat: MODEL_SEED=%" PRIu64
                    " MODEL_RUNS=1 make test ONLY=tests/loop_model\n",
                    f->seed);
    }
    relay_stop(&f->relay);
    free(f);
    return 0;
}

static uint64_t setting(const char *name, uint64_t otherwise) {
    const char *const text = getenv(name);
    if (text != NULL && (*text < '1' || *text > '9')) {
        fail_msg("%s must be a positive number, not '%s'", name, text);
    }
    return text != NULL ? strtoull(text, NULL, 10) : otherwise;
}

static void check_seeds(fixture *f, loop_check check, uint32_t runs) {
    const uint64_t first = setting("MODEL_SEED", 1);
    const uint64_t count = setting("MODEL_RUNS", HARNESS_SANITIZED ? runs / 4 : runs);
    for (f->seed = first; f->seed - first < count; f->seed++) {
        loop_script script;
        loop_script_from_seed(&script, f->seed);
        assert_true(loop_verdict(&script, check, &f->relay));
    }
    f->seed = 0;
}

static void the_loop_agrees_with_the_model(void **state) {
    check_seeds(*state, CHECK_MODEL, 250);
}

static void the_owner_a_worker_and_a_batch_give_one_timeline(void **state) {
    check_seeds(*state, CHECK_ROUTES, 48);
}

static void nothing_on_steps_depends_on_the_frame_rate(void **state) {
    check_seeds(*state, CHECK_FRAME_RATES, 32);
}

static void rollbacks_loads_and_imports_leave_the_trace(void **state) {
    fixture *const f = *state;
    check_seeds(f, CHECK_DETOURS, 60);
    uint32_t taken = 1u << DETOUR_TAKE;
    for (uint64_t seed = 1; seed <= 4; seed++) {
        loop_script script;
        loop_script_from_seed(&script, seed);
        loop_trace trace = loop_drive(&script, RUN_WITH_DETOURS, &loop_library, &f->relay);
        taken |= trace.detours;
        loop_trace_free(&trace);
    }
    assert_int_equal(taken, (1u << DETOURS) - 1);
}

/* ---- Checking the checker. The model stands in for the library, so these do not depend on it. */

typedef struct {
    uint32_t statuses;
    uint32_t
        routes[OP_KINDS]; /* that succeeded: a bit for each mix of worker, batch and callback */
    uint32_t flaws;
    uint32_t endings[EVENT_KINDS];
    uint32_t clocks_called;
    bool missed, dropped, collided;
} coverage;

static void add_trace(coverage *seen, const loop_trace *trace) {
    uint32_t clocks[NAME_COUNT] = {0};
    for (const loop_event *event = trace->events; event < trace->events + trace->length; event++) {
        const loop_op *const op = &event->op;
        const loop_callback *const callback = &event->callback;
        seen->endings[callback->kind] |= 1u << callback->ended;
        if (callback->kind == EVENT_TIMER) {
            seen->clocks_called |= 1u << clocks[callback->name];
            seen->missed |= callback->value > 0;
        } else if (callback->kind == EVENT_OP) {
            const uint32_t route =
                (op->on_worker ? 1u : 0) + (op->batch != 0 ? 2 : 0) + (event->depth != 0 ? 4 : 0);
            clocks[op->name] = op->kind == OP_SET ? op->clock : clocks[op->name];
            seen->routes[op->kind] |= event->answer.status == TKW_OK ? 1u << route : 0;
            seen->statuses |= 1u << event->answer.status;
            seen->flaws |= 1u << op->flaw;
            seen->dropped |= event->answer.info.dropped > 0;
            seen->collided |= event->answer.info.key_collisions > 0;
        }
    }
}

static void the_driver_reaches_every_call_route_status_and_callback(void **state) {
    (void)state;
    coverage seen = {0};
    for (uint64_t seed = 1; seed <= SAMPLE_RUNS; seed++) {
        loop_script script;
        loop_script_from_seed(&script, seed);
        script.bytes[SETTING_ENDINGS] = 0;
        loop_trace trace = loop_drive(&script, RUN_AS_WRITTEN, &loop_model, NULL);
        add_trace(&seen, &trace);
        loop_trace_free(&trace);
    }
    for (uint32_t kind = 0; kind < OP_KINDS; kind++) {
        assert_int_not_equal(seen.routes[kind], 0);
        assert_true(kind > OP_OBJECT_OPEN || seen.routes[kind] == 0xff);
    }
    for (uint32_t kind = 0; kind < EVENT_KINDS; kind++) {
        assert_int_not_equal(seen.endings[kind], 0);
    }
    const uint32_t by_object = 1u << TKW_END_SCOPE_CLOSED | 1u << TKW_END_DESTROYED;
    assert_int_equal(seen.endings[EVENT_ON_END], by_object);
    assert_int_equal(seen.endings[EVENT_NOTICE],
                     by_object | 1u << TKW_END_DONE | 1u << TKW_END_CANCELLED);
    assert_int_equal(seen.statuses, (2u << TKW_BUSY) - 1);
    assert_int_equal(seen.flaws, (2u << FLAW_RESERVED) - 1);
    assert_int_equal(seen.clocks_called, (2u << TKW_FRAMES) - 1);
    assert_true(seen.missed && seen.dropped && seen.collided);
}

/* Each is the model with one fault, which falsifies its trace. */
static loop_answer call_early(void *loop, const loop_op *op) {
    loop_op changed = *op;
    changed.time -= op->kind == OP_SET && op->time > 0 && op->time < UNIT;
    return loop_model.call(loop, &changed);
}

static loop_answer lose_a_notice(void *loop, const loop_op *op) {
    loop_op changed = *op;
    changed.flags &= op->kind == OP_SET && op->name == 20 ? ~TKW_NOTIFY_END : ~0u;
    return loop_model.call(loop, &changed);
}

static loop_answer accept_a_cycle(void *loop, const loop_op *op) {
    const loop_answer answer = loop_model.call(loop, op);
    if (op->kind == OP_TICKABLE_ORDER && answer.status == TKW_INVALID) {
        return (loop_answer){.status = TKW_OK};
    }
    return answer;
}

static loop_answer lose_a_nanosecond(void *loop, const loop_op *op) {
    loop_answer answer = loop_model.call(loop, op);
    answer.remaining -= answer.remaining > 0 ? 1e-9 : 0;
    return answer;
}

static loop_answer drop_a_workers_pause(void *loop, const loop_op *op) {
    loop_op changed = *op;
    changed.kind = op->kind == OP_PAUSE && op->on_worker ? OP_RESUME : op->kind;
    return loop_model.call(loop, &changed);
}

static loop_answer count_from_the_frames_start(void *loop, const loop_op *op) {
    loop_op changed = *op;
    changed.flags |= op->kind == OP_SET ? TKW_COUNT_THIS_FRAME : 0;
    return loop_model.call(loop, &changed);
}

static void a_falsified_trace_is_refused(void **state) {
    (void)state;
    const struct {
        loop_call_fn *call;
        loop_check check;
    } faults[] = {{call_early, CHECK_MODEL},
                  {lose_a_notice, CHECK_MODEL},
                  {accept_a_cycle, CHECK_MODEL},
                  {lose_a_nanosecond, CHECK_MODEL},
                  {drop_a_workers_pause, CHECK_ROUTES},
                  {count_from_the_frames_start, CHECK_FRAME_RATES}};
    for (size_t i = 0; i < COUNT_OF(faults); i++) {
        const loop_subject faulty = {loop_model.create, faults[i].call, loop_model.release, NULL};
        /* Against a model with the same fault, only the runs' own timelines can differ. */
        const loop_subject *const judge = faults[i].check == CHECK_MODEL ? &loop_model : &faulty;
        bool refused = false;
        for (uint64_t seed = 1; seed <= SAMPLE_RUNS && !refused; seed++) {
            loop_script script;
            loop_script_from_seed(&script, seed);
            refused = !loop_passes(&script, faults[i].check, &faulty, judge, NULL, NULL);
            assert_true(
                loop_passes(&script, faults[i].check, &loop_model, &loop_model, NULL, stderr));
        }
        assert_true(refused);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(the_loop_agrees_with_the_model, start, finish),
        cmocka_unit_test_setup_teardown(the_owner_a_worker_and_a_batch_give_one_timeline, start,
                                        finish),
        cmocka_unit_test_setup_teardown(nothing_on_steps_depends_on_the_frame_rate, start, finish),
        cmocka_unit_test_setup_teardown(rollbacks_loads_and_imports_leave_the_trace, start, finish),
        cmocka_unit_test(the_driver_reaches_every_call_route_status_and_callback),
        cmocka_unit_test(a_falsified_trace_is_refused),
    };
    return cmocka_run_group_tests_name("loop model", tests, NULL, NULL);
}
