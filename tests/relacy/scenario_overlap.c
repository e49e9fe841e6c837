/* A hash, a save or an export against other threads' plain calls: see tests/overlap. */
#include "overlap/overlap.h"
#include "relacy/fixture.h"

void world_require(bool holds, const char *what) {
    sim_check(holds, what, __FILE__, __LINE__);
}

static uint32_t draw(void *arg, uint32_t bound) {
    (void)arg;
    return sim_random(bound);
}

static void prepare(overlap_trial *trial, world_kind kind) {
    overlap_prepare(trial, kind, &fixture_watched_memory, draw, NULL);
}

static void prepare_scopes(void *trial) {
    prepare(trial, WORLD_OF_SCOPES);
}

static void prepare_objects(void *trial) {
    prepare(trial, WORLD_OF_OBJECTS);
}

static void prepare_actions(void *trial) {
    prepare(trial, WORLD_OF_ACTIONS);
}

static void prepare_discards(void *trial) {
    prepare(trial, WORLD_OF_DISCARDS);
}

static void prepare_lenses(void *trial) {
    prepare(trial, WORLD_OF_LENSES);
}

/* A walk takes many more steps than a call, so the workers start at any time in it. */
static void run(void *trial, uint32_t thread) {
    if (thread == 0) {
        overlap_read(trial);
        return;
    }
    for (uint32_t stalls = sim_random(1u << sim_random(6)); stalls > 0; stalls--) {
        sim_stall();
    }
    overlap_work(trial, thread - 1);
}

static void conclude(void *trial) {
    SIM_CHECK(overlap_conclude(trial));
}

#define OVERLAP_SCENARIO(what, prepare)                                                            \
    { "a save against calls on " what, sizeof(overlap_trial), prepare, run, conclude }

const sim_scenario scenario_saved_scopes = OVERLAP_SCENARIO("scopes", prepare_scopes);
const sim_scenario scenario_saved_objects = OVERLAP_SCENARIO("objects", prepare_objects);
const sim_scenario scenario_saved_actions = OVERLAP_SCENARIO("actions", prepare_actions);
const sim_scenario scenario_saved_lenses = OVERLAP_SCENARIO("lenses", prepare_lenses);
const sim_scenario scenario_saved_discards =
    OVERLAP_SCENARIO("discarded actions", prepare_discards);
