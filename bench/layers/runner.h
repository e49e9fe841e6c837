/* The same scripts on plain timers, loop timers, actions and polled arrays. */
#ifndef BENCH_LAYERS_RUNNER_H
#define BENCH_LAYERS_RUNNER_H

#include "contender.h"

/* Every entity repeats one script for ever. */
typedef enum {
    WAIT_AND_CALL,  /* wait `ticks`, then call script_call */
    EASE_TO_AND_FRO /* ease `value` to 1 and back to 0, in `ticks` each way, quadratically */
} script_kind;

typedef struct {
    float value;
    uint32_t ticks;
    bench_tally *tally;
} entity;

/* It touches no entity: that cache miss would be in every figure, and narrow the ratios. */
static inline void script_call(bench_tally *tally) {
    (void)bench_fire(tally, 0);
}

/* Each kind of runner defines this for itself. */
typedef struct runner runner;

typedef struct {
    runner *(*create)(uint32_t most_entities); /* NULL on failure */
    void (*destroy)(runner *self);
    bool (*start)(runner *self, script_kind script, entity *entities, uint32_t count);
    void (*tick)(runner *self);
} runner_kind;

/* These only call. */
extern const runner_kind runner_of_timers, runner_of_steps, runner_of_seconds;
/* These call or ease. In pairs, two entities are the branches of one parallel. */
extern const runner_kind runner_of_actions, runner_of_pairs, runner_of_polled_list;
/* This only eases. */
extern const runner_kind runner_of_polled_array;

#endif
