/* The model's timers and objects: when they are due, how they change, and how they end. */
#include "loop_model/model.h"

static uint64_t least(uint64_t one, uint64_t other) {
    return one < other ? one : other;
}

static uint64_t most(uint64_t one, uint64_t other) {
    return one > other ? one : other;
}

void loop_model_call_back(model *m, const model_thing *thing, loop_event_kind kind, double value) {
    const uint32_t name = (uint32_t)(thing - m->things);
    const bool is_ending = kind == EVENT_NOTICE || kind == EVENT_ON_END;
    m->running = is_ending ? 0 : name;
    m->running_object = is_ending ? 0 : thing->spec.other;
    m->in_callback = true;
    m->setup.on_callback(m->setup.listener,
                         (loop_callback){kind, name, thing->ended, value,
                                         m->destroying ? 0 : m->clocks[TKW_STEPS].now,
                                         m->destroying ? 0 : m->clocks[TKW_FRAMES].now});
    m->in_callback = false;
    m->running = 0;
    m->running_object = 0;
}

/* ---- Due times ---- */

static bool in_seconds(const model_thing *timer) {
    return (timer->spec.flags & TKW_IN_SECONDS) != 0;
}

/* How many parts of its own time a timer's clock brings with each of its ticks, at the rate of one
 * part. */
static int64_t parts_per_tick(const model *m, const model_thing *timer) {
    if (model_is_time(timer->spec.clock)) {
        return 1;
    }
    return in_seconds(timer) ? (int64_t)(m->setup.settings.span_ns / NS_PER_UNIT) : UNIT;
}

static int64_t parts_of(const model *m, const model_thing *timer, int64_t time) {
    const int64_t steps = in_seconds(timer) ? m->setup.settings.steps : 1;
    return time * loop_model_parts_in_one(m) *
           (model_is_time(timer->spec.clock) ? (int64_t)NS_PER_UNIT : steps);
}

/* Steps and frames round up, and none is taken back. Time is due in the nanosecond in which it
 * falls, but never at once. */
static int64_t ticks_for(const model *m, const model_thing *timer, int64_t parts, int64_t rate) {
    const int64_t per_tick = parts_per_tick(m, timer) * rate;
    if (!model_is_time(timer->spec.clock)) {
        return parts <= 0 ? 0 : (parts + per_tick - 1) / per_tick;
    }
    return parts <= 0         ? -((per_tick - 1 - parts) / per_tick)
           : parts < per_tick ? 1
                              : parts / per_tick;
}

/* From `time` to its next call. */
static int64_t parts_left(const model *m, const model_thing *timer, uint64_t time) {
    return timer->first + (int64_t)timer->periods * timer->period -
           ((int64_t)time - (int64_t)timer->origin) * timer->rate * parts_per_tick(m, timer);
}

static uint64_t due(const model *m, const model_thing *timer) {
    const int64_t time = (int64_t)timer->origin +
                         ticks_for(m, timer, parts_left(m, timer, timer->origin), timer->rate);
    return timer->keeps_its_turn ? timer->turn : time > 0 ? (uint64_t)time : 0;
}

/* Counts a timer's time from the present, so that its rate or its period can change. */
static void count_from_the_present(model *m, model_thing *timer) {
    const uint64_t now = m->clocks[timer->spec.clock].now;
    const uint64_t present =
        most(timer->origin, timer->frozen ? timer->frozen_at : most(timer->counts_from, now));
    const bool in_call = timer == &m->things[m->running] && !timer->was_reset;
    if (!timer->frozen && timer != &m->things[m->running]) {
        timer->turn = due(m, timer);
        timer->keeps_its_turn = timer->turn <= now;
    }
    timer->first = parts_left(m, timer, present) - (in_call ? timer->period : 0);
    timer->periods = in_call ? 1 : 0;
    timer->origin = present;
}

uint64_t loop_model_origin(const model *m, const model_thing *timer) {
    const model_clock *clock = &m->clocks[timer->spec.clock];
    if ((timer->spec.flags & TKW_COUNT_THIS_FRAME) != 0) {
        return clock->frame_start;
    }
    /* From a frame's first step on, the steps that it has left do not matter. */
    return clock->now > clock->frame_start ? clock->now : clock->frame_end;
}

double loop_model_remaining(const model *m, const model_thing *timer) {
    const uint64_t from = timer->frozen ? timer->frozen_at : m->clocks[timer->spec.clock].now;
    const int64_t ticks =
        ticks_for(m, timer, parts_left(m, timer, from), loop_model_parts_in_one(m));
    const double left = ticks > 0 ? (double)ticks : 0;
    if (model_is_time(timer->spec.clock)) {
        return left / 1e9;
    }
    return in_seconds(timer) ? left * m->info.step_length : left;
}

/* A timer that starts to count waits for the next pass, and for a step or frame that is not over.
 */
