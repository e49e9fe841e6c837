#include "action_model/layer_checks.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "action_model/layer_verdict.h"
#include "support/testing.h"

enum {
    DEFAULT_RUNS = HARNESS_SANITIZED ? 150 : 600,
    SAMPLE_RUNS = 1000,
    DETOUR_RUNS = 40
};

typedef struct {
    layer_script script;
    uint8_t bytes[LAYER_MAX_SCRIPT];
    const layer_goal *goals;
    size_t goal_count;
    uint64_t first_seed, runs;
} check_state;

static const layer_script *script_of(check_state *checks, uint64_t seed) {
    checks->script.size = layer_write_script(checks->bytes, seed);
    return &checks->script;
}

static void the_library_agrees_with_the_model_by_every_route(void **state) {
    check_state *checks = *state;
    for (uint64_t seed = checks->first_seed; seed - checks->first_seed < checks->runs; seed++) {
        if (!layer_verdict(script_of(checks, seed))) {
            fail_msg("To repeat: MODEL_SEED=%" PRIu64 " MODEL_RUNS=1 make test ONLY=%s", seed,
                     checks->script.layer->directory);
        }
    }
}

typedef struct {
    bool is_reached;
    uint32_t values;
    uint32_t routes[2]; /* outside callbacks, and inside */
} goal_progress;

static void count_event(const check_state *checks, const layer_event *event, goal_progress *all) {
    for (size_t i = 0; i < checks->goal_count; i++) {
        if (strcmp(event->what, checks->goals[i].what) == 0) {
            all[i].is_reached = true;
            all[i].values |= event->value >= 0 && event->value < 32 ? LAYER_BIT(event->value) : 0;
            all[i].routes[event->depth != 0] |= LAYER_BIT(event->route);
        }
    }
}

static void the_driver_reaches_every_call_answer_and_route(void **state) {
    check_state *checks = *state;
    goal_progress all[32] = {{0}};
    size_t events = 0;
    size_t unjudged = 0;
    assert_true(checks->goal_count <= COUNT_OF(all));
    for (uint64_t seed = 1; seed <= SAMPLE_RUNS; seed++) {
        layer_timeline model = layer_play(script_of(checks, seed), LAYER_BY_ANY, true);
        for (size_t i = 0; i < model.length - model.unjudged; i++) {
            count_event(checks, &model.events[i], all);
        }
        events += model.length;
        unjudged += model.unjudged;
        layer_timeline_free(&model);
    }
    print_message("%zu events, of which %zu are not judged\n", events, unjudged);
    assert_true(unjudged < events / 10);
    for (size_t i = 0; i < checks->goal_count; i++) {
        const layer_goal *goal = &checks->goals[i];
        const uint32_t values = goal->values & ~all[i].values;
        const uint32_t routes = goal->routes & ~(all[i].routes[0] & all[i].routes[1]);
        if (!all[i].is_reached || values != 0 || routes != 0) {
            fail_msg("'%s' is not reached with values %#x, routes %#x", goal->what, values, routes);
        }
    }
}

static void every_route_takes_every_kind_of_detour(void **state) {
    for (uint32_t route = 0; route <= LAYER_BY_ANY; route++) {
        trip_counts detours = {0};
        for (uint64_t seed = 1; seed <= DETOUR_RUNS; seed++) {
            layer_timeline library = layer_play(script_of(*state, seed), (layer_route)route, false);
            trip_add(&detours, library.detours);
            layer_timeline_free(&library);
        }
        assert_true(detours.rollbacks > 0 && detours.loads > 0 && detours.exports > 0);
    }
}

static void a_falsified_timeline_is_refused(void **state) {
    const layer_script *script = script_of(*state, 1);
    layer_timeline model = layer_play(script, LAYER_BY_ANY, true);
    layer_timeline library = layer_play(script, LAYER_BY_ANY, false);
    assert_true(model.length - model.unjudged > 20);
    for (size_t at = 0; at < model.length - model.unjudged; at++) {
        const layer_event real = library.events[at];
        layer_event fakes[] = {real, real, real, real, real};
        fakes[0].what = "something else";
        fakes[1].tick++;
        fakes[2].subject++;
        fakes[3].value++;
        fakes[4].depth++;
        for (size_t i = 0; i < COUNT_OF(fakes); i++) {
            library.events[at] = fakes[i];
            assert_false(layer_agrees(&model, &library, NULL));
        }
        library.events[at] = real;
        assert_false(
            layer_agrees(&model, &(layer_timeline){.events = library.events, .length = at}, NULL));
    }
    assert_true(layer_agrees(&model, &library, NULL));
    layer_timeline_free(&model);
    layer_timeline_free(&library);
}

static void print_timelines(check_state *checks) {
    for (uint64_t seed = checks->first_seed; seed - checks->first_seed < checks->runs; seed++) {
        for (uint32_t route = 0; route <= LAYER_BY_ANY; route++) {
            layer_timeline library = layer_play(script_of(checks, seed), (layer_route)route, false);
            printf("seed %" PRIu64 ", route %" PRIu32 "\n", seed, route);
            layer_timeline_print(&library, 0, library.length, stdout);
            layer_timeline_free(&library);
        }
    }
}

static uint64_t setting(const char *name, uint64_t otherwise) {
    const char *text = getenv(name);
    const uint64_t number = text != NULL ? strtoull(text, NULL, 10) : otherwise;
    harness_require(number != 0 && (text == NULL || text[strspn(text, "0123456789")] == '\0'),
                    "positive numbers in MODEL_SEED and MODEL_RUNS");
    return number;
}

int layer_run_checks(const layer_kind *layer, const layer_goal *goals, size_t goal_count) {
    relay_pair relay;
    check_state checks = {.goals = goals,
                          .goal_count = goal_count,
                          .first_seed = setting("MODEL_SEED", 1),
                          .runs = setting("MODEL_RUNS", DEFAULT_RUNS)};
    checks.script = (layer_script){layer, checks.bytes, 0, &relay};
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_prestate(the_library_agrees_with_the_model_by_every_route, &checks),
        cmocka_unit_test_prestate(the_driver_reaches_every_call_answer_and_route, &checks),
        cmocka_unit_test_prestate(every_route_takes_every_kind_of_detour, &checks),
        cmocka_unit_test_prestate(a_falsified_timeline_is_refused, &checks),
    };
    int failures = 0;
    relay_start(&relay);
    if (getenv("MODEL_PRINT") != NULL) {
        print_timelines(&checks);
    } else {
        failures = cmocka_run_group_tests_name(layer->directory, tests, NULL, NULL);
    }
    relay_stop(&relay);
    return failures;
}
