/* However a tick is cut or a pass is split, the outcome is the same. */
#include "firing/colony.h"
#include "support/splits.h"
#include "support/testing.h"

static void assert_outcome(colony_spec spec, colony_result expected) {
    const colony_result result = colony_run(&spec);
    assert_int_equal(result.calls, expected.calls);
    assert_int_equal(result.checksum, expected.checksum);
}

static void assert_every_split_gives(colony_spec spec, colony_result expected) {
    assert_true(expected.calls > spec.entities);
    for (split_kind kind = SPLIT_WHOLE; kind < SPLIT_KINDS; kind++) {
        split way = {.kind = kind, .seed = spec.seed};
        spec.parallel_for = split_for;
        spec.parallel_arg = &way;
        spec.budget = kind % 2 == 0 ? 0 : 7;
        assert_outcome(spec, expected);
        assert_true(way.passes != 0);
    }
}

static colony_spec small_colony(uint32_t seed, bool meddling) {
    return (colony_spec){
        .entities = 1 + seed * 37 % 300, .ticks = 20, .seed = seed, .meddling = meddling};
}

static void calls_that_keep_to_their_entities_act_as_in_a_serial_group(void **state) {
    (void)state;
    for (uint32_t seed = 0; seed < harness_size(6, 200); seed++) {
        const colony_spec spec = small_colony(seed, false);
        assert_every_split_gives(spec, colony_run(&spec));
    }
}

static void calls_that_change_each_others_timers_act_alike_for_every_split(void **state) {
    (void)state;
    for (uint32_t seed = 1; seed <= harness_size(6, 200); seed++) {
        colony_spec spec = small_colony(seed, true);
        const colony_result serial = colony_run(&spec);
        split whole = {.kind = SPLIT_WHOLE};
        spec.parallel_for = split_for;
        spec.parallel_arg = &whole;
        const colony_result parallel = colony_run(&spec);
        assert_true(spec.entities < 30 || parallel.checksum != serial.checksum);
        assert_every_split_gives(spec, parallel);
    }
}

static void every_budget_gives_the_uncut_ticks_outcome(void **state) {
    (void)state;
    static const uint32_t budgets[] = {1, 2, 3, 31, 32, 33, 1000, UINT32_MAX};
    for (uint32_t seed = 1; seed <= harness_size(4, 200); seed++) {
        colony_spec spec = small_colony(seed, true);
        const colony_result uncut = colony_run(&spec);
        for (size_t i = 0; i < COUNT_OF(budgets); i++) {
            spec.budget = budgets[i];
            assert_outcome(spec, uncut);
        }
    }
}

/* Large enough for the paths that prefetch. */
static void a_large_wheel_has_one_outcome_too(void **state) {
    (void)state;
    colony_spec spec = {.entities = 34000, .ticks = 3};
    const colony_result uncut = colony_run(&spec);
    spec.budget = 100;
    assert_outcome(spec, uncut);
    split racing = {.kind = SPLIT_RACING};
    spec.parallel_for = split_for;
    spec.parallel_arg = &racing;
    assert_outcome(spec, uncut);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(calls_that_keep_to_their_entities_act_as_in_a_serial_group),
        cmocka_unit_test(calls_that_change_each_others_timers_act_alike_for_every_split),
        cmocka_unit_test(every_budget_gives_the_uncut_ticks_outcome),
        cmocka_unit_test(a_large_wheel_has_one_outcome_too),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
