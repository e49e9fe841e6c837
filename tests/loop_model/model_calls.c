/* The model's answer to each call. */
#include <stdlib.h>

#include "loop_model/model.h"
#include "support/harness.h"

#define TIMER_FLAGS                                                                                \
    (TKW_ONCE_PER_FRAME | TKW_NOTIFY_END | TKW_START_NOW | TKW_START_PAUSED | TKW_IN_SECONDS |     \
     TKW_COUNT_THIS_FRAME)

static bool is_delay(int64_t time) {
    return time >= 0 && time <= 1000000000 * UNIT;
}

static bool is_scale(int64_t scale) {
    return scale >= 0 && scale <= 1000 * UNIT;
}

static bool is_period(const loop_op *spec, int64_t period) {
    const bool in_seconds = model_is_time(spec->clock) || (spec->flags & TKW_IN_SECONDS) != 0;
    return is_delay(period) && (in_seconds || period == 0 || period >= UNIT / 1000);
}

static tkw_status check_rate(tkw_rate rate) {
    if (rate.denominator == 0) {
        return TKW_INVALID;
    }
    return rate.denominator > 65536 || rate.numerator > 1000 * rate.denominator ? TKW_RANGE
                                                                                : TKW_OK;
}

static tkw_status status_of(bool truth) {
    return truth ? TKW_OK : TKW_GONE;
}

/* ---- Making things ---- */

static tkw_status make(model *m, const loop_op *op, thing_kind kind, uint32_t capacity) {
    if (op->other != NAME_NULL && !model_alive(&m->things[op->other])) {
        return TKW_GONE;
    }
    uint32_t count = 0;
    FOR_EACH_THING(m, thing, kind) {
        count++;
    }
    if (count == capacity) {
        m->info.refused++;
        return TKW_FULL;
    }
    m->things[op->name] = (model_thing){.kind = kind, .spec = *op, .ticking = true};
    m->names = op->name + 1;
    return TKW_OK;
}

/* Applies the owner's own call, and queues any other. */
static tkw_status send(model *m, const loop_op *op) {
    const model_call call = {*op, loop_model_origin(m, &m->things[op->name]),
                             m->open_batches[op->batch].serial};
    if (!op->on_worker && op->batch == 0) {
        return loop_model_apply(m, &call);
    }
    harness_require(m->queued_count < MODEL_MAX_QUEUED, "room for the model's calls");
    m->queued[m->queued_count++] = call;
    return TKW_OK;
}

static tkw_status set_timer(model *m, const loop_op *op) {
    const bool in_seconds = model_is_time(op->clock) || (op->flags & TKW_IN_SECONDS) != 0;
    if (op->flaw != FLAW_NONE || op->clock >= MODEL_CLOCKS || (op->flags & ~TIMER_FLAGS) != 0 ||
        (in_seconds && op->clock == TKW_FRAMES) ||
        ((op->flags & TKW_START_NOW) != 0 && op->time != 0)) {
        return TKW_INVALID;
    }
    if (!is_delay(op->time) || !is_period(op, op->period) ||
        op->group >= m->setup.settings.groups) {
        return TKW_RANGE;
    }
    const tkw_status status = make(m, op, THING_TIMER, m->setup.settings.max_timers);
    return status == TKW_OK ? send(m, op) : status;
}

/* A batch's child becomes the youngest again when the batch is applied. */
static tkw_status open_object(model *m, const loop_op *op) {
    loop_op spec = *op;
    spec.rate = (op->rate.numerator | op->rate.denominator) != 0 ? op->rate : (tkw_rate){1, 1};
    if (op->flaw != FLAW_NONE || check_rate(spec.rate) != TKW_OK ||
        make(m, &spec, THING_OBJECT, m->setup.settings.max_objects) != TKW_OK) {
        return TKW_FULL;
    }
    m->things[op->name].seniority = ++m->last_place;
    m->things[op->name].awaited = op->batch != 0 ? m->open_batches[op->batch].key + UINT64_C(1) : 0;
    return op->batch != 0 ? send(m, op) : TKW_OK;
}

static tkw_status set_on_wheel(model *m, const loop_op *op) {
    const model_clock *clock = &m->clocks[op->clock];
    const tkw_status status = make(m, op, THING_WHEEL_TIMER, NAME_COUNT);
    m->things[op->name].due_tick =
        op->number +
        (model_is_time(op->clock) ? (clock->now + NS_PER_MS - 1) / NS_PER_MS : clock->now);
    return status;
}

/* ---- Any thread's calls ---- */

static bool waits_in_a_batch(const model_thing *thing) {
    return thing->kind == THING_TIMER && !thing->applied && thing->spec.batch != 0;
}

