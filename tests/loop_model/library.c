/* The driver's calls, made on a real loop through the public headers alone. */
#include <math.h>

#include "loop_model/library.h"
#include "support/harness.h"

/* The time comes from the wheels, because tkw_loop_get_info would apply the queued calls. */
static void report(const named *self, loop_event_kind kind, tkw_end ended, double value) {
    const real_loop *real = self->real;
    if (real->is_muted) {
        return;
    }
    loop_callback callback = {kind, (uint32_t)(self - real->names), ended, value, 0, 0};
    harness_require(real->setup.relay->running == real->owner, "a callback on the owner");
    if (!real->destroying) {
        callback.step = tkw_now(tkw_loop_wheel(real->fronts[0], TKW_STEPS));
        callback.frame = tkw_now(tkw_loop_wheel(real->fronts[0], TKW_FRAMES));
    }
    real->setup.on_callback(real->setup.listener, callback);
}

static void check_call(const named *self, const tkw_loop_call *call, uint64_t timer) {
    harness_require(call->loop == self->real->fronts[0] && call->user == self->real &&
                        call->timer.id == timer,
                    "the right loop, user and timer in a call");
}

static void on_timer(void *arg, const tkw_loop_call *call) {
    const named *self = arg;
    check_call(self, call, self->handle);
    report(self, call->ended == TKW_END_NONE ? EVENT_TIMER : EVENT_NOTICE, call->ended,
           (double)call->missed);
}

static void on_end(void *self, const tkw_loop_call *call) {
    check_call(self, call, 0);
    report(self, EVENT_ON_END, call->ended, (double)call->missed);
}

static void on_process_tick(void *self, double value) {
    report(self, EVENT_PROCESS_TICK, TKW_END_NONE, value);
}

static void on_interpolate(void *self, double value) {
    report(self, EVENT_INTERPOLATE, TKW_END_NONE, value);
}

static void on_advance_time(void *self, double value) {
    report(self, EVENT_ADVANCE_TIME, TKW_END_NONE, value);
}

static tkw_ticks on_wheel_timer(void *self, const tkw_call *call) {
    report(self, EVENT_WHEEL_TIMER, call->ended, (double)call->missed);
    return TKW_STOP;
}

static double number_of(int64_t time) {
    return time == NOT_A_NUMBER ? (double)NAN : (double)time / UNIT;
}

static tkw_status status_of(bool truth) {
    return truth ? TKW_OK : TKW_GONE;
}

static bool has(const loop_op *op, loop_event_kind callback) {
    return (op->flags >> callback & 1) != 0;
}

static tkw_status set_timer(real_loop *real, tkw_loop *loop, const loop_op *op) {
    const tkw_loop_spec spec = {.fn = on_timer,
                                .arg = &real->names[op->name],
                                .clock = (tkw_loop_clock)op->clock,
                                .delay = number_of(op->time),
                                .period = number_of(op->period),
                                .count = op->number,
                                .group = op->group,
                                .flags = op->flags,
                                .object = {real->names[op->other].handle},
                                .reserved = {op->flaw == FLAW_RESERVED}};
    tkw_loop_timer timer = {1};
    const tkw_status status =
        tkw_loop_set(loop, op->flaw == FLAW_NULL_POINTER ? NULL : &spec, &timer);
    harness_require((status == TKW_OK) == (timer.id != 0), "a timer's handle on success alone");
    real->names[op->name].handle = timer.id;
    return status;
}

static tkw_status open_object(real_loop *real, tkw_loop *loop, const loop_op *op) {
    const tkw_object_spec spec = {.on_end = has(op, EVENT_ON_END) ? on_end : NULL,
                                  .arg = &real->names[op->name],
                                  .parent = {real->names[op->other].handle},
                                  .rate = op->rate,
                                  .reserved = {op->flaw == FLAW_RESERVED}};
    real->names[op->name].handle = tkw_object_open(loop, &spec).id;
    return real->names[op->name].handle != 0 ? TKW_OK : TKW_FULL;
}

