#include "workloads/trial.h"

#include <time.h>

#if __has_include(<valgrind/callgrind.h>)
#include <valgrind/callgrind.h>
#else
#define CALLGRIND_TOGGLE_COLLECT
#endif

void bench_toggle_profile(void) {
    CALLGRIND_TOGGLE_COLLECT;
}

uint64_t bench_now_ns(void) {
    struct timespec now = {0};
    (void)clock_gettime(CLOCK_MONOTONIC_RAW, &now);
    return (uint64_t)now.tv_sec * UINT64_C(1000000000) + (uint64_t)now.tv_nsec;
}

bool bench_open(bench_trial *trial, const bench_job *job, bench_setup setup, bench_result *result) {
    *trial = (bench_trial){.job = job, .contender = job->contender, .result = result};
    trial->tally.stamp = UINT64_C(1) << 32; /* or timer 0 would hash to 0 */
    setup.tally = &trial->tally;
    trial->timers = job->contender->create(&setup);
    if (trial->timers == NULL) {
        result->failure = "could not be created";
        return false;
    }
    trial->opened_ns = bench_now_ns();
    return true;
}

void bench_close(bench_trial *trial) {
    if (trial->contender->refusals != NULL && trial->contender->refusals(trial->timers) != 0) {
        trial->result->failure = "refused a call";
    }
    trial->contender->destroy(trial->timers);
}

void bench_add_time_each(bench_result *result) {
    const uint64_t operations = result->operations != 0 ? result->operations : 1;
    bench_add_figure(result, "ns", (double)result->timed_ns / (double)operations);
}

void bench_finish(bench_trial *trial) {
    bench_close(trial);
    bench_add_time_each(trial->result);
}

void bench_start_clock(bench_trial *trial) {
    bench_toggle_profile();
    trial->started_ns = bench_now_ns();
}

void bench_stop_clock(bench_trial *trial, uint64_t operations) {
    trial->result->timed_ns += bench_now_ns() - trial->started_ns;
    bench_toggle_profile();
    trial->result->operations += operations;
}

bool bench_wants_more(const bench_trial *trial) {
    return trial->job->timers < BENCH_LARGE &&
           bench_now_ns() - trial->opened_ns < trial->job->least_ns;
}

void bench_add_figure(bench_result *result, const char *name, double value) {
    if (result->figure_count == BENCH_MOST_FIGURES) {
        result->failure = "gave too many figures";
        return;
    }
    result->figures[result->figure_count++] = (bench_figure){name, value};
}

void bench_take_checksum(bench_trial *trial) {
    trial->result->checksum = trial->tally.checksum;
    trial->opened_ns = bench_now_ns();
}

void bench_expect_calls(bench_trial *trial, uint64_t calls) {
    if (trial->tally.calls != calls) {
        trial->result->failure = "made the wrong number of calls";
    }
}

uint32_t *bench_numbers(uint32_t count) {
    return bench_commit(count, sizeof(uint32_t));
}

uint32_t bench_uniform(bench_trial *trial, uint32_t span) {
    trial->random += UINT64_C(0x2545f4914f6cdd1d);
    return 1 + (uint32_t)(((bench_mix(trial->random) >> 32) * span) >> 32);
}

void bench_shuffle(bench_trial *trial, uint32_t *order, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        const uint32_t other = bench_uniform(trial, i + 1) - 1;
        order[i] = order[other];
        order[other] = i;
    }
}