static void start(model *m, model_thing *timer) {
    const model_clock *clock = &m->clocks[timer->spec.clock];
    timer->keeps_its_turn = false;
    if (timer->frozen || timer == &m->things[m->running]) {
        return;
    }
    timer->in_pass = false;
    if (!model_is_time(timer->spec.clock)) {
        const uint64_t earliest = clock->open ? clock->now : clock->now + 1;
        timer->origin += most(earliest, due(m, timer)) - due(m, timer);
    }
}

static void restart(model *m, model_thing *timer, uint64_t origin, int64_t delay) {
    timer->origin = delay == 0 ? least(origin, m->clocks[timer->spec.clock].now) : origin;
    timer->first = parts_of(m, timer, delay);
    timer->periods = 0;
    timer->counts_from = timer->origin;
    timer->frozen_at = timer->origin;
    timer->place = ++m->last_place;
    start(m, timer);
}

/* ---- Pauses ---- */

static bool is_held(const model *m, const model_thing *timer) {
    return timer->paused || timer->skipping || loop_model_object_is_held(m, timer->spec.other);
}

/* Where the part of the frame that has counted for a frozen timer begins. */
static uint64_t counted_from(const model *m, const model_thing *timer) {
    const uint64_t frame_start = m->clocks[timer->spec.clock].frame_start;
    return least(timer->frozen_at, most(timer->counts_from, frame_start));
}

void loop_model_follow_pauses(model *m, model_thing *timer) {
    const uint64_t now = m->clocks[timer->spec.clock].now;
    if (timer->applied && timer->rate != loop_model_rate(m, timer->spec.other)) {
        count_from_the_present(m, timer);
        timer->rate = loop_model_rate(m, timer->spec.other);
        if (timer->rate != 0 && !timer->keeps_its_turn) {
            start(m, timer);
        }
    }
    if (!timer->applied || timer->frozen == is_held(m, timer)) {
        return;
    }
    timer->frozen = !timer->frozen;
    if (timer->frozen) {
        timer->frozen_at = most(timer->counts_from, now);
        return;
    }
    const uint64_t frozen_for = most(now, timer->frozen_at) - timer->frozen_at;
    timer->origin += frozen_for;
    timer->counts_from = counted_from(m, timer) + frozen_for;
    start(m, timer);
}

static void skip(model *m, model_thing *timer) {
    if (!timer->skipping) {
        timer->skipping = true;
        loop_model_follow_pauses(m, timer);
        timer->frozen_at = counted_from(m, timer);
    }
}

/* ---- Sets and changes ---- */

static void apply_set(model *m, model_thing *timer, uint64_t origin) {
    const loop_op *spec = &timer->spec;
    const bool waits_a_period = spec->time == 0 && (spec->flags & TKW_START_NOW) == 0;
    timer->applied = true;
    timer->rate = loop_model_rate(m, spec->other);
    timer->period = parts_of(m, timer, spec->period);
    timer->paused = (spec->flags & TKW_START_PAUSED) != 0;
    timer->frozen = is_held(m, timer);
    restart(m, timer, origin, waits_a_period ? spec->period : spec->time);
}

static void end(model_thing *thing, tkw_end cause) {
    thing->ended = thing->ended == TKW_END_NONE ? cause : thing->ended;
}

static bool is_last_call(const model_thing *timer) {
    return timer->calls + 1 == timer->spec.number;
}

static tkw_status change_timer(model *m, model_thing *timer, const model_call *call) {
    if (!timer->applied) {
        return TKW_BUSY;
    }
    if (call->op.kind == OP_RESET) {
        if (m->running == call->op.name && is_last_call(timer)) {
            return TKW_GONE;
        }
        timer->was_reset = true;
        restart(m, timer, call->origin, call->op.time);
    } else if (call->op.kind == OP_SET_PERIOD) {
        count_from_the_present(m, timer);
        timer->spec.period = call->op.period;
        timer->period = parts_of(m, timer, call->op.period);
    } else if (call->op.kind == OP_SET_COUNT) {
        const uint32_t begun = timer->calls + (m->running == call->op.name ? 1 : 0);
        timer->spec.number = call->op.number != 0 ? begun + call->op.number : 0;
    } else if (call->op.kind == OP_SKIP) {
        skip(m, timer);
    } else {
        timer->paused = call->op.kind == OP_PAUSE;
        loop_model_follow_pauses(m, timer);
    }
    return TKW_OK;
}

tkw_status loop_model_apply(model *m, const model_call *call) {
    const loop_op *op = &call->op;
    model_thing *thing = &m->things[op->name];
    const bool alive = model_alive(thing);
    if (op->kind == OP_SET) {
        apply_set(m, thing, call->origin);
        return TKW_OK;
    }
    if (op->kind == OP_CANCEL || op->kind == OP_OBJECT_CLOSE) {
        if (alive && op->kind == OP_CANCEL) {
            thing->ended = TKW_END_CANCELLED;
        } else if (alive) {
            loop_model_close_object(m, op->name);
        }
        if (op->name != NAME_NULL &&
            (op->name == m->running || loop_model_is_within(m, m->running_object, op->name))) {
            return TKW_RUNNING;
        }
        return alive ? TKW_OK : TKW_GONE;
    }
    if (!alive) {
        return TKW_GONE;
    }
    return thing->kind == THING_OBJECT ? loop_model_change_object(m, op)
                                       : change_timer(m, thing, call);
}

