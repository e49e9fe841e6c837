/* Timers and scopes that check their own treatment, for the scenarios. */
#ifndef TICKWHEEL_TESTS_RELACY_CAST_H
#define TICKWHEEL_TESTS_RELACY_CAST_H

#include <tickwheel/tickwheel.h>

#include "relacy/scenarios.h"

#define CAST_TIMERS 8u
#define CAST_SCOPES 8u

typedef struct {
    tkw_scope handle;
    uint32_t data; /* written by its opener, its timers' calls and its on_end */
    uint32_t ends;
} cast_scope;

typedef struct {
    tkw_timer handle;
    uint32_t data; /* written by its setter, its calls and its notice */
    cast_scope *scope;
    bool accepted, notifies, in_call;
    bool joined; /* its set returned before its scope began to close */
    uint32_t calls, most_calls, notices;
    uint32_t order;      /* of its last call, among all */
    tkw_ticks earliest;  /* for a call */
    tkw_ticks called_on; /* the tick of its last call */
    tkw_end ended;
} cast_timer;

typedef struct {
    bool sleeps;           /* before cast_prepare: the wheel must have a wake hook */
    uint32_t max_commands; /* likewise; 0 for plenty */
    tkw_wheel *wheel;
    uint32_t variant; /* random, for the scenario to choose by */
    uint32_t calls, wakes;
    uint32_t woken;             /* raised by the wake hook */
    uint32_t done[SIM_THREADS]; /* raised by the scenario */
    cast_timer timers[CAST_TIMERS];
    cast_scope scopes[SIM_THREADS];
} cast_stage;

void cast_prepare(cast_stage *stage, uint32_t capacity);

/* Whether the given bit of the variant is set. */
bool cast_chooses(const cast_stage *stage, uint32_t bit);

/* `spec` needs no callback, argument or scope. */
tkw_status cast_set(tkw_wheel *wheel, cast_timer *timer, tkw_spec spec);
void cast_open(tkw_wheel *wheel, cast_scope *scope);

/* Holds a timer to what a cancel or a close has just answered. */
void cast_hold_to(cast_timer *timer, tkw_status answer);

/* Destroys the wheel of the cast_stage `arg`. Every notice and on_end must have come, once. */
void cast_conclude(void *arg);

#endif
