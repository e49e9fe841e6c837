/* Scopes that have parents, against other threads. Thread 0 is the owner.
 *
 * Scope 0 is the root, scope 1 is its child, and a worker opens scope 2 under one of them. */
#include "kernel/kernel.h"
#include "relacy/fixture.h"

enum {
    NOTIFIES,
    REPEATS,
    UNDER_CHILD,
    OPENS_IN_BATCH,
    CLOSES_IN_BATCH,
    OWNER_JOINS_IN,
    OPENER_CLOSES,
    ROOT_IS_ALONE,
    VISITS,
    BY_RATE
};

static tkw_spec chosen_spec(const wheel_fixture *fixture) {
    return (tkw_spec){.delay = 1,
                      .period = fixture_chooses(fixture, REPEATS),
                      .flags = fixture_chooses(fixture, NOTIFIES) ? TKW_NOTIFY_END : 0};
}

static tkw_wheel *begin_if(wheel_fixture *fixture, uint32_t choice, uint64_t key) {
    return fixture_chooses(fixture, choice) ? tkw_batch_begin(fixture->wheel, key) : fixture->wheel;
}

static void submit_if_batch(const wheel_fixture *fixture, tkw_wheel *via) {
    SIM_CHECK(via == fixture->wheel || tkw_batch_submit(via) == TKW_OK);
}

static void open_under(wheel_fixture *fixture, uint32_t child, uint32_t parent) {
    fixture->scopes[child].parent = &fixture->scopes[parent];
    fixture->scopes[child].joined = true;
    fixture_open(fixture->wheel, &fixture->scopes[child]);
}

/* Without a child, the root has no family yet, and the worker's open has to bring one. */
static void prepare_root(void *arg) {
    wheel_fixture *const fixture = arg;
    fixture_prepare(fixture, FIXTURE_TIMERS);
    fixture_open(fixture->wheel, &fixture->scopes[0]);
    const bool alone = fixture_chooses(fixture, ROOT_IS_ALONE);
    if (!alone) {
        open_under(fixture, 1, 0);
    }
    fixture->scopes[2].parent = &fixture->scopes[!alone && fixture_chooses(fixture, UNDER_CHILD)];
    fixture->timers[2].scope = &fixture->scopes[2];
}

/* A scope or timer that is alive after its call has returned came before any close. */
static void open_and_set(wheel_fixture *fixture, tkw_spec spec) {
    checked_scope *const scope = &fixture->scopes[2];
    tkw_wheel *const via = begin_if(fixture, OPENS_IN_BATCH, 2);
    if (fixture_try_open(via, scope, (tkw_rate){0})) {
        scope->joined = tkw_scope_alive(via, scope->handle);
        SIM_CHECK(!scope->joined || scope->parent->ends == 0 || scope->ends == 1);
        const tkw_status status = fixture_set(via, &fixture->timers[2], spec);
        SIM_CHECK(status == TKW_OK || status == TKW_GONE);
    }
    submit_if_batch(fixture, via);
    fixture->timers[2].joined = tkw_scope_alive(fixture->wheel, scope->handle);
}

/* A scope that a visit shows is ready for any call. */
static bool use_visited_scope(void *arg, tkw_scope scope, const tkw_scope_info *info) {
    tkw_wheel *const wheel = ((wheel_fixture *)arg)->wheel;
    (void)info;
    const tkw_status paused = tkw_scope_pause(wheel, scope);
    const tkw_status resumed = tkw_scope_resume(wheel, scope);
    SIM_CHECK(resumed == TKW_GONE || (paused == TKW_OK && resumed == TKW_OK));
    return true;
}

static void close_root(wheel_fixture *fixture, tkw_wheel *via) {
    const tkw_status answer = tkw_scope_close(via, fixture->scopes[0].handle);
    SIM_CHECK(answer == TKW_OK || answer == TKW_GONE || answer == TKW_RUNNING);
    submit_if_batch(fixture, via);
}

