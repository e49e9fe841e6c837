/* The model's objects: their families and rates, and what a visit is told. */
#include "loop_model/model.h"

static uint32_t name_of(const model *m, const model_thing *thing) {
    return (uint32_t)(thing - m->things);
}

bool loop_model_is_within(const model *m, uint32_t object, uint32_t ancestor) {
    while (object != NAME_NULL && object != ancestor) {
        object = m->things[object].spec.other;
    }
    return object != NAME_NULL;
}

int64_t loop_model_parts_in_one(const model *m) {
    return m->setup.settings.has_controls ? RATE_PARTS : 1;
}

int64_t loop_model_rate(const model *m, uint32_t object) {
    int64_t rate = loop_model_parts_in_one(m);
    for (; object != NAME_NULL; object = m->things[object].spec.other) {
        const tkw_rate own = m->things[object].spec.rate;
        rate = rate * own.numerator / own.denominator;
    }
    return rate;
}

bool loop_model_object_is_held(const model *m, uint32_t object) {
    bool held = loop_model_rate(m, object) == 0;
    for (; object != NAME_NULL; object = m->things[object].spec.other) {
        held |= m->things[object].pauses > 0;
    }
    return held;
}

static bool is_elder(const model_thing *one, const model_thing *other) {
    return one->awaited != other->awaited ? one->awaited < other->awaited
                                          : one->seniority < other->seniority;
}

static model_thing *eldest_open_child(model *m, uint32_t parent) {
    model_thing *eldest = NULL;
    FOR_EACH_THING(m, child, THING_OBJECT) {
        if (child->spec.other == parent && model_alive(child) &&
            (eldest == NULL || is_elder(child, eldest))) {
            eldest = child;
        }
    }
    return eldest;
}

void loop_model_close_object(model *m, uint32_t name) {
    for (const model_thing *child; (child = eldest_open_child(m, name)) != NULL;) {
        loop_model_close_object(m, name_of(m, child));
    }
    m->things[name].ended = TKW_END_SCOPE_CLOSED;
    m->things[name].place = ++m->last_place;
    FOR_EACH_THING(m, timer, THING_TIMER) {
        if (timer->spec.other == name && model_alive(timer)) {
            timer->ended = TKW_END_SCOPE_CLOSED;
        }
    }
    FOR_EACH_THING(m, tickable, THING_TICKABLE) {
        tickable->kind = tickable->spec.other == name ? THING_NONE : THING_TICKABLE;
    }
}

tkw_status loop_model_change_object(model *m, const loop_op *op) {
    model_thing *object = &m->things[op->name];
    if (op->kind == OP_OBJECT_OPEN) {
        object->seniority = ++m->last_place;
        object->awaited = 0;
    } else if (op->kind == OP_OBJECT_RATE) {
        object->spec.rate = op->rate;
    } else if (op->kind == OP_OBJECT_PAUSE) {
        object->pauses++;
    } else if (object->pauses == 0) {
        return TKW_INVALID;
    } else {
        object->pauses--;
    }
    FOR_EACH_THING(m, timer, THING_TIMER) {
        loop_model_follow_pauses(m, timer);
    }
    return TKW_OK;
}

/* ---- Visits ---- */

static bool is_pending_in(const model_thing *timer, uint32_t object) {
    return timer->applied && model_alive(timer) &&
           (object == NAME_NULL || timer->spec.other == object);
}

static const model_thing *next_by_place(model *m, uint32_t object, uint64_t after) {
    const model_thing *next = NULL;
    FOR_EACH_THING(m, timer, THING_TIMER) {
        if (is_pending_in(timer, object) && timer->place > after &&
            (next == NULL || timer->place < next->place)) {
            next = timer;
        }
    }
    return next;
}

void loop_model_visit(model *m, uint32_t object, loop_answer *answer) {
    for (const model_thing *timer = next_by_place(m, object, 0); timer != NULL;
         timer = next_by_place(m, object, timer->place)) {
        const loop_op *spec = &timer->spec;
        const tkw_loop_timer_info info = {
            .clock = (tkw_loop_clock)spec->clock,
            .remaining = loop_model_remaining(m, timer),
            .period = (double)spec->period / UNIT,
            .calls_left = spec->number != 0 ? spec->number - timer->calls : 0,
            .group = spec->group,
            .flags = spec->flags & ~(TKW_START_NOW | TKW_START_PAUSED),
            .paused = timer->frozen,
            .own_pause = timer->paused};
        loop_answer_add_timer(answer, name_of(m, timer), spec->other, &info);
    }
    for (uint32_t clock = 0; object == NAME_NULL && clock < MODEL_CLOCKS; clock++) {
        FOR_EACH_THING(m, timer, THING_WHEEL_TIMER) {
            const tkw_loop_timer_info info = {.clock = (tkw_loop_clock)clock,
                                              .group = timer->spec.group};
            if (timer->spec.clock == clock) {
                loop_answer_add_timer(answer, name_of(m, timer), NAME_NULL, &info);
            }
        }
    }
}

static tkw_rate in_lowest_terms(tkw_rate rate) {
    uint32_t common = rate.denominator;
    while (rate.numerator % common != 0 || rate.denominator % common != 0) {
        common--;
    }
    return (tkw_rate){rate.numerator / common, rate.denominator / common};
}

void loop_model_visit_objects(model *m, loop_answer *answer) {
    FOR_EACH_THING(m, object, THING_OBJECT) {
        const uint32_t name = name_of(m, object);
        tkw_object_info info = {.rate = in_lowest_terms(object->spec.rate),
                                .pauses = object->pauses,
                                .paused = loop_model_object_is_held(m, name)};
        FOR_EACH_THING(m, timer, THING_TIMER) {
            info.timers += is_pending_in(timer, name);
        }
        FOR_EACH_THING(m, tickable, THING_TICKABLE) {
            info.tickables += tickable->spec.other == name;
        }
        if (model_alive(object)) {
            loop_answer_add_object(answer, name, object->spec.other, &info);
        }
    }
}
