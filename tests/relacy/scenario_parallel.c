/* A parallel pass against closes and cancels. Thread 0 is the owner, thread 1 helps it with half of
 * a pass, and thread 2 ends things. */
#include "relacy/fixture.h"

enum {
    NOTIFIES,
    REPEATS,
    FAMILY,
    ENDS_PARENT,
    CANCELS,
    SET_LATE,  /* the group is made parallel while the others run */
    USED_ROOM, /* another thread has closed an earlier scope in the same row */
    TICKS = 2,
    POLLS = 12
};

enum {
    PARENT,
    NEAR_SCOPE, /* in the owner's half, with timers 0 and 1 */
    FAR_SCOPE   /* in the helper's, with timer 2 */
};

typedef struct {
    uint32_t offered, finished; /* the job system's own synchronisation */
    bool taken;
    tkw_range_fn *run;
    void *pass;
    uint32_t first, end;
} offer;

typedef struct {
    wheel_fixture fixture;
    offer offers[TICKS];
    uint32_t offer_count;
    const checked_scope *ended;
    tkw_status answer;
} parallel_state;

static bool take(offer *half) {
    if (half->taken) {
        return false;
    }
    half->taken = true;
    half->run(half->pass, half->first, half->end);
    return true;
}

static void share_pass(void *arg, tkw_range_fn *run, void *pass, uint32_t count) {
    parallel_state *const state = arg;
    SIM_CHECK(state->offer_count < TICKS);
    offer *const half = &state->offers[state->offer_count++];
    half->run = run;
    half->pass = pass;
    half->first = count / 2;
    half->end = count;
    sim_raise(&half->offered);
    run(pass, 0, count / 2);
    if (!take(half)) {
        while (!sim_is_raised(&half->finished)) {
            sim_stall();
        }
    }
}

static void help(parallel_state *state) {
    for (offer *half = state->offers; half != state->offers + TICKS; half++) {
        for (uint32_t poll = 0; poll < POLLS; poll++) {
            if (sim_is_raised(&half->offered)) {
                (void)take(half);
                sim_raise(&half->finished);
                break;
            }
            sim_stall();
        }
    }
}

static void make_parallel(parallel_state *state) {
    SIM_CHECK(tkw_set_parallel(state->fixture.wheel, 0, share_pass, state) == TKW_OK);
}

/* Its set and its reset take a record and a message from the pools, and a cache to do it with. */
static tkw_ticks record_calls(void *arg, const tkw_call *call) {
    checked_timer *const timer = arg;
    SIM_CHECK(!tkw_is_owner(tkw_wheel_of(call->wheel)));
    SIM_CHECK(fixture_set(call->wheel, timer, (tkw_spec){.delay = 1}) == TKW_OK);
    SIM_CHECK(tkw_reset(call->wheel, timer->handle, TICKS) == TKW_OK);
    return TKW_STOP;
}

static void leave_rows_disturbed(tkw_wheel *wheel) {
    const tkw_scope earlier[] = {tkw_scope_open(wheel, NULL), tkw_scope_open(wheel, NULL)};
    SIM_CHECK(tkw_disown(wheel) == TKW_OK);
    SIM_CHECK(tkw_scope_close(wheel, earlier[0]) == TKW_OK);
    SIM_CHECK(tkw_scope_close(wheel, earlier[1]) == TKW_OK);
    SIM_CHECK(tkw_own(wheel) == TKW_OK && tkw_sync(wheel) == TKW_OK);
}

/* Without this, so small a wheel would take its parallel part from the heap, which is not watched.
 */
static void *allocate(void *arg, size_t size, size_t alignment) {
    (void)arg;
    (void)alignment;
    return sim_allocate(size);
}

