/* A polled action list at its best: flat scripts, and one dense array of countdowns, so that a
 * waiting action costs one decrement. It has no handles, nesting, pause, scopes or threads. */
#include <stdlib.h>

#include "contest.h"

enum {
    STEPS_PER_SCRIPT = 2
};

typedef struct {
    enum {
        WAIT,
        CALL,
        EASE
    } kind;
    uint32_t ticks;
    float to;
} step;

typedef struct {
    entity *owner;
    uint32_t current;
    uint32_t elapsed;
    float from;
    step steps[STEPS_PER_SCRIPT];
} action;

struct runner {
    uint64_t now;
    uint32_t count;
    uint32_t *countdowns; /* ticks until the action has work */
    action *actions;
};

/* Enters steps until one takes time, and gives the countdown. */
static uint32_t enter(action *own, uint32_t index, uint64_t now) {
    for (;; index++) {
        own->current = index % STEPS_PER_SCRIPT;
        const step *next = &own->steps[own->current];
        if (next->kind == WAIT) {
            return next->ticks;
        }
        if (next->kind == EASE) {
            own->from = own->owner->value;
            own->elapsed = 0;
            return 1;
        }
        contest_call(own->owner, now);
    }
}

static uint32_t update(action *own, uint64_t now) {
    const step *current = &own->steps[own->current];
    if (current->kind == EASE) {
        if (++own->elapsed < current->ticks) {
            const float t = (float)own->elapsed / (float)current->ticks;
            own->owner->value = own->from + (current->to - own->from) * (t * t);
            return 1;
        }
        own->owner->value = current->to;
    }
    return enter(own, own->current + 1, now);
}

static void stop(runner *self) {
    free(self->countdowns);
    free(self->actions);
    free(self);
}

static runner *start(script_kind script, entity *entities, uint32_t count) {
    runner *self = calloc(1, sizeof *self);
    if (self == NULL) {
        return NULL;
    }
    *self = (runner){0, count, calloc(count, sizeof(uint32_t)), calloc(count, sizeof(action))};
    if (self->countdowns == NULL || self->actions == NULL) {
        stop(self);
        return NULL;
    }
    for (uint32_t i = 0; i < count; i++) {
        const uint32_t ticks = entities[i].ticks;
        self->actions[i] =
            script == WAIT_AND_CALL
                ? (action){.owner = &entities[i], .steps = {{WAIT, ticks, 0}, {CALL, 0, 0}}}
                : (action){.owner = &entities[i], .steps = {{EASE, ticks, 1}, {EASE, ticks, 0}}};
        self->countdowns[i] = enter(&self->actions[i], 0, 0);
    }
    return self;
}

static void tick(runner *self) {
    const uint64_t now = ++self->now;
    const uint32_t count = self->count;
    uint32_t *restrict countdowns = self->countdowns;
    for (uint32_t i = 0; i < count; i++) {
        if (--countdowns[i] == 0) {
            countdowns[i] = update(&self->actions[i], now);
        }
    }
}

const contestant contestant_polled = {start, tick, stop};