static tkw_status add_tickable(real_loop *real, tkw_loop *loop, const loop_op *op) {
    const tkw_tickable_spec spec = {
        .process_tick = has(op, EVENT_PROCESS_TICK) ? on_process_tick : NULL,
        .interpolate = has(op, EVENT_INTERPOLATE) ? on_interpolate : NULL,
        .advance_time = has(op, EVENT_ADVANCE_TIME) ? on_advance_time : NULL,
        .arg = &real->names[op->name],
        .group = op->group,
        .object = {real->names[op->other].handle},
        .reserved = {op->flaw == FLAW_RESERVED}};
    tkw_tickable tickable = {1};
    const tkw_status status =
        tkw_tickable_add(loop, op->flaw == FLAW_NULL_POINTER ? NULL : &spec, &tickable);
    harness_require((status == TKW_OK) == (tickable.id != 0), "a tickable's on success alone");
    real->names[op->name].handle = tickable.id;
    return status;
}

static tkw_status set_on_wheel(real_loop *real, tkw_loop *loop, const loop_op *op) {
    const tkw_spec spec = {.fn = on_wheel_timer,
                           .arg = &real->names[op->name],
                           .delay = op->number,
                           .group = op->group};
    return tkw_set(tkw_loop_wheel(loop, (tkw_loop_clock)op->clock), &spec, NULL);
}

typedef struct {
    const real_loop *real;
    loop_answer *answer;
} visit;

static uint32_t name_of(const real_loop *real, uint64_t handle) {
    uint32_t name = 0;
    while (real->names[name].handle != handle) {
        harness_require(++name < NAME_COUNT, "a handle that the loop has given");
    }
    return name;
}

static bool add_timer(void *arg, tkw_loop_timer timer, const tkw_loop_timer_info *info) {
    const visit *v = arg;
    const named *self = info->arg;
    harness_require(timer.id != 0 ? info->fn == on_timer && timer.id == self->handle
                                  : info->fn == NULL && info->wheel_fn == on_wheel_timer,
                    "a timer's callback and handle in a visit");
    loop_answer_add_timer(v->answer, (uint32_t)(self - v->real->names),
                          name_of(v->real, info->object.id), info);
    return true;
}

static bool add_object(void *arg, tkw_object object, const tkw_object_info *info) {
    const visit *v = arg;
    const uint32_t name = name_of(v->real, object.id);
    harness_require(info->on_end != NULL
                        ? info->on_end == on_end && info->arg == &v->real->names[name]
                        : info->arg == NULL,
                    "an object's on_end in a visit");
    loop_answer_add_object(v->answer, name, name_of(v->real, info->parent.id), info);
    return true;
}

static tkw_status get_counters(const tkw_loop *loop, loop_answer *answer) {
    tkw_loop_counters counters = {0};
    const tkw_status status = tkw_loop_get_counters(loop, &counters);
    answer->info = (tkw_loop_info){.frames = counters.frames,
                                   .steps = counters.steps,
                                   .owed_steps = counters.owed_steps,
                                   .real_time = counters.real_time,
                                   .game_time = counters.game_time,
                                   .total_dropped = counters.dropped};
    return status;
}

static tkw_status destroy(real_loop *real, tkw_loop *loop) {
    real->destroying = true;
    const tkw_status status = tkw_loop_destroy(loop);
    real->destroying = false;
    return status;
}

