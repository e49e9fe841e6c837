/* Random calls from many threads against a ticking owner: every timer must be accounted for. */
#include "support/insides.h"
#include "support/stress.h"
#include "support/testing.h"

static void check_stress(tkw_wheel *wheel, uint32_t threads, bool moving_owner) {
    const call_totals totals = stress_run(&(stress_config){
        .wheel = wheel,
        .threads = threads,
        .timers = 256,
        .seed = threads,
        .operations = harness_size(200000, 4000000),
        .moving_owner = moving_owner,
    });
    assert_no_fault(totals.fault);
    assert_true(totals.completed > 0 && totals.cancelled > 0 && totals.closed > 0);
    assert_ok(tkw_destroy(wheel));
}

static void every_timer_is_accounted_for_with_one_producer(void **state) {
    (void)state;
    check_stress(tkw_create(NULL), 1, false);
}

static void every_timer_is_accounted_for_with_many(void **state) {
    (void)state;
    check_stress(tkw_create(NULL), 4, false);
    check_stress(tkw_create(NULL), STRESS_MAX_THREADS, false);
}

static void every_timer_is_accounted_for_while_ownership_moves(void **state) {
    (void)state;
    check_stress(tkw_create(NULL), 2, true);
    check_stress(tkw_create(NULL), STRESS_MAX_THREADS, true);
}

static void every_timer_is_accounted_for_across_the_counters_wraps(void **state) {
    (void)state;
    const tkw_config config = {.start = (UINT64_C(1) << 42) - 500};
    check_stress(insides_create_near_wraps(&config, 20, 5000), 3, false);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_timer_is_accounted_for_with_one_producer),
        cmocka_unit_test(every_timer_is_accounted_for_with_many),
        cmocka_unit_test(every_timer_is_accounted_for_while_ownership_moves),
        cmocka_unit_test(every_timer_is_accounted_for_across_the_counters_wraps),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