static void run_open_against_close(void *arg, uint32_t thread) {
    wheel_fixture *const fixture = arg;
    if (thread == 1) {
        close_root(fixture, begin_if(fixture, CLOSES_IN_BATCH, 1));
    } else if (thread == 2) {
        open_and_set(fixture, chosen_spec(fixture));
        if (fixture_chooses(fixture, OPENER_CLOSES)) {
            close_root(fixture, fixture->wheel);
            SIM_CHECK(!tkw_scope_alive(fixture->wheel, fixture->scopes[2].handle));
            SIM_CHECK(!tkw_alive(fixture->wheel, fixture->timers[2].handle));
        }
    } else {
        for (uint32_t round = 0; round < 3; round++) {
            SIM_CHECK(!fixture_chooses(fixture, VISITS) ||
                      tkw_visit_scopes(fixture->wheel, use_visited_scope, fixture) == TKW_OK);
            SIM_CHECK(tkw_tick(fixture->wheel) == TKW_OK);
            if (round == 0 && fixture_chooses(fixture, OWNER_JOINS_IN)) {
                close_root(fixture, fixture->wheel);
            }
        }
    }
}

static void conclude_closed(void *arg) {
    wheel_fixture *const fixture = arg;
    tkw_stats stats = {0};
    SIM_CHECK(tkw_sync(fixture->wheel) == TKW_OK);
    for (uint32_t i = 0; i < SIM_THREADS; i++) {
        SIM_CHECK(fixture->scopes[i].ends == (fixture->scopes[i].handle.id != 0));
    }
    SIM_CHECK(tkw_get_stats(fixture->wheel, &stats) == TKW_OK && stats.pending == 0);
    fixture_conclude(fixture);
}

const sim_scenario scenario_open_child = {"opening a child against a close", sizeof(wheel_fixture),
                                          prepare_root, run_open_against_close, conclude_closed};

/* One thread stops the root's time while worker 2 opens a descendant and sets a timer in it. The
 * others may open children too, so that they compete to bring the root its family. */
static tkw_status hold_root(const wheel_fixture *fixture, tkw_wheel *via, bool held) {
    const tkw_scope root = fixture->scopes[0].handle;
    if (fixture_chooses(fixture, BY_RATE)) {
        return tkw_scope_set_rate(via, root, (tkw_rate){!held, 1});
    }
    return held ? tkw_scope_pause(via, root) : tkw_scope_resume(via, root);
}

static void run_open_against_pause(void *arg, uint32_t thread) {
    wheel_fixture *const fixture = arg;
    if (thread == 2) {
        open_and_set(fixture, (tkw_spec){.delay = 5});
        return;
    }
    const tkw_scope_spec sibling = {.parent = fixture->scopes[0].handle};
    SIM_CHECK(sim_random(2) == 0 || tkw_scope_open(fixture->wheel, &sibling).id != 0);
    if (thread == (fixture_chooses(fixture, OWNER_JOINS_IN) ? 0 : 1)) {
        SIM_CHECK(hold_root(fixture, fixture->wheel, true) == TKW_OK);
    }
    for (uint32_t round = 0; thread == 0 && round < 2; round++) {
        SIM_CHECK(tkw_tick(fixture->wheel) == TKW_OK);
    }
}

static void conclude_paused(void *arg) {
    wheel_fixture *const fixture = arg;
    SIM_CHECK(tkw_advance(fixture->wheel, 10) == TKW_OK && fixture->timers[2].calls == 0);
    SIM_CHECK(hold_root(fixture, fixture->wheel, false) == TKW_OK);
    SIM_CHECK(tkw_advance(fixture->wheel, 2) == TKW_OK && fixture->timers[2].calls == 0);
    SIM_CHECK(tkw_advance(fixture->wheel, 3) == TKW_OK && fixture->timers[2].calls == 1);
    fixture_conclude(fixture);
}

const sim_scenario scenario_pause_parent = {"opening a child against a pause",
                                            sizeof(wheel_fixture), prepare_root,
                                            run_open_against_pause, conclude_paused};