static tkw_status call_here(real_loop *real, const loop_op *op, loop_answer *answer) {
    tkw_loop *const loop = op->flaw == FLAW_NULL_LOOP ? NULL : real->fronts[op->batch];
    const bool no_result = op->flaw == FLAW_NULL_POINTER;
    const tkw_loop_timer timer = {real->names[op->name].handle};
    const tkw_object object = {timer.id};
    const tkw_tickable tickable = {timer.id};
    switch (op->kind) {
    case OP_SET:
        return set_timer(real, loop, op);
    case OP_CANCEL:
        return tkw_loop_cancel(loop, timer);
    case OP_RESET:
        return tkw_loop_reset(loop, timer, number_of(op->time));
    case OP_PAUSE:
        return tkw_loop_pause(loop, timer);
    case OP_RESUME:
        return tkw_loop_resume(loop, timer);
    case OP_SET_PERIOD:
        return tkw_loop_set_period(loop, timer, number_of(op->period));
    case OP_SET_COUNT:
        return tkw_loop_set_count(loop, timer, op->number);
    case OP_OBJECT_RATE:
        return tkw_object_set_rate(loop, object, op->rate);
    case OP_DISCARD:
        return tkw_loop_discard_hitch(loop);
    case OP_COUNTERS:
        return get_counters(loop, answer);
    case OP_VISIT:
        return tkw_loop_visit(loop, object, add_timer, &(visit){real, answer});
    case OP_VISIT_OBJECTS:
        return tkw_loop_visit_objects(loop, add_object, &(visit){real, answer});
    case OP_STOP_STEPS:
        return tkw_loop_stop_steps(loop, (tkw_steps_left)op->number);
    case OP_SKIP:
        return tkw_loop_skip_frame(loop, timer);
    case OP_OBJECT_CLOSE:
        return tkw_object_close(loop, object);
    case OP_OBJECT_PAUSE:
        return tkw_object_pause(loop, object);
    case OP_OBJECT_RESUME:
        return tkw_object_resume(loop, object);
    case OP_HOLD:
        return op->name < PAUSE_LENSES
                   ? tkw_loop_hold_pause(loop, NULL, &real->lenses[op->name])
                   : tkw_loop_hold_scale(loop, number_of(op->time), NULL, &real->lenses[op->name]);
    case OP_OBJECT_OPEN:
        return open_object(real, loop, op);
    case OP_SET_PAUSED:
        return tkw_loop_set_paused(loop, op->number != 0);
    case OP_SET_SCALE:
        return tkw_loop_set_scale(loop, number_of(op->time));
    case OP_ALIVE:
        return status_of(tkw_loop_alive(loop, timer));
    case OP_OBJECT_ALIVE:
        return status_of(tkw_object_alive(loop, object));
    case OP_FINISH_LENS:
        return tkw_lens_finish(op->name < PAUSE_LENSES ? tkw_loop_pause_lenses(loop)
                                                       : tkw_loop_scale_lenses(loop),
                               real->lenses[op->name]);
    case OP_WHEEL_SET:
        return set_on_wheel(real, loop, op);
    case OP_BATCH_BEGIN:
        real->fronts[op->batch] = tkw_loop_batch_begin(real->fronts[0], op->number);
        return real->fronts[op->batch] != NULL ? TKW_OK : TKW_FULL;
    case OP_BATCH_SUBMIT:
        return tkw_loop_batch_submit(loop);
    case OP_REMAINING:
        return tkw_loop_remaining(loop, timer, no_result ? NULL : &answer->remaining);
    case OP_INFO:
        return tkw_loop_get_info(loop, no_result ? NULL : &answer->info);
    case OP_SET_MAX_STEPS:
        return tkw_loop_set_max_steps(loop, op->number);
    case OP_TICKABLE_ADD:
        return add_tickable(real, loop, op);
    case OP_TICKABLE_REMOVE:
        return tkw_tickable_remove(loop, tickable);
    case OP_TICKABLE_TICKING:
        return tkw_tickable_set_ticking(loop, tickable, op->number != 0);
    case OP_TICKABLE_ALIVE:
        return status_of(tkw_tickable_alive(loop, tickable));
    case OP_TICKABLE_ORDER:
        return tkw_tickable_order(loop, tickable, (tkw_tickable){real->names[op->other].handle});
    case OP_FRAME:
        return tkw_loop_frame(loop, number_of(op->time));
    case OP_BEGIN:
        return tkw_loop_begin(loop, number_of(op->time));
    case OP_NEXT_STEP:
        return tkw_loop_next_step(loop);
    case OP_THROUGH:
        return tkw_loop_through(loop, op->group);
    case OP_END:
        return tkw_loop_end(loop);
    case OP_SYNC:
        return tkw_loop_sync(loop);
    case OP_HAND_OVER:
        return tkw_loop_disown(loop);
    default:
        return destroy(real, loop);
    }
}

