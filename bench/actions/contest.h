/* The action benchmark: the same scripts on tickwheel and on a polled action list. */
#ifndef TICKWHEEL_BENCH_ACTIONS_CONTEST_H
#define TICKWHEEL_BENCH_ACTIONS_CONTEST_H

#include <stdbool.h>
#include <stdint.h>

/* Every entity repeats one script for ever. */
typedef enum {
    WAIT_AND_CALL,   /* wait `ticks`, then call contest_call */
    EASE_TO_AND_FRO, /* ease `value` to 1 and back to 0, in `ticks` each way, quadratically */
    EASE_IN_PAIRS    /* the same, with two entities as the branches of one parallel */
} script_kind;

typedef struct {
    float value;
    uint32_t ticks;
    uint64_t call_ticks; /* the sum of the ticks that it was called on */
} entity;

static inline void contest_call(entity *caller, uint64_t tick) {
    caller->call_ticks += tick;
}

typedef struct runner runner;

typedef struct {
    runner *(*start)(script_kind script, entity *entities, uint32_t count); /* NULL on failure */
    void (*tick)(runner *self);
    void (*stop)(runner *self);
} contestant;

extern const contestant contestant_wheel;
extern const contestant contestant_polled;

#endif
