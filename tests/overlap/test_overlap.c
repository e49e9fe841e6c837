/* Other threads' calls during a hash, a save or an export, on real threads: see overlap.h. */
#include "overlap/overlap.h"
#include "support/harness.h"
#include "support/testing.h"

#include <sched.h>
#include <stdatomic.h>

void world_require(bool holds, const char *what) {
    harness_require(holds, what);
}

static uint32_t draw(void *seed, uint32_t bound) {
    return harness_random(seed, bound);
}

typedef struct {
    overlap_trial trial;
    uint32_t allocations_left; /* until the workers make their calls; 0 once they have */
    _Atomic(uint32_t) next_worker;
    _Atomic(uint32_t) ready;
    uint32_t delays[1 + WORLD_WORKERS];
} race;

/* ---- Whole calls, at each point where the owner stands still to allocate ---- */

static void *work_in_turn(void *trial) {
    for (uint32_t worker = 0; worker < WORLD_WORKERS; worker++) {
        overlap_work(trial, worker);
    }
    return NULL;
}

static void *allocate_after_calls(void *arg, size_t size, size_t alignment) {
    race *const r = arg;
    if (r->allocations_left != 0 && --r->allocations_left == 0) {
        harness_elsewhere(work_in_turn, &r->trial);
    }
    return overlap_heap.allocate(NULL, size, alignment);
}

static void no_call_waits_for_the_owner_or_is_cut_in_two(void **state) {
    (void)state;
    uint32_t in_the_middle = 0;
    const uint32_t trials = harness_size(400, 8000);
    for (uint64_t number = 0; number < trials; number++) {
        race r = {0};
        uint64_t seed = number;
        const tkw_memory memory = {
            .allocate = allocate_after_calls, .deallocate = overlap_heap.deallocate, .arg = &r};
        overlap_prepare(&r.trial, (world_kind)(number % WORLD_KINDS), &memory, draw, &seed);
        r.allocations_left = 1 + draw(&seed, 60);
        overlap_read(&r.trial);
        if (r.allocations_left != 0) {
            r.allocations_left = 0;
            harness_elsewhere(work_in_turn, &r.trial);
        } else {
            in_the_middle++;
        }
        assert_true(overlap_conclude(&r.trial));
    }
    assert_in_range(in_the_middle, trials / 4, trials);
}

/* ---- Races ---- */

static void start_together(race *r, uint32_t thread) {
    (void)atomic_fetch_add(&r->ready, 1);
    while (atomic_load(&r->ready) <= WORLD_WORKERS) {
        (void)sched_yield();
    }
    for (uint32_t i = 0; i < r->delays[thread]; i++) {
        (void)atomic_load_explicit(&r->ready, memory_order_relaxed);
    }
}

static void *work_at_once(void *arg) {
    race *const r = arg;
    const uint32_t worker = atomic_fetch_add(&r->next_worker, 1);
    start_together(r, 1 + worker);
    overlap_work(&r->trial, worker);
    return NULL;
}

static void racing_calls_are_wholly_in_or_out(void **state) {
    (void)state;
    for (uint64_t number = 0; number < harness_size(200, 8000); number++) {
        race r = {0};
        uint64_t seed = number;
        overlap_prepare(&r.trial, (world_kind)(number % WORLD_KINDS), &overlap_heap, draw, &seed);
        for (size_t i = 0; i < COUNT_OF(r.delays); i++) {
            r.delays[i] = draw(&seed, 1u << draw(&seed, 15));
        }
        const pthread_t workers[WORLD_WORKERS] = {harness_start(work_at_once, &r),
                                                  harness_start(work_at_once, &r)};
        start_together(&r, 0);
        overlap_read(&r.trial);
        harness_join(workers[0]);
        harness_join(workers[1]);
        assert_true(overlap_conclude(&r.trial));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_call_waits_for_the_owner_or_is_cut_in_two),
        cmocka_unit_test(racing_calls_are_wholly_in_or_out),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
