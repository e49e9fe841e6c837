/* Timers and scopes that check their own treatment, for the scenarios. */
#ifndef TICKWHEEL_TESTS_RELACY_FIXTURE_H
#define TICKWHEEL_TESTS_RELACY_FIXTURE_H

#include <tickwheel/tickwheel.h>

#include "relacy/scenarios.h"

#define FIXTURE_TIMERS 8u
#define FIXTURE_SCOPES 8u

typedef struct checked_scope {
    tkw_scope handle;
    const struct checked_scope *parent; /* or NULL */
    bool joined;                        /* its open returned before any ancestor began to close */
    uint32_t data; /* written by its opener, its timers' calls and its on_end */
    uint32_t ends;
} checked_scope;

typedef struct {
    tkw_timer handle;
    uint32_t data; /* written by its setter, its calls and its notice */
    checked_scope *scope;
    bool accepted, notifies, in_call;
    bool joined; /* its set returned before its scope began to close */
    uint32_t calls, most_calls, notices;
    uint32_t order;      /* of its last call, among all */
    tkw_ticks earliest;  /* for a call */
    tkw_ticks called_on; /* the tick of its last call */
    tkw_end ended;
} checked_timer;

typedef struct {
    bool sleeps;              /* before fixture_prepare: the wheel must have a wake hook */
    uint32_t max_commands;    /* likewise; 0 for plenty */
    const tkw_memory *memory; /* likewise; or NULL */
    tkw_wheel *wheel;
    uint32_t variant; /* random, for the scenario to choose by */
    uint32_t calls, wakes;
    uint32_t woken;             /* raised by the wake hook */
    uint32_t done[SIM_THREADS]; /* raised by the scenario */
    checked_timer timers[FIXTURE_TIMERS];
    checked_scope scopes[SIM_THREADS];
} wheel_fixture;

/* For all that an object allocates, so that Relacy watches a walk's memory too. */
extern const tkw_memory fixture_watched_memory;

void fixture_prepare(wheel_fixture *fixture, uint32_t capacity);

/* Whether the given bit of the variant is set. */
bool fixture_chooses(const wheel_fixture *fixture, uint32_t bit);

/* `spec` needs no callback, argument or scope. */
tkw_status fixture_set(tkw_wheel *wheel, checked_timer *timer, tkw_spec spec);
void fixture_open(tkw_wheel *wheel, checked_scope *scope);

/* False if the parent has closed. */
bool fixture_try_open(tkw_wheel *wheel, checked_scope *scope, tkw_rate rate);

/* Holds a timer to what a cancel or a close has just answered. */
void fixture_check_answer(checked_timer *timer, tkw_status answer);

/* Destroys the wheel of the wheel_fixture `arg`. Every notice and on_end must have come, once. */
void fixture_conclude(void *arg);

#endif
