#include "support/stress.h"

#include <sched.h>
#include <stdatomic.h>

typedef struct {
    const stress_config *config;
    atomic_uint_fast64_t *operations; /* relaxed, so that it orders nothing for the library */
    random_caller *caller;
    uint64_t seed;
    bool is_main;
    pthread_t thread;
} worker;

static void run_ticks(worker *s) {
    tkw_wheel *wheel = s->config->wheel;
    bool ticked = tkw_advance(wheel, harness_random(&s->seed, 8)) == TKW_OK;
    ticked &= tkw_tick_begin(wheel) == TKW_OK;
    random_caller_step(s->caller);
    ticked &= tkw_tick_end(wheel) == TKW_OK;
    harness_require(ticked, "the owner's ticks");
}

static void take_turn(worker *s) {
    tkw_wheel *wheel = s->config->wheel;
    const bool moving = s->config->moving_owner;
    if (moving ? tkw_own(wheel) == TKW_OK : s->is_main) {
        run_ticks(s);
        harness_require(!moving || tkw_disown(wheel) == TKW_OK, "giving the wheel up");
        if (harness_random(&s->seed, 16) == 0) {
            sched_yield(); /* or an owner that shares a core would make all the calls itself */
        }
        if (!moving) {
            return;
        }
    }
    if (!random_caller_burst(s->caller)) {
        sched_yield();
    }
}

/* A fixed owner's own operations do not count, so the other threads cannot be left out. */
static void *work(void *arg) {
    worker *s = arg;
    const bool counts = !s->is_main || s->config->moving_owner;
    for (uint64_t total = 0; total < s->config->operations;) {
        const uint64_t before = random_caller_operations(s->caller);
        take_turn(s);
        const uint64_t made = counts ? random_caller_operations(s->caller) - before : 0;
        total = atomic_fetch_add_explicit(s->operations, made, memory_order_relaxed) + made;
        if (s->is_main && s->config->progress != NULL) {
            s->config->progress(s->config->arg, total);
        }
    }
    return NULL;
}

call_totals stress_run(const stress_config *config) {
    harness_require(config->threads > 0 && config->threads <= STRESS_MAX_THREADS,
                    "1 to 64 threads");
    atomic_uint_fast64_t operations = 0;
    worker workers[STRESS_MAX_THREADS + 1] = {0};
    random_caller *callers[STRESS_MAX_THREADS + 1];
    for (uint32_t i = 0; i <= config->threads; i++) {
        const uint32_t id = config->seed * (STRESS_MAX_THREADS + 1) + i;
        callers[i] = random_caller_create(config->wheel, id, config->timers);
        workers[i] = (worker){.config = config,
                              .operations = &operations,
                              .caller = callers[i],
                              .seed = id,
                              .is_main = i == 0};
        if (i > 0) {
            workers[i].thread = harness_start(work, &workers[i]);
        }
    }
    harness_require(!config->moving_owner || tkw_disown(config->wheel) == TKW_OK, "a disown");
    work(&workers[0]);
    for (uint32_t i = 1; i <= config->threads; i++) {
        harness_join(workers[i].thread);
    }
    harness_require(tkw_own(config->wheel) == TKW_OK, "taking the wheel back");
    return random_callers_finish(config->wheel, callers, config->threads + 1, 0);
}
