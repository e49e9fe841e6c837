/* The cost of time passing: the rows in which timers fire, and the one in which none does. */
#include "workloads/trial.h"

enum {
    PERIOD_TICKS = 512,
    BURST_TICK = 70000, /* two levels up in a wheel of 256 slots */
    IDLE_DELAY = 1 << 28,
    IDLE_WINDOW = 4096,
    MOST_IDLE_TICKS = 1 << 22,
    CHURN_LIFE = 1024,     /* about how many ticks a timer lives before its cancel */
    LEAST_CHURN_STEP = 64, /* pairs between ticks */
    CHURN_EXPIRING = 64    /* one in so many does expire, and shows in the checksum */
};

static bool open_plain(bench_trial *trial, const bench_job *job, bench_result *result) {
    return bench_open(trial, job, (bench_setup){.timers = job->timers}, result);
}

static void time_ticks(bench_trial *trial, uint32_t ticks) {
    const uint64_t calls_before = trial->tally.calls;
    bench_start_clock(trial);
    bench_tick(trial, ticks);
    bench_stop_clock(trial, trial->tally.calls - calls_before);
}

static void time_each_tick(bench_trial *trial) {
    bench_result *const result = trial->result;
    while (result->tick_count < BENCH_HOLD_TICKS) {
        const uint64_t before_ns = result->timed_ns;
        time_ticks(trial, 1);
        const uint64_t took_ns = result->timed_ns - before_ns;
        result->tick_ns[result->tick_count++] =
            took_ns < UINT32_MAX ? (uint32_t)took_ns : UINT32_MAX;
    }
}

static void finish_steady_row(bench_trial *trial, uint32_t ticks) {
    bench_take_checksum(trial);
    while (bench_wants_more(trial)) {
        time_ticks(trial, ticks);
    }
    bench_finish(trial);
}

void bench_hold(const bench_job *job, bench_result *result) {
    bench_trial trial;
    if (!open_plain(&trial, job, result)) {
        return;
    }
    trial.tally.rearm = BENCH_REARM_AT_RANDOM;
    /* The lesser of two draws is how the time remaining is spread in the steady state. */
    for (uint32_t id = 0; id < job->timers; id++) {
        const uint32_t one = bench_uniform(&trial, BENCH_HOLD_SPAN);
        const uint32_t other = bench_uniform(&trial, BENCH_HOLD_SPAN);
        job->contender->set(trial.timers, id, one < other ? one : other);
    }
    /* Every timer fires before the clock starts, so no slot is still in the order of the sets. */
    bench_tick(&trial, BENCH_HOLD_SPAN);
    if (job->timers >= BENCH_LEAST_TIMED_BY_TICK || job->least_ns == 0) {
        time_each_tick(&trial);
    } else {
        time_ticks(&trial, BENCH_HOLD_TICKS);
    }
    finish_steady_row(&trial, BENCH_HOLD_TICKS);
}

void bench_periods(const bench_job *job, bench_result *result) {
    bench_trial trial;
    if (!open_plain(&trial, job, result)) {
        return;
    }
    const bool repeats_itself = job->contender->set_repeating != NULL;
    trial.tally.rearm = repeats_itself ? BENCH_REARM_NEVER : BENCH_REARM_BY_PERIOD;
    for (uint32_t id = 0; id < job->timers; id++) {
        const uint32_t delay = bench_uniform(&trial, bench_period_of(id));
        if (repeats_itself) {
            job->contender->set_repeating(trial.timers, id, delay, bench_period_of(id));
        } else {
            job->contender->set(trial.timers, id, delay);
        }
    }
    bench_tick(&trial, PERIOD_TICKS);
    time_ticks(&trial, PERIOD_TICKS);
    finish_steady_row(&trial, PERIOD_TICKS);
}