static tkw_status change(model *m, const loop_op *op) {
    const model_thing *thing = &m->things[op->name];
    if (op->batch == 0 && (op->kind == OP_CANCEL || op->kind == OP_OBJECT_CLOSE)) {
        return loop_model_apply(m, &(model_call){.op = *op});
    }
    if (op->kind == OP_RESET && !is_delay(op->time)) {
        return TKW_RANGE;
    }
    if (op->kind == OP_SET_PERIOD &&
        !(model_alive(thing) ? is_period(&thing->spec, op->period) : is_delay(op->period))) {
        return TKW_RANGE;
    }
    if (op->kind == OP_OBJECT_RATE && check_rate(op->rate) != TKW_OK) {
        return check_rate(op->rate);
    }
    if (!model_alive(thing)) {
        return TKW_GONE;
    }
    return op->batch == 0 && waits_in_a_batch(thing) ? TKW_BUSY : send(m, op);
}

static tkw_status submit(model *m, uint32_t slot) {
    if (slot == 0) {
        return TKW_INVALID;
    }
    harness_require(m->submitted_count < MODEL_MAX_QUEUED, "room for the model's batches");
    m->submitted[m->submitted_count++] = m->open_batches[slot];
    for (model_lens *lens = m->lenses; lens < m->lenses + LENS_SLOTS; lens++) {
        lens->batch = lens->batch == slot ? 0 : lens->batch;
    }
    return TKW_OK;
}

static tkw_status finish(model_lens *lens) {
    const bool was_held = lens->held;
    lens->held = false;
    return status_of(was_held);
}

static tkw_loop_info counters_of(const model *m) {
    return (tkw_loop_info){.frames = m->clocks[TKW_FRAMES].frame_start,
                           .steps = m->clocks[TKW_STEPS].frame_start,
                           .owed_steps = m->info.owed_steps,
                           .real_time = (double)m->clocks[TKW_REAL_TIME].frame_start / 1e9,
                           .game_time = (double)m->clocks[TKW_GAME_TIME].frame_start / 1e9,
                           .total_dropped = m->info.total_dropped};
}

static tkw_status call_from_any_thread(model *m, const loop_op *op, loop_answer *answer) {
    switch (op->kind) {
    case OP_SET:
        return set_timer(m, op);
    case OP_HOLD:
        m->lenses[op->name] = (model_lens){is_scale(op->time), op->batch, op->time};
        return is_scale(op->time) ? TKW_OK : TKW_RANGE;
    case OP_OBJECT_OPEN:
        return open_object(m, op);
    case OP_DISCARD:
        m->discards = true;
        return TKW_OK;
    case OP_COUNTERS:
        answer->info = counters_of(m);
        return TKW_OK;
    case OP_SET_PAUSED:
        m->paused = op->number != 0;
        return TKW_OK;
    case OP_SET_SCALE:
        m->scale = is_scale(op->time) ? op->time : m->scale;
        return is_scale(op->time) ? TKW_OK : TKW_RANGE;
    case OP_ALIVE:
    case OP_OBJECT_ALIVE:
        return status_of(model_alive(&m->things[op->name]));
    case OP_FINISH_LENS:
        return finish(&m->lenses[op->name]);
    case OP_WHEEL_SET:
        return set_on_wheel(m, op);
    case OP_BATCH_BEGIN:
        m->open_batches[op->batch] = (model_batch){++m->last_batch, op->number};
        return TKW_OK;
    case OP_BATCH_SUBMIT:
        return submit(m, op->batch);
    default:
        return change(m, op);
    }
}

/* ---- The owner's calls ---- */

/* Whether `later` is `earlier` or must follow it. `seen` is what has been searched. */
static bool follows(model *m, uint32_t later, uint32_t earlier, bool *seen) {
    seen[later] = true;
    FOR_EACH_THING(m, leader, THING_TICKABLE) {
        const uint32_t name = (uint32_t)(leader - m->things);
        if (m->things[later].follows[name] && !seen[name] && follows(m, name, earlier, seen)) {
            return true;
        }
    }
    return later == earlier;
}

static uint32_t count_dependencies(model *m) {
    uint32_t count = 0;
    FOR_EACH_THING(m, follower, THING_TICKABLE) {
        FOR_EACH_THING(m, leader, THING_TICKABLE) {
            count += follower->follows[leader - m->things];
        }
    }
    return count;
}

static tkw_status order(model *m, uint32_t before, uint32_t after) {
    const model_thing *leader = &m->things[before];
    model_thing *follower = &m->things[after];
    bool seen[NAME_COUNT] = {false};
    if (!model_alive(leader) || !model_alive(follower)) {
        return TKW_GONE;
    }
    if (leader->spec.group > follower->spec.group || follows(m, before, after, seen)) {
        return TKW_INVALID;
    }
    if (leader->spec.group < follower->spec.group || follower->follows[before]) {
        return TKW_OK;
    }
    if (count_dependencies(m) == m->setup.settings.max_dependencies) {
        m->info.refused++;
        return TKW_FULL;
    }
    follower->follows[before] = true;
    return TKW_OK;
}