static void prepare_parallel(void *arg) {
    parallel_state *const state = arg;
    wheel_fixture *const fixture = &state->fixture;
    static const tkw_memory watched = {.allocate = allocate};
    fixture->memory = &watched;
    fixture_prepare(fixture, 2 * FIXTURE_TIMERS);
    if (!fixture_chooses(fixture, SET_LATE)) {
        make_parallel(state);
    }
    if (fixture_chooses(fixture, USED_ROOM)) {
        leave_rows_disturbed(fixture->wheel);
    }
    const bool family = fixture_chooses(fixture, FAMILY);
    if (family) {
        fixture_open(fixture->wheel, &fixture->scopes[PARENT]);
    }
    const tkw_spec spec = {.delay = 1,
                           .period = fixture_chooses(fixture, REPEATS),
                           .flags = fixture_chooses(fixture, NOTIFIES) ? TKW_NOTIFY_END : 0};
    for (uint32_t i = 0; i < 3; i++) {
        checked_scope *const scope = &fixture->scopes[i < 2 ? NEAR_SCOPE : FAR_SCOPE];
        if (i != 1) {
            scope->parent = family ? &fixture->scopes[PARENT] : NULL;
            scope->joined = true;
            fixture_open(fixture->wheel, scope);
            SIM_CHECK(tkw_after(fixture->wheel, 1, record_calls, &fixture->timers[4 + i]).id != 0);
        }
        fixture->timers[i].scope = scope;
        fixture->timers[i].joined = true;
        SIM_CHECK(fixture_set(fixture->wheel, &fixture->timers[i], spec) == TKW_OK);
    }
}

static bool is_within(const checked_timer *timer, const checked_scope *scope) {
    return scope != NULL && (timer->scope == scope || timer->scope->parent == scope);
}

static void end_something(parallel_state *state) {
    wheel_fixture *const fixture = &state->fixture;
    for (uint32_t stalls = sim_random(8); stalls > 0; stalls--) {
        sim_stall();
    }
    checked_timer *const victim = &fixture->timers[sim_random(3)];
    if (fixture_chooses(fixture, CANCELS)) {
        fixture_check_answer(victim, tkw_cancel(fixture->wheel, victim->handle));
        return;
    }
    const bool ends_parent = victim->scope->parent != NULL && fixture_chooses(fixture, ENDS_PARENT);
    state->ended = ends_parent ? victim->scope->parent : victim->scope;
    state->answer = tkw_scope_close(fixture->wheel, state->ended->handle);
    for (checked_timer *timer = fixture->timers; timer != fixture->timers + 3; timer++) {
        if (is_within(timer, state->ended)) {
            fixture_check_answer(timer, state->answer);
        }
    }
}

static void run_parallel(void *arg, uint32_t thread) {
    parallel_state *const state = arg;
    if (thread == 1) {
        help(state);
    } else if (thread == 2) {
        end_something(state);
    } else {
        if (fixture_chooses(&state->fixture, SET_LATE)) {
            make_parallel(state);
        }
        SIM_CHECK(tkw_advance(state->fixture.wheel, TICKS) == TKW_OK);
    }
}

/* TKW_RUNNING is answered only for a call that is made. */
static void conclude_parallel(void *arg) {
    parallel_state *const state = arg;
    wheel_fixture *const fixture = &state->fixture;
    uint32_t calls = 0;
    for (const checked_timer *timer = fixture->timers; timer != fixture->timers + 3; timer++) {
        calls += is_within(timer, state->ended) ? timer->calls : 0;
    }
    SIM_CHECK(state->answer != TKW_RUNNING || calls != 0);
    SIM_CHECK(tkw_set_parallel(fixture->wheel, 0, NULL, NULL) == TKW_OK);
    SIM_CHECK(tkw_tick(fixture->wheel) == TKW_OK);
    SIM_CHECK(fixture->timers[4].called_on == 1 + TICKS && fixture->timers[6].calls == 1);
    SIM_CHECK(fixture->timers[4].order < fixture->timers[6].order);
    fixture_conclude(fixture);
}

const sim_scenario scenario_parallel = {"close and cancel against a parallel pass",
                                        sizeof(parallel_state), prepare_parallel, run_parallel,
                                        conclude_parallel};