static void drain_once(bench_trial *trial) {
    trial->tally.calls = 0;
    for (uint32_t id = 0; id < trial->job->timers; id++) {
        trial->contender->set(trial->timers, id, bench_uniform(trial, BENCH_DRAIN_SPAN));
    }
    time_ticks(trial, BENCH_DRAIN_SPAN);
    bench_expect_calls(trial, trial->job->timers);
}

void bench_drain(const bench_job *job, bench_result *result) {
    bench_trial trial;
    if (!open_plain(&trial, job, result)) {
        return;
    }
    drain_once(&trial);
    bench_take_checksum(&trial);
    while (result->timed_ns < job->least_ns && bench_wants_more(&trial)) {
        drain_once(&trial);
    }
    bench_finish(&trial);
}

void bench_burst(const bench_job *job, bench_result *result) {
    bench_trial trial;
    if (!open_plain(&trial, job, result)) {
        return;
    }
    for (uint32_t id = 0; id < job->timers; id++) {
        job->contender->set(trial.timers, id, BURST_TICK);
    }
    time_ticks(&trial, BURST_TICK - 1);
    const uint64_t waiting_ns = result->timed_ns;
    time_ticks(&trial, 1);
    bench_expect_calls(&trial, job->timers);
    bench_take_checksum(&trial);
    bench_finish(&trial);
    bench_add_figure(result, "due_tick_ns", (double)(result->timed_ns - waiting_ns));
}

void bench_empty_tick(const bench_job *job, bench_result *result) {
    bench_trial trial;
    if (!bench_open(&trial, job, (bench_setup){.timers = job->timers + 1}, result)) {
        return;
    }
    for (uint32_t id = 0; id < job->timers; id++) {
        job->contender->set(trial.timers, id, IDLE_DELAY + bench_uniform(&trial, IDLE_DELAY));
    }
    /* One more timer fires before the clock starts, to show that these ticks count. */
    job->contender->set(trial.timers, job->timers, IDLE_WINDOW - 1);
    bench_tick(&trial, IDLE_WINDOW);
    do {
        bench_start_clock(&trial);
        bench_tick(&trial, IDLE_WINDOW);
        bench_stop_clock(&trial, IDLE_WINDOW);
    } while (result->timed_ns < job->least_ns && result->operations < MOST_IDLE_TICKS);
    bench_expect_calls(&trial, 1);
    bench_take_checksum(&trial);
    bench_finish(&trial);
}

/* Time-outs of requests that are answered in order: each step cancels the oldest and sets one. */
static void churn_once(bench_trial *trial, uint32_t *delays, bool cancelling) {
    const bench_contender *const contender = trial->contender;
    bench_timers *const timers = trial->timers;
    const uint32_t count = trial->job->timers;
    const uint32_t step = count / CHURN_LIFE + LEAST_CHURN_STEP;
    for (uint32_t id = 0; id < count; id++) {
        delays[id] =
            id % CHURN_EXPIRING == 0 ? 1 : 2 * CHURN_LIFE + bench_uniform(trial, BENCH_HOLD_SPAN);
    }
    bench_start_clock(trial);
    for (uint32_t first = 0; first < count; first += step) {
        const uint32_t end = count - first < step ? count : first + step;
        for (uint32_t id = first; id < end; id++) {
            if (cancelling) {
                contender->cancel(timers, id);
            }
            contender->set(timers, id, delays[id]);
        }
        bench_tick(trial, 1);
    }
    if (cancelling) {
        bench_stop_clock(trial, count);
    }
}

void bench_churn(const bench_job *job, bench_result *result) {
    bench_trial trial;
    if (!bench_open(&trial, job, (bench_setup){.timers = job->timers, .cancels = true}, result)) {
        return;
    }
    uint32_t *const delays = bench_numbers(job->timers);
    churn_once(&trial, delays, false);
    churn_once(&trial, delays, true);
    churn_once(&trial, delays, true);
    bench_take_checksum(&trial);
    while (bench_wants_more(&trial)) {
        churn_once(&trial, delays, true);
    }
    bench_release(delays);
    bench_finish(&trial);
}
