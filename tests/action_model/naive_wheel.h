/* As much of docs/guarantees.md as the layers' models stand on, in arrays that are searched from
 * end to end. Nothing is reused, and every timer gets a notice. */
#ifndef TICKWHEEL_TESTS_ACTION_MODEL_NAIVE_WHEEL_H
#define TICKWHEEL_TESTS_ACTION_MODEL_NAIVE_WHEEL_H

#include <tickwheel/tickwheel.h>

enum {
    NAIVE_MAX_RECORDS = 2048, /* timers, scopes and commands, each */
    NAIVE_GROUPS = 2,
    NAIVE_MAX_PASSES = 3,
    NAIVE_PARTS = 216 /* of a scope's tick: enough for any three of the driver's rates */
};

typedef struct {
    bool is_open;
    uint32_t pauses;
    uint32_t parent;
    tkw_rate rate;
} naive_scope;

typedef struct naive_timer naive_timer;
typedef void naive_prepare_fn(void *arg);

struct naive_timer {
    tkw_fn *fn;
    void *arg;
    uint32_t group;
    uint32_t scope;
    uint32_t place;    /* 0 while it waits in a batch */
    tkw_ticks ticks;   /* its due tick, or the ticks remaining while it is frozen */
    int64_t overshoot; /* the parts by which that passes its exact time */
    int64_t speed;     /* its scope's parts for each of the wheel's ticks */
    tkw_end ended;
    bool is_paused, is_frozen, is_told;
    bool is_chosen;    /* for the pass or the notices in progress */
    bool was_deferred; /* it was set for a tick that had closed, and got the one after */
    naive_prepare_fn *before_finish; /* see naive_change */
    bool is_asked_to_finish;
    naive_timer *finishes; /* a stand-in for a notice has the timer that it is to call */
};

typedef enum {
    NAIVE_SET,
    NAIVE_CANCEL,
    NAIVE_PAUSE,
    NAIVE_RESUME,
    NAIVE_FINISH,
    NAIVE_CLOSE_SCOPE,
    NAIVE_PAUSE_SCOPE,
    NAIVE_RESUME_SCOPE,
    NAIVE_RATE_SCOPE
} naive_verb;

typedef struct {
    naive_verb verb;
    uint32_t target;
    tkw_ticks present;
    uint32_t batch;      /* its key */
    uint32_t submission; /* 0: not yet */
    tkw_rate rate;
} naive_command;

typedef struct {
    tkw_ticks now;
    tkw_ticks clock; /* 0 without a hook */
    bool is_tick_open;
    bool counts_the_wait; /* under a rate, time passes while a timer waits for a tick to open */
    uint32_t next_group;
    tkw_ticks horizon; /* the end of the last advance */
    naive_timer *running;
    bool is_finishing; /* that timer was not due */
    bool has_made_up;  /* the pass has set a hastened timer for the same tick again */
    /* How the call in progress is made. */
    bool by_worker;
    uint32_t batch; /* its key; 0: plainly */
    uint32_t last_place, last_submission;
    uint32_t timer_count, scope_count, command_count;
    naive_timer timers[NAIVE_MAX_RECORDS];
    naive_scope scopes[NAIVE_MAX_RECORDS]; /* from 1 */
    naive_command commands[NAIVE_MAX_RECORDS];
} naive_wheel;

/* The tick that a call counts from. */
tkw_ticks naive_present(const naive_wheel *wheel);

/* Uses `fn`, `arg`, `delay`, `group`, `scope` and TKW_START_PAUSED. */
tkw_status naive_set(naive_wheel *wheel, const tkw_spec *spec, naive_timer **out);

/* A finish has `before_finish` and then the timer called among the next intake's notices. */
tkw_status naive_change(naive_wheel *wheel, naive_verb verb, naive_timer *timer);
void naive_change_scope(naive_wheel *wheel, naive_verb verb, uint32_t scope);
void naive_set_rate(naive_wheel *wheel, uint32_t scope, tkw_rate rate);
tkw_scope naive_open_scope(naive_wheel *wheel, const tkw_scope_spec *spec);

/* Has `fn` called among the notices of the intake that applies this call. */
const naive_timer *naive_post(naive_wheel *wheel, tkw_fn *fn, void *arg);

/* By itself or by its scope. */
bool naive_is_paused(const naive_wheel *wheel, const naive_timer *timer);

/* Its scope's whole ticks from the running timer's exact time to the end of the advance. */
tkw_ticks naive_ticks_ahead(const naive_wheel *wheel);

/* Its scope's whole ticks from the present to its call: negative if the owner lags behind. */
int64_t naive_remaining(const naive_wheel *wheel, const naive_timer *timer);

/* Brings its call forward by so many of its scope's ticks, and keeps its place. */
void naive_bring_forward(naive_wheel *wheel, naive_timer *timer, tkw_ticks ticks);

void naive_submit(naive_wheel *wheel, uint32_t batch);
void naive_intake(naive_wheel *wheel);
void naive_tick_begin(naive_wheel *wheel);
void naive_tick_through(naive_wheel *wheel, uint32_t group);
void naive_tick_end(naive_wheel *wheel);

/* Ends the timers that call `fn`, or all of them for NULL, and gives the notices. */
void naive_destroy_timers(naive_wheel *wheel, tkw_fn *fn);

#endif