/* ---- Intakes ---- */

static void apply_queued(model *m, uint32_t batch) {
    uint32_t kept = 0;
    for (uint32_t i = 0; i < m->queued_count; i++) {
        if (m->queued[i].batch != batch) {
            m->queued[kept++] = m->queued[i];
        } else {
            const tkw_status status = loop_model_apply(m, &m->queued[i]);
            m->info.refused += status == TKW_INVALID || status == TKW_BUSY;
        }
    }
    m->queued_count = kept;
}

static bool is_over(const model *m, const model_thing *timer) {
    return timer->ended != TKW_END_NONE && timer->applied && timer != &m->things[m->running];
}

void loop_model_apply_plain_calls(model *m) {
    apply_queued(m, 0);
    FOR_EACH_THING(m, timer, THING_TIMER) {
        if (is_over(m, timer) && (timer->spec.flags & TKW_NOTIFY_END) == 0) {
            timer->kind = THING_NONE;
        }
    }
}

static void apply_batches(model *m) {
    for (uint32_t key = 0, left = m->submitted_count; left > 0; key++) {
        uint32_t same_key = 0;
        for (uint32_t i = 0; i < m->submitted_count; i++) {
            if (m->submitted[i].key == key) {
                apply_queued(m, m->submitted[i].serial);
                m->info.key_collisions += same_key++ > 0;
                left--;
            }
        }
    }
    m->submitted_count = 0;
}

/* Its room is free before its callback runs. */
static bool give_ending(model *m, model_thing *thing) {
    const bool is_timer = thing->kind == THING_TIMER;
    const uint32_t wanted = is_timer ? TKW_NOTIFY_END : 1u << EVENT_ON_END;
    thing->kind = THING_NONE;
    if ((thing->spec.flags & wanted) == 0) {
        return false;
    }
    loop_model_call_back(m, thing, is_timer ? EVENT_NOTICE : EVENT_ON_END, 0);
    return true;
}

/* Adds the ended things of one kind to a list, by place. */
static uint32_t list_ended(model *m, thing_kind kind, model_thing **list) {
    uint32_t count = 0;
    FOR_EACH_THING(m, thing, kind) {
        if (kind == THING_TIMER ? is_over(m, thing) : thing->ended != TKW_END_NONE) {
            uint32_t at = count++;
            for (; at > 0 && list[at - 1]->place > thing->place; at--) {
                list[at] = list[at - 1];
            }
            list[at] = thing;
        }
    }
    return count;
}

bool loop_model_intake(model *m) {
    apply_queued(m, 0);
    apply_batches(m);
    loop_model_apply_plain_calls(m);
    model_thing *ended[NAME_COUNT];
    uint32_t count = list_ended(m, THING_TIMER, ended);
    count += list_ended(m, THING_OBJECT, ended + count);
    bool any = false;
    for (uint32_t i = 0; i < count; i++) {
        any |= give_ending(m, ended[i]);
    }
    return any;
}

/* ---- Passes ---- */

static void call_timer(model *m, model_thing *timer) {
    uint64_t missed = 0;
    timer->keeps_its_turn = false;
    timer->periods++;
    while (timer->period != 0 && (timer->spec.flags & TKW_ONCE_PER_FRAME) != 0 &&
           due(m, timer) <= m->clocks[timer->spec.clock].frame_end) {
        timer->periods++;
        missed++;
    }
    timer->was_reset = false;
    loop_model_call_back(m, timer, EVENT_TIMER, (double)missed);
    if (is_last_call(timer) || (timer->spec.period == 0 && !timer->was_reset)) {
        end(timer, TKW_END_DONE);
    }
    timer->calls++;
    if (timer->ended != TKW_END_NONE) {
        (void)give_ending(m, timer);
    } else if (timer->was_reset) {
        start(m, timer);
    }
}

static model_thing *next_in_pass(model *m, uint64_t now) {
    model_thing *next = NULL;
    FOR_EACH_THING(m, timer, THING_TIMER) {
        if (timer->in_pass && model_alive(timer) && !timer->frozen && due(m, timer) <= now &&
            (next == NULL || due(m, timer) < due(m, next) ||
             (due(m, timer) == due(m, next) && timer->place < next->place))) {
            next = timer;
        }
    }
    return next;
}

bool loop_model_pass(model *m, uint32_t clock, uint32_t group) {
    FOR_EACH_THING(m, timer, THING_TIMER) {
        timer->in_pass = timer->applied && timer->spec.clock == clock && timer->spec.group == group;
    }
    bool any = false;
    for (model_thing *timer = NULL; (timer = next_in_pass(m, m->clocks[clock].now)) != NULL;) {
        call_timer(m, timer);
        any = true;
    }
    return any;
}