static tkw_loop_info info_of(model *m) {
    tkw_loop_info info = m->info;
    info.steps = m->clocks[TKW_STEPS].now;
    info.frames = m->clocks[TKW_FRAMES].now;
    info.real_time = (double)m->clocks[TKW_REAL_TIME].now / 1e9;
    info.game_time = (double)m->clocks[TKW_GAME_TIME].now / 1e9;
    FOR_EACH_THING(m, timer, THING_TIMER) { /* one that ends in its call counts until it returns */
        info.pending += timer->applied && (model_alive(timer) || timer == &m->things[m->running]);
    }
    return info;
}

static tkw_status call_from_the_owner(model *m, const loop_op *op, loop_answer *answer) {
    model_thing *thing = &m->things[op->name];
    const bool alive = model_alive(thing);
    switch (op->kind) {
    case OP_REMAINING:
        if (alive && !thing->applied) {
            return TKW_BUSY;
        }
        answer->remaining = alive ? loop_model_remaining(m, thing) : 0;
        return status_of(alive);
    case OP_INFO:
        answer->info = info_of(m);
        return TKW_OK;
    case OP_VISIT:
        if (op->name != NAME_NULL && !alive) {
            return TKW_GONE;
        }
        loop_model_visit(m, op->name, answer);
        return TKW_OK;
    case OP_VISIT_OBJECTS:
        loop_model_visit_objects(m, answer);
        return TKW_OK;
    case OP_STOP_STEPS:
        loop_model_stop_steps(m, (tkw_steps_left)op->number);
        return TKW_OK;
    case OP_SET_MAX_STEPS:
        m->setup.settings.max_steps = op->number != 0 ? op->number : 8;
        return TKW_OK;
    case OP_TICKABLE_ADD:
        if (op->flaw != FLAW_NONE) {
            return TKW_INVALID;
        }
        return op->group >= m->setup.settings.groups
                   ? TKW_RANGE
                   : make(m, op, THING_TICKABLE, m->setup.settings.max_tickables);
    case OP_TICKABLE_REMOVE:
        thing->kind = THING_NONE;
        return status_of(alive);
    case OP_TICKABLE_TICKING:
        thing->ticking = op->number != 0;
        return status_of(alive);
    case OP_TICKABLE_ALIVE:
        return status_of(alive);
    case OP_TICKABLE_ORDER:
        return order(m, op->name, op->other);
    default:
        return loop_model_run(m, op);
    }
}

/* Why the call cannot be made at all, or TKW_OK. */
static tkw_status check_caller(const loop_op *op) {
    const bool is_question = op->kind == OP_REMAINING || op->kind == OP_INFO;
    tkw_status status = TKW_OK;
    if (op->flaw == FLAW_NULL_LOOP || (op->flaw == FLAW_NULL_POINTER && is_question) ||
        (op->kind >= OP_REMAINING && op->batch != 0) ||
        (op->kind == OP_STOP_STEPS && op->number > TKW_DROP_STEPS)) {
        status = op->kind == OP_OBJECT_OPEN ? TKW_FULL : TKW_INVALID;
    } else if (op->kind >= OP_REMAINING && op->on_worker) {
        status = TKW_NOT_OWNER;
    }
    const bool gives_a_truth =
        op->kind == OP_ALIVE || op->kind == OP_OBJECT_ALIVE || op->kind == OP_TICKABLE_ALIVE;
    return gives_a_truth ? status_of(status == TKW_OK) : status;
}

/* The rest only read, or act at once on any thread, and so leave the queue alone. */
static bool applies_queued_calls(const loop_op *op) {
    switch (op->kind) {
    case OP_ALIVE:
    case OP_OBJECT_ALIVE:
    case OP_OBJECT_OPEN:
    case OP_SET_PAUSED:
    case OP_DISCARD:
    case OP_COUNTERS:
    case OP_SET_SCALE:
    case OP_HOLD:
    case OP_FINISH_LENS:
    case OP_WHEEL_SET:
    case OP_BATCH_BEGIN:
    case OP_BATCH_SUBMIT:
        return false;
    default:
        return !op->on_worker && op->batch == 0 && op->flaw != FLAW_NULL_LOOP;
    }
}

static loop_answer call(void *loop, const loop_op *op) {
    model *m = loop;
    loop_answer answer = {.status = check_caller(op)};
    if (applies_queued_calls(op)) {
        loop_model_apply_plain_calls(m);
    }
    if (answer.status == TKW_OK) {
        answer.status = op->kind < OP_REMAINING ? call_from_any_thread(m, op, &answer)
                                                : call_from_the_owner(m, op, &answer);
    }
    return answer;
}

static void *create(const loop_setup *setup) {
    model *m = harness_calloc(1, sizeof *m);
    m->setup = *setup;
    m->scale = UNIT;
    m->info.scale = 1;
    m->info.step_rate = setup->settings.steps * 1e9 / setup->settings.span_ns;
    m->info.step_length = 1 / m->info.step_rate;
    return m;
}

const loop_subject loop_model = {create, call, free, NULL};
