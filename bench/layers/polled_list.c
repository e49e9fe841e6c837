/* A polled action list at its best: flat scripts, and one dense array of countdowns, so that a
 * waiting action costs one decrement. It has no handles, nesting, pause, scopes or threads. */
#include "layers/runner.h"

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
    union {
        float *value;
        bench_tally *tally;
    };
    uint32_t current;
    uint32_t elapsed;
    float from;
    step steps[STEPS_PER_SCRIPT];
} action;

struct runner {
    uint32_t count;
    uint32_t *countdowns; /* ticks until the action has work */
    action *actions;
};

/* Enters steps until one takes time, and gives the countdown. */
static uint32_t enter(action *own, uint32_t index) {
    for (;; index++) {
        own->current = index % STEPS_PER_SCRIPT;
        const step *next = &own->steps[own->current];
        if (next->kind == WAIT) {
            return next->ticks;
        }
        if (next->kind == EASE) {
            own->from = *own->value;
            own->elapsed = 0;
            return 1;
        }
        script_call(own->tally);
    }
}

static uint32_t update(action *own) {
    const step *current = &own->steps[own->current];
    if (current->kind == EASE) {
        if (++own->elapsed < current->ticks) {
            const float t = (float)own->elapsed / (float)current->ticks;
            *own->value = own->from + (current->to - own->from) * (t * t);
            return 1;
        }
        *own->value = current->to;
    }
    return enter(own, own->current + 1);
}

static runner *create(uint32_t most_entities) {
    runner *const self = bench_commit(1, sizeof *self);
    self->countdowns = bench_commit(most_entities, sizeof *self->countdowns);
    self->actions = bench_commit(most_entities, sizeof *self->actions);
    return self;
}

static void destroy(runner *self) {
    bench_release(self->countdowns);
    bench_release(self->actions);
    bench_release(self);
}

static bool start(runner *self, script_kind script, entity *entities, uint32_t count) {
    for (entity *own = entities; own != entities + count; own++) {
        action *const next = &self->actions[self->count];
        *next = script == WAIT_AND_CALL
                    ? (action){.tally = own->tally, .steps = {{WAIT, own->ticks, 0}, {CALL, 0, 0}}}
                    : (action){.value = &own->value,
                               .steps = {{EASE, own->ticks, 1}, {EASE, own->ticks, 0}}};
        self->countdowns[self->count++] = enter(next, 0);
    }
    return true;
}

static void tick(runner *self) {
    const uint32_t count = self->count;
    uint32_t *restrict countdowns = self->countdowns;
    for (uint32_t i = 0; i < count; i++) {
        if (--countdowns[i] == 0) {
            countdowns[i] = update(&self->actions[i]);
        }
    }
}

const runner_kind runner_of_polled_list = {create, destroy, start, tick};
