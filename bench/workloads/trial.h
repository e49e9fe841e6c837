/* What every workload needs: a contender's instance, seeded inputs and a stopwatch. */
#ifndef BENCH_TRIAL_H
#define BENCH_TRIAL_H

#include "workloads/workloads.h"

enum {
    BENCH_DRAIN_SPAN = 65536,
    BENCH_SCOPE_TIMERS = 4,
    BENCH_LEAST_TIMED_BY_TICK = 100000, /* with fewer timers, the clock would outweigh a tick */
    BENCH_LARGE = 1000000               /* from this size, the work is long enough to do once */
};

typedef struct {
    const bench_job *job;
    const bench_contender *contender;
    bench_timers *timers;
    bench_result *result;
    uint64_t random;
    uint64_t opened_ns;
    uint64_t started_ns;
    _Alignas(128) bench_tally tally; /* apart from what producers read */
} bench_trial;

/* Real time, whatever the event loops are told. */
uint64_t bench_now_ns(void);

/* Starts or stops the count of callgrind, when it is run with --collect-atstart=no. */
void bench_toggle_profile(void);

/* Makes the contender's instance. On failure it says so in the result. */
bool bench_open(bench_trial *trial, const bench_job *job, bench_setup setup, bench_result *result);
void bench_close(bench_trial *trial);

/* Gives the time for each operation as a figure. */
void bench_add_time_each(bench_result *result);

/* Closes, and gives that figure. */
void bench_finish(bench_trial *trial);

void bench_start_clock(bench_trial *trial);
void bench_stop_clock(bench_trial *trial, uint64_t operations);

/* Whether a small job should repeat its work, to be timed for longer. */
bool bench_wants_more(const bench_trial *trial);

void bench_add_figure(bench_result *result, const char *name, double value);

/* Takes the checksum. Work that is repeated for time comes after this. */
void bench_take_checksum(bench_trial *trial);

/* Fails the job unless exactly this many timers have fired. */
void bench_expect_calls(bench_trial *trial, uint64_t calls);

/* An array for inputs, which are made before the clock starts. Free it with bench_release. */
uint32_t *bench_numbers(uint32_t count);

/* Uniform in [1, span]. */
uint32_t bench_uniform(bench_trial *trial, uint32_t span);

/* Fills `order` with the numbers below `count`, shuffled. */
void bench_shuffle(bench_trial *trial, uint32_t *order, uint32_t count);

static inline void bench_tick(bench_trial *trial, uint32_t ticks) {
    void (*const tick)(bench_timers *) = trial->contender->tick;
    bench_timers *const timers = trial->timers;
    uint64_t stamp = trial->tally.stamp;
    for (; ticks > 0; ticks--) {
        stamp += UINT64_C(1) << 32;
        trial->tally.stamp = stamp;
        tick(timers);
    }
}

static inline uint32_t bench_scopes_for(uint32_t timers) {
    return (timers + BENCH_SCOPE_TIMERS - 1) / BENCH_SCOPE_TIMERS;
}

#endif