/* Two timers fire in a grandchild. Worker 1 closes the root, and worker 2 any of the three. */
static void prepare_grandchild(void *arg) {
    wheel_fixture *const fixture = arg;
    fixture_prepare(fixture, FIXTURE_TIMERS);
    fixture_open(fixture->wheel, &fixture->scopes[0]);
    open_under(fixture, 1, 0);
    open_under(fixture, 2, 1);
    for (uint32_t i = 0; i < 2; i++) {
        fixture->timers[i].scope = &fixture->scopes[2];
        fixture->timers[i].joined = true;
        SIM_CHECK(fixture_set(fixture->wheel, &fixture->timers[i], chosen_spec(fixture)) == TKW_OK);
    }
}

static void close_ancestor(wheel_fixture *fixture, uint32_t scope) {
    const tkw_status answer = tkw_scope_close(fixture->wheel, fixture->scopes[scope].handle);
    fixture_check_answer(&fixture->timers[0], answer);
    fixture_check_answer(&fixture->timers[1], answer);
    SIM_CHECK(!tkw_scope_alive(fixture->wheel, fixture->scopes[2].handle));
    SIM_CHECK(!tkw_alive(fixture->wheel, fixture->timers[0].handle));
}

/* A close that has returned is seen by the next intake, even if it lost to one that is stalled. */
static void run_close_against_call(void *arg, uint32_t thread) {
    wheel_fixture *const fixture = arg;
    if (thread != 0) {
        close_ancestor(fixture, thread == 1 ? 0 : sim_random(3));
        sim_raise(&fixture->done[thread]);
        return;
    }
    for (uint32_t round = 0; round < 3; round++) {
        bool finished = sim_is_raised(&fixture->done[2]);
        if (round == 1 && fixture_chooses(fixture, OWNER_JOINS_IN)) {
            close_ancestor(fixture, sim_random(3));
            finished = true;
        }
        SIM_CHECK(tkw_tick(fixture->wheel) == TKW_OK);
        SIM_CHECK(!finished || fixture->scopes[2].ends == 1);
    }
}

const sim_scenario scenario_close_parent = {"closing a parent against a child's call",
                                            sizeof(wheel_fixture), prepare_grandchild,
                                            run_close_against_call, conclude_closed};

/* The workers look up a child's parent while its row becomes a scope with one pause. That count
 * lies where the child had its family's index, and family 1 is another parent's child. */
static void prepare_lookup(void *arg) {
    wheel_fixture *const fixture = arg;
    fixture_prepare(fixture, FIXTURE_TIMERS);
    fixture_open(fixture->wheel, &fixture->scopes[0]);
    open_under(fixture, 1, 0);
    fixture->scopes[2].parent = &fixture->scopes[1];
    fixture_open(fixture->wheel, &fixture->scopes[2]);
}

static void run_lookup(void *arg, uint32_t thread) {
    wheel_fixture *const fixture = arg;
    tkw_wheel *const wheel = fixture->wheel;
    if (thread == 0) {
        SIM_CHECK(tkw_scope_close(wheel, fixture->scopes[2].handle) == TKW_OK);
        SIM_CHECK(tkw_sync(wheel) == TKW_OK);
        SIM_CHECK(tkw_scope_pause(wheel, tkw_scope_open(wheel, NULL)) == TKW_OK);
        return;
    }
    for (uint32_t round = 0; round < 2; round++) {
        sim_stall();
        const uint64_t parent =
            tkwi_parent_of(&wheel->kernel->claims.tables,
                           tkwi_key_of_scope(wheel->kernel, fixture->scopes[2].handle));
        SIM_CHECK(parent == 0 ||
                  parent == tkwi_key_of_scope(wheel->kernel, fixture->scopes[1].handle));
    }
}

const sim_scenario scenario_parent_lookup = {"finding a parent against reuse",
                                             sizeof(wheel_fixture), prepare_lookup, run_lookup,
                                             fixture_conclude};
