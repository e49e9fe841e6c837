/* The core tests' fixture: a wheel, a log of its callbacks, and a route by which calls reach it.
 *
 * The log reads "A@5 B@6+3 A:cancelled@6 ~S:closed@6": A was called on tick 5, B on tick 6 with 3
 * missed, A got its notice, and scope S its on_end. Every logged callback also checks its thread,
 * wheel, tick and handle, and adds a word that starts with "!" if one is wrong. */
#ifndef TICKWHEEL_TESTS_RIG_H
#define TICKWHEEL_TESTS_RIG_H

#include "support/testing.h"

typedef enum {
    FROM_OWNER,
    FROM_CALLBACK, /* a scope's on_end inside a sync, so that no time passes */
    FROM_THREAD,   /* a new thread, which is joined; the calls stay queued */
    FROM_BATCH     /* a batch of its own, which is submitted and synced */
} rig_route;

typedef struct {
    tkw_wheel *wheel; /* its `user` is the rig */
    rig_route route;
    size_t length;
    char log[4096];
} rig;

int rig_setup_owner(void **state);
int rig_setup_callback(void **state);
int rig_setup_thread(void **state);
int rig_setup_batch(void **state);
int rig_teardown(void **state); /* checks the wheel's invariants */

/* Entries for cmocka's list of tests. */
#define ON_ROUTE(test, route)                                                                      \
    { #test " (" #route ")", test, rig_setup_##route, rig_teardown, NULL }
#define ON_OWNER(test) cmocka_unit_test_setup_teardown(test, rig_setup_owner, rig_teardown)
#define ON_QUEUED_ROUTES(test) ON_ROUTE(test, thread), ON_ROUTE(test, batch)
#define OUTSIDE_CALLBACKS(test) ON_ROUTE(test, owner), ON_QUEUED_ROUTES(test)
#define ON_EVERY_ROUTE(test) OUTSIDE_CALLBACKS(test), ON_ROUTE(test, callback)

/* Replaces the wheel, and clears the log. */
void rig_configure(rig *r, tkw_config config);
#define CONFIGURE(r, ...) rig_configure(r, (tkw_config){__VA_ARGS__})

void rig_destroy(rig *r);
void rig_advance_to(rig *r, tkw_ticks tick);
tkw_info rig_info(rig *r, tkw_timer timer);
tkw_stats rig_stats(rig *r);
tkw_ticks rig_next_wake(rig *r);

/* ---- The log ---- */

tkw_ticks rig_log_call(void *name, const tkw_call *call);
tkw_ticks rig_count_call(void *uint64_counter, const tkw_call *call);
void rig_note(rig *r, const char *word);

/* Returns the log, which is valid until the next entry, and starts a new one. */
const char *rig_take_log(rig *r);
#define assert_log(r, expected) assert_string_equal(rig_take_log(r), expected)
#define assert_log_at(r, tick, expected) (rig_advance_to(r, tick), assert_log(r, expected))

/* ---- Calls by a route ---- */

typedef void rig_work_fn(tkw_wheel *wheel_or_batch, void *arg);
void rig_run(rig *r, rig_route route, rig_work_fn *work, void *arg);

typedef enum {
    NOTHING,
    SET_TIMER,
    CANCEL,
    RESET,
    POSTPONE,
    PAUSE,
    RESUME,
    OPEN_SCOPE,
    CLOSE_SCOPE,
    PAUSE_SCOPE,
    RESUME_SCOPE,
    OWN,
    /* The owner's calls. Those up to DESTROY are also barred from callbacks. */
    TICK,
    ADVANCE,
    TICK_BEGIN,
    TICK_THROUGH,
    TICK_END,
    SYNC,
    SLEEP_BEGIN,
    DISOWN,
    DESTROY,
    SET_HORIZON,
    NEXT_WAKE,
    SLEEP_END,
    QUERY,
    VISIT,
    GET_STATS,
    VERB_COUNT
} rig_verb;

/* One call of the library as data: its arguments, and afterwards its results. */
typedef struct {
    rig_verb verb;
    tkw_timer timer;
    tkw_scope scope;
    tkw_ticks ticks;
    tkw_spec spec; /* OPEN_SCOPE takes `fn` and `arg` from it */
    tkw_info info;
    tkw_status status;
} rig_step;

rig_step rig_step_on(tkw_wheel *wheel_or_batch, rig_step step);
rig_step rig_step_by(rig *r, rig_route route, rig_step step);

/* The status of one call, made by the test's route or by a given one. */
#define DO(r, ...) DO_BY(r, (r)->route, __VA_ARGS__)
#define DO_BY(r, route, ...) (rig_step_by(r, route, STEP(__VA_ARGS__)).status)

/* Checks an error that only the owner can see: it is answered, or queued and counted. */
void rig_expect_late_error(rig *r, tkw_status error, rig_step step);

/* Set a logged timer or open a logged scope, which must succeed. */
tkw_timer rig_set(rig *r, tkw_spec spec);
tkw_timer rig_set_on(tkw_wheel *wheel_or_batch, tkw_spec spec);
tkw_scope rig_open(rig *r, void *name);
#define LOGGED(name, ...) ((tkw_spec){.fn = rig_log_call, .arg = (name), __VA_ARGS__})
#define SET(r, name, ...) rig_set(r, LOGGED(name, __VA_ARGS__))
#define SET_ON(target, name, ...) rig_set_on(target, LOGGED(name, __VA_ARGS__))

/* ---- Scripted callbacks ---- */

/* A logged callback that takes its steps, once. A step with no timer acts on the caller. */
typedef struct {
    void *name;
    rig_step steps[4];
    tkw_ticks returns; /* from that call; the others return TKW_CONTINUE */
    rig_route route;   /* of the steps; not FROM_CALLBACK */
    bool in_notice;    /* acts in its notice or on_end, not in its first call */
    bool has_acted;
} rig_actor;

tkw_ticks rig_act(void *actor, const tkw_call *call);
#define ACTING(actor, ...) ((tkw_spec){.fn = rig_act, .arg = (actor), __VA_ARGS__})
#define SET_ACTOR(r, actor, ...) rig_set(r, ACTING(actor, __VA_ARGS__))
#define STEP(...) ((rig_step){.verb = __VA_ARGS__})

/* An actor whose steps take the test's route, as far as a callback can. */
rig_actor rig_actor_on_route(const rig *r, void *name, rig_step step);

#endif
