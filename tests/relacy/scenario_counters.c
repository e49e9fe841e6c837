/* A dashboard's count of scopes catches up with a worker's opens. Thread 0 is the owner. */
#include "relacy/fixture.h"

enum {
    OPENS = 2
};

static void prepare_counters(void *arg) {
    fixture_prepare(arg, FIXTURE_TIMERS);
}

static void run_counters(void *arg, uint32_t thread) {
    wheel_fixture *const fixture = arg;
    for (uint32_t i = 0; i < OPENS; i++) {
        if (thread == 0) {
            SIM_CHECK(tkw_tick(fixture->wheel) == TKW_OK);
        } else if (thread == 1) {
            fixture_open(fixture->wheel, &fixture->scopes[i]);
        }
    }
}

static void conclude_counters(void *arg) {
    const wheel_fixture *const fixture = arg;
    tkw_counters counters;
    SIM_CHECK(tkw_tick(fixture->wheel) == TKW_OK);
    SIM_CHECK(tkw_get_counters(fixture->wheel, &counters) == TKW_OK && counters.scopes == OPENS);
    fixture_conclude(arg);
}

const sim_scenario scenario_counters = {"counting scopes", sizeof(wheel_fixture), prepare_counters,
                                        run_counters, conclude_counters};
