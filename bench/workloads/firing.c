/* A tick on which every timer is due: on every core, and within a budget. */
#include "workloads/crew.h"
#include "workloads/trial.h"

#include <tickwheel/tickwheel.h>

enum {
    JOBS = 64, /* for each parallel pass */
    PARALLEL_TICKS = 5,
    CALIBRATION_ROUNDS = 1 << 18,
    CALIBRATIONS = 9,
    BURSTS = 5,
    CALLS_IN_A_PART = 1000
};

/* ---- A parallel group. Each entity has a scope, and a timer that repeats on every tick. ---- */

typedef struct {
    uint64_t history; /* of the ticks that it was called on */
    uint64_t thought;
} thinker;

typedef struct {
    bench_trial trial;
    uint32_t rounds; /* of each thought */
    bool records;
    bench_crew crew;
    tkw_range_fn *run;
    void *pass;
    uint32_t units;
    uint64_t shared_ns; /* in the parallel-for */
} think_tank;

static uint64_t think(uint64_t thought, uint32_t rounds) {
    for (; rounds > 0; rounds--) {
        thought = bench_mix(thought + rounds);
    }
    return thought;
}

/* Timed once, so that every contender does the same work. */
static uint32_t rounds_for(uint32_t work_ns) {
    static uint64_t least_ns = UINT64_MAX;
    static volatile uint64_t thought;
    for (int left = least_ns == UINT64_MAX ? CALIBRATIONS : 0; left > 0; left--) {
        const uint64_t started_ns = bench_now_ns();
        thought = think(thought, CALIBRATION_ROUNDS);
        const uint64_t took_ns = bench_now_ns() - started_ns + 1;
        least_ns = took_ns < least_ns ? took_ns : least_ns;
    }
    return (uint32_t)((uint64_t)work_ns * CALIBRATION_ROUNDS / least_ns);
}

static tkw_ticks on_thought(void *arg, const tkw_call *call) {
    thinker *const self = arg;
    const think_tank *const tank = call->user;
    self->history = self->history * 31 + call->tick;
    self->thought = think(self->thought, tank->rounds);
    if (tank->records) {
        (void)tkw_reset(call->wheel, call->timer, 1);
    }
    return TKW_CONTINUE;
}

static uint32_t run_job(void *arg, uint32_t job) {
    const think_tank *const tank = arg;
    tank->run(tank->pass, (uint32_t)((uint64_t)tank->units * job / JOBS),
              (uint32_t)((uint64_t)tank->units * (job + 1) / JOBS));
    return 0;
}

static void run_on_crew(void *arg, tkw_range_fn *run, void *pass, uint32_t count) {
    think_tank *const tank = arg;
    const uint64_t started_ns = bench_now_ns();
    tank->run = run;
    tank->pass = pass;
    tank->units = count;
    (void)bench_crew_run(&tank->crew);
    tank->shared_ns += bench_now_ns() - started_ns;
}

static void time_thoughts(think_tank *tank, tkw_wheel *wheel, thinker *thinkers) {
    const uint32_t count = tank->trial.job->timers;
    bench_result *const result = tank->trial.result;
    for (uint32_t id = 0; id < count; id++) {
        const tkw_spec spec = {.fn = on_thought,
                               .arg = &thinkers[id],
                               .period = 1,
                               .scope = tkw_scope_open(wheel, NULL)};
        (void)tkw_set(wheel, &spec, NULL);
    }
    (void)tkw_tick(wheel);
    tank->shared_ns = 0;
    bench_start_clock(&tank->trial);
    (void)tkw_advance(wheel, PARALLEL_TICKS);
    bench_stop_clock(&tank->trial, (uint64_t)count * PARALLEL_TICKS);
    for (uint32_t id = 0; id < count; id++) {
        result->checksum += bench_mix(thinkers[id].history + id);
    }
    tkw_stats stats = {0};
    if (tkw_get_stats(wheel, &stats) != TKW_OK || stats.refused != 0 ||
        stats.calls != result->operations + count) {
        result->failure = "made the wrong number of calls";
    }
    bench_add_time_each(result);
    bench_add_figure(result, "owner_ns",
                     (double)(result->timed_ns - tank->shared_ns) / (double)result->operations);
    bench_add_figure(result, "threads", tank->crew.worker_count + 1);
}

