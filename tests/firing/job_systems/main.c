/* Parallel groups on OpenMP and oneTBB. */
#include <sched.h>
#include <stdatomic.h>

#include "firing/colony.h"
#include "firing/job_systems/adapters.h"
#include "support/splits.h"
#include "support/testing.h"

/* ThreadSanitizer cannot see inside these libraries. So this states the two orderings that a
 * parallel-for promises, and none between its ranges. */
typedef struct {
    tkw_parallel_for_fn *adapter;
    tkw_range_fn *run;
    void *pass;
    pthread_t caller;
    _Atomic(uint32_t) forks;
    _Atomic(uint32_t) joins;
    _Atomic(uint32_t) ranges_elsewhere;
} job_system;

static void run_range(void *arg, uint32_t first, uint32_t end) {
    job_system *const self = arg;
    /* Acquires from fork_and_join. */
    (void)atomic_load_explicit(&self->forks, memory_order_acquire);
    if (pthread_equal(pthread_self(), self->caller)) {
        (void)sched_yield(); /* or on a busy machine the caller would take every range */
    } else {
        (void)atomic_fetch_add_explicit(&self->ranges_elsewhere, 1, memory_order_relaxed);
    }
    self->run(self->pass, first, end);
    /* Releases to fork_and_join. */
    (void)atomic_fetch_add_explicit(&self->joins, 1, memory_order_release);
}

static void fork_and_join(void *arg, tkw_range_fn *run, void *pass, uint32_t count) {
    job_system *const self = arg;
    self->run = run;
    self->pass = pass;
    /* This and the load pair with those in run_range. */
    (void)atomic_fetch_add_explicit(&self->forks, 1, memory_order_release);
    self->adapter(NULL, run_range, self, count);
    (void)atomic_load_explicit(&self->joins, memory_order_acquire);
}

static void check_adapter(tkw_parallel_for_fn *adapter) {
    job_system system = {.adapter = adapter, .caller = pthread_self()};
    for (uint32_t seed = 0; seed < 4 || (system.ranges_elsewhere == 0 && seed < 100); seed++) {
        split whole = {.kind = SPLIT_WHOLE};
        colony_spec spec = {.entities = 4000, .ticks = 12, .seed = seed, .meddling = seed % 2 != 0};
        spec.parallel_for = spec.meddling ? split_for : NULL;
        spec.parallel_arg = &whole;
        const colony_result expected = colony_run(&spec);
        spec.parallel_for = fork_and_join;
        spec.parallel_arg = &system;
        const colony_result result = colony_run(&spec);
        assert_int_equal(result.calls, expected.calls);
        assert_int_equal(result.checksum, expected.checksum);
    }
    assert_true(system.ranges_elsewhere != 0);
}

static void openmp_gives_the_outcome_of_one_thread(void **state) {
    (void)state;
    check_adapter(on_openmp);
}

static void onetbb_gives_the_outcome_of_one_thread(void **state) {
    (void)state;
    check_adapter(on_four_tbb_threads);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(openmp_gives_the_outcome_of_one_thread),
        cmocka_unit_test(onetbb_gives_the_outcome_of_one_thread),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