typedef struct {
    real_loop *real;
    const loop_op *op;
    loop_answer answer;
} job;

static void run_job(void *arg) {
    job *j = arg;
    j->answer.status = call_here(j->real, j->op, &j->answer);
}

static void take_over(void *arg) {
    job *j = arg;
    j->answer.status = tkw_loop_own(j->real->fronts[0]);
}

static loop_answer call(void *loop, const loop_op *op) {
    real_loop *real = loop;
    job j = {.real = real, .op = op};
    relay_run(real->setup.relay, real->owner ^ (op->on_worker ? 1u : 0u), run_job, &j);
    if (op->kind == OP_INFO && j.answer.status == TKW_OK) {
        j.answer.info.refused += real->refused;
        j.answer.info.key_collisions += real->key_collisions;
    }
    if (op->kind == OP_HAND_OVER && j.answer.status == TKW_OK) {
        real->owner ^= 1;
        relay_run(real->setup.relay, real->owner, take_over, &j);
    }
    return j.answer;
}

tkw_loop *real_loop_create(real_loop *real) {
    const loop_settings *settings = &real->setup.settings;
    tkw_loop *const loop =
        tkw_loop_create(&(tkw_loop_config){.step_rate = settings->steps * 1e9 / settings->span_ns,
                                           .max_steps = settings->max_steps,
                                           .groups = settings->groups,
                                           .max_timers = settings->max_timers,
                                           .max_objects = settings->max_objects,
                                           .max_commands = 4096, /* more than a run makes */
                                           .max_tickables = settings->max_tickables,
                                           .max_dependencies = settings->max_dependencies,
                                           .max_linked_objects = 2 * NAME_COUNT,
                                           .max_elapsed = number_of(settings->max_elapsed),
                                           .smoothing = number_of(settings->smoothing),
                                           .user = real});
    harness_require(loop != NULL, "a loop");
    return loop;
}

tkw_names *real_loop_name_callbacks(tkw_to_id_fn *to_id, tkw_from_id_fn *from_id) {
    tkw_names *const names = tkw_names_create();
#define SPEC(text) (&(tkw_name_spec){.name = (text), .to_id = to_id, .from_id = from_id})
    tkw_name_spec *const plain = SPEC("wheel timer");
    plain->fn = on_wheel_timer;
    harness_require(
        tkw_names_add(names, plain) == TKW_OK &&
            tkw_names_add_loop(names, SPEC("timer"), on_timer) == TKW_OK &&
            tkw_names_add_loop(names, SPEC("on_end"), on_end) == TKW_OK &&
            tkw_names_add_tickable(names, SPEC("process tick"), on_process_tick) == TKW_OK &&
            tkw_names_add_tickable(names, SPEC("interpolate"), on_interpolate) == TKW_OK &&
            tkw_names_add_tickable(names, SPEC("advance time"), on_advance_time) == TKW_OK,
        "names");
#undef SPEC
    return names;
}

static void *create(const loop_setup *setup) {
    real_loop *real = harness_calloc(1, sizeof *real);
    real->setup = *setup;
    real->fronts[0] = real_loop_create(real);
    for (uint32_t name = 0; name < NAME_COUNT; name++) {
        real->names[name].real = real;
    }
    real->names[NAME_FORGED].handle = UINT64_C(0x5eed5eed5eed5eed);
    return real;
}

const loop_subject loop_library = {create, call, real_loop_release, real_loop_detour};