void bench_parallel(const bench_job *job, bench_result *result) {
    think_tank tank = {.trial = {.job = job, .result = result},
                       .rounds = rounds_for(job->row->work_ns),
                       .records = job->row->batched};
    tkw_wheel *const wheel =
        tkw_create(&(tkw_config){.max_timers = job->timers, .user = &tank, .prefault = true});
    if (wheel == NULL || (job->contender->variant == BENCH_PARALLEL &&
                          (tkw_set_parallel(wheel, 0, run_on_crew, &tank) != TKW_OK ||
                           !bench_crew_start(&tank.crew, run_job, &tank, JOBS)))) {
        result->failure = "could not be created";
    } else {
        thinker *const thinkers = bench_commit(job->timers, sizeof *thinkers);
        time_thoughts(&tank, wheel, thinkers);
        bench_release(thinkers);
    }
    bench_crew_stop(&tank.crew);
    (void)tkw_destroy(wheel);
}

/* ---- A budget. Each timer is called once. ---- */

static tkw_ticks on_due(void *id, const tkw_call *call) {
    return bench_fire(call->user, bench_id_of(id));
}

/* Resets in a random order leave the slot as it is, so that the pass has to sort it. */
static void set_burst(bench_trial *trial, tkw_wheel *wheel, tkw_timer *handles, uint32_t *order) {
    const uint32_t count = trial->job->timers;
    for (uint32_t id = 0; id < count; id++) {
        handles[id] = tkw_after(wheel, 1, on_due, bench_arg_of(id));
    }
    if (trial->job->row->shuffled) {
        bench_shuffle(trial, order, count);
        for (uint32_t i = 0; i < count; i++) {
            (void)tkw_reset(wheel, handles[order[i]], 1);
        }
    }
}

/* Adds up the first parts, and the longest of the others. */
static void time_burst(bench_trial *trial, tkw_wheel *wheel, uint64_t *first_ns,
                       uint64_t *later_ns) {
    const bool in_parts = trial->job->contender->variant == BENCH_IN_PARTS;
    uint64_t longest_ns = 0;
    bench_start_clock(trial);
    tkw_status status = in_parts ? tkw_tick_some(wheel, CALLS_IN_A_PART) : tkw_tick(wheel);
    uint64_t stopped_ns = bench_now_ns();
    *first_ns += stopped_ns - trial->started_ns;
    while (status == TKW_MORE) {
        const uint64_t resumed_ns = stopped_ns;
        status = tkw_tick_some(wheel, CALLS_IN_A_PART);
        stopped_ns = bench_now_ns();
        longest_ns = stopped_ns - resumed_ns > longest_ns ? stopped_ns - resumed_ns : longest_ns;
    }
    bench_stop_clock(trial, trial->job->timers);
    *later_ns += longest_ns;
}

/* Each burst has a new wheel, whose records lie in the order of the sets. */
void bench_budget(const bench_job *job, bench_result *result) {
    bench_trial trial = {.job = job, .result = result};
    tkw_timer *const handles = bench_commit(job->timers, sizeof *handles);
    uint32_t *const order = bench_numbers(job->timers);
    uint64_t first_ns = 0;
    uint64_t later_ns = 0;
    for (uint64_t burst = 1; burst <= BURSTS; burst++) {
        tkw_wheel *const wheel = tkw_create(&(tkw_config){.max_timers = job->timers,
                                                          .max_scopes = 1,
                                                          .max_commands = 1,
                                                          .user = &trial.tally,
                                                          .prefault = true});
        trial.tally.stamp = burst << 32;
        set_burst(&trial, wheel, handles, order);
        time_burst(&trial, wheel, &first_ns, &later_ns);
        (void)tkw_destroy(wheel);
    }
    bench_expect_calls(&trial, result->operations);
    bench_take_checksum(&trial);
    bench_add_figure(result, "tick_ns", (double)result->timed_ns / BURSTS);
    bench_add_figure(result, "first_part_ns", (double)first_ns / BURSTS);
    bench_add_figure(result, "later_part_ns", (double)later_ns / BURSTS);
    bench_release(handles);
    bench_release(order);
}
